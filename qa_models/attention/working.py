"""How a map's scores are made and what its weights mix: in symbols, and in one pass's numbers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor

EDIT = "edit"
"""The term that holds whatever the edits added to each score."""


class Term(NamedTuple):
    """One part of a score. In `formula`, spaces and brackets set the symbols apart."""

    formula: str
    meaning: str


class Formula(NamedTuple):
    """`symbols` defines each sign. In a definition, `{word}` stands for the word that looks."""

    terms: Mapping[str, Term]
    symbols: Mapping[str, str] = {}
    query: str = ""
    key: str = ""
    value: str = ""
    result: str = ""
    """The signs of the vectors that look, are looked at, are mixed, and come of the mixing."""


UNEXPLAINED = Formula({"score": Term("", "the score that the model gave to its softmax")})


class Heads(NamedTuple):
    """One softmax of one example, in every head. A vector is None if the model does not show it."""

    unedited: Float[Tensor, "heads rows columns"]
    scores: Float[Tensor, "heads rows columns"]
    queries: Float[Tensor, "heads rows size"] | None = None
    keys: Float[Tensor, "groups columns size"] | None = None
    values: Float[Tensor, "groups columns width"] | None = None

    @classmethod
    def joined(cls, several: Sequence["Heads"]) -> "Heads":
        fields = zip(*several, strict=True)
        return cls._make(None if any(p is None for p in f) else torch.cat(f) for f in fields)


class Working(NamedTuple):
    """Some rows of one example's softmax. The terms add up to the scores before any edit."""

    formula: Formula
    terms: Mapping[str, Float[Tensor, "#rows #columns"]]
    scores: Float[Tensor, "rows columns"]
    weights: Float[Tensor, "rows columns"]
    edited: bool
    queries: Float[Tensor, "rows size"] | None = None
    keys: Float[Tensor, "columns size"] | None = None
    values: Float[Tensor, "columns width"] | None = None
    pieces: "Pieces | None" = None
    """Given if the softmax is over word pieces, and not over the map's own tokens."""

    def on_cpu(self) -> "Working":
        moved = Working._make(each.cpu() if isinstance(each, Tensor) else each for each in self)
        return moved._replace(terms={name: term.cpu() for name, term in self.terms.items()})


class Pieces(NamedTuple):
    rows: Mapping[int, str]
    """For each row, the map's row that it belongs to, and the piece that looks."""
    columns: Sequence[str]
    tokens: Sequence[int | None]
    """For each column, the map's column that it belongs to, if it has one."""
