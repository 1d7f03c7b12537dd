"""A whole attention as it is shown: small pictures of all its heads, and one head in full."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from msgspec import Struct
from torch.nn import functional

from ..attention.axes import Axis
from ..attention.habits import HABITS, habits_of, sinks_of
from ..attention.square import Scores, Square, chunks, merged
from ..engines.protocol import as_array
from .picture import Floats, Position, floats

PIECES_ON_SHOW = 512
_THUMBNAIL = 40


class SquareChoice(Struct, frozen=True, kw_only=True):
    name: str = ""
    """Which of the model's attentions; by default its first."""
    layer: Position | None = None
    head: Position | None = None
    shows: Literal["weights", "by value", "rollout"] = "weights"
    words: bool = False
    """Pieces are merged into words."""
    without_sinks: bool = False
    """The first token and separators are left out of the colour scale."""
    lines: bool = False
    habit: str = ""
    """The measure by which the heads are sorted."""
    only_habit: bool = False
    centre: Position = 0
    """The position of a piece that the window holds."""
    cell: tuple[Position, Position] | None = None
    """The positions of the two pieces whose weight is worked out."""


class PiecesData(Struct):
    labels: list[str]
    spaced: list[bool]
    parts: list[str]
    positions: list[int]
    words: list[tuple[int, str]]
    """Each one's first piece, and its text."""


class HeadHabits(Struct):
    layer: int
    head: int
    names: list[str]
    words: str
    shares: list[float | None]
    even: list[float | None]


class SquareOverview(Struct):
    name: str
    titles: dict[str, str]
    """Of all the model's attentions."""
    rows: PiecesData
    columns: PiecesData
    is_self: bool
    length: int
    """How many columns the whole text has."""
    sinks: list[int]
    habits: dict[str, str]
    heads: list[HeadHabits]
    thumbnails: bytes
    """For each head, a picture with the sinks and then one without, each on its own scale."""
    thumbnail_size: tuple[int, int]
    blocks: list[str] = []
    """The directions that an edit can name within it."""
    edits: list[str] = []


class SquareHead(Struct):
    """A weight is exp(cap(scaling × query · key) + bias + edit − log_sum), or NaN where hidden."""

    weights: Floats
    log_sums: Floats | None = None
    queries: Floats | None = None
    keys: Floats | None = None
    scaling: float = 1
    softcap: float | None = None
    bias: Floats | None = None
    edit: Floats | None = None
    value_sizes: Floats | None = None
    group: tuple[int, int] | None = None
    """The first and last head that share these keys and values."""


