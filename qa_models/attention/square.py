"""A whole attention, kept as its queries and keys, so that no layer's weights need be held."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor

from .axes import Axis
from .maps import MapSpec
from .working import Heads

Scores = Float[Tensor, "heads rows columns"]
ROWS_AT_ONCE = 256
# Models hide a piece with a score of -10,000 or lower.
_HIDDEN = -5e3
_ROUNDING = 1e-4


class Attention(NamedTuple):
    """One layer's arguments, after any rotation for position. Without a query, all is `bias`."""

    query: Float[Tensor, "batch heads rows size"] | None
    key: Float[Tensor, "batch groups columns size"] | None
    value: Float[Tensor, "batch groups columns width"] | None
    mask: Bool[Tensor, "#batch 1 rows columns"] | None = None
    is_causal: bool = False
    scaling: float = 1.0
    softcap: float | None = None
    bias: Float[Tensor, "#batch heads rows columns"] | None = None

    @classmethod
    def behind(
        cls, scores: Tensor, query: Tensor | None, key: Tensor | None, value: Tensor | None = None
    ) -> "Attention":
        """For a model that shows only its scores, and perhaps the vectors that it multiplied."""
        mask = scores.amax(dim=1, keepdim=True) > _HIDDEN
        kept = None if mask.all() else mask
        if query is None or key is None or query.shape[1::2] != (scores.shape[1], key.shape[3]):
            return cls(None, None, value, kept, bias=scores)

        def rest(scaling: float, rows: slice) -> Tensor:
            return (scores[:, :, rows] - scaling * query[:, :, rows] @ key.mT).masked_fill(
                ~mask[:, :, rows], 0
            )

        # Most scale the product; some leave it, or have scaled a factor already. What a model adds
        # for position has nothing in common with the product.
        last = slice(-8, None)
        products = query[:, :, last] @ key.mT
        rests = {each: rest(each, last) for each in (query.shape[3] ** -0.5, 1.0)}
        scaling = min(rests, key=lambda each: float((rests[each] * products).sum().abs()))
        is_plain = rests[scaling].abs().max() < _ROUNDING * (1 + scaling * products.abs().max())
        bias = None if is_plain else rest(scaling, slice(None))
        return cls(query, key, value, kept, scaling=scaling, bias=bias)

    @property
    def shape(self) -> tuple[int, int]:
        """How many heads and rows it has."""
        sized = self.bias if self.query is None else self.query
        assert sized is not None
        return sized.shape[1], sized.shape[2]

    def vectors(self, example: int, head: int) -> list[Tensor | None]:
        """The queries, keys and values of a head, from 0. Several heads may share the last two."""
        return [
            each if each is None else each[example, head * each.shape[1] // self.shape[0]].float()
            for each in (self.query, self.key, self.value)
        ]

    def scores(self, example: int, rows: slice) -> Scores:
        """In float32, and -inf where a row may not look."""
        scores = None if self.bias is None else self.bias[example % len(self.bias), :, rows].float()
        if self.query is not None and self.key is not None:
            query, key = self.query[example, :, rows].float(), self.key[example].float()
            grouped = (self.scaling * query).reshape(len(key), -1, query.shape[2])
            fit = (grouped @ key.mT).view(*query.shape[:2], -1)
            fit = self.softcap * (fit / self.softcap).tanh() if self.softcap else fit
            scores = fit if scores is None else fit + scores
        assert scores is not None
        if self.mask is not None:
            return scores.masked_fill(~self.mask[example % len(self.mask), :, rows], -torch.inf)
        if self.is_causal and self.shape[1] > 1:
            columns = torch.arange(scores.shape[2], device=scores.device)
            return scores.masked_fill(columns > columns[-self.shape[1] :][rows, None], -torch.inf)
        return scores

    def mixed(self, example: int, weights: Scores) -> Float[Tensor, "rows heads width"]:
        assert self.value is not None
        value = self.value[example]
        grouped = weights.to(value.dtype).reshape(len(value), -1, weights.shape[2])
        return (grouped @ value).view(*weights.shape[:2], -1).transpose(0, 1)


@dataclass(frozen=True, eq=False)
class Square:
    """One example's whole attention, in every layer."""

    spec: MapSpec
    rows: Axis
    columns: Axis
    layers: Mapping[int, Attention]
    """By their number, from 1."""
    edited: Callable[[int, range, Scores], Scores]
    """Some rows' scores in a layer, as the edits left them."""
    positions: Sequence[int] | None = None
    """If it is one window of a longer text, each piece's position in the whole."""
    length: int | None = None
    """Of that whole."""

    @classmethod
    def of(
        cls, spec: MapSpec, rows: Axis, columns: Axis, layers: Mapping[int, Sequence[Heads]]
    ) -> "Square":
        """From what a tap kept of each layer's maps."""
        joined = {layer: Heads.joined(maps) for layer, maps in layers.items()}

        def attention(heads: Heads) -> Attention:
            query, key, value = (each if each is None else each[None] for each in heads[2:])
            return Attention.behind(heads.unedited[None], query, key, value)

        def edited(layer: int, at: range, unedited: Scores) -> Scores:
            return joined[layer].scores[:, at.start : at.stop]

        return cls(spec, rows, columns, {n: attention(h) for n, h in joined.items()}, edited)

    @torch.inference_mode()
    def weights(self, layer: int, rows: range) -> tuple[Scores, Scores]:
        """Some rows' scores before any edit, and their weights."""
        scores = self.layers[layer].scores(0, slice(rows.start, rows.stop))
        edited = self.edited(layer, rows, scores)
        return scores, scores.softmax(dim=-1) if edited is scores else safe_softmax(edited)


def merged(weights: np.ndarray, rows: Sequence[int], columns: Sequence[int]) -> np.ndarray:
    """Given where each word starts, its columns are added up and its rows are averaged."""
    sums = np.add.reduceat(np.add.reduceat(weights, columns, axis=1), rows, axis=0)
    return sums / np.diff([*rows, len(weights)]).astype(np.float32)[:, None]


def chunks(rows: range) -> list[range]:
    return [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)]


def safe_softmax(scores: Tensor) -> Tensor:
    """A row with nothing left to look at has no weights."""
    empty = scores.isneginf().all(dim=-1, keepdim=True)
    return scores.masked_fill(empty, 0).softmax(dim=-1) * ~empty
