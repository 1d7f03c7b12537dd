"""Named points at which a forward pass records its attention, or has it replaced."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from ..errors import ModelError
from ..support.jobs import raise_if_cancelled
from .working import UNEXPLAINED, Formula, Working


class Rewrite(NamedTuple):
    """Any chain of edits to a map, as `kept * scores[source] + bias` before the softmax.

    It is data rather than a callback, so that a recurrence can apply it one row at a time.
    A row whose bias is -inf throughout is cut: its weights are zero.
    """

    source: Int[Tensor, "*rows columns"]
    kept: Float[Tensor, "*rows columns"]
    bias: Float[Tensor, "*rows columns"]

    @classmethod
    def assigning(cls, weights: Float[Tensor, "*rows columns"]) -> "Rewrite":
        """Gradients flow back to `weights`."""
        unmoved = torch.arange(weights.shape[-1], device=weights.device).expand(weights.shape)
        return cls(unmoved, torch.zeros_like(weights), log_of_weights(weights))

    def apply(self, scores: Float[Tensor, "*rows columns"]) -> Float[Tensor, "*rows columns"]:
        return self.kept * scores.gather(-1, self.source) + self.bias

    def scores(self, scores: Float[Tensor, "*rows columns"]) -> Float[Tensor, "*rows columns"]:
        """As `apply`, for scores of which some may be -inf."""
        floor = torch.finfo(scores.dtype).min / 2
        edited = self.apply(scores.clamp(min=floor))
        return edited.masked_fill(edited < floor / 2, -torch.inf)

    def weights(
        self, scores: Float[Tensor, "*rows columns"], mask: Bool[Tensor, "..."] | None = None
    ) -> Float[Tensor, "*rows columns"]:
        # A score that the model has masked itself stays finite, as it may be multiplied by zero.
        edited = self.apply(scores.clamp(min=torch.finfo(scores.dtype).min / 2))
        if mask is not None:
            edited = edited.masked_fill(~mask, -torch.inf)
        cut = edited.isneginf().all(dim=-1, keepdim=True)
        return (edited.masked_fill(cut, 0).softmax(dim=-1) * ~cut).to(scores.dtype)


def log_of_weights(weights: Tensor) -> Tensor:
    """-inf at zero, but with a finite gradient."""
    return weights.clamp(min=1e-30).log().masked_fill(weights <= 0, -torch.inf)


@dataclass
class HeadGauge:
    """Measures every head in one pass, in each of the two directions."""

    gates: Float[Tensor, "2 layers heads"]
    """How far to move each head towards being cut. They are zero; their gradient is what counts."""
    lean: float = 0.0
    """Added to every gate. The backward pass reads again, so this can be set for it alone."""
    shares: Float[Tensor, "2 layers heads"] | None = None
    looks: Float[np.ndarray, "layers heads passage"] | None = None
    """Each head's attention on each token of the passage, from outside the passage."""


class Guess(NamedTuple):
    """One round of a decoder; `Tap.guess` explains the parts."""

    start: Float[Tensor, "batch passage"]
    end: Float[Tensor, "batch passage"]
    confidence: Float[Tensor, " batch"] | None
    masked: Bool[Tensor, "batch passage"] | None
    made: Bool[Tensor, " batch"] | None

    def of_example(self, row: int, real: slice) -> "Guess":
        """Without the batch, or the padding past the `real` tokens."""
        start, end, masked = (
            None if part is None else part[row, real].detach()
            for part in (self.start, self.end, self.masked)
        )
        confidence = None if self.confidence is None else self.confidence[row].detach()
        return Guess._make((start, end, confidence, masked, None))


