"""The whole page. Its script holds the state and draws every tab; Python answers its calls."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr

from qa_models import SpanScopeError
from qa_models.figures.viewer import linked, plotly_script, viewer_script, viewer_styles

from .bridge import channel, listen, message, sent
from .calls import server_function
from .dataset_tab import DatasetTab, Desk
from .reading_calls import reading_calls
from .shelf import Shelf
from .training_tab import TrainingTab

_STATIC = Path(__file__).parent / "static"
_MAIN = Path(__file__).parent / "js" / "main.js"
_START = """const script = new Blob([%s], { type: "text/javascript" });
import(URL.createObjectURL(script)).then((main) => main.default(element.firstElementChild, %d));"""


def build_page(shelf: Shelf) -> gr.Blocks:
    calls = reading_calls(shelf)
    with gr.Blocks(title="SpanScope", analytics_enabled=False, fill_width=True) as page:
        _host(server_function(calls))
        _gradio_tabs(shelf)
    return page


def head() -> str:
    """Styles go here because Gradio rewrites the selectors of those given to it as `css`."""
    styles = viewer_styles() + "".join(
        path.read_text("utf-8") for path in sorted(_STATIC.glob("*.css"))
    )
    scripts = [viewer_script(), *(p.read_text("utf-8") for p in sorted(_STATIC.glob("*.js")))]
    script = "\n".join(scripts)
    return f"<style>{styles}</style><script>(() => {{{script}}})()</script>"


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


def _gradio_tabs(shelf: Shelf) -> None:
    downloads, alerts, opened = channel("download"), channel("alert"), channel("open")
    with gr.Column(elem_id="dataset-column"):
        dataset = DatasetTab(shelf, downloads)
    if shelf.runs:
        with gr.Column(elem_id="training-column"):
            TrainingTab(shelf)

    def open_row(desk: Desk, event: gr.EventData) -> dict[Any, Any]:
        try:
            inquiry, row = dataset.chosen_row(desk, sent(event))
        except SpanScopeError as error:
            return {alerts: message({"error": str(error)})}
        gold = row.answers[0]._asdict() if row.answers else {"text": None}
        changes = {
            "tab": inquiry.tab,
            "passage": row.passage,
            "question": row.question,
            "expected": None if row.answers is None else gold,
            "model": inquiry.models[0],
            "compared": inquiry.models,
        }
        return {opened: message({"changes": changes})}

    listen([dataset.view.open_row], open_row, [dataset.desk], [alerts, opened])
