"""How a model describes its attention maps and its layers to the rest of the product."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float32

from ..errors import ModelError
from .working import Working

Side = str
"""The name of an axis: passage, question, answer, or one that an engine declares."""
Direction = str
"""What maps between the same two axes are called together."""
Lengths = Mapping[Side, int]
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
"""The axes of the usual directions. Any other map names its own."""


@dataclass(frozen=True, kw_only=True, eq=False)
class MapSpec:
    """`layer`, `head` and `step` count from 1, in a model that has several."""

    name: str
    direction: Direction = ""
    looker: Side = ""
    looked_at: Side = ""
    """The axes of its rows and of its columns. Give these, or one of the usual directions."""
    title: str = ""
    used_by_model: bool = True
    description: str = ""
    equation: str = ""
    caveat: str = ""
    """What a legend or a figure must say beside the map, lest it be taken for a discovery."""
    pooled: bool = False
    """One row, in which the looker looks as a whole."""
    within: str = ""
    """The larger attention that it is a renormalised block of. It is shown with its share."""
    whole: bool = False
    """Such a larger attention, over word pieces. A reading holds only its blocks."""
    heads: tuple[tuple[int, int], ...] = ()
    """The layer and number of each head, if it stands for several."""
    head_of: str = ""
    """The map that stands for this head, among others."""
    layer: int | None = None
    head: int | None = None
    step: int | None = None

    def __post_init__(self) -> None:
        if not (self.looker and self.looked_at):
            if self.direction not in SIDES:
                raise ModelError(f"The direction of {self.name} must be one of {', '.join(SIDES)}.")
            vars(self).update(zip(("looker", "looked_at"), SIDES[self.direction], strict=True))
        vars(self).update(
            direction=self.direction or self.name,
            title=self.title or in_words(self.name).capitalize(),
        )

    @property
    def partial(self) -> bool:
        return bool(self.within)

    @property
    def is_attention(self) -> bool:
        return self.direction != "similarity"

    @property
    def editable(self) -> bool:
        return self.used_by_model and self.is_attention

    def shape(self, lengths: Lengths) -> tuple[int, int]:
        return 1 if self.pooled else lengths[self.looker], lengths[self.looked_at]

    def head_name(self, layer: int, head: int) -> str:
        return f"{self.name}_layer_{layer}_head_{head}"

    def by_head(self) -> list["MapSpec"]:
        """Once for each of its heads, as edits find it."""
        single = replace(self, heads=(), head_of=self.name)
        return [
            replace(single, name=self.head_name(layer, head), layer=layer, head=head)
            for layer, head in self.heads
        ] or [self]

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


def all_heads(counts: Mapping[int, int]) -> tuple[tuple[int, int], ...]:
    """From the number of heads in each layer."""
    return tuple((layer, head + 1) for layer, count in counts.items() for head in range(count))


def with_heads(specs: Iterable[MapSpec], counts: Mapping[str, int]) -> tuple[MapSpec, ...]:
    """Each map that was found to have heads is a layer: the next of its direction, by default."""
    found, last = [], dict[Direction, int]()
    for spec in specs:
        if spec.name in counts:
            layer = last[spec.direction] = spec.layer or last.get(spec.direction, 0) + 1
            spec = replace(spec, layer=layer, heads=all_heads({layer: counts[spec.name]}))
        found.append(spec)
    return tuple(found)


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
