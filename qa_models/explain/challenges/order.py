"""Whether the answer depends on the order of the documents (Liu et al., 2024)."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ...attention.rewrites import carry_edits
from ...errors import InputError
from ...inquiry import Inquiry
from ...reader import Reader
from ...reading import Reading
from ...support.progress import Progress, no_progress
from ...support.wording import percent
from ...text.passage import Passage, PassageLike
from ...text.tokens import Span
from .challenge import Challenge, answer_text, quoted_answer
from .reading_many import read_many

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Item = TypeVar("_Item")
SHUFFLES = 3
# The answer's probability may fall this many times over before order is said to matter.
_FALL = 2


class Arrangement(NamedTuple):
    """`order` holds the documents' first positions, and `probability` is the explained answer's."""

    order: tuple[int, ...]
    probability: float
    answer: str


@dataclass(frozen=True, eq=False, repr=False)
class Reordering(Challenge):
    """`places` has the arrangements tried with `document` in each place, the likeliest last.

    `reading` is of the one that does the answer most harm, whose `order` is given.
    """

    document: str
    places: tuple[tuple[Arrangement, ...], ...]
    order: tuple[int, ...]

    def figure(self) -> "Figure":
        label = f"Probability of “{self.before.explained.text[:40]}”, %"
        shares = ([100 * each.probability for each in tried] for tried in self.places)
        curve = [(fmean(own), own[0], own[-1]) for own in shares]
        return curves_figure([(self.before.model, curve)], f"Place of {self.document}", label)

    def to_dict(self) -> dict[str, Any]:
        places = [[each._asdict() for each in tried] for tried in self.places]
        return super().to_dict() | {"document": self.document, "places": places}

    def _details(self) -> list[str]:
        return place_lines(self.places)


def place_lines(places: Sequence[Sequence[Arrangement]]) -> list[str]:
    ends = ((percent(own[0].probability), percent(own[-1].probability)) for own in places)
    return [f"Place {at}: {' to '.join(dict.fromkeys(own))}" for at, own in enumerate(ends, 1)]


def reorder(
    reader: Reader,
    passage: PassageLike,
    question: str,
    *,
    progress: Progress = no_progress,
    **asking: Any,
) -> Reordering:
    """Move the answer's document through every place, with the others in up to three orders."""
    before = reader.ask(passage, question, **asking)
    span, whole = before.explained, before.inquiry.passage
    if len(whole.documents) < 2:
        raise InputError("There is only one document, so there is no order to change.")
    if span.start is None or not (before.answer or before.chosen):
        raise InputError("The answer is in no document, so there is none to move.")
    moved = whole.document_at(span.start)
    others = [each for each in range(len(whole.documents)) if each != moved]
    draw = random.Random(0)
    shuffled = [others, *(draw.sample(others, len(others)) for _ in range(20 * SHUFFLES))]
    rests = [*dict.fromkeys(map(tuple, shuffled))][:SHUFFLES]
    orders = [order for rest in rests for order in in_each_place(moved, rest)]
    inquiries = [replace(rearranged(reader, before, each), answer=None) for each in orders]
    readings = read_many(reader, inquiries, before, lambda share: progress("Moving", share))
    tried, has_changed = [], False
    for order, reading in zip(orders, readings, strict=True):
        assert reading is not None  # No word is lost, so every edit still fits.
        probability = reader.probability_of(reading, moved_span(span, whole, order))
        tried.append(Arrangement(order, probability, answer_text(reading)))
        has_changed |= answer_text(reading) != answer_text(before)
    count = len(whole.documents)
    places = tuple(
        tuple(sorted(tried[at::count], key=lambda a: a.probability)) for at in range(count)
    )
    worst = min(tried, key=lambda each: (each.answer == answer_text(before), each.probability))
    low, high = (extreme(each.probability for each in tried) for extreme in (min, max))
    found = has_changed or high > _FALL * low
    verdict = "Order matters" if found else "Order hardly matters"
    summary = f"{verdict}: “{span.text}” gets from {percent(low)} to {percent(high)}"
    after = reader.read(rearranged(reader, before, worst.order))
    name = whole.documents[moved].name
    if has_changed:
        at = worst.order.index(moved)
        place = f"after {whole.documents[worst.order[at - 1]].name}" if at else "first"
        summary += f". With {name} {place}, the model can give {quoted_answer(after)}."
    else:
        summary += f", and the answer is the same wherever {name} stands."
    return Reordering(found, summary, before, after, name, places, worst.order)


def in_each_place(moved: _Item, rest: Sequence[_Item]) -> Iterator[tuple[_Item, ...]]:
    return ((*rest[:place], moved, *rest[place:]) for place in range(len(rest) + 1))


def rearranged(reader: Reader, before: Reading, order: Sequence[int]) -> Inquiry:
    """The same inquiry with the documents in that order, and each edit still on its own words."""
    inquiry, whole = before.inquiry, before.inquiry.passage
    if sorted(order) != [*range(len(whole.documents))]:
        raise InputError("That order is of other documents.")
    runs = whole.document_tokens(before.passage_tokens)
    tokens = [position for each in order for position in runs[each]]
    edits = carry_edits(before.edits, reader.engine.edit_points, "passage", tokens)
    return replace(
        inquiry.with_options(edits=edits),
        passage=Passage(tuple(whole.documents[each] for each in order)),
        answer=before.chosen and moved_span(before.chosen, whole, order),
    )


def moved_span(span: Span, whole: Passage, order: Sequence[int]) -> Span:
    if span.start is None or span.end is None:
        return span
    own = whole.document_at(span.start)
    starts = Passage(tuple(whole.documents[each] for each in order)).starts
    shift = starts[order.index(own)] - whole.starts[own]
    return replace(span, start=span.start + shift, end=span.end + shift)


def curves_figure(
    curves: Sequence[tuple[str, Sequence[Sequence[float]]]], across: str, upward: str
) -> "Figure":
    """Each named curve has a value, a low and a high for each place."""
    from ...figures.drawing import NotebookFigure

    figure = NotebookFigure(figsize=(5, 3), dpi=200, layout="constrained")
    axes = figure.subplots()
    for name, curve in curves:
        places, (values, lows, highs) = range(1, len(curve) + 1), zip(*curve, strict=True)
        axes.plot(places, values, "o-", markersize=4, label=name.replace("$", r"\$"))
        axes.fill_between(places, lows, highs, alpha=0.2)
    axes.locator_params("x", integer=True)
    axes.set_ylim(0, 100)
    axes.set_xlabel(across, parse_math=False)
    axes.set_ylabel(upward, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure
