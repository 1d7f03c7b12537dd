"""From panes to their `Picture`: the one place that gives a heatmap its title and its scale."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from msgspec.structs import replace

from ..attention.maps import CONTEXT_TO_QUESTION, AttentionMap, MapSpec, Side
from ..reading import Reading
from .comparison import Comparer
from .marks import choosable_spans, chosen_span, marks_on, span_options
from .pane import Pane, axes_of, direction_title, in_rows, kind_of, place_of
from .picture import (
    NARROWEST_SCALE,
    ONE_ROW,
    PLACES,
    Choices,
    Heatmap,
    Note,
    Picture,
    Place,
    Text,
    floats,
    map_choice,
)
from .remarks import remark_on, remark_on_change, remark_on_scores

_VERSIONS = {"after": "after the edits", "before": "before the edits", "change": "change"}
_REWRITTEN = "The edits rewrote the answer, so its rows cannot be subtracted. See Before and After."


def picture_of(panes: Sequence[Pane], choices: Choices, top: float | None = None) -> Picture:
    """Of the `choices` it reads only `tab`, `pair` and `scores`. `top` ends weights' scales."""
    composer = _Composer(panes, top)
    picture, passages = composer.picture, composer.passages
    if choices.is_comparison:
        drawn_along = [*map(composer.continued, passages)]
        picture = Comparer(picture, panes, passages, drawn_along).finished(choices.pair)
    else:
        composer.add_marks()
        if choices.scores:
            composer.add_scores()
    # The answer was found in the passage, so only a single row may stand ahead of its maps.
    picture.heatmaps.sort(
        key=lambda each: picture.texts[each.along].side != "passage" and each.across != ONE_ROW
    )
    return picture


def text_of(reading: Reading, side: Side) -> Text:
    text, tokens = reading.text(side), reading.tokens(side)
    starts = [0, *(token.end for token in tokens)]
    ends = [*(token.start for token in tokens), len(text)]
    gaps = (text[start:end] for start, end in zip(starts, ends, strict=True))
    passage = reading.inquiry.passage
    named = zip(passage.document_tokens(tokens), passage.documents, strict=True)
    names = ((at.start, each.name) for at, each in named if side == "passage" and at and each.name)
    return Text(side, text, tuple(token.text for token in tokens), tuple(gaps), tuple(names))


