"""The Compare tab: several models on one input, or two questions on one model."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from qa_models import Reading
from qa_models.data.questions import Question
from qa_models.errors import InputError
from qa_models.figures.view_data import reading_data

from .bridge import Data, listen, reply, view
from .inputs import Inputs, first_example, gold_data
from .inquiry import Inquiry
from .shelf import Shelf


def comparison_data(shelf: Shelf, inquiry: Inquiry, labelled: Question | None = None) -> Data:
    models = list(dict.fromkeys(inquiry.models))
    if not models:
        raise InputError("Choose at least one model.")
    if inquiry.second_question.strip():
        questions = {"first question": inquiry.question, "second question": inquiry.second_question}
        parts = {
            f"{model}, {which}": Inquiry(inquiry.passage, question, (model,))
            for model in models
            for which, question in questions.items()
        }
    else:
        parts = {model: Inquiry(inquiry.passage, inquiry.question, (model,)) for model in models}
    readings, panes = {}, []
    for label, part in parts.items():
        began = time.perf_counter()
        reading = readings[label] = part.read(shelf, top_k=3)
        milliseconds = 1000 * (time.perf_counter() - began)
        gold = gold_data(reading, labelled if part.question == inquiry.question else None)
        panes.append(
            {
                "label": label,
                "reading": reading_data(reading),
                "milliseconds": milliseconds,
                "gold": gold,
            }
        )
    link = replace(inquiry, tab="compare").to_link()
    return {"panes": panes, "agreement": describe_agreement(readings), "link": link}


def describe_agreement(readings: dict[str, Reading]) -> str:
    if len(readings) == 1:
        return "Tick another model, or type a second question, to compare."
    camps: dict[tuple[int, int] | None, list[str]] = {}
    for label, reading in readings.items():
        place = (reading.answer.start, reading.answer.end) if reading.answer else None
        camps.setdefault(place, []).append(label)
    passage = next(iter(readings.values())).passage

    def quote(place: tuple[int, int] | None) -> str:
        return f"“{passage[place[0] : place[1]]}”" if place else "no answer"

    if len(camps) == 1:
        return f"They agree: {quote(next(iter(camps)))}."
    votes = "; ".join(f"{quote(place)} ({' and '.join(labels)})" for place, labels in camps.items())
    places = [place for place in camps if place]
    shared = max(start for start, _ in places), min(end for _, end in places)
    if None not in camps and shared[0] < shared[1]:
        return f"They overlap on {quote(shared)}: {votes}."
    return f"They disagree: {votes}."


class CompareTab:
    def __init__(self, shelf: Shelf, read_inputs: Inputs) -> None:
        self.shelf = shelf
        self.inputs = Inputs("compare", self._add_controls)
        example = first_example()
        opening = self._compare(example.passage, example.question, "", shelf.first_choices)
        self.view = view("CompareView", opening)
        boxes = [self.inputs.passage, self.inputs.question, self.second_question]
        self.outputs = [*boxes, self.models, self.view]

        copying = listen(
            [self.copy.click],
            lambda passage, question: (passage, question),
            [read_inputs.passage, read_inputs.question],
            boxes[:2],
        )
        asking = [self.button.click, self.models.input, *(box.submit for box in boxes)]
        # A rewording of the old question means nothing for a new passage.
        asking += listen([*copying, *self.inputs.on_example()], lambda: "", [], boxes[2:])
        listen(asking, self._compare, self.outputs[:4], [self.view], show_progress="minimal")

    def _add_controls(self) -> None:
        self.second_question = gr.Textbox(
            label="Second question",
            placeholder="Optional: the question reworded",
            max_lines=1,
            container=False,
            elem_id="compare-second-question",
        )
        self.models = gr.CheckboxGroup(
            self.shelf.names,
            value=self.shelf.first_choices,
            label="Models",
            container=False,
            elem_id="compare-models",
        )
        with gr.Row():
            self.button = gr.Button("Compare", variant="primary", size="md", scale=2, min_width=120)
            self.copy = gr.Button("Copy from Read", size="md", min_width=170)

    def open(self, inquiry: Inquiry, labelled: Question | None = None) -> dict[Any, Any]:
        """Updates that put an inquiry in the boxes and answer it."""
        models = [model for model in inquiry.models if model in self.shelf.readers]
        answer = reply(lambda: comparison_data(self.shelf, inquiry, labelled))
        values = inquiry.passage, inquiry.question, inquiry.second_question, models, answer
        return dict(zip(self.outputs, values, strict=True))

    def _compare(
        self, passage: str | None, question: str | None, second: str | None, models: Sequence[str]
    ) -> str:
        inquiry = Inquiry(
            passage or "", question or "", tuple(models), second_question=second or ""
        )
        return reply(lambda: comparison_data(self.shelf, inquiry))
