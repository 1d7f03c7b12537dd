"""From a state to the readings that it puts on show."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import torch

from ..attention.rewrites import carry_edits, compile_edits
from ..data.examples import bundled_examples
from ..errors import BusyError, InputError, SpanScopeError
from ..explain.challenges.order import moved_span, rearranged
from ..figures.agreement import coloured
from ..figures.charts import GREY
from ..figures.pane import CHANGED, Pane, place_or_text
from ..inquiry import Inquiry, listed_edits
from ..support.jobs import raise_if_cancelled
from ..text.passage import Document, Passage
from ..text.tokens import Span
from .deletions import DELETE
from .models import Models
from .state import Expected, State, passage_fields

_EXAMPLE_NOTE = "set by AI"
_AFTER_COLOUR = "#e69f00"


def panes_of(state: State, models: Models) -> list[Pane]:
    if state.is_comparison:
        return _compared(state.changed(edits=(), answer=None), models)
    if state.challenge and state.challenge.found:
        return [
            _pane("Before", state, models),
            replace(_pane("After", challenged(state, models), models), colour=_AFTER_COLOUR),
        ]
    pane = _pane(state.model, state, models)
    unedited = models.read(state.changed(edits=())).reading if state.edits else None
    return [replace(pane, unedited=unedited)]


def possible_edits(state: State, models: Models) -> State:
    """Quick clicks can put a good edit behind an impossible one, which alone is dropped."""
    reader, edits = models.reader(state.model), list(state.edits)
    engine = reader.engine
    options = Inquiry.of(**state.changed(edits=()).arguments(reader)).options

    def fails_by(last: int) -> bool:
        raise_if_cancelled()
        try:
            passage, others, _ = state.changed(edits=tuple(edits[: last + 1])).shortened(reader)
            lengths = engine.lengths(reader.request(passage, state.question), options)
            compile_edits(listed_edits(others), engine.edit_points, [lengths], torch.device("cpu"))
        except InputError:
            return True
        return False

    while (impossible := bisect_left(range(len(edits)), True, key=fails_by)) < len(edits):
        del edits[impossible]
    return state.changed(edits=tuple(edits))


def _compared(state: State, models: Models) -> list[Pane]:
    if not state.compared:
        raise InputError("Choose at least one model.")
    changes = _second_passage(state) if state.second_passage.strip() else {}
    if state.second_question.strip():
        changes["question"] = state.second_question

    def of_model(model: str) -> list[Pane]:
        own, label = state.changed(model=model), models.label(model)
        first = replace(_pane(model, own, models), label=label)
        if not changes:
            return [first]
        second = _pane(model + CHANGED, own.changed(**changes, expected=None), models)
        return [first, replace(second, label=label + CHANGED, is_changed=True)]

    panes, refusals = list[Pane](), dict[str, SpanScopeError]()
    for model in dict.fromkeys(state.compared):
        try:
            panes += of_model(model)
        except BusyError:
            raise
        except SpanScopeError as error:
            refusals[model] = error
    if not panes:
        raise refusals[state.compared[0]]
    # The cause alone. The advice that follows it may list the host's other models.
    causes = {model: str(why).partition(". ")[0].rstrip(".") for model, why in refusals.items()}
    left_out = tuple(f"{model[:60]} is left out. {cause}." for model, cause in causes.items())
    return coloured([replace(pane, left_out=left_out) for pane in panes])


def _second_passage(state: State) -> dict[str, Any]:
    name, text = state.second_document, state.second_passage
    documents = [Document(text, name) if each.name == name else each for each in state.documents]
    return passage_fields(Passage.of(documents if name and documents else text))


def challenged(state: State, models: Models) -> State:
    """The state that asks for what its challenge found, with each edit still on its own words."""
    if (found := state.challenge) is None:
        return state
    if found.order:
        return _reordered(state, models, found.order)
    reader = models.reader(state.model)
    engine, edits = reader.engine, listed_edits(state.shortened(reader).edits)
    deletions = [edit for edit in state.edits if edit["kind"] == DELETE]
    passage = Passage.of(state.asked).extended(found.appended or "")
    if found.question and edits:
        questions = [question for question, *_ in found.steps]
        done = questions.index(found.question) + 1 if found.question in questions else 0
        tokens = range(len(models.read(state).reading.question_tokens))
        kept = [position for position in tokens if position not in found.positions[:done]]
        edits = carry_edits(edits, engine.edit_points, "question", kept)
    if found.appended and edits:
        count = len(models.read(state).reading.passage_tokens)
        added = max(0, len(engine.tokenize(passage.text)) - len(engine.tokenize(state.passage)))
        edits = carry_edits(edits, engine.edit_points, "passage", range(count), added)
    return state.changed(
        question=found.question or state.question,
        **passage_fields(passage),
        edits=(*deletions, *(edit.to_dict() for edit in edits), *filter(None, [found.edit])),
        expected=expected_of(state),
        challenge=None,
    )


def _reordered(state: State, models: Models, order: Sequence[int]) -> State:
    """Deleted words are left out of the documents themselves."""
    before, expected = models.read(state).reading, expected_of(state)
    inquiry = rearranged(models.reader(state.model), before, order)
    if expected and expected.text:
        span = Span(expected.text, expected.start, expected.start + len(expected.text), 0)
        start = moved_span(span, before.inquiry.passage, order).start
        expected = msgspec.structs.replace(expected, start=start)
    return state.changed(
        **passage_fields(inquiry.passage),
        edits=tuple(edit.to_dict() for edit in inquiry.options.edits),
        answer=place_or_text(inquiry.answer) if isinstance(inquiry.answer, Span) else None,
        expected=expected,
        challenge=None,
    )


def _pane(name: str, state: State, models: Models) -> Pane:
    (reading, milliseconds), expected, span = models.read(state), expected_of(state), None
    reader = models.reader(state.model)
    if expected and expected.text and reading.passage.startswith(expected.text, expected.start):
        place = expected.start, expected.start + len(expected.text)
        with suppress(InputError):
            # A written answer's probability takes a pass, so it waits until it is explained.
            is_free = state.answer == place or not reading.outcome.is_written
            probability = reader.probability_of(reading, place) if is_free else math.nan
            span = Span(expected.text, *place, probability)
    pane = Pane(name, name, reading, colour=GREY, expected=span, milliseconds=milliseconds)
    return replace(pane, deletions=state.shortened(reader).lines)


def expected_of(state: State) -> Expected | None:
    """The state's own or, for a bundled example, its label."""
    if state.expected:
        return state.expected
    for example in bundled_examples().questions:
        if (example.passage, example.question) == (state.passage, state.question):
            if not example.answers or not example.span:
                return Expected(None, 0, _EXAMPLE_NOTE)
            first, *others = dict.fromkeys(answer.text for answer in example.answers)
            return Expected(first, example.span[0], _EXAMPLE_NOTE, tuple(others))
    return None
