"""One head's arithmetic: query · key, a softmax over every piece, and a sum of values."""

from collections.abc import Mapping, Sequence
from math import isclose

import torch

from ...attention.maps import MapSpec
from ...attention.square import safe_softmax
from ...attention.working import UNEXPLAINED, Formula, Pieces, Term, Working
from .base import SELF
from .recorder import Recorder

_MATCH, _OTHER = "query · key", "other"
_SYMBOLS = {
    "q": "the query for “{word}”: what it looks for",
    "k": "each piece's key: what it offers",
    "d": "how many numbers a query has",
    "v": "each piece's value: what it hands on",
    "o": "this head's output for “{word}”, which is joined with the other heads'",
}
_BESIDES = Term("", "whatever else this model does to a score, such as adding a bias for position")
# Below this, a difference between scores is rounding.
_NOISE = 1e-2


def head_working(
    recorder: Recorder,
    n: int,
    spec: MapSpec,
    rows: Mapping[int, int],
    names: Sequence[str],
    row_names: Mapping[int, str] | None = None,
) -> Working:
    """Of the one head that the tap records, in the `n`th sequence, whose pieces have `names`.

    `rows` gives the sequence's row for each of the map's.
    """
    assert recorder.tap.lone_head
    (layer, head), count = recorder.tap.lone_head, len(names)
    attention = recorder.kept[spec.within][layer]
    # A decoder's earlier pieces were read before this pass, so its rows end where its keys do.
    unedited = attention.scores(n, slice(None))
    start = unedited.shape[2] - unedited.shape[1] if spec.within == SELF else 0
    at = [row - start for row in rows.values()]
    every = range(start, start + attention.shape[1])
    scores = recorder.edited(n, spec.within, layer, every, unedited)[head - 1, at, :count]
    unedited = unedited[head - 1, at, :count]
    queries, keys, values = attention.vectors(n, head - 1)
    keys, values = (None if each is None else each[:count] for each in (keys, values))
    described, terms = UNEXPLAINED.terms, {"score": unedited}
    if queries is not None and keys is not None:
        queries, unseen, scaling = queries[at], unedited.isneginf(), attention.scaling
        terms = {_MATCH: (scaling * queries @ keys.T).masked_fill(unseen, -torch.inf)}
        if (rest := (unedited - terms[_MATCH]).masked_fill(unseen, 0)).abs().max() > _NOISE:
            terms[_OTHER] = rest
        known = {1.0: "q · k", keys.shape[1] ** -0.5: "q · k / √d"}
        written = next((known[s] for s in known if isclose(s, scaling)), f"q · k × {scaling:.3g}")
        described = {_MATCH: Term(written, "how well the key fits the query"), _OTHER: _BESIDES}
    first, links = recorder.placements[n].run(spec.looked_at)
    tokens = dict(links.places(first))
    lookers = row_names or {row: names[place] for row, place in rows.items()}
    pieces = Pieces(lookers, names, [tokens.get(place) for place in range(count)])
    formula = Formula(described, _SYMBOLS, query="q", key="k", value="v", result="o")
    softmax = scores, safe_softmax(scores), not torch.equal(unedited, scores)
    return Working(formula, terms, *softmax, queries, keys, values, pieces)
