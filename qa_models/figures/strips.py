"""Each compared model's look at the passage as one row, all over the same words."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, product
from typing import NamedTuple

import numpy as np

from ..attention.maps import QUESTION_TO_CONTEXT, AttentionMap
from ..reading import Reading
from ..text.tokens import Span
from .likeness import first_map, mean_look
from .pane import Pane, ends_of
from .picture import Heatmap, Strip, floats

_KIND = "Look at the passage"
_WORDINGS = {False: "As first asked", True: "After the change"}


class Row(NamedTuple):
    """The pane of this `number` is drawn on the tokens of `words`, along the text `along`.

    `answer` is its group's, which gives a writer's words their place.
    """

    number: int
    pane: Pane
    words: Reading
    along: int
    answer: Span | None


def strips_of(rows: Sequence[Row]) -> Iterator[Heatmap]:
    """A heatmap for each wording and choice of scales, of those models that look at the passage."""
    looks = {
        row: found for row in rows if (found := first_map(row.pane.reading, QUESTION_TO_CONTEXT))
    }
    footnotes = {row: [*_footnotes(row.pane.reading, found)] for row, found in looks.items()}
    symbols = (symbol * times for times in count(1) for symbol in "*†‡§")
    signs = dict(zip(dict.fromkeys(chain(*footnotes.values())), symbols, strict=False))
    key = [f"{sign}\N{NO-BREAK SPACE}{footnote}" for footnote, sign in signs.items()]
    has_change = any(row.pane.is_changed for row in rows)
    for (is_changed, wording), own_scales in product(_WORDINGS.items(), (False, True)):
        if not (own := [row for row in looks if row.pane.is_changed == is_changed]):
            continue
        values = np.vstack(
            [mean_look(r.pane.reading, looks[r], r.words.passage_tokens) for r in own]
        )
        if own_scales:
            values = values / np.maximum(values.max(axis=1, keepdims=True), 1e-12)
        facts = ["each row up to its own peak", *key] if own_scales else key
        label = wording if has_change else ""
        yield Heatmap(
            when={"version": "after", "scales": "own" if own_scales else "shared"},
            pane=own[0].number,
            map=looks[own[0]].name,
            strips=tuple(map(_strip, own)),
            kind=_KIND,
            label=label,
            title=f"{label and f'{label}: '}{_KIND} ({'; '.join(['answers framed', *facts])})",
            how_to_read=" · ".join(["Answers are framed", *facts]),
            place="below",
            along=own[0].along,
            across=tuple(
                r.pane.model_label + "".join(map(signs.__getitem__, footnotes[r])) for r in own
            ),
            values=floats(values),
            quantity="part of peak" if own_scales else "weight",
            palette="strips",
            scale=(0, float(values.max()) or 1),
            is_compared=True,
        )


def _strip(row: Row) -> Strip:
    return Strip(row.number, row.pane.colour, *ends_of(row.words, row.answer))


def _footnotes(reading: Reading, found: AttentionMap) -> Iterator[str]:
    if not found.used_by_model:
        yield "not used by the model"
    if found.caveat:
        yield found.caveat
    if reading.options.layer or reading.options.head or reading.options.heads:
        yield found.title.lower()
