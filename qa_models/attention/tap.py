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
from .edits import Edit
from .maps import Direction, MapSpec
from .working import UNEXPLAINED, Formula, Heads, Working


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


class HeadGauge:
    """Measures every head in one pass, in each of the `directions` that have heads."""

    def __init__(
        self, directions: Sequence[Direction], gates: Float[Tensor, "directions layers heads"]
    ) -> None:
        self.directions = directions
        self.gates = gates
        """How far to move each head towards being cut. They are zero; their gradient counts."""
        self.lean = 0.0
        """Added to every gate. A backward pass may read again, so this can be set for it alone."""
        self.shares = np.zeros(gates.shape, np.float32)
        self.looks: Float[np.ndarray, "layers heads passage"] | None = None
        """Each head's attention on each token of the passage, from outside the passage."""

    def gates_of(self, direction: Direction, layer: int, count: int) -> Float[Tensor, "heads 1 1"]:
        gates = self.gates[self.directions.index(direction), layer - 1, :count]
        return (gates + self.lean)[:, None, None]

    def measure(self, direction: Direction, shares: np.ndarray, looks: np.ndarray | None) -> None:
        """Both have a row for each head of each layer."""
        self.shares[self.directions.index(direction)] = shares.reshape(self.shares.shape[1:])
        if looks is not None:
            self.looks = looks.reshape(*self.shares.shape[1:], -1)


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


