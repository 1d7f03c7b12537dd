"""One reading on show, and how its maps lie on a page."""

from dataclasses import dataclass

import numpy as np

from ..attention.maps import AttentionMap, MapSpec, Side, in_words
from ..findings import Check
from ..reading import Reading
from ..text.tokens import Span, tokens_within
from .picture import Place

CANDIDATES_SHOWN = 5
CHANGED = " (changed)"
_TITLES = {"context_to_context": "Passage to itself", "question_to_question": "Question to itself"}


@dataclass(frozen=True)
class Pane:
    """Under edits, `before` is the reading without them. `label` is a short `name`."""

    name: str
    label: str
    reading: Reading
    before: Reading | None = None
    colour: str = ""
    expected: Span | None = None
    milliseconds: float | None = None
    is_changed: bool = False
    """It holds a comparison's second question or changed passage."""
    check: Check | None = None
    """Of the explained answer."""

    @property
    def model_label(self) -> str:
        return self.label.removesuffix(CHANGED) if self.is_changed else self.label

    def at(self, version: str) -> Reading:
        return self.before if self.before and version == "before" else self.reading


def lone_pane(reading: Reading) -> Pane:
    """A reading as a viewer would show it. The unedited one sets the scale of its maps."""
    before = None
    if reading.edits and reading.reader and reading.attention:
        before = reading.reader.read(reading.inquiry.with_options(edits=()))
    return Pane(
        reading.model,
        reading.model,
        reading,
        before,
        check=None if reading.chosen else reading.check,
    )


def candidates_of(reading: Reading) -> list[Span]:
    """The best one, and the next few that have words and overlap no better one."""
    kept, taken = list[Span](), set[int]()
    for span in reading.candidates:
        positions = positions_of(reading, span)
        if not kept or (taken.isdisjoint(positions) and any(map(str.isalnum, span.text))):
            kept.append(span)
            taken.update(positions)
    return kept[:CANDIDATES_SHOWN]


def place_or_text(span: Span) -> tuple[int, int] | str:
    return span.text if span.start is None or span.end is None else (span.start, span.end)


def positions_of(reading: Reading, span: Span) -> range:
    """Empty for an answer that the passage lacks."""
    return tokens_within(reading.passage_tokens, span.start, span.end)


def ends_of(reading: Reading, span: Span | None) -> tuple[int, int]:
    """Its first and last token. The last comes before the first if it has no place."""
    positions = positions_of(reading, span) if span else range(0)
    return positions.start, positions.stop - 1


def direction_title(direction: str) -> str:
    return _TITLES.get(direction) or in_words(direction).capitalize()


def kind_of(found: MapSpec) -> str:
    return direction_title(found.direction) if found.is_attention else found.title


def place_of(found: MapSpec) -> Place:
    """Another axis's look at the passage goes below the words, and every other map above."""
    return "below" if found.looked_at == "passage" != found.looker else "above"


def axes_of(found: MapSpec) -> tuple[Side, Side]:
    """The texts that a drawn map's columns and rows follow. The passage runs across if it can."""
    is_turned = found.looker == "passage" != found.looked_at and not found.pooled
    return (found.looker, found.looked_at) if is_turned else (found.looked_at, found.looker)


def in_rows(found: AttentionMap) -> np.ndarray:
    return found.weights if axes_of(found)[0] == found.looked_at else found.weights.T
