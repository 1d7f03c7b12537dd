"""How a model describes its attention maps and its layers to the rest of the product."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Float32

Direction = Literal["context_to_question", "question_to_context", "similarity"]
CONTEXT_TO_QUESTION: Direction = "context_to_question"
QUESTION_TO_CONTEXT: Direction = "question_to_context"
DIRECTIONS = (CONTEXT_TO_QUESTION, QUESTION_TO_CONTEXT)


@dataclass(frozen=True, kw_only=True, eq=False)
class MapSpec:
    """`pooled` marks a map of one row, in which the question looks at the passage as a whole."""

    name: str
    title: str
    direction: Direction
    used_by_model: bool
    description: str
    equation: str
    pooled: bool = False

    @property
    def editable(self) -> bool:
        return self.used_by_model and self.direction in DIRECTIONS

    def shape(self, passage_length: int, question_length: int) -> tuple[int, int]:
        if self.direction == QUESTION_TO_CONTEXT:
            return 1 if self.pooled else question_length, passage_length
        return passage_length, question_length

    def filled(self, weights: Float32[np.ndarray, "rows columns"]) -> "AttentionMap":
        return AttentionMap(**vars(self), weights=weights)


@dataclass(frozen=True, kw_only=True, eq=False)
class AttentionMap(MapSpec):
    """A row of `weights` is whoever is looking. In the two directions it sums to 1."""

    weights: Float32[np.ndarray, "rows columns"]


class Layer(NamedTuple):
    """One stage of a model, and the names of the maps that come from it."""

    name: str
    description: str
    maps: tuple[str, ...] = ()
