"""Named points at which a forward pass records its attention, or has it replaced."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from jaxtyping import Bool, Float, Int
from torch import Tensor


class Rewrite(NamedTuple):
    """Any chain of edits to a map, as `kept * scores[source] + bias` before the softmax.

    It is data rather than a callback, so that a recurrence can apply it one row at a time.
    """

    source: Int[Tensor, "*rows columns"]
    kept: Float[Tensor, "*rows columns"]
    bias: Float[Tensor, "*rows columns"]

    def apply(self, scores: Float[Tensor, "*rows columns"]) -> Float[Tensor, "*rows columns"]:
        return self.kept * scores.gather(-1, self.source) + self.bias


@dataclass
class Tap:
    """Made for one forward pass and then dropped, so a network holds no visitor's state."""

    recording: bool = False
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)
    maps: dict[str, Tensor] = field(default_factory=dict)

    def attend(
        self,
        name: str,
        scores: Float[Tensor, "batch rows columns"],
        mask: Bool[Tensor, "batch columns"],
    ) -> Float[Tensor, "batch rows columns"]:
        """The attention weights that the network goes on to use."""
        if name in self.rewrites:
            scores = self.rewrites[name].apply(scores)
        weights = scores.masked_fill(~mask[:, None], -float("inf")).softmax(dim=-1)
        self.record(name, lambda: weights)
        return weights

    def record(self, name: str, compute: Callable[[], Tensor]) -> None:
        """Keep a map. It is lazy, so that training pays nothing for derived ones."""
        if self.recording:
            self.maps[name] = compute().detach()
