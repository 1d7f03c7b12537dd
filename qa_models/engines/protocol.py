"""The protocol of every model: its tokens, an embedding, a read through a tap, and its answer.

Edits, saliency, verdicts and audits are written once, against this.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ..attention.edits import Assign, Cut, Edit
from ..attention.maps import DIRECTIONS, AttentionMap, Direction, MapSpec, Side, Stage
from ..attention.rewrites import compile_edits
from ..attention.tap import HeadGauge, Rewrite, Tap
from ..attention.trace import Trace
from ..data.batch import group_by_length
from ..errors import InputError
from ..inquiry import AnswerToExplain, Inquiry, Options
from ..support import limits
from ..support.devices import using
from ..support.jobs import raise_if_cancelled
from ..text.tokens import Span, Token, tokenize
from .derived import mirror_source, missing_maps
from .requests import TokenizedPair
from .targets import Target

Features = Sequence[Float[Tensor, "batch units features"]]
"""The input vectors of the passage and of the question. A unit is a token or a word piece."""


@dataclass(frozen=True)
class Abilities:
    """What a model can do, beyond what all can: answer, and be occluded."""

    edit: tuple[Direction, ...]
    verdict: tuple[Direction, ...]
    gradients: bool
    """Gradients reach its input vectors, so it has integrated gradients."""
    steer: bool
    """Gradients reach the weights assigned to its maps."""
    heads: tuple[int, int] | None
    """How many layers and heads there are to choose from."""
    abstain: bool
    longest_answer: int
    """In tokens, unless `max_answer_tokens` says otherwise."""
    directions: tuple[Direction, ...] = DIRECTIONS
    """Of the maps that a reading leads with."""
    prompt: str | None = None
    """The default prompt of a model that writes its answer; None for one that points at it."""

    @property
    def writes(self) -> bool:
        return self.prompt is not None


@dataclass(frozen=True)
class Embedded:
    """Texts in the form that a model reads. Made once, they can be read under many taps."""

    requests: Sequence[TokenizedPair]

    def features(self) -> Features:
        """Of a lone example. Empty if the model does not show its input vectors."""
        return ()

    def repeated(self, count: int, features: Features | None = None) -> Self:
        """A lone example `count` times, with `features` in place of its own."""
        return replace(self, requests=[*self.requests] * count)

    def per_token(self, side: Side, values: Float[np.ndarray, " units"]) -> np.ndarray:
        """Add up a lone example's values over each token's units."""
        return values


class Decoded(NamedTuple):
    """What a model makes of one trace. The best candidate comes first."""

    candidates: tuple[Span, ...]
    refusal: str | None = None
    """Why it gives no answer, if it gives none."""
    no_answer_probability: float | None = None
    notices: Sequence[str] = ()


_Embedded = TypeVar("_Embedded", bound=Embedded)
_Output = TypeVar("_Output")


class Engine(ABC, Generic[_Embedded, _Output]):
    """It keeps nothing between calls that could change an answer."""

    device: torch.device
    own_maps: tuple[MapSpec, ...]
    """What `read` records."""
    own_layers: tuple[Stage, ...]
    directions: tuple[Direction, ...] = DIRECTIONS
    lacking: Mapping[Direction, str] = {}
    """Why it has no attention in one of its `directions`. No map is then made up for that one."""
    prompt: str | None = None
    notices: tuple[str, ...] = ()
    head_grid: tuple[int, int] | None = None
    can_abstain: bool = False
    is_english_only: bool = False
    """False unless it is known."""
    has_input_gradients: bool = True
    has_attention_gradients: bool = True
    longest_answer: int = 100
    cost_per_token: int = 1
    """The rough cost of a token against one of BiDAF's, by which tools size their work."""

    def tokenize(self, text: str) -> list[Token]:
        return tokenize(text)

    def knows(self, word: str) -> bool:
        return True

    def fingerprint(self) -> str:
        """Names the weights of a model with heads, so that what is found of it can be stored."""
        raise NotImplementedError

    @abstractmethod
    def embed(self, requests: Sequence[TokenizedPair]) -> _Embedded: ...

    @abstractmethod
    def read(self, embedded: _Embedded, tap: Tap) -> _Output:
        """The model's output for a batch. Differentiable, edited or not."""

    @abstractmethod
    def traces(
        self, requests: Sequence[TokenizedPair], output: _Output, tap: Tap, options: Options
    ) -> list[Trace]:
        """A read, taken apart by example."""

    @abstractmethod
    def answers(self, trace: Trace, options: Options) -> Decoded: ...

    @abstractmethod
    def target(
        self, trace: Trace, options: Options, answer: AnswerToExplain | None
    ) -> Target[_Output]:
        """The answer to explain; by default the trace's best."""

    def outputs(self, trace: Trace, options: Options, best: Span) -> dict[str, Sequence[Any]]:
        """Further kinds of output by name, each a list of dataclasses or named tuples."""
        return {}

    @cached_property
    def maps(self) -> tuple[MapSpec, ...]:
        """The maps of a reading: the model's own, then those that are derived for display."""
        return *self.own_maps, *missing_maps(self.own_maps, self._shown_directions)

    @cached_property
    def edit_points(self) -> tuple[MapSpec, ...]:
        """What an edit's target is looked up in."""
        return self.maps

    @cached_property
    def layers(self) -> tuple[Stage, ...]:
        derived = tuple(spec.name for spec in self.maps[len(self.own_maps) :])
        extra = Stage("Derived maps", "Worked out for display; no part of the model.", derived)
        return (*self.own_layers, extra) if derived else self.own_layers

    @cached_property
    def can(self) -> Abilities:
        edit = tuple(dict.fromkeys(spec.direction for spec in self.maps if spec.editable))
        # A map derived by deletion cannot fairly be judged by deletion.
        judged = self.maps if mirror_source(self.own_maps) else self.own_maps
        return Abilities(
            edit=edit,
            verdict=tuple(dict.fromkeys(spec.direction for spec in judged if spec.is_attention)),
            gradients=self.has_input_gradients,
            steer=bool(edit) and self.has_attention_gradients,
            heads=self.head_grid,
            abstain=self.can_abstain,
            longest_answer=self.longest_answer,
            directions=self._shown_directions,
            prompt=self.prompt,
        )

    @property
    def _shown_directions(self) -> tuple[Direction, ...]:
        return tuple(each for each in self.directions if each not in self.lacking)

    def run(self, requests: Sequence[TokenizedPair], options: Options) -> list[Trace]:
        traces: dict[int, Trace] = {}
        lengths = [request.lengths[0] for request in requests]
        for group in group_by_length(lengths, device=self.device):
            batch = [requests[position] for position in group]
            traces.update(zip(group, self._run_batch(batch, options), strict=True))
        return [traces[position] for position in range(len(requests))]

    def cost(self, request: TokenizedPair) -> int:
        """Of one pass."""
        return self.cost_per_token * sum(request.lengths)

    def lengths(self, request: TokenizedPair, options: Options) -> tuple[int, ...]:
        """Of the texts that the maps run over."""
        return request.lengths

    def tap_for(
        self,
        requests: Sequence[TokenizedPair],
        options: Options,
        rewrites: Mapping[str, Rewrite] | None = None,
    ) -> Tap:
        """`rewrites` take the place of the options' edits in the maps that they name.

        Every pass begins here, so this is where a job learns of its cost.
        """
        self._check(options)
        raise_if_cancelled(sum(map(self.cost, requests)))
        lengths = [self.lengths(request, options) for request in requests]
        longest = tuple(map(max, zip(*lengths, strict=True)))
        shapes = {spec.name: (len(lengths), *spec.shape(*longest)) for spec in self.own_maps}
        for name, (_, rows, columns) in shapes.items():
            if rows * columns > limits.MAP_CELLS:
                raise InputError(
                    f"The text is too long for this model: its map {name} would have "
                    f"{rows * columns:,} cells, and the limit is {limits.MAP_CELLS:,}."
                )
        edited = compile_edits(options.edits, self.edit_points, lengths, self.device)
        edited.update(rewrites or {})
        view: dict[str, Any] = {name: getattr(options, name) for name in ("layer", "head", "heads")}
        detailed = options.detailed and options.attention
        return Tap(options.attention, edited, shapes=shapes, detailed=detailed, **view)

    def read_checked(self, embedded: _Embedded, tap: Tap) -> _Output:
        with using(self.device):
            output = self.read(embedded, tap)
        tap.check_complete()
        return output

    def read_for(
        self, request: TokenizedPair, inquiry: Inquiry, gauge: HeadGauge | None = None
    ) -> tuple[Target[_Output], _Output]:
        """An inquiry's target, with an output in which gradients can reach it."""
        tap = self.tap_for([request], inquiry.options)
        tap.gauge = gauge
        output = self.read_checked(self.embed([request]), tap)
        [trace] = self.traces([request], output, tap, inquiry.options)
        return self.target(trace, inquiry.options, inquiry.answer), output

    def maps_in_view(self, options: Options) -> tuple[MapSpec, ...]:
        return self.own_maps

    def recorded_maps(
        self, lengths: Sequence[tuple[int, ...]], tap: Tap, options: Options
    ) -> list[tuple[AttentionMap, ...]]:
        """Each example's own maps, without their padding."""
        arrays = iter(as_arrays([*tap.maps.values(), *tap.scores.values()]))
        recorded = {name: next(arrays) for name in tap.maps}
        scored = {name: next(arrays) for name in tap.scores}
        may_be_cut = any(isinstance(edit, Cut | Assign) for edit in options.edits)

        def filled(spec: MapSpec, row: int) -> AttentionMap:
            rows, columns = spec.shape(*lengths[row])
            weights, share = recorded[spec.name][row, :rows, :columns].copy(), None
            scores = scored[spec.name][row, :rows, :columns].copy() if spec.name in scored else None
            if scores is not None and np.isnan(scores).all():
                scores = None  # This example's row is pieced together from several softmaxes.
            if spec.partial:
                share = weights.sum(axis=1)
                if not may_be_cut:
                    weights[share == 0] = 1  # A token that the model cannot see looks evenly.
                    if scores is not None:
                        scores[share == 0] = 0
                weights /= np.maximum(weights.sum(axis=1, keepdims=True), np.float32(1e-37))
            workings = tuple(each.on_cpu() for each in tap.workings.get(spec.name, ()))
            return spec.filled(weights, share, scores=scores, workings=workings)

        specs = self.maps_in_view(options) if options.attention else ()
        return [tuple(filled(spec, row) for spec in specs) for row in range(len(lengths))]

    def _check(self, options: Options) -> None:
        for edit in options.edits:
            for direction, reason in self.lacking.items():
                if isinstance(edit, Edit) and edit.target.startswith(direction):
                    raise InputError(f"There is no {direction} to edit. {reason}")
        for place in options.heads or [(options.layer, options.head)]:
            for name, choice, most in zip(
                ("layer", "head"), place, self.head_grid or (0, 0), strict=True
            ):
                if choice is None:
                    continue
                if not most:
                    raise InputError("Only a transformer has layers and heads to choose from.")
                if not isinstance(choice, int | np.integer) or not 0 < choice <= most:
                    raise InputError(f"The {name} must be a whole number from 1 to {most}.")

    @torch.inference_mode()
    def _run_batch(self, requests: Sequence[TokenizedPair], options: Options) -> list[Trace]:
        with using(self.device):
            tap = self.tap_for(requests, options)
            return self.traces(requests, self.read_checked(self.embed(requests), tap), tap, options)


def pad_stack(tensors: Sequence[Tensor], value: float) -> Tensor:
    padded = tensors[0].new_full(
        (len(tensors), *np.max([each.shape for each in tensors], axis=0)), value
    )
    for row, tensor in enumerate(tensors):
        padded[row][tuple(slice(size) for size in tensor.shape)] = tensor
    return padded


def as_array(values: Tensor) -> np.ndarray:
    return values.detach().float().cpu().numpy()


def as_arrays(tensors: Sequence[Tensor]) -> list[np.ndarray]:
    """Those on a GPU come in one copy, as each copy waits for it."""
    away = [each.flatten().float() for each in tensors if not each.is_cpu]
    parts = iter(torch.cat(away).cpu().split([len(each) for each in away]) if away else ())
    return [as_array(each if each.is_cpu else next(parts).view(each.shape)) for each in tensors]
