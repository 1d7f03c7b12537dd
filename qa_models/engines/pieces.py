"""Lining a transformer's word pieces up with our tokens, and cutting a passage into windows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from ..text.tokens import Token

_NEVER = -1e4


class Alignment:
    """Which pieces overlap which tokens. A piece may span tokens, and a token may have none."""

    def __init__(self, offsets: Sequence[tuple[int, int]], tokens: Sequence[Token]) -> None:
        starts, ends = (
            np.array([start for start, _ in offsets]),
            np.array([end for _, end in offsets]),
        )
        firsts = np.searchsorted([token.end for token in tokens], starts, side="right")
        stops = np.searchsorted([token.start for token in tokens], ends, side="left")
        spans = enumerate(zip(firsts.tolist(), stops.tolist(), strict=True))
        links = [(piece, token) for piece, (first, stop) in spans for token in range(first, stop)]
        self.pieces, self.tokens = np.array(links, np.int64).reshape(-1, 2).T
        self.token_count = len(tokens)

    def best(self, scores: Float[np.ndarray, " pieces"]) -> Float[np.ndarray, " tokens"]:
        pooled = np.full(self.token_count, _NEVER, np.float32)
        np.maximum.at(pooled, self.tokens, scores[self.pieces])
        return pooled

    def total(self, rows: Float[np.ndarray, "pieces other"]) -> Float[np.ndarray, "tokens other"]:
        """Add up each token's pieces; a piece that spans tokens is shared among them."""
        pooled = np.zeros((self.token_count, rows.shape[1]), np.float32)
        sharers = np.bincount(self.pieces)[self.pieces, None]
        np.add.at(pooled, self.tokens, rows[self.pieces] / sharers)
        return pooled


def pool_attention(
    weights: Float[np.ndarray, "row_pieces column_pieces"], rows: Alignment, columns: Alignment
) -> Float[np.ndarray, "row_tokens column_tokens"]:
    pooled = rows.total(columns.total(weights.T).T) + np.float32(1e-20)
    return pooled / pooled.sum(axis=1, keepdims=True)


class Window(NamedTuple):
    """The pieces that are read together, and those of them that no other window sees better."""

    read: slice
    owned: slice

    @property
    def owned_within(self) -> slice:
        return slice(self.owned.start - self.read.start, self.owned.stop - self.read.start)


def cut_windows(piece_count: int, room: int) -> list[Window]:
    margin = room // 5
    starts = range(0, max(piece_count - 2 * margin, 1), room - 2 * margin)
    return [
        Window(
            slice(start, min(start + room, piece_count)),
            slice(
                start + margin if start else 0,
                piece_count if start == starts[-1] else start + room - margin,
            ),
        )
        for start in starts
    ]