def window_of(square: Square, centre: int) -> tuple[range, range]:
    """The rows and the columns on show."""
    count = len(square.columns)
    start = max(0, min(centre - PIECES_ON_SHOW // 2, count - PIECES_ON_SHOW))
    columns = range(start, min(count, start + PIECES_ON_SHOW))
    rows = range(min(len(square.rows), PIECES_ON_SHOW + 1))
    if len(square.rows) > len(rows):  # A network's long passage, looking at its question.
        start = max(0, min(centre - PIECES_ON_SHOW // 2, len(square.rows) - PIECES_ON_SHOW))
        rows = range(start, start + PIECES_ON_SHOW)
    return columns if square.rows is square.columns else rows, columns


@torch.inference_mode()
def overview_of(square: Square, others: Sequence[Square], centre: int) -> SquareOverview:
    rows, columns = window_of(square, centre)
    sinks = sinks_of(square)[columns.start : columns.stop]
    # A power of two, so that it divides the rows that are worked out at once.
    down, across = (2 ** ((len(each) - 1) // _THUMBNAIL).bit_length() for each in (rows, columns))
    strips: dict[int, list[torch.Tensor]] = {layer: [] for layer in square.layers}

    def shrink(layer: int, weights: Scores) -> None:
        strip = _largest(weights[..., columns.start : columns.stop], down).cpu().mT
        both = torch.stack([strip, strip * torch.from_numpy(~sinks)[:, None]], dim=1)
        strips[layer].append(_largest(both, across).mT)

    heads = habits_of(square, rows, shrink)
    pictures = torch.cat([torch.cat(each, dim=2) for each in strips.values()])
    pictures /= pictures.amax(dim=(2, 3), keepdim=True).clamp(min=1e-12)
    return SquareOverview(
        square.spec.name,
        {each.spec.name: each.spec.title for each in others},
        _pieces(square.rows, rows, square.positions),
        _pieces(square.columns, columns, square.positions),
        square.rows is square.columns,
        square.length or max(len(square.rows), len(square.columns)),
        np.flatnonzero(sinks).tolist(),
        HABITS,
        [
            HeadHabits(h.layer, h.head, h.names, h.words, *map(_numbers, (h.shares, h.even)))
            for h in heads
        ],
        (255 * pictures.sqrt()).byte().numpy().tobytes(),
        (pictures.shape[2], pictures.shape[3]),
    )


@torch.inference_mode()
def head_of(square: Square, layer: int, head: int, centre: int) -> SquareHead:
    rows, columns = window_of(square, centre)
    attention, at = square.layers[layer], np.s_[columns.start : columns.stop]
    parts = []
    for part in chunks(rows):
        scores = attention.scores(0, slice(part.start, part.stop))
        parts.append(torch.stack([scores[head - 1], square.edited(layer, part, scores)[head - 1]]))
    unedited, scores = torch.cat(parts, dim=1)
    log_sums, hidden = scores.logsumexp(dim=1, keepdim=True), unedited.isneginf()
    weights = (scores - log_sums).exp().nan_to_num().masked_fill(hidden, torch.nan)
    queries, keys, values = attention.vectors(0, head - 1)
    bias = None if attention.bias is None else attention.bias[0, head - 1, rows.start : rows.stop]

    def sent(matrix: torch.Tensor | None) -> Floats | None:
        return floats(as_array(matrix)) if matrix is not None and matrix.any() else None

    shared = 1 if attention.key is None else attention.shape[0] // attention.key.shape[1]
    first = (head - 1) // shared * shared + 1
    return SquareHead(
        floats(as_array(weights[:, at])),
        floats(as_array(log_sums[:, 0])),
        None if queries is None else sent(queries[rows.start : rows.stop]),
        None if keys is None else sent(keys[at]),
        attention.scaling,
        attention.softcap,
        None if bias is None else sent(bias[:, at]),
        sent((scores - unedited).masked_fill(hidden, 0)[:, at]),
        None if values is None else sent(values[at].norm(dim=1)),
        (first, first + shared - 1) if shared > 1 else None,
    )


def cells_of(
    overview: SquareOverview, head: SquareHead, choice: SquareChoice
) -> tuple[list[str], list[str], np.ndarray, float]:
    """The rows, columns, values and top of the scale on show, as js/square/cells.js makes them."""
    values, sinks = np.asarray(head.weights), np.zeros(len(overview.columns.labels), bool)
    rows, columns, sinks[overview.sinks] = overview.rows.labels, overview.columns.labels, True
    if choice.shows == "by value" and head.value_sizes is not None:
        values = values * np.asarray(head.value_sizes)
    if choice.words:
        (down, rows), (across, columns) = (
            map(list, zip(*each.words, strict=True)) for each in (overview.rows, overview.columns)
        )
        seen = merged(np.isfinite(values).astype(np.float32), down, across) > 0
        values = np.where(seen, merged(np.nan_to_num(values), down, across), np.nan)
        sinks = sinks[across]
    scaled = np.nan_to_num(values[:, ~sinks] if choice.without_sinks else values)
    top = max(scaled.max(initial=0), min(1, 4 * scaled.sum() / values.size))
    return rows, columns, values, float(top) or 1


def _largest(values: torch.Tensor, size: int) -> torch.Tensor:
    """Of each `size` rows."""
    padded = functional.pad(values, (0, 0, 0, -values.shape[-2] % size))
    return padded.unflatten(-2, (-1, size)).amax(dim=-2)


def _numbers(values: np.ndarray) -> list[float | None]:
    return [None if each != each else round(each, 4) for each in values.tolist()]


def _pieces(axis: Axis, shown: range, positions: Sequence[int] | None) -> PiecesData:
    tokens = axis.tokens[shown.start : shown.stop]
    parts = axis.parts[shown.start : shown.stop]
    ends = [tokens[0].start, *(token.end for token in tokens)]
    return PiecesData(
        [token.text for token in tokens],
        [token.start > end for token, end in zip(tokens, ends, strict=False)],
        [*parts] or [axis.name] * len(shown),
        [*(positions or range(len(axis)))[shown.start : shown.stop]],
        [*Axis(axis.name, axis.text, tokens, axis.unit, parts).words().items()],
    )
