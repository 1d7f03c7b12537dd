"""The whole page. Its script holds the state and draws every tab; Python answers its calls."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr

from qa_models.figures.standalone import linked, plotly_script, viewer_styles
from qa_models.viewer.lessons.lesson import Lesson

from .calls import server_function
from .reading_calls import reading_calls
from .served_models import ServedModels

_STATIC = Path(__file__).parent / "static"
_MAIN = Path(__file__).parent / "js" / "main.js"
_START = """const script = new Blob([%s], { type: "text/javascript" });
import(URL.createObjectURL(script)).then((main) => main.default(element.firstElementChild, %d));"""


def build_page(served: ServedModels, lesson: Lesson | None = None) -> gr.Blocks:
    with gr.Blocks(title="SpanScope", analytics_enabled=False, fill_width=True) as page:
        _host(server_function(reading_calls(served, lesson)))
    return page


def head() -> str:
    """Styles go here because Gradio rewrites the selectors of those given to it as `css`."""
    styles = viewer_styles() + "".join(
        path.read_text("utf-8") for path in sorted(_STATIC.glob("*.css"))
    )
    return f"<style>{styles}</style>"


def _host(call: Callable[[Any], Any]) -> None:
    """The template is fixed, since Gradio would evaluate `${...}` in any text that entered it."""
    gr.set_static_paths([plotly_script()])
    host = gr.HTML(
        html_template="<div></div>",
        apply_default_css=False,
        elem_id="spanscope",
        # Gradio waits for this to load before it runs the script.
        head=f'<script src="gradio_api/file={quote(plotly_script().as_posix())}"></script>',
        server_functions=[call],
    )
    host.js_on_load = _START % (json.dumps(linked(_MAIN)), host._id)
