"""The sentence under each map says what its weights hold."""

from dataclasses import replace

import numpy as np
import pytest

from qa_models.attention.maps import MapSpec
from qa_models.explain import Block, Cut, Flatten
from qa_models.figures.compose import picture_of
from qa_models.figures.pane import lone_pane
from qa_models.figures.picture import Choices
from qa_models.figures.remarks import remark_on
from qa_models.reading import Outcome
from qa_models.text.tokens import Span

from .kinds import WRITERS

PASSAGE, QUESTION = "Ann fed the goat. Bo sold the mill.", "Who sold it?"
C2Q, Q2C = "context_to_question", "question_to_context"


@pytest.fixture(scope="module")
def reading(load):
    return replace(load("bidaf").ask(PASSAGE, QUESTION), outcome=Outcome(Span("Bo", 18, 20, 0.9)))


def peaked(direction, columns, width, **facts):
    weights = np.eye(width, dtype=np.float32)[columns]
    return MapSpec(name="map", direction=direction, **facts).filled(weights)


@pytest.mark.parametrize(
    ("found", "says"),
    [
        (
            peaked(C2Q, [0, 0, 0, 0, 3, 0, 1, 0, 0, 3], 4),
            "7 of 10 look most at “Who”, which makes the stripe; “sold” finds its twin.",
        ),
        (peaked(C2Q, [0, 1, 2, 3, 0, 1, 2, 3, 2, 3], 4), "“it” draws the most attention: 30%"),
        (
            peaked(Q2C, [5, 6, 8, 1], 10),
            "75% of this map is on the answer’s sentence (50% of the text); "
            "the strongest look is “Who” → “Bo”.",
        ),
        (peaked(Q2C, [3], 10, pooled=True), "the sentence “Ann fed the goat…”, not the answer’s"),
        (peaked("question_to_question", [0, 1, 2, 0], 4), "3 of 4 words look most at themselves"),
        (peaked("question_to_question", [1], 4, pooled=True), "100.0%, where an even spread would"),
        (peaked("similarity", [2] * 10, 4), "“Ann” and “it” are the most alike"),
    ],
)
def test_a_remark_reports_the_weights(reading, found, says):
    assert says in remark_on(reading, found)


def remarks(reading, **choices):
    picture = picture_of([lone_pane(reading)], Choices())
    return [each.remark for each in picture.on_show(picture.heatmaps, Choices(**choices))]


def test_a_remark_follows_the_edits(load):
    def edited(edit, **choices):
        return remarks(load("bidaf").ask(PASSAGE, QUESTION, edits=[edit]), **choices)

    assert "spread evenly" in edited(Flatten(C2Q))[0]
    assert "is cut" in edited(Cut(Q2C))[1]
    changed, untouched = edited(Block(C2Q, 1), version="change")
    assert "“sold” → “sold”" in changed
    assert changed.endswith("to 0.00.")
    assert untouched == "The edits leave this map as it was."


def test_a_language_models_maps_have_remarks():
    reading = next(iter(WRITERS.values()))().ask(PASSAGE, QUESTION, max_answer_tokens=3)
    assert [remark.endswith(".") for remark in remarks(reading)] == [True, True]
