"""The browser viewer's files, and pages that carry all of them inside."""

import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

_STATIC = Path(__file__).parent / "static"
# Plain scripts in one scope rather than modules, since a page opened from disk cannot import.
_SCRIPTS = (
    "dom",
    "plotting",
    "stage",
    "heatmap",
    "maps",
    "overview",
    "words",
    "answer",
    "reading_view",
    "report_view",
)


def plotly_script() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def viewer_script() -> str:
    return "\n".join((_STATIC / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)


def viewer_styles() -> str:
    return (_STATIC / "viewer.css").read_text("utf-8")


def standalone_page(title: str, view: str, data: dict[str, Any]) -> str:
    """One file that works offline. `view` names the viewer's class that shows `data`."""
    return Template((_STATIC / "standalone.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        styles=viewer_styles(),
        plotly=plotly_script().read_text("utf-8"),
        viewer=viewer_script(),
        view=view,
        # With no `<` in it, no text can close the script element.
        data=json.dumps(data).replace("<", "\\u003c"),
    )
