"""A transformer's word pieces: their names, and how they line up with our tokens."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from ...attention.axes import GOES_ON, Axis
from ...attention.tap import Rewrite
from ...text.tokens import Token

_NEVER = -1e4
# As byte-level and SentencePiece tokenizers spell it.
_WHITE_SPACE = "ĠĊĉčÂł▁"
_BLANKS = str.maketrans({" ": "␣", "\n": "↵", "\r": "↵", "\t": "⇥"})
_MOST_BYTES = 4
# Lets an edit raise a word that had no weight at all, and keeps its gradient within float32.
_LEAST_WEIGHT = 1e-12
LinkTensors = tuple[Tensor, Tensor, Tensor]


class Links(NamedTuple):
    """A run of pieces, counted from its first: each link gives a token its part of a piece."""

    pieces: Int[np.ndarray, " links"]
    tokens: Int[np.ndarray, " links"]
    parts: Float[np.ndarray, " links"]

    @classmethod
    def of(cls, tokens: Sequence[int]) -> "Links":
        """From the one token that each piece belongs to."""
        return cls(np.arange(len(tokens)), np.array(tokens), np.ones(len(tokens), np.float32))

    @property
    def token_range(self) -> slice:
        return slice(int(self.tokens.min()), int(self.tokens.max()) + 1)

    def places(self, start: int) -> list[tuple[int, int]]:
        """Each link's place in a sequence in which the run begins at `start`, and its token."""
        return list(zip((self.pieces + start).tolist(), self.tokens.tolist(), strict=True))

    def tensors(self, like: Tensor) -> "LinkTensors":
        pieces, tokens, parts = (torch.tensor(part, device=like.device) for part in self)
        return pieces, tokens, parts.to(like.dtype)


class Alignment:
    """Which pieces overlap which tokens. A piece may span tokens, and a token may have none.

    A piece of white space counts with the next token, so that an edit misses no attention. One
    at a negative offset, as a document's name is, belongs to no token.
    """

    def __init__(self, offsets: Sequence[tuple[int, int]], tokens: Sequence[Token]) -> None:
        starts, ends = np.array(offsets)[:, 0], np.array(offsets)[:, 1]
        firsts = np.array([token.end for token in tokens]).searchsorted(starts, side="right")
        overlaps = np.searchsorted([token.start for token in tokens], ends, side="left") - firsts
        sharers = np.maximum(overlaps, 1) * (ends >= 0)
        self.piece_count, self.token_count = len(offsets), len(tokens)
        self.pieces = np.repeat(np.arange(len(offsets)), sharers)
        within = np.arange(len(self.pieces)) - (sharers.cumsum() - sharers)[self.pieces]
        self.tokens = np.minimum(firsts[self.pieces] + within, len(tokens) - 1)
        self.parts = (1 / sharers[self.pieces]).astype(np.float32)
        self.overlapping = overlaps[self.pieces] > 0

    def links(self, pieces: slice | None = None) -> Links:
        pieces = pieces or slice(0, self.piece_count)
        run = slice(*np.searchsorted(self.pieces, [pieces.start, pieces.stop]))
        return Links(self.pieces[run] - pieces.start, self.tokens[run], self.parts[run])

    def best(self, scores: Float[Tensor, "rows pieces"]) -> Float[Tensor, "rows tokens"]:
        pieces, tokens = (
            torch.tensor(part[self.overlapping], device=scores.device)
            for part in (self.pieces, self.tokens)
        )
        pooled = scores.new_full((len(scores), self.token_count), _NEVER)
        return pooled.scatter_reduce(1, tokens.expand(len(scores), -1), scores[:, pieces], "amax")

    def total(self, rows: Float[np.ndarray, "pieces other"]) -> Float[np.ndarray, "tokens other"]:
        """Add up each token's pieces; a piece that spans tokens is shared among them."""
        pooled = np.zeros((self.token_count, rows.shape[1]), np.float32)
        np.add.at(pooled, self.tokens, rows[self.pieces] * self.parts[:, None])
        return pooled

    def mean(self, rows: Float[np.ndarray, "pieces other"]) -> Float[np.ndarray, "tokens other"]:
        sizes = self.total(np.ones((self.piece_count, 1), np.float32))
        return self.total(rows) / np.maximum(sizes, np.float32(1e-6))


