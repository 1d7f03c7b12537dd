"""What is marked in a passage: the answer, or the round or other answer chosen in its place."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..reading import Round
from ..text.tokens import Span, tokens_within
from .pane import Pane, candidates_of, place_or_text, positions_of
from .picture import Mark, span_option


def span_options(pane: Pane) -> list[str]:
    return list(choosable_spans(pane, "before") | choosable_spans(pane, "after"))


def choosable_spans(pane: Pane, version: str) -> dict[str, Span]:
    """For a pane that has the screen to itself. The usual one is the answer, with its masks."""
    reading = pane.at(version)
    best = reading.candidates[0]
    usual = next(filter(best.is_same_answer, reading.rounds[-1:]), best)
    answers = [*candidates_of(reading), reading.explained, pane.expected]
    placed = {span_option(place_or_text(span)): span for span in answers if span}
    guesses = {span_option(round=number): each for number, each in enumerate(reading.rounds, 1)}
    return {"usual": usual, **placed, **guesses}


def chosen_span(choosable: dict[str, Span], option: str) -> Span:
    """An option may be one that only the other version has."""
    return choosable.get(option, choosable["usual"])


def marks_on(
    text: int, panes: Sequence[Pane], when: dict[str, str], chosen: Span | None
) -> Iterator[Mark]:
    """With none `chosen`, each pane's explained answer. The window follows what is new."""

    def mark(positions: range, **look: Any) -> Mark:
        return Mark(when=when, text=text, first=positions.start, last=positions.stop - 1, **look)

    lengths = [len(pane.reading.passage_tokens) for pane in panes]
    added = range(min(lengths), max(lengths))
    for pane in panes:
        reading = pane.at(when["version"])
        span = chosen or reading.chosen or reading.candidates[0]
        positions = positions_of(reading, span)
        is_answer = reading.answer and positions == positions_of(reading, reading.answer)
        kind = "guess" if not is_answer else "bar" if len(panes) > 1 else "answer"
        is_followed = pane is panes[-1] and not added
        yield mark(positions, kind=kind, colour=pane.colour, is_followed=is_followed)
        for start, end in span.masked if isinstance(span, Round) else ():
            yield mark(tokens_within(reading.passage_tokens, start, end), kind="masked")
    if expected := panes[0].expected:
        yield mark(positions_of(panes[0].reading, expected), kind="expected")
    if added:
        yield mark(added, kind="added", is_followed=True)
