"""A user's own function, on its own tokens, behind the same protocol as our networks."""

import inspect
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import index
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..attention.maps import (
    ANSWER_DIRECTIONS,
    SIDES,
    Direction,
    Lengths,
    MapSpec,
    Stage,
    direction_in,
    with_heads,
)
from ..attention.tap import Rewrite, Tap, wrong_shape
from ..errors import ModelError, SpanScopeError
from ..inquiry import Options
from ..networks.base import Scores
from ..support.jobs import raise_if_cancelled
from ..support.user_code import describe_failure
from ..text.tokens import Token, tokenize
from .protocol import Embedded, pad_stack
from .requests import TokenizedPair
from .spans import SpanEngine

Predict = Callable[..., Any]
Offsets = Callable[[str], Iterable[Sequence[int]]]

# Keeps a ruled-out token's log-probability finite, so that differences between passes are too.
_NEVER = -1e4
_NEVER_GUESSED = "similarity", *ANSWER_DIRECTIONS


@dataclass
class FunctionTap:
    """The tap of one example: no batch and no mask, in tensors or NumPy arrays.

    While `learning`, it fills `specs` with the maps that come. After that it holds them to it.
    """

    lengths: Lengths
    specs: dict[str, MapSpec]
    learning: bool = False
    rewrite_of: Callable[[str], Rewrite | None] = lambda name: None
    gated: Callable[[str, Tensor], Tensor] = lambda name, weights: weights
    maps: dict[str, Tensor] = field(default_factory=dict)
    scores: dict[str, Tensor] = field(default_factory=dict)

    def attend(self, name: str, scores: Any, *, direction: Direction | None = None) -> Any:
        """The weights to use in place of `softmax(scores, dim=-1)`, in the same shape."""
        given = _floats(scores)
        spec, rows = self._rows(name, given, direction, used=True)
        if rewrite := self.rewrite_of(spec.name):
            weights = Rewrite._make(part.to(rows.device) for part in rewrite).weights(rows)
        else:
            weights = rows.softmax(dim=-1)
        self.maps[spec.name] = weights
        self.scores[spec.name] = rows.detach().to("cpu", copy=True)
        weights = self.gated(spec.name, weights[None]).reshape(given.shape)
        return weights if isinstance(scores, Tensor) else weights.detach().numpy()

    def record(self, name: str, weights: Any, *, direction: Direction | None = None) -> None:
        """Show weights that the function does not let SpanScope change."""
        given = _floats(weights() if callable(weights) else weights)
        spec, self.maps[spec.name] = self._rows(name, given, direction, used=False)

    def _rows(
        self, name: str, values: Tensor, direction: Direction | None, used: bool
    ) -> tuple[MapSpec, Tensor]:
        direction = direction or direction_in(name)
        step, own_name = 1, name
        while own_name in self.maps:
            step += 1
            own_name = f"{name}_{step}"
        # A lone row may come as a vector, and any map as a batch of one.
        rows = torch.atleast_2d(values[0] if values.ndim > 2 and len(values) == 1 else values)
        if self.learning:
            self.specs[own_name] = self._describe(own_name, rows, direction, used, step)
        if own_name not in self.specs:
            raise ModelError(
                f"The function gave its tap a map {own_name} that it did not give for other text. "
                "It must give the same maps each time, each one whole."
            )
        spec = self.specs[own_name]
        heads = rows.shape[:-2][:1] if self.learning else [len(spec.heads)] * bool(spec.heads)
        if rows.shape != (expected := (*heads, *spec.shape(self.lengths))):
            raise wrong_shape(own_name, values.shape, expected)
        return spec, rows

    def _describe(
        self, name: str, rows: Tensor, direction: Direction | None, used: bool, step: int
    ) -> MapSpec:
        """Without a direction in its name, a map's shape says who looks at whom."""
        choices = (
            [direction] if direction else [each for each in SIDES if each not in _NEVER_GUESSED]
        )
        specs = [
            MapSpec(
                name=name,
                direction=each,
                pooled=pooled,
                used_by_model=used,
                step=step if step > 1 else None,
                description="The model's own attention."
                if used
                else "Weights that the model shows, but does not pass through tap.attend.",
                equation="softmax(scores)" if used else "",
            )
            for each in choices
            for pooled in (False, True)
            if not pooled or each.startswith("question")
        ]
        # If none fits, the caller reports the first as the shape to expect.
        return next((s for s in specs if s.shape(self.lengths) == rows.shape[-2:]), specs[0])