@dataclass
class Tap:
    """Made for one forward pass and then dropped, so a model holds no visitor's state."""

    recording: bool = False
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)
    maps: dict[str, Tensor] = field(default_factory=dict)
    _: KW_ONLY
    shapes: Mapping[str, tuple[int, ...]] | None = None
    """If given, the only maps that may come, with their shapes in this batch."""
    layer: int | None = None
    head: int | None = None
    heads: tuple[tuple[int, int], ...] | None = None
    """The layer and head to record, or several such pairs, in place of the mean of all."""
    gauge: HeadGauge | None = None
    held_mask: Bool[Tensor, "batch passage"] | None = None
    """If given, what a decoder that masks its doubtful guesses must mask, without judging."""
    reached: set[str] = field(default_factory=set)
    guesses: list[Guess] = field(default_factory=list)
    kept: dict[str, Tensor] = field(default_factory=dict)
    scores: dict[str, Tensor] = field(default_factory=dict)
    """What each softmax was taken of, edits included."""
    detailed: bool = False
    """Whether to keep the arithmetic behind the maps. The batch is then a lone example."""
    workings: dict[str, list[Working]] = field(default_factory=dict)

    def attend(
        self,
        name: str,
        scores: Float[Tensor, "batch rows columns"],
        mask: Bool[Tensor, "batch columns"],
    ) -> Float[Tensor, "batch rows columns"]:
        """The attention weights that the network goes on to use."""
        self._check(name, scores)
        if rewrite := self.rewrite_of(name):
            weights = rewrite.weights(scores, mask[:, None])
        else:
            weights = scores.masked_fill(~mask[:, None], -torch.inf).softmax(dim=-1)
        self.record(name, lambda: weights)
        self.record_scores(name, scores)
        return weights

    def record_scores(self, name: str, unedited: Float[Tensor, "batch rows columns"]) -> None:
        """For a model that takes its own softmax, once it has recorded the map."""
        if self.recording:
            unedited, rewrite = unedited.detach(), self.rewrites.get(name)
            self.scores[name] = rewrite.scores(unedited).detach() if rewrite else unedited.clone()
            self.explain(name, UNEXPLAINED, [unedited])

    def explain(
        self,
        name: str,
        formula: Formula,
        terms: Sequence[Float[Tensor, "batch rows columns"]],
        queries: Float[Tensor, "batch rows size"] | None = None,
        keys: Float[Tensor, "batch columns size"] | None = None,
        values: Float[Tensor, "batch columns width"] | None = None,
    ) -> None:
        """Say what a map's scores are the sum of, in the formula's order, and what it mixes.

        A term that is the same in every row, or in every column, may have only one.
        """
        if self.detailed:
            named = {term: each[0] for term, each in zip(formula.terms, terms, strict=False)}
            softmax = self.scores[name][0], self.maps[name][0], name in self.rewrites
            q, k, v = (None if each is None else each[0] for each in (queries, keys, values))
            self.workings[name] = [Working(formula, named, *softmax, q, k, v)]

    def show(
        self,
        stage: str,
        passage: Float[Tensor, "batch passage size"],
        question: Float[Tensor, "batch question size"] | None = None,
    ) -> None:
        """Give the vectors that a stage has made, for its picture. `stage` is a layer's name."""
        if self.detailed:
            self.kept[f"{stage}: passage"] = passage
            if question is not None:
                self.kept[f"{stage}: question"] = question

    def rewrite_of(self, name: str) -> Rewrite | None:
        """For a model that takes its own softmax: the edits that it now undertakes to apply."""
        raise_if_cancelled()
        if self.shapes is not None and name in self.reached:
            raise ModelError(
                f"The model attends through {name} twice. Give each step its own name."
            )
        self.reached.add(name)
        return self.rewrites.get(name)

    def record(self, name: str, compute: Callable[[], Tensor]) -> None:
        """Keep a map. It is lazy, so that training pays nothing for derived ones."""
        if self.recording:
            self.maps[name] = compute().detach()
            self._check(name, self.maps[name])

    def keep(self, name: str, compute: Callable[[], Float[Tensor, "batch ..."]]) -> None:
        """Keep any other tensor for the trace, from which an engine can make an output."""
        if self.recording:
            self.kept[name] = compute().detach()

    def guess(
        self,
        start: Float[Tensor, "batch passage"],
        end: Float[Tensor, "batch passage"],
        confidence: Float[Tensor, " batch"] | None = None,
        masked: Bool[Tensor, "batch passage"] | None = None,
        *,
        made: Bool[Tensor, " batch"] | None = None,
    ) -> None:
        """Keep one round's log-probabilities, for a decoder that guesses more than once.

        `confidence` is the decoder's own, `masked` marks the tokens that it had ruled out, and
        `made` the examples that had not yet settled.
        """
        self.guesses.append(Guess(start, end, confidence, masked, made))

    @property
    def lone_head(self) -> tuple[int, int] | None:
        """The layer and the head, if just one is recorded. Only then has a map one softmax."""
        chosen = self.heads or ([(self.layer, self.head)] if self.layer and self.head else [])
        return chosen[0] if self.recording and len(chosen) == 1 else None

    def heads_in_view(self, layer: int, count: int) -> list[int]:
        """Which of a layer's heads to record, counted from 0."""
        if self.heads:
            return [head - 1 for own_layer, head in self.heads if own_layer == layer]
        if self.layer not in (None, layer):
            return []
        return list(range(count)) if self.head is None else [self.head - 1]

    def check_complete(self) -> None:
        if missed := self.rewrites.keys() - self.reached:
            raise ModelError(
                f"The edit never reached {min(missed)}: the model did not pass it to tap.attend."
            )
        if self.recording and (absent := (self.shapes or {}).keys() - self.maps.keys()):
            raise ModelError(
                f"The model names a map {min(absent)}, but did not give it to its tap."
            )

    def _check(self, name: str, values: Tensor) -> None:
        if self.shapes is None:
            return
        if name not in self.shapes:
            raise ModelError(f"The model gave its tap a map {name} that its maps() does not list.")
        if values.shape != self.shapes[name]:
            raise wrong_shape(name, values.shape, self.shapes[name])


def wrong_shape(name: str, found: tuple[int, ...], expected: tuple[int, ...]) -> ModelError:
    sizes = [" × ".join(map(str, shape)) or "one number" for shape in (found, expected)]
    return ModelError(
        f"The map {name} has the wrong shape: {sizes[0]}, where its direction needs {sizes[1]}. "
        "Rows are who looks, and columns who is looked at."
    )
