"""One reading on show, and how its maps lie on a page."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..attention.maps import AttentionMap, MapSpec, Side, in_words
from ..attention.rewrites import describe_reach, last_edit_is_idle
from ..errors import InputError
from ..findings import Check
from ..reading import Reading
from ..support.wording import percent
from ..text.tokens import Span, tokens_within
from .picture import Place

CANDIDATES_SHOWN = 5
CHANGED = " (changed)"
_TITLES = {"context_to_context": "Passage to itself", "question_to_question": "Question to itself"}


@dataclass(frozen=True)
class Pane:
    """Under edits, `unedited` is the reading without them. `label` is a short `name`."""

    name: str
    label: str
    reading: Reading
    unedited: Reading | None = None
    colour: str = ""
    expected: Span | None = None
    milliseconds: float | None = None
    is_changed: bool = False
    """It holds a comparison's second question or changed passage."""
    left_out: tuple[str, ...] = ()
    """Why each model that its comparison lacks could not answer."""
    check: Check | None = None
    """Of the explained answer."""
    deletions: tuple[tuple[int, str], ...] = ()
    """The place in the list of edits, and the line, of each deletion from the passage."""

    @property
    def before(self) -> Reading | None:
        """The unedited reading, if its maps lie over the same words."""
        return None if self.deletions else self.unedited

    @property
    def edit_lines(self) -> list[str]:
        reading = self.reading
        reaches = map(describe_reach, reading.edits, reading.edited)
        lines = [line + each for line, each in zip(reading.describe_edits(), reaches, strict=True)]
        # An edit may have shortened a written answer, so that the row it names is gone.
        with suppress(InputError):
            maps = reading.reader.engine.maps if reading.reader else ()
            if lines and last_edit_is_idle(reading.edits, maps, reading.lengths):
                lines[-1] += " (this changes nothing)"
        for place, line in self.deletions:
            lines.insert(place, line)
        return lines

    @property
    def effect_of_edits(self) -> str:
        """What they do to the answer that was explained before them."""
        if not (self.unedited and (reader := self.reading.reader)):
            return ""
        old = self.unedited.explained
        is_guess = self.unedited.answer is None and not self.unedited.chosen
        was = f"{'no answer, best guess ' * is_guess}“{old.text}” at {percent(old.probability)}"
        try:
            now = reader.probability_of(self.reading, old.text if self.deletions else old)
        except InputError:
            return f"Before the edits: {was}. That answer is no longer in the passage."
        if abs(now - old.probability) < 1e-6:
            return f"Before the edits: {was}. They leave that exactly as it was."
        return f"Before the edits: {was}. That answer now has {percent(now)}."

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
