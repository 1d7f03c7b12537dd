"""How a model describes its attention maps and its layers to the rest of the product."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from jaxtyping import Float32

from ..errors import ModelError
from .working import Working

Side = Literal["passage", "question", "answer"]
Direction = Literal[
    "context_to_question",
    "question_to_context",
    "context_to_context",
    "question_to_question",
    "answer_to_context",
    "answer_to_question",
    "similarity",
]
CONTEXT_TO_QUESTION: Direction = "context_to_question"
QUESTION_TO_CONTEXT: Direction = "question_to_context"
CONTEXT_TO_CONTEXT: Direction = "context_to_context"
QUESTION_TO_QUESTION: Direction = "question_to_question"
DIRECTIONS = (CONTEXT_TO_QUESTION, QUESTION_TO_CONTEXT)
"""The two in which passage and question meet. A span reader's maps lead with them."""
ANSWER_TO_CONTEXT: Direction = "answer_to_context"
ANSWER_TO_QUESTION: Direction = "answer_to_question"
ANSWER_DIRECTIONS = (ANSWER_TO_CONTEXT, ANSWER_TO_QUESTION)
"""Those of a model that writes its answer."""
SIDES: dict[Direction, tuple[Side, Side]] = {
    CONTEXT_TO_QUESTION: ("passage", "question"),
    QUESTION_TO_CONTEXT: ("question", "passage"),
    CONTEXT_TO_CONTEXT: ("passage", "passage"),
    QUESTION_TO_QUESTION: ("question", "question"),
    ANSWER_TO_CONTEXT: ("answer", "passage"),
    ANSWER_TO_QUESTION: ("answer", "question"),
    "similarity": ("passage", "question"),
}
"""Who looks, along the rows, and who is looked at, along the columns."""


@dataclass(frozen=True, kw_only=True, eq=False)
class MapSpec:
    """`layer`, `head` and `step` count from 1, in a model that has several."""

    name: str
    direction: Direction
    title: str = ""
    used_by_model: bool = True
    description: str = ""
    equation: str = ""
    caveat: str = ""
    """What a legend or a figure must say beside the map, lest it be taken for a discovery."""
    pooled: bool = False
    """One row, in which the looker looks as a whole."""
    partial: bool = False
    """A renormalised block of a larger attention, to be shown with its share."""
    layer: int | None = None
    head: int | None = None
    step: int | None = None

    def __post_init__(self) -> None:
        if self.direction not in SIDES:
            raise ModelError(f"The direction of {self.name} must be one of {', '.join(SIDES)}.")
        if not self.title:
            object.__setattr__(self, "title", in_words(self.name).capitalize())

    @property
    def looker(self) -> Side:
        return SIDES[self.direction][0]

    @property
    def looked_at(self) -> Side:
        return SIDES[self.direction][1]

    @property
    def is_attention(self) -> bool:
        return self.direction != "similarity"

    @property
    def editable(self) -> bool:
        return self.used_by_model and self.is_attention

    def shape(
        self, passage_length: int, question_length: int, answer_length: int = 0
    ) -> tuple[int, int]:
        lengths = {"passage": passage_length, "question": question_length, "answer": answer_length}
        return 1 if self.pooled else lengths[self.looker], lengths[self.looked_at]

    def filled(
        self,
        weights: Float32[np.ndarray, "rows columns"],
        share: Float32[np.ndarray, " rows"] | None = None,
        **arithmetic: Any,
    ) -> "AttentionMap":
        given: dict[str, Any] = {} if share is None else {"share": share}
        return AttentionMap(**vars(self), weights=weights, **given, **arithmetic)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AttentionMap(MapSpec):
    """A row of `weights` is whoever is looking. In attention it sums to 1, or to 0 once cut."""

    weights: Float32[np.ndarray, "rows columns"]
    share: Float32[np.ndarray, " rows"] = field(default_factory=lambda: np.empty(0, np.float32))
    """For each row, the part of its real attention that this map holds."""
    scores: Float32[np.ndarray, "rows columns"] | None = None
    """What the weights are the softmax of, edits included. None if no one softmax made them."""
    workings: tuple[Working, ...] = ()
    """The arithmetic behind its rows, which only a detailed reading keeps."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not len(self.share):
            held = np.any(self.weights, axis=1) | (not self.is_attention)
            object.__setattr__(self, "share", held.astype(np.float32))

    def __repr__(self) -> str:
        rows, columns = self.weights.shape
        origin = "used by the model" if self.used_by_model else "derived"
        sides = f"{rows} {self.looker} × {columns} {self.looked_at}"
        return f"AttentionMap({self.name!r}, {sides}, {origin})"


class Stage(NamedTuple):
    """One stage of a model, and the names of the maps that come from it."""

    name: str
    description: str
    maps: tuple[str, ...] = ()


def finite_or_none(values: np.ndarray | None) -> Any:
    """Nested lists for JSON, which has no infinity."""
    if values is None:
        return None
    return np.ma.masked_invalid(values).tolist()


def in_words(name: str) -> str:
    return name.replace("_to_", "-to-").replace("_", " ")


def direction_in(name: str) -> Direction | None:
    """The direction that a map's name begins with, as ours do."""
    return next((direction for direction in SIDES if name.startswith(direction)), None)
