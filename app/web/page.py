"""The whole page: its tabs, and the ways between them."""

import re
from typing import Any

import gradio as gr

from qa_models import SpanScopeError
from qa_models.data.questions import Question

from .bridge import channel, listen, message, sent
from .compare_tab import CompareTab
from .dataset_tab import DatasetTab, Desk
from .inquiry import Inquiry
from .read_tab import ReadTab
from .shelf import Shelf
from .training_tab import TrainingTab

_HEADER = (
    "<h1>SpanScope</h1><p>See how a reader finds its answer, and test whether its attention "
    "tells the truth.</p><span>Running on {{value}}</span>"
)
_SECONDS_UNTIL_STRAY_UPLOADS_GO = 600
_SHARE_LINK = re.compile(r"#v\d+\.")


def build_page(shelf: Shelf) -> gr.Blocks:
    sweep = _SECONDS_UNTIL_STRAY_UPLOADS_GO, _SECONDS_UNTIL_STRAY_UPLOADS_GO
    with gr.Blocks(
        title="SpanScope", analytics_enabled=False, fill_width=True, delete_cache=sweep
    ) as page:
        gr.HTML(shelf.device, html_template=_HEADER, apply_default_css=False, elem_id="masthead")
        downloads, alerts = channel("download"), channel("alert")
        with gr.Tabs() as tabs:
            with gr.Tab("Read", id="read"):
                read = ReadTab(shelf, downloads)
            with gr.Tab("Compare", id="compare"):
                compare = CompareTab(shelf, read.inputs)
            with gr.Tab("Dataset", id="dataset"):
                dataset = DatasetTab(shelf, downloads)
            if shelf.runs:
                with gr.Tab("Training", id="training"):
                    TrainingTab(shelf)

        def go_to(inquiry: Inquiry, labelled: Question | None = None) -> dict[Any, Any]:
            name, tab = ("compare", compare) if inquiry.tab == "compare" else ("read", read)
            return {tabs: gr.Tabs(selected=name), **tab.open(inquiry, labelled)}

        def open_row(desk: Desk, event: gr.EventData) -> dict[Any, Any]:
            try:
                return go_to(*dataset.chosen_row(desk, sent(event)))
            except SpanScopeError as error:
                return {alerts: message({"error": str(error)})}

        def open_link(fragment: str) -> Any:
            try:
                is_link = _SHARE_LINK.match(str(fragment))
                return go_to(Inquiry.from_link(fragment)) if is_link else gr.skip()
            except SpanScopeError as error:
                return {read.view: message({"error": str(error)})}

        destinations = [tabs, alerts, *read.outputs, *compare.outputs]
        listen([dataset.view.open_row], open_row, [dataset.desk], destinations)
        fragment = gr.Textbox(visible=False)
        listen([page.load], open_link, [fragment], destinations, js="() => location.hash")
    return page
