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

from ..attention.axes import Axis
from ..attention.edits import Assign, Cut, Edit
from ..attention.maps import DIRECTIONS, AttentionMap, Direction, Lengths, MapSpec, Side, Stage
from ..attention.rewrites import compile_edits, targets
from ..attention.square import Square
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
    squares: tuple[str, ...] = ()
    """The attentions that `self_attention` shows whole."""
    answer: bool = True
    """A model with no QA head cannot."""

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
    whole_maps: tuple[MapSpec, ...] = ()
    """What `squares` gives."""
    other_edit_points: tuple[MapSpec, ...] = ()
    """Maps that it uses and can edit, but does not record."""
    own_layers: tuple[Stage, ...]
    directions: tuple[Direction, ...] = DIRECTIONS
    lacking: Mapping[Direction, str] = {}
    """Why it has no attention in one of its `directions`. No map is then made up for that one."""
    prompt: str | None = None
    notices: tuple[str, ...] = ()
    can_answer: bool = True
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

    def axes(self, request: TokenizedPair, options: Options) -> Mapping[Side, Axis]:
        """Those that its maps, or the edits, lie along besides the texts."""
        return {}

    def squares(self, request: TokenizedPair, options: Options, around: int) -> list[Square]:
        """From one pass. If it reads in windows, that which holds the piece `around`."""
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
        wholes = (spec for spec in self.whole_maps if spec.whole)
        specs = *self.maps, *self.other_edit_points, *wholes
        return tuple(each for spec in specs for each in spec.by_head())

    @cached_property
    def head_grid(self) -> tuple[int, int] | None:
        layers, heads = zip((0, 0), *(h for spec in self.own_maps for h in spec.heads), strict=True)
        return (max(layers), max(heads)) if any(heads) else None

    @cached_property
    def head_directions(self) -> tuple[Direction, ...]:
        return tuple(dict.fromkeys(spec.direction for spec in self.own_maps if spec.heads))

    @cached_property
    def layers(self) -> tuple[Stage, ...]:
        derived = tuple(spec.name for spec in self.maps[len(self.own_maps) :])
        extra = Stage("Derived maps", "Worked out for display; no part of the model.", derived)
        return (*self.own_layers, extra) if derived else self.own_layers

    @cached_property
    def can(self) -> Abilities:
        edit = tuple(dict.fromkeys(spec.direction for spec in self.maps if spec.editable))
        # A map derived by deletion cannot fairly be judged by deletion, and only words can go.
        judged = self.maps if mirror_source(self.own_maps) else self.own_maps
        judged = tuple(spec for spec in judged if spec.looked_at in ("passage", "question"))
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
            squares=tuple(spec.name for spec in self.whole_maps),
            answer=self.can_answer,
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

    def lengths(self, request: TokenizedPair, options: Options) -> Lengths:
        """Of the axes that the maps lie along."""
        axes: Any = request.texts | {**self.axes(request, options)}
        return {name: len(axis.tokens) for name, axis in axes.items()}

    def edits_whole(self, options: Options) -> bool:
        edits = (edit for edit in options.edits if isinstance(edit, Edit))
        return any(targets(edit, self.edit_points)[0].whole for edit in edits)

    def narrowed(self, edit: Edit, options: Options) -> tuple[Edit, ...]:
        """An edit of just the heads that the options put in view, if its target has heads."""
        own = {(s.layer, s.head) for s in targets(edit, self.edit_points) if s.head_of}
        places = [(a, b) for a, b in options.view if any(a in (None, each[0]) for each in own)]
        return tuple(replace(edit, layer=layer, head=head) for layer, head in places) or (edit,)

    def tap_for(
        self,
        requests: Sequence[TokenizedPair],
        options: Options,
        rewrites: Mapping[str, Rewrite] | None = None,
        gauge: HeadGauge | None = None,
    ) -> Tap:
        """`rewrites` take the place of the options' edits in the maps that they name.

        Every pass begins here, so this is where a job learns of its cost.
        """
        self._check(options)
        raise_if_cancelled(sum(map(self.cost, requests)))
        lengths = [self.lengths(request, options) for request in requests]
        longest = {name: max(each[name] for each in lengths) for name in lengths[0]}
        shapes = {}
        for spec in self.own_maps:
            rows, columns = spec.shape(longest)
            if rows * columns > limits.MAP_CELLS:
                raise InputError(
                    f"The text is too long for this model: its map {spec.name} would have "
                    f"{rows * columns:,} cells, and the limit is {limits.MAP_CELLS:,}."
                )
            heads = [len(spec.heads)] if spec.heads and not spec.partial else []
            shapes[spec.name] = len(lengths), *heads, rows, columns
        edited = compile_edits(options.edits, self.edit_points, lengths, self.device)
        reached = ((edit, targets(edit, self.edit_points)) for edit in options.edits)
        return Tap(
            options.attention,
            edited | {**(rewrites or {})},
            specs={spec.name: spec for spec in self.own_maps},
            # The shapes of a written answer's maps depend on what is written.
            shapes=None if "answer" in longest else shapes,
            whole_edits=[(edit, specs) for edit, specs in reached if specs[0].whole],
            view=options.view,
            gauge=gauge,
            detailed=options.detailed and options.attention,
        )

    def read_checked(self, embedded: _Embedded, tap: Tap) -> _Output:
        with using(self.device):
            output = self.read(embedded, tap)
        tap.check_complete()
        return output

    def read_for(
        self, request: TokenizedPair, inquiry: Inquiry, gauge: HeadGauge | None = None
    ) -> tuple[Target[_Output], _Output]:
        """An inquiry's target, with an output in which gradients can reach it."""
        tap = self.tap_for([request], inquiry.options, gauge=gauge)
        output = self.read_checked(self.embed([request]), tap)
        [trace] = self.traces([request], output, tap, inquiry.options)
        return self.target(trace, inquiry.options, inquiry.answer), output

    def maps_in_view(self, options: Options) -> tuple[MapSpec, ...]:
        """A map that has heads shows the mean of those in view, or else of all."""
        layer, head = options.view[0] if len(options.view) == 1 else (None, None)
        return tuple(
            replace(spec, head=head if layer in (None, spec.layer) else None)
            if spec.heads
            else spec
            for spec in self.own_maps
        )

    def recorded_maps(
        self, lengths: Sequence[Lengths], tap: Tap, options: Options
    ) -> list[tuple[AttentionMap, ...]]:
        """Each example's own maps, without their padding."""
        arrays = iter(as_arrays([*tap.maps.values(), *tap.scores.values()]))
        recorded = {name: next(arrays) for name in tap.maps}
        scored = {name: next(arrays) for name in tap.scores}
        may_be_cut = any(isinstance(edit, Cut | Assign) for edit in options.edits)

        def filled(spec: MapSpec, row: int) -> AttentionMap:
            rows, columns = spec.shape(lengths[row])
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
                if isinstance(edit, Edit) and edit.target == direction:
                    raise InputError(f"There is no {direction} to edit. {reason}")
        for place in options.view:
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