def offsets_of(encoded: Any) -> list[tuple[int, int]]:
    """Some tokenizers start each word one character late, which leaves nothing of a short one."""
    pieces = zip(encoded.tokens(), encoded["offset_mapping"], strict=True)
    return [
        (start - (start == end > 0 and bool(piece.strip(_WHITE_SPACE))), end)
        for piece, (start, end) in pieces
    ]


def pool_attention(
    weights: Float[np.ndarray, "row_pieces column_pieces"], rows: Alignment, columns: Alignment
) -> Float[np.ndarray, "row_tokens column_tokens"]:
    pooled = rows.total(columns.total(weights.T).T) + np.float32(1e-20)
    return pooled / pooled.sum(axis=1, keepdims=True)


def piece_names(tokenizer: Any, ids: Sequence[int]) -> list[str]:
    """As text. The bytes of one character share it: the first shows it, and the others go on."""
    names, start = tokenizer.decode_batch([[each] for each in ids], False), None
    for at, name in enumerate([*names]):
        if start is not None or name.endswith("\ufffd"):
            start = at if start is None else start
            joined = tokenizer.decode(list(ids[start : at + 1]), False)
            if "\ufffd" not in joined:
                names[start : at + 1] = joined, *[GOES_ON] * (at - start)
            start = start if joined.endswith("\ufffd") and at - start < _MOST_BYTES else None
    return [name.strip() or name.translate(_BLANKS) or "␣" for name in names]


def piece_axis(
    name: str, tokenizer: Any, ids: Sequence[int], texts: Mapping[str, slice], rest: str
) -> Axis:
    """`texts` says where the user's texts lie. Any other piece is special, or else `rest`."""
    added = tokenizer.get_added_tokens_decoder()
    parts = ["special" if each in added and added[each].special else rest for each in ids]
    for side, at in texts.items():
        parts[at] = [side] * len(parts[at])
    names, pairs = piece_names(tokenizer, ids), [*map(list, pairwise(ids))]
    gaps = [""] + [
        "" if names[at] == GOES_ON or (len(pair.split()) == 1 and "special" not in both) else " "
        for at, (pair, both) in enumerate(
            zip(tokenizer.decode_batch(pairs, False), pairwise(parts), strict=True), 1
        )
    ]
    return Axis.of(name, names, "piece", gaps, parts)


def rewritten_shares(
    scores: Float[Tensor, "heads rows pieces"], rewrite: Rewrite, columns: LinkTensors
) -> Float[Tensor, "heads rows pieces"]:
    """Each piece's part of a block's weight, under an edit of its tokens.

    A token's pieces keep their proportions, and a piece that the model hides from a row, as outside
    a sliding window, stays hidden.
    """
    pieces, tokens, parts = columns
    least = torch.finfo(scores.dtype).min / 2
    visible = scores > least

    def by_token(values: Tensor) -> Tensor:
        total = scores.new_zeros(*scores.shape[:2], rewrite.bias.shape[-1])
        return total.index_add(2, tokens, values[..., pieces] * parts)

    shares = (scores.clamp(min=least).softmax(dim=-1) + _LEAST_WEIGHT) * visible
    own = by_token(shares)
    floored = own.clamp(min=_LEAST_WEIGHT**1.5)
    wanted = rewrite._replace(source=rewrite.source.expand(own.shape)).weights(
        floored.log(), own > 0
    )
    factors = (wanted / floored)[..., tokens] * parts
    return shares * torch.zeros_like(scores).index_add(2, pieces, factors)
