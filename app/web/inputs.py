"""The boxes and example pickers that the Read and Compare tabs share."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from qa_models import Reading
from qa_models.data.examples import bundled_examples
from qa_models.data.questions import Question
from qa_models.figures.view_data import token_span

from .bridge import Data, listen


def first_example() -> Question:
    return bundled_examples().questions[0]


def gold_data(reading: Reading, labelled: Question | None = None) -> Data | None:
    """The answer that a dataset gives or, for a bundled example, its label."""
    source = "Gold answer"
    for example in bundled_examples().questions:
        is_asked = (example.passage, example.question) == (reading.passage, reading.question)
        if is_asked and labelled in (None, example):
            labelled, source = example, "Model-labelled answer"
    if labelled is None or labelled.answers is None:
        return None
    if not labelled.answers:
        return {"source": source, "text": None}
    gold = labelled.answers[0]
    span = token_span(reading.passage_tokens, gold.start, gold.end)
    return {"source": source, "text": gold.text, **span}


class Inputs:
    """Lays itself out; `beside_question` adds the tab's own controls."""

    def __init__(self, tab: str, beside_question: Callable[[], None]) -> None:
        example = first_example()
        titles = list(dict.fromkeys(each.article for each in bundled_examples().questions))
        with gr.Row(equal_height=True):
            with gr.Column(scale=4, min_width=320):
                self.passage = gr.Textbox(
                    example.passage,
                    label="Passage",
                    placeholder="Paste a passage in English.",
                    lines=5,
                    max_lines=5,
                    autoscroll=False,
                    elem_id=f"{tab}-passage",
                )
            with gr.Column(scale=5, min_width=320):
                self.question = gr.Textbox(
                    example.question, label="Question", max_lines=1, elem_id=f"{tab}-question"
                )
                beside_question()
        with gr.Row(elem_classes="ss-examples"):
            gr.HTML("Examples")
            self.example = gr.Dropdown(
                titles, label="Example", container=False, filterable=False, scale=0, min_width=230
            )
            self.example_question = gr.Radio(
                _questions_of(titles[0]), value=example.question, container=False, scale=1
            )

    def on_example(self) -> list[Any]:
        """Fills the boxes when an example is picked; returns the triggers that follow."""
        boxes = [self.passage, self.question]

        def pick_passage(title: str) -> tuple[Any, ...]:
            questions = _questions_of(title)
            return *pick_question(title, questions[0]), gr.Radio(questions, value=questions[0])

        def pick_question(title: str, question: str) -> tuple[str, str]:
            passages = (q.passage for q in bundled_examples().questions if q.article == title)
            return next(passages), question

        pickers = [self.example, self.example_question]
        # Unchecked, since the choices on show are forgotten when the server restarts.
        return [
            *listen([self.example.select], pick_passage, [self.example], [*boxes, pickers[1]]),
            *listen(
                [self.example_question.select], pick_question, pickers, boxes, preprocess=False
            ),
        ]


def _questions_of(title: str) -> list[str]:
    return [each.question for each in bundled_examples().questions if each.article == title]