class _Trial(NamedTuple):
    """What a first call shows of a function."""

    maps: tuple[MapSpec, ...]
    abstains: bool
    differentiable: bool
    repeatable: bool


class FunctionEngine(SpanEngine[Embedded]):
    device = torch.device("cpu")
    has_input_gradients = False

    def __init__(self, predict: Predict, offsets: Offsets | None, example: tuple[str, str]) -> None:
        if not callable(predict) or not (offsets is None or callable(offsets)):
            raise ModelError("Reader.wrap takes a function, and for tokenize another or None.")
        self.predict, self.offsets, self.example = predict, offsets, example
        # Threads may share a reader, and a user's function need not be ready for that.
        self._one_at_a_time = threading.RLock()

    @cached_property
    def own_maps(self) -> tuple[MapSpec, ...]:  # type: ignore[override]
        return self._trial.maps

    @cached_property
    def own_layers(self) -> tuple[Stage, ...]:  # type: ignore[override]
        names = tuple(spec.name for spec in self.own_maps)
        description = "It scores each token as the answer's start and end."
        return (Stage("Your function", description, names),)

    @cached_property
    def can_abstain(self) -> bool:  # type: ignore[override]
        return self._trial.abstains

    @cached_property
    def has_attention_gradients(self) -> bool:  # type: ignore[override]
        return self._trial.differentiable

    @cached_property
    def notices(self) -> tuple[str, ...]:  # type: ignore[override]
        if self._trial.repeatable:
            return ()
        return ("This model scores the same text differently each time. Is its dropout still on?",)

    def tokenize(self, text: str) -> list[Token]:
        if self.offsets is None:
            return tokenize(text)
        offsets = self._call(self.offsets, text)
        try:
            spans = [(index(start), index(end)) for start, end in offsets]
        except (TypeError, ValueError) as error:
            raise ModelError("tokenize must give a (start, end) pair for each token.") from error
        previous_end = 0
        for start, end in spans:
            if not previous_end <= start < end <= len(text):
                raise ModelError(
                    f"tokenize gave the token ({start}, {end}). Tokens must lie in the text, in "
                    "order, and be neither empty nor overlapping."
                )
            previous_end = end
        if not spans:
            raise ModelError(f"tokenize found no token in {text[:40]!r}.")
        return [Token(text[start:end], start, end) for start, end in spans]

    def embed(self, requests: Sequence[TokenizedPair]) -> Embedded:
        return Embedded(requests)

    def read(self, embedded: Embedded, tap: Tap) -> Scores:
        specs = {spec.name: spec for spec in self.own_maps}
        rewrites = {name: tap.rewrite_of(name) for name in specs}

        def rewrite_of(row: int, lengths: Lengths, name: str) -> Rewrite | None:
            (rows, columns), whole = specs[name].shape(lengths), rewrites[name]
            return whole and Rewrite._make(part[row, ..., :rows, :columns] for part in whole)

        taps, results = [], []
        for row, request in enumerate(embedded.requests):
            raise_if_cancelled()
            lengths = self.lengths(request, Options())
            own = partial(rewrite_of, row, lengths)
            taps.append(FunctionTap(lengths, specs, rewrite_of=own, gated=tap.gated))
            results.append(self._scores(request, taps[-1]))
            if missed := {name for name in specs if rewrites[name]} - taps[-1].maps.keys():
                raise ModelError(f"The edit never reached {min(missed)}: the function skipped it.")
        for name in specs:
            if all(name in each.maps for each in taps):
                tap.record(name, partial(pad_stack, [each.maps[name] for each in taps], 0))
            if tap.recording and all(name in each.scores for each in taps):
                tap.record_scores(name, pad_stack([each.scores[name] for each in taps], 0))
        starts, ends, doubts = zip(*results, strict=True)
        no_answer = None if any(each is None for each in doubts) else torch.stack(doubts)
        return Scores(pad_stack(starts, -torch.inf), pad_stack(ends, -torch.inf), no_answer)

    @cached_property
    def _trial(self) -> _Trial:
        request = TokenizedPair.of(*self.example, self.tokenize)
        if len({1, *request.lengths}) < 3:
            raise ModelError("The example's two texts must differ in length, and exceed one token.")
        tap = FunctionTap(self.lengths(request, Options()), {}, learning=True)
        with torch.inference_mode(False), torch.no_grad():
            try:
                first = self._scores(request, tap)
            except _FunctionError as error:
                raise ModelError(
                    f"{error} That was on the example {self.example}, which shows SpanScope its "
                    "maps; Reader.wrap takes another as example=."
                ) from error.__cause__
            counts = {name: len(each) for name, each in tap.maps.items() if each.ndim == 3}
            tap.specs = {spec.name: spec for spec in with_heads(tap.specs.values(), counts)}
            again = self._scores(request, FunctionTap(tap.lengths, tap.specs))
            differentiable = self._passes_gradients(request, tap)
        repeatable = torch.allclose(first.start, again.start, atol=1e-3)
        maps = tuple(tap.specs.values())
        return _Trial(maps, first.no_answer is not None, differentiable, repeatable)

    @torch.enable_grad()
    def _passes_gradients(self, request: TokenizedPair, seen: FunctionTap) -> bool:
        used = [name for name, spec in seen.specs.items() if spec.editable]
        weights = {name: seen.maps[name].detach().clone().requires_grad_() for name in used}
        if not weights:
            return False
        tap = FunctionTap(seen.lengths, seen.specs)
        tap.rewrite_of = lambda name: Rewrite.assigning(weights[name])
        try:
            start, end, _ = self._scores(request, tap)
            total = start[0] + end[0]
            gradients = torch.autograd.grad(total, [*weights.values()], allow_unused=True)
        except (_FunctionError, RuntimeError):  # It leaves torch on the way, or detaches.
            return False
        return any(gradient is not None for gradient in gradients)

    def _scores(self, request: TokenizedPair, tap: FunctionTap) -> Scores:
        # Tensors that a function made in inference mode and kept could not be trained later.
        gradients = torch.is_grad_enabled()
        with torch.inference_mode(False), torch.set_grad_enabled(gradients):
            result = self._call(self.predict, *request.words, *[tap] * self._takes_tap)
        try:
            start, end, *rest = (_floats(part).float().cpu() for part in result if part is not None)
            no_answer = torch.stack(rest).reshape(()) if rest else None
        except (TypeError, ValueError, RuntimeError) as error:
            raise ModelError(
                "The function must return start logits, end logits and, if it can abstain, "
                "one no-answer logit."
            ) from error
        count = request.lengths[0]
        for logits in (start, end):
            if logits.numel() != count or logits.squeeze().ndim > 1:
                raise ModelError(
                    f"The function must give one logit for each of the passage's {count} tokens, "
                    f"but gave the shape {tuple(logits.shape)}."
                )
        start, end = (part.flatten().log_softmax(dim=0).clamp(min=_NEVER) for part in (start, end))
        if (
            start.isnan().any()
            or end.isnan().any()
            or (no_answer is not None and no_answer.isnan())
        ):
            raise ModelError("The function gave logits that are not finite numbers.")
        return Scores(start, end, no_answer)

    @cached_property
    def _takes_tap(self) -> bool:
        function = self.predict
        try:
            inspect.signature(getattr(function, "forward", function)).bind([], [], None)
        except TypeError:
            return False
        return True

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            with self._one_at_a_time:
                return function(*arguments)
        except SpanScopeError:
            raise
        except Exception as error:
            code = getattr(getattr(function, "forward", function), "__code__", None)
            cause = describe_failure(error, code and code.co_filename)
            raise _FunctionError(f"The wrapped function failed: {cause}.") from error


class _FunctionError(ModelError):
    pass


def _floats(values: Any) -> Tensor:
    tensor = values if isinstance(values, Tensor) else torch.tensor(np.array(values))
    return tensor if tensor.is_floating_point() else tensor.float()
