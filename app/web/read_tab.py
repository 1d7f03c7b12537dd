"""The Read tab: one model's answer and attention, and the lab that edits and tests them."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import gradio as gr

from qa_models import SpanScopeError
from qa_models.attention.maps import DIRECTIONS
from qa_models.data.files import read_passage
from qa_models.data.questions import Question
from qa_models.explain import saliency, verdict
from qa_models.explain.probe import Progress
from qa_models.figures.export import export_bytes
from qa_models.figures.view_data import pack_floats, reading_data
from qa_models.support import limits

from .bridge import (
    FILES,
    SLOW,
    Data,
    channel,
    file_data,
    listen,
    message,
    reply,
    sent,
    view,
    with_progress,
)
from .inputs import Inputs, first_example, gold_data
from .inquiry import Inquiry
from .shelf import Shelf
from .uploads import consume

_CANDIDATES_SHOWN = 5


def lab_data(shelf: Shelf, inquiry: Inquiry, labelled: Question | None = None) -> Data:
    # After an edit, the earlier answer is looked for far down the list.
    reading = inquiry.read(shelf, limits.CANDIDATES if inquiry.edits else _CANDIDATES_SHOWN)
    data: Data = {
        "inquiry": inquiry.to_dict(),
        "link": inquiry.to_link(),
        "reading": reading_data(
            replace(reading, candidates=reading.candidates[:_CANDIDATES_SHOWN])
        ),
        "gold": gold_data(reading, labelled),
        "head_grid": shelf.reader(inquiry.models[0]).engine.head_grid,
    }
    if inquiry.edits:
        before = replace(inquiry, edits=()).read(shelf)
        probabilities = {(span.start, span.end): span.probability for span in reading.candidates}
        best = before.candidates[0]
        data["before"] = reading_data(before)
        data["original_probability"] = probabilities.get((best.start, best.end))
    return data


def verdict_data(shelf: Shelf, request: Data, progress: Progress) -> Data:
    inquiry = Inquiry.from_dict(request)
    asked = shelf.reader(inquiry.models[0]), inquiry.passage, inquiry.question
    measured = saliency(*asked, progress=progress)
    maps = [str(request.get(direction, direction)) for direction in DIRECTIONS]
    return {
        "verdicts": [
            asdict(verdict(*asked, m, saliency=measured, progress=progress)) for m in maps
        ],
        "scores": {
            method: {side: pack_floats(values) for side, values in scores._asdict().items()}
            for method, scores in (
                ("occlusion", measured.occlusion),
                ("integrated gradients", measured.integrated_gradients),
            )
        },
        "span": measured.span.text,
        "notices": measured.notices,
    }


class ReadTab:
    def __init__(self, shelf: Shelf, download: gr.HTML) -> None:
        self.shelf = shelf
        self.inputs = Inputs("read", self._add_controls)
        example = first_example()
        opening = self._ask(example.passage, example.question, shelf.names[0])
        self.view = view("LabView", opening, ["revise", "verify", "export"])
        self.outputs = [self.inputs.passage, self.inputs.question, self.model, self.view]

        asking = [self.button.click, self.inputs.question.submit, self.model.select]
        asking += [self.inputs.passage.submit, *self.inputs.on_example()]
        listen(asking, self._ask, self.outputs[:3], [self.view], show_progress="minimal")
        listen([self.upload.upload], self._open_file, [self.upload], [self.outputs[0], self.view])
        listen([self.view.revise], self._revise, [], [self.view])
        listen([self.view.verify], self._verify, [], [channel("verdict")], **SLOW)
        listen([self.view.export], self._export, [], [download], trigger_mode="multiple", **FILES)

    def _add_controls(self) -> None:
        names = self.shelf.names
        self.model = gr.Radio(
            names, value=names[0], label="Model", container=False, elem_id="read-model"
        )
        with gr.Row():
            self.button = gr.Button("Ask", variant="primary", size="md", scale=2, min_width=120)
            self.upload = gr.UploadButton("Open a text file", size="md", min_width=170)

    def open(self, inquiry: Inquiry, labelled: Question | None = None) -> dict[Any, Any]:
        """Updates that put an inquiry in the boxes and answer it."""
        model = inquiry.models[0] if inquiry.models[0] in self.shelf.readers else gr.skip()
        answer = reply(lambda: lab_data(self.shelf, inquiry, labelled))
        values = inquiry.passage, inquiry.question, model, answer
        return dict(zip(self.outputs, values, strict=True))

    def _ask(self, passage: str | None, question: str | None, model: str) -> str:
        return reply(lambda: lab_data(self.shelf, Inquiry(passage or "", question or "", (model,))))

    def _open_file(self, upload: str) -> tuple[Any, Any]:
        try:
            return consume(upload, read_passage), gr.skip()
        except SpanScopeError as error:
            return gr.skip(), message({"error": str(error)})

    def _revise(self, event: gr.EventData) -> str:
        request = sent(event)
        ticket = request.get("ticket")
        return reply(lambda: lab_data(self.shelf, Inquiry.from_dict(request)), ticket=ticket)

    def _verify(self, event: gr.EventData) -> Iterator[str]:
        request = sent(event)
        for update in with_progress(lambda progress: verdict_data(self.shelf, request, progress)):
            yield message({**update, "ticket": request.get("ticket")})

    def _export(self, event: gr.EventData) -> str:
        def build() -> Data:
            kind = str(sent(event).get("kind"))
            reading = Inquiry.from_dict(sent(event)).read(self.shelf)
            return file_data(f"spanscope.{kind}", export_bytes(reading, kind))

        return reply(build)