@dataclass(frozen=True)
class Tap:
    """Made for one forward pass and then dropped, so a model holds no visitor's state.

    A model fills it through its methods, and never writes to its fields.
    """

    recording: bool = False
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)
    _: KW_ONLY
    specs: Mapping[str, MapSpec] = field(default_factory=dict)
    shapes: Mapping[str, tuple[int, ...]] | None = None
    """If given, the only maps that may come, with their shapes in this batch."""
    whole_edits: Sequence[tuple[Edit, Sequence[MapSpec]]] = ()
    """Each edit of a whole attention, with the heads that it reaches."""
    view: Sequence[tuple[int | None, int | None]] = ((None, None),)
    """The layers and heads whose mean is recorded. None stands for all."""
    gauge: HeadGauge | None = None
    held_mask: Bool[Tensor, "batch passage"] | None = None
    """If given, what a decoder that masks its doubtful guesses must mask, without judging."""
    detailed: bool = False
    """Whether to keep the arithmetic behind the maps. The batch is then a lone example."""
    maps: dict[str, Tensor] = field(default_factory=dict)
    scores: dict[str, Tensor] = field(default_factory=dict)
    """What each softmax was taken of, edits included."""
    workings: dict[str, list[Working]] = field(default_factory=dict)
    heads: dict[str, Heads] = field(default_factory=dict)
    """Of a detailed pass, each map that a network attends through in heads."""
    reached: set[str] = field(default_factory=set)
    guesses: list[Guess] = field(default_factory=list)
    kept: dict[str, Tensor] = field(default_factory=dict)

    def attend(
        self,
        name: str,
        scores: Float[Tensor, "batch *heads rows columns"],
        mask: Bool[Tensor, "batch columns"],
        *,
        vectors: Sequence[Float[Tensor, "batch heads tokens size"]] = (),
    ) -> Float[Tensor, "batch *heads rows columns"]:
        """The attention weights that the network goes on to use. Scores may have a heads axis.

        `vectors` are those heads' queries, keys and values, from which a cell is worked out.
        """
        self._check(name, scores)
        mask = mask[:, None, None] if scores.ndim == 4 else mask[:, None]
        if rewrite := self.rewrite_of(name):
            weights = rewrite.weights(scores, mask)
        else:
            weights = scores.masked_fill(~mask, -torch.inf).softmax(dim=-1)
        self.record(name, lambda: weights)
        self.record_scores(name, scores.masked_fill(~mask, -torch.inf) if self.detailed else scores)
        self._keep_vectors(name, vectors)
        return self.gated(name, weights)

    def gated(self, name: str, weights: Float[Tensor, "batch *heads rows columns"]) -> Tensor:
        """Under a gauge, a gate's gradient is the first-order effect of cutting its head."""
        if self.gauge is None or not (spec := self.specs[name]).heads:
            return weights
        layer, count = spec.heads[0][0], len(spec.heads)
        shares = self.gauge.shares[self.gauge.directions.index(spec.direction), layer - 1]
        shares[:count] = weights.detach()[0].sum(dim=-1).mean(dim=-1).cpu()
        return weights * (1 - self.gauge.gates_of(spec.direction, layer, count))

    def record_scores(
        self, name: str, unedited: Float[Tensor, "batch *heads rows columns"]
    ) -> None:
        """For a model that takes its own softmax, once it has recorded the map."""
        if not self.recording:
            return
        unedited, rewrite = unedited.detach(), self._rewrite(name)
        scores = rewrite.scores(unedited).detach() if rewrite else unedited.clone()
        if self.detailed and (scores.ndim == 4 or (name in self.specs and self.specs[name].head)):
            parts = (each[0].reshape(-1, *each.shape[-2:]) for each in (unedited, scores))
            self.heads[name] = Heads(*parts)
        if scores.ndim == 3 or len(self._in_view(name, scores)) == 1:
            self.scores[name] = self._mean(name, scores)
            self.explain(name, UNEXPLAINED, [unedited])

    def record_pooled(
        self, name: str, weights: Tensor, scores: Tensor | None, workings: Sequence[Working]
    ) -> None:
        """For a map over tokens that an engine has pooled from word pieces, edits included."""
        self.record(name, lambda: weights)
        if scores is not None:
            self.scores[name] = scores
        self.workings[name] = list(workings)

    def explain(
        self,
        name: str,
        formula: Formula,
        terms: Sequence[Float[Tensor, "batch *heads rows columns"]],
        queries: Float[Tensor, "batch *heads rows size"] | None = None,
        keys: Float[Tensor, "batch *heads columns size"] | None = None,
        values: Float[Tensor, "batch *heads columns width"] | None = None,
    ) -> None:
        """Say what a map's scores are the sum of, in the formula's order, and what it mixes.

        A term that is the same in every row, or in every column, may have only one.
        """
        if not self.detailed:
            return
        vectors = queries, keys, values
        self._keep_vectors(name, vectors)
        if name in self.scores:
            named = {t: self._mean(name, v)[0] for t, v in zip(formula.terms, terms, strict=False)}
            softmax = self.scores[name][0], self.maps[name][0], bool(self._rewrite(name))
            q, k, v = (None if each is None else self._mean(name, each)[0] for each in vectors)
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
        return self._rewrite(name)

    def head_rewrites(self, spec: MapSpec, layer: int) -> list[tuple[Rewrite, list[int]]]:
        """A layer's heads, from 0, grouped by the edits that the caller now undertakes to apply."""
        alike: dict[int, tuple[Rewrite, list[int]]] = {}
        for own, head in spec.heads if self.rewrites else ():
            if own == layer and (rewrite := self.rewrites.get(name := spec.head_name(own, head))):
                self.reached.add(name)
                alike.setdefault(id(rewrite), (rewrite, []))[1].append(head - 1)
        return list(alike.values())

    def edits_of_whole(self, name: str, layer: int) -> list[tuple[Edit, list[int]]]:
        """Those that reach a layer of a whole attention, each with its heads, from 0."""
        edits = [
            (edit, [(s.head or 1) - 1 for s in specs if (s.head_of, s.layer) == (name, layer)])
            for edit, specs in self.whole_edits
        ]
        return [(edit, heads) for edit, heads in edits if heads]

    def record(self, name: str, compute: Callable[[], Tensor]) -> None:
        """Keep a map. It is lazy, so that training pays nothing for derived ones."""
        if self.recording:
            weights = compute().detach()
            self._check(name, weights)
            self.maps[name] = self._mean(name, weights)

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
        layer, head = self.view[0]
        return (layer, head) if self.recording and len(self.view) == 1 and layer and head else None

    def heads_in_view(self, layer: int, count: int) -> list[int]:
        """Which of a layer's heads to record, counted from 0."""
        chosen = [head for own, head in self.view if own in (None, layer)]
        return [head for head in range(count) if None in chosen or head + 1 in chosen]

    def check_complete(self) -> None:
        if missed := self.rewrites.keys() - self.reached:
            raise ModelError(
                f"The edit never reached {min(missed)}: the model did not pass it to tap.attend."
            )
        if self.recording and (absent := (self.shapes or {}).keys() - self.maps.keys()):
            raise ModelError(
                f"The model names a map {min(absent)}, but did not give it to its tap."
            )

    def _keep_vectors(self, name: str, vectors: Sequence[Tensor | None]) -> None:
        if name in self.heads:
            by_head = (v if v is None else v[0].reshape(-1, *v.shape[-2:]) for v in vectors)
            self.heads[name] = Heads(*self.heads[name][:2], *by_head)

    def _rewrite(self, name: str) -> Rewrite | None:
        """That of a map with heads has a heads axis, as its scores do."""
        if name not in self.specs or not (heads := self.specs[name].heads):
            return self.rewrites.get(name)
        if not (edited := self.head_rewrites(self.specs[name], heads[0][0])):
            return None
        source, kept, bias = edited[0][0]
        unmoved = torch.arange(source.shape[-1], device=source.device).expand_as(source)
        by_head = [Rewrite(unmoved, torch.ones_like(kept), torch.zeros_like(bias))] * len(heads)
        for rewrite, own in edited:
            by_head = [rewrite if head in own else each for head, each in enumerate(by_head)]
        return Rewrite._make(torch.stack(part, dim=1) for part in zip(*by_head, strict=True))

    def _in_view(self, name: str, values: Tensor) -> list[int]:
        """A map shows all its heads while those of another layer are chosen."""
        heads, count = self.specs[name].heads if name in self.specs else (), values.shape[1]
        return (self.heads_in_view(heads[0][0], count) if heads else []) or list(range(count))

    def _mean(self, name: str, values: Tensor) -> Tensor:
        return values[:, self._in_view(name, values)].mean(dim=1) if values.ndim == 4 else values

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
