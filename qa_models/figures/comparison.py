"""What Compare adds to a picture: strips, shared scales, a difference and the answers' marks."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from msgspec.structs import replace

from ..reading import Reading
from ..text.tokens import Span
from .agreement import agreement_of, groups_of
from .likeness import compared_as, likeness_of, mean_look
from .pane import Pane, axes_of, ends_of
from .picture import (
    ONE_ROW,
    Comparison,
    Group,
    Heatmap,
    Mark,
    Note,
    Picture,
    floats,
    open_choice,
)
from .strips import Row, strips_of

# With more panes than this, the maps stay closed until they are asked for.
_MOST_PANES_OPEN = 2


class Comparer:
    """`passages` are the numbers of the panes' own passages in the picture, and `drawn_along`
    those of the texts that their maps follow."""

    def __init__(
        self, picture: Picture, panes: Sequence[Pane], passages: list[int], drawn_along: list[int]
    ) -> None:
        self.picture, self.panes = picture, panes
        self.passages, self.drawn_along = passages, drawn_along

    def finished(self, pair: tuple[str, str] | None) -> Picture:
        """Takes a picture that has every pane's maps, and nothing else yet."""
        picture, groups = self.picture, groups_of(self.panes)
        order = [number for group in groups for number in group.panes]
        picture.marks.extend(self.marks(groups))
        is_paired = pair and set(pair) <= {pane.name for pane in self.panes}
        differences = [*self.differences(pair)] if pair and is_paired else []
        picture.notes.extend(each for each in differences if isinstance(each, Note))
        usual = [*map(self.usual, range(len(self.panes)))]
        maps, picture.options["scales"] = [*self.openable()], ["shared", "own"]
        # From the top down, so that the strips and a difference lie next to the words.
        heatmaps = [
            *(each for each in maps if each.place == "above"),
            *(each for each in differences if isinstance(each, Heatmap) and each.place == "above"),
            *strips_of([self.row(at, group) for group in groups for at in group.panes]),
            *(each for each in differences if isinstance(each, Heatmap) and each.place == "below"),
            *(each for each in maps if each.place == "below"),
        ]
        leading = [self.drawn_along[number] for number in usual]
        heatmaps.sort(key=lambda each: [*leading, each.along].index(each.along))
        likeness = [*likeness_of(self.panes, order)]
        passages = [*dict.fromkeys(self.passages[number] for number in usual)]
        left_out = self.panes[0].left_out
        comparison = Comparison(agreement_of(self.panes), groups, likeness, passages, left_out)
        return replace(picture, heatmaps=heatmaps, comparison=comparison)

    def usual(self, number: int) -> int:
        """The pane whose words most of those with this pane's passage have."""
        passage = self.panes[number].reading.passage
        peers = (at for at, pane in enumerate(self.panes) if pane.reading.passage == passage)
        return max(peers, key=lambda at: self.passages.count(self.passages[at]))

    def row(self, number: int, group: Group) -> Row:
        usual, answer = self.usual(number), self.panes[group.panes[0]].reading.answer
        words, along = self.panes[usual].reading, self.drawn_along[usual]
        return Row(number, self.panes[number], words, along, answer)

    def openable(self) -> Iterator[Heatmap]:
        options = ["open", "closed"] if len(self.panes) <= _MOST_PANES_OPEN else ["closed", "open"]
        for heatmap in self.picture.heatmaps:
            choice = open_choice(self.panes[heatmap.pane].reading.model)
            self.picture.options[choice] = options
            yield replace(heatmap, when=heatmap.when | {choice: "open"}, is_compared=True)

    def differences(self, pair: tuple[str, str]) -> Iterator[Heatmap | Note]:
        firsts, seconds = (
            [each for each in self.picture.heatmaps if self.panes[each.pane].name == name]
            for name in pair
        )
        for first, second in product(firsts, seconds):
            is_at_odds = any(second.when.get(key, own) != own for key, own in first.when.items())
            if first.place == second.place and not is_at_odds:
                yield self.difference(first, second)
        for pane in self.panes:
            if pane.name in pair and not pane.reading.attention:
                reason = f"There is no difference to show: {pane.label} has no map."
                yield Note(when={}, place="below", kind="Difference", reason=reason)

    def difference(self, first: Heatmap, second: Heatmap) -> Heatmap | Note:
        when = first.when | second.when
        ours, theirs = (self.panes[each.pane].reading for each in (first, second))
        found, other = ours.map(first.map), theirs.map(second.map)
        along, across = axes_of(found)
        has_same_cells = (first.along, first.across) == (second.along, second.across)
        obstacle = None
        if compared_as(found.direction) != compared_as(other.direction):
            obstacle = "the two maps are of different kinds"
        elif ours.text(along) != theirs.text(along):
            obstacle = f"the two {along}s have different words"
        elif not has_same_cells and found.looked_at != along:
            obstacle = f"the two {across}s have different words"
            if ours.text(across) == theirs.text(across):
                obstacle = "the two models cut the text into different words"
        if obstacle:
            reason = f"There is no difference to show: {obstacle}."
            return Note(when=when, place=first.place, kind=first.kind, reason=reason)

        kind, less = first.kind, second.values
        if not has_same_cells:
            usual = self.usual(first.pane) if along == "passage" else first.pane
            words = self.panes[usual].reading.tokens(along)
            kind, less = f"Look at the {along}", floats(mean_look(theirs, other, words))
            first = replace(
                first,
                values=floats(mean_look(ours, found, words)),
                along=self.drawn_along[usual] if along == "passage" else first.along,
                across=ONE_ROW,
            )
        label = f"{first.label} minus {second.label}"
        colours = f"Blue is more in {first.label}, and orange more in {second.label}."
        return replace(
            first.minus(less, colours),
            when=when,
            subtracted=(second.pane, less),
            kind=kind,
            label=label,
            title=f"{label}: {kind}",
        )

    def marks(self, groups: Sequence[Group]) -> Iterator[Mark]:
        """Each group's answer, once in every text that holds its passage."""
        readings = dict(zip(self.passages, (pane.reading for pane in self.panes), strict=True))
        for text, reading in readings.items():
            drawn = zip(self.panes, self.drawn_along, strict=True)
            held = {pane.reading.passage for pane, along in drawn if along == text}
            held.add(reading.passage)
            leaders = (self.panes[group.panes[0]] for group in groups)
            bars = [
                _mark(text, reading, pane.reading.answer, kind="bar", colour=pane.colour)
                for pane in leaders
                if pane.reading.passage in held
            ]
            # The window needs a mark to follow, even if that is an empty one.
            first, *others = [bar for bar in bars if bar.first <= bar.last] or bars[:1]
            yield from (replace(first, is_followed=True), *others)
            if self.panes[0].expected and self.panes[0].reading.passage in held:
                yield _mark(text, reading, self.panes[0].expected, kind="expected")
            if len(held) > 1:
                added = Span("", min(map(len, held)), len(reading.passage), 0)
                yield _mark(text, reading, added, kind="added")


def _mark(text: int, reading: Reading, span: Span | None, **look: Any) -> Mark:
    first, last = ends_of(reading, span)
    return Mark(when={}, text=text, first=first, last=last, **look)
