"""What each head habitually looks at, measured beside what an even spread would get."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from .axes import GOES_ON, Axis
from .square import Scores, Square, chunks

HABITS = {
    "previous": "the previous piece",
    "itself": "itself",
    "first": "the first token",
    "separators": "separators",
    "same_word": "the same word elsewhere",
    "after_copy": "the piece after an earlier copy",
    "next": "the next piece",
    "nearby": "pieces nearby",
    "broad": "broad",
}
# A head is said to have a habit if it gives it this share, and this many times an even one.
_LEAST_SHARE, _LEAST_LEAD = 0.25, 2
_BROAD, _FARTHEST_NEARBY = 0.5, 5
# A word that comes twice gives a habit one or two rows, which is too few to name a head after.
_LEAST_ROWS = 3


class Habits(NamedTuple):
    """One head's share for each habit, over the rows that have such a piece to look at, or NaN.

    `broad` is the part of the visible pieces that a row effectively spreads over: 1 / Σ weight².
    """

    layer: int
    head: int
    shares: Float[np.ndarray, " habits"]
    even: Float[np.ndarray, " habits"]
    rows: Float[np.ndarray, " habits"]
    """How many rows each share is the mean of."""

    @property
    def names(self) -> list[str]:
        """Its one or two strongest habits, or else broad, mixed or cut."""
        *shares, breadth = np.nan_to_num(self.shares)
        fewest = min(_LEAST_ROWS, self.rows.max() - 1)
        own = [
            (share, name)
            for share, even, rows, name in zip(shares, self.even, self.rows, HABITS, strict=False)
            if share >= max(_LEAST_SHARE, _LEAST_LEAD * even) and rows >= fewest
        ]
        otherwise = "broad" if breadth >= _BROAD else "mixed" if breadth else "cut"
        return [name for _, name in sorted(own, reverse=True)[:2]] or [otherwise]

    @property
    def words(self) -> str:
        return ", ".join(HABITS.get(name, name) for name in self.names)


@torch.inference_mode()
def habits_of(
    square: Square, rows: range, show: Callable[[int, Scores], None] | None = None
) -> list[Habits]:
    """`show` is given each layer's weights on the way, a few rows at a time."""
    totals: dict[int, Tensor] = {}
    for part in chunks(rows):
        targets = _targets(square, part)
        for layer in square.layers:
            unedited, weights = square.weights(layer, part)
            if show:
                show(layer, weights)
            seen = (unedited.amax(dim=0) > -torch.inf).float()
            count = seen.sum(dim=1).clamp(min=1)
            targets = targets.to(seen.device)
            visible = (targets * seen).sum(dim=2)
            squares = torch.linalg.vector_norm(weights, dim=2).square()
            breadth = torch.where(squares > 0, 1 / (squares * count), 0).sum(dim=1, keepdim=True)
            shares = torch.cat([weights.flatten(1) @ targets.flatten(1).T, breadth], dim=1)
            rest = torch.stack([(visible / count).sum(dim=1), (visible > 0).sum(dim=1)])
            rest = torch.nn.functional.pad(rest, (0, 1), value=len(part))
            totals[layer] = torch.cat([shares, rest]) + totals.get(layer, 0)
    found = []
    for layer, sums in totals.items():
        *heads, even, counts = torch.cat([sums[:-1] / sums[-1], sums[-1:]]).cpu().numpy()
        found += [Habits(layer, head, each, even, counts) for head, each in enumerate(heads, 1)]
    return found


def sinks_of(square: Square) -> np.ndarray:
    """Whether each column is the first token or a separator."""
    return _specials(square.columns) | (np.arange(len(square.columns)) == 0)


def _specials(axis: Axis) -> np.ndarray:
    return np.array(axis.parts or [""] * len(axis)) == "special"


def _targets(square: Square, rows: range) -> Float[Tensor, "habits rows columns"]:
    """Where each habit but the last would look."""
    labels = [label.lower() for label in (*square.rows.labels, *square.columns.labels)]
    spelling = np.unique(labels, return_inverse=True)[1]
    own, other = spelling[rows.start : rows.stop, None], spelling[len(square.rows) :]
    row, column = np.array(rows)[:, None], np.arange(len(other))
    is_self = square.rows is square.columns
    is_word = [labels[at].removeprefix(GOES_ON).isalnum() for at in rows]
    copies = (own == other) & np.array(is_word)[:, None] & ~(is_self & (row == column))
    earlier = copies & (column < row - 1) if is_self else copies
    targets = (
        is_self & (column == row - 1),
        is_self & (column == row),
        column == 0,
        _specials(square.columns) & (column > 0),
        copies,
        np.pad(earlier, [(0, 0), (1, 0)])[:, :-1],
        is_self & (column == row + 1),
        is_self & (abs(column - row) > 1) & (abs(column - row) <= _FARTHEST_NEARBY),
    )
    return torch.from_numpy(np.stack(np.broadcast_arrays(*targets), dtype=np.float32))