class _Composer:
    def __init__(self, panes: Sequence[Pane], top: float | None) -> None:
        self.panes, self.top = panes, top
        self.picture = Picture([], {}, [], [], [])
        self.versions = list(_VERSIONS) if panes[0].before else ["after"]
        self.picture.options["version"] = self.versions
        self._numbers: dict[tuple[Reading, str], int] = {}
        self.passages = [self.number(pane.reading, "passage") for pane in panes]
        for place, number in product(PLACES, range(len(panes))):
            self.add_maps(number, place)

    def number(self, reading: Reading, side: Side) -> int:
        if (reading, side) not in self._numbers:
            self._numbers[reading, side] = self.picture.number_of(text_of(reading, side))
        return self._numbers[reading, side]

    def continued(self, passage: int) -> int:
        """A passage that another goes on from, as with a distractor, is drawn along that one."""
        words = [text.words for text in self.picture.texts]
        own = words[passage]
        longer = (each for each in self.passages if words[each][: len(own)] == own)
        return max(passage, *longer, key=lambda each: len(words[each]))

    def add_maps(self, number: int, place: Place) -> None:
        pane, drawn = self.panes[number], self.picture.heatmaps
        model = pane.reading.model
        for direction, reason in pane.reading.lacking.items():
            if (
                place_of(MapSpec(name=direction, direction=direction)) == place
                and not pane.is_changed
            ):
                reason = f"{pane.label}: {reason}" if len(self.panes) > 1 else reason
                note = Note(when={}, place=place, kind=direction_title(direction), reason=reason)
                self.picture.notes.append(note)
        # A model's readings share a scale, so that a flattened map looks as pale as it is.
        alike = [each for each in self.panes if each.reading.model == model]
        readings = [reading for each in alike for reading in (each.reading, each.at("before"))]
        names = [found.name for found in _maps_at(alike[0].reading, place)]
        for name in names:
            self.picture.options[map_choice(place, model)] = names
            top = max(_top(_named(each, place, name), readings) for each in readings)
            for version in self.versions:
                when = {map_choice(place, model): name, "version": version}
                if (
                    version == "change"
                    and pane.reading.answer_tokens != pane.at("before").answer_tokens
                ):
                    kind = kind_of(pane.reading.map(name))
                    self.picture.notes.append(
                        Note(when=when, place=place, kind=kind, reason=_REWRITTEN)
                    )
                    continue
                drawn.append(self.heatmap(number, when, place, name, self.top or top or 1))

    def heatmap(
        self, number: int, when: dict[str, str], place: Place, name: str, top: float
    ) -> Heatmap:
        pane, version = self.panes[number], when["version"]
        reading = pane.at(version)
        found = _named(reading, place, name)
        along, across = (self.number(reading, side) for side in axes_of(found))
        label = pane.label if len(self.panes) > 1 else ""
        facts = [*_facts(found, version), *([_VERSIONS[version]] if pane.before else [])]
        heatmap = Heatmap(
            when=when,
            pane=number,
            map=found.name,
            kind=kind_of(found),
            label=label,
            title=f"{label and f'{label}: '}{kind_of(found)} ({'; '.join(facts)})",
            how_to_read=_how_to_read(found, reading.axes[found.looker].unit),
            place=place,
            along=self.continued(along) if across != along and along in self.passages else along,
            across=ONE_ROW if found.pooled else across,
            values=floats(in_rows(found)),
            quantity="weight" if found.is_attention else "similarity",
            palette=place if found.is_attention else "diverging",
            scale=(0 if found.is_attention else -top, top),
        )
        if version != "change":
            return heatmap if label else replace(heatmap, remark=remark_on(reading, found))
        before = _named(pane.at("before"), place, name)
        heatmap = replace(heatmap, remark=remark_on_change(reading, found, before))
        return heatmap.minus(in_rows(before), "Blue is more and orange less.")

    def add_scores(self) -> None:
        """Each map that has scores gets a second heatmap. A change is always one of weights."""
        self.picture.options["numbers"] = ["weights", "scores"]
        heatmaps = self.picture.heatmaps
        for at, heatmap in enumerate([*heatmaps]):
            pane, version = self.panes[heatmap.pane], heatmap.when["version"]
            found = pane.at(version).map(heatmap.map)
            if found.scores is None or version == "change":
                continue
            others = (each.at(v).map(found.name).scores for each in self.panes for v in _VERSIONS)
            finite = np.concatenate(
                [each[np.isfinite(each)] for each in others if each is not None]
            )
            low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
            scores = in_rows(dataclasses.replace(found, weights=found.scores))
            facts = [*_facts(found, "scores"), *([_VERSIONS[version]] if pane.before else [])]
            label = heatmap.label and f"{heatmap.label}: "
            heatmaps[at] = replace(heatmap, when=heatmap.when | {"numbers": "weights"})
            scored = replace(
                heatmap,
                when=heatmap.when | {"numbers": "scores"},
                title=f"{label}{heatmap.kind} ({'; '.join(facts)})",
                how_to_read="Scores, before the softmax makes them weights.",
                remark=heatmap.remark and remark_on_scores(pane.at(version), found),
                values=floats(np.where(np.isfinite(scores), scores, np.nan)),
                quantity="score",
                scale=(low, max(high, low + NARROWEST_SCALE)),
            )
            heatmaps.append(scored)

    def add_marks(self) -> None:
        is_lone = len(self.panes) == 1
        spans = self.picture.options["span"] = span_options(self.panes[0]) if is_lone else ["usual"]
        for text, version in product(dict.fromkeys(self.passages), self.versions):
            panes = [
                pane
                for pane, own in zip(self.panes, self.passages, strict=True)
                if text in (own, self.continued(own))
            ]
            choosable = choosable_spans(panes[0], version) if is_lone else {}
            for span in spans:
                when = {"version": version, "span": span}
                chosen = chosen_span(choosable, span) if is_lone else None
                self.picture.marks.extend(marks_on(text, panes, when, chosen))


def _maps_at(reading: Reading, place: Place) -> list[AttentionMap]:
    """The usual one comes first."""
    maps = [found for found in reading.attention if place_of(found) == place]
    return sorted(maps, key=lambda found: found.direction != CONTEXT_TO_QUESTION)


def _named(reading: Reading, place: Place, name: str) -> AttentionMap:
    return min(_maps_at(reading, place), key=lambda found: found.name != name)


def _top(found: AttentionMap, beside: Sequence[Reading]) -> float:
    top = float(np.abs(found.weights).max())
    if found.is_attention and all(each.edits for each in beside):
        # With no unedited map to set the scale, a flattened one would be the darkest of all.
        return max(top, min(1, 4 / found.weights.shape[1]))
    return top


def _facts(found: AttentionMap, version: str) -> Iterator[str]:
    if found.title.lower() != kind_of(found).lower():
        yield found.title.lower()
    yield "used" if found.used_by_model else "derived"
    if found.caveat:
        yield found.caveat
    if version == "scores":
        yield "scores before the softmax"
    elif found.is_attention and found.weights.any() and version != "change":
        yield f"{'rows' if axes_of(found)[0] == found.looked_at else 'columns'} sum to 1"
    if found.heads:
        numbers = {"layer": found.layer, "head": found.head}
        yield from (f"{name} {number}" for name, number in numbers.items() if number)
    if found.partial:
        yield f"share {100 * float(found.share.mean()):.2g}%"


def _how_to_read(found: AttentionMap, unit: str) -> str:
    if not found.is_attention:
        return "How alike two words are."
    line = "row" if axes_of(found)[0] == found.looked_at else "column"
    article = "an" if found.looker[0] in "aeiou" else "a"
    who = f"the whole {found.looker}" if found.pooled else f"{article} {found.looker} {unit}"
    return f"{'The' if found.pooled else 'Each'} {line} shows where {who} looks."
