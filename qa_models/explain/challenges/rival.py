"""Rival attention (Jain and Wallace, 2019): other weights that give the same output."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from ...attention.edits import Assign
from ...attention.maps import in_words
from ...errors import InputError
from ...reader import Reader
from ...reading import Reading
from ...support.devices import batch_scale, using
from ...support.progress import Progress, no_progress
from ...support.wording import percent
from ...text.passage import PassageLike
from ..answer_scorer import AnswerScorer
from .challenge import Challenge, about_chosen, has_same_answer, quoted_answer

Weights = Float[Tensor, "rivals rows columns"]
Each = Float[Tensor, " rivals"]
_STAGE = "Searching for rival attention"
_RIVAL_MOVES = 0.5
_STEPS, _LEARNING_RATE = 36, 0.6
_ENOUGH_MOVED = 0.98
_MIXTURES = (0.02, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9)
_TOKENS_IN_A_BATCH = 2000
_TINY = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Rival(Challenge):
    """`edit` holds the most unlike weights that were found, even if too like to be a rival."""

    map: str
    edit: Assign | None
    divergence: float
    """Jensen-Shannon, in nats and so at most 0.693; the mean over the rows."""
    moved: float
    """The share of a row's weight that is now elsewhere; the mean over the rows."""
    output_change: float
    """The total variation distance of the start, end or no-answer probabilities: the largest."""

    def to_dict(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name) for name in ("map", "divergence", "moved", "output_change")
        }
        return super().to_dict() | own | {"edit": self.edit and self.edit.to_dict()}


def rival_attention(
    reader: Reader,
    passage: PassageLike,
    question: str,
    map: str | None = None,
    *,
    tolerance: float = 0.05,
    progress: Progress = no_progress,
    **asking: Any,
) -> Rival:
    """Weights for one map that keep the answer, and change the output by `tolerance` at most."""
    if not isinstance(tolerance, int | float) or not 0 < tolerance <= 1:
        raise InputError("The tolerance must be a number above 0, and at most 1.")
    progress(_STAGE, 0)
    scorer = AnswerScorer(reader, passage, question, progress, **asking)
    before, options = scorer.reading, scorer.options
    if options.heads:
        raise InputError(
            "A rival is sought for one head, one layer or all, not for a list of heads."
        )
    shown = before.map(map or reader.engine.directions[0])
    if not shown.editable:
        raise InputError(f"{reader.name} does not use its map {shown.name}, so it has no rival.")
    search = _Search(scorer, shown.name, tolerance)
    for weights in search.run(reader.can.steer):
        edit = Assign(shown.name, weights.numpy(), layer=options.layer, head=options.head)
        after = reader.read(scorer.inquiry.with_options(edits=(*options.edits, edit)))
        with torch.no_grad(), using(reader.device):
            change = float(search.change(scorer.read({shown.name: weights[None]})))
        # The search's own batches can differ from a real reading in the last digits.
        if has_same_answer(before, after) and change <= tolerance:
            moved = float(_moved(search.own, weights[None]))
            divergence = float(_divergence(search.own, weights[None]))
            summary = about_chosen(before, after) + _summary(before, shown.name, moved, change)
            found = moved > _RIVAL_MOVES
            return Rival(found, summary, before, after, shown.name, edit, divergence, moved, change)
    summary = "No rival was found: all the weights that were tried changed the model's output."
    if shown.weights.shape[1] == 1:
        summary = "No rival was found: with one word to look at, the weights cannot differ."
    return Rival(False, summary, before, before, shown.name, None, 0.0, 0.0, 0.0)


def _summary(before: Reading, name: str, moved: float, change: float) -> str:
    if moved <= _RIVAL_MOVES:
        return (
            f"No rival was found: no more than {moved:.0%} of the weight in {in_words(name)} "
            "could be moved without changing the model's output."
        )
    return (
        f"With {moved:.0%} of the weight moved in {in_words(name)}, the model still gives "
        f"{quoted_answer(before)}, and its output changes by {percent(change)}."
    )


class _Trial(NamedTuple):
    moved: Each
    change: Each
    keeps: Bool[Tensor, " rivals"]


class _Search:
    """Every set of weights that is read and keeps the output is remembered."""

    def __init__(self, scorer: AnswerScorer, name: str, tolerance: float) -> None:
        self.scorer, self.name, self.tolerance = scorer, name, tolerance
        self.own = torch.tensor(scorer.reading.map(name).weights)[None]
        self.device = scorer.engine.device
        with torch.no_grad(), using(self.device):
            self.output = scorer.read()
            [self.was_best] = scorer.target.is_best(self.output)
        room = _TOKENS_IN_A_BATCH * batch_scale(self.device)
        self.batch = max(1, room // (scorer.engine.cost_per_token * len(scorer.words["passage"])))
        self.kept: list[tuple[float, Tensor]] = []
        self.random = torch.Generator().manual_seed(0)

    def run(self, has_gradients: bool) -> list[Tensor]:
        """The few most unlike weights, best first."""
        if self.own.shape[2] == 1:
            return []
        with torch.inference_mode(False):
            last = self._descend() if has_gradients else self._wander()
        # The last weights may have gone too far, and some way towards them may still do.
        base = self.kept[0][1] if self.kept else self.own[0]
        shares = torch.tensor(_MIXTURES)[:, None, None]
        with torch.no_grad():
            for mixtures in torch.lerp(base, last, shares).split(self.batch):
                self.scorer.progress(_STAGE, 1)
                self._try(mixtures)
        return [weights for _, weights in self.kept]

    def _descend(self) -> Tensor:
        """Adam on the weights' logits, from near the model's own and from far away."""
        flat = torch.full_like(self.own, 1 / self.own.shape[2])
        starts = torch.cat([torch.lerp(self.own, flat, 0.2), flat])[: self.batch].log()
        logits = (starts + 0.3 * torch.randn(starts.shape, generator=self.random)).requires_grad_()
        optimiser = torch.optim.Adam([logits], _LEARNING_RATE, betas=(0.7, 0.9))
        strictness = torch.ones(len(logits))
        for step in range(_STEPS):
            self.scorer.progress(_STAGE, step / _STEPS)
            with torch.enable_grad(), using(self.device):
                weights = logits.softmax(dim=2)
                trial = self._try(weights)
                unlikeness = trial.moved + _divergence(self.own, weights)
                loss = (strictness * trial.change - unlikeness) / (1 + strictness)
                [logits.grad] = torch.autograd.grad(loss.sum(), logits)
            if self.kept and self.kept[0][0] > _ENOUGH_MOVED:
                break
            logits.grad.nan_to_num_(0, 0, 0)
            optimiser.step()
            strictness = (strictness * torch.where(trial.keeps, 0.7, 1.6)).clamp(0.1, 300)
        return weights.detach()[int(trial.change.argmin())]

    @torch.no_grad()
    def _wander(self) -> Tensor:
        """Without gradients: pour some of the weight elsewhere, and go on from what did no harm."""
        rows, columns = self.own.shape[1:]
        for step in range(3 * _STEPS):
            self.scorer.progress(_STAGE, step / (3 * _STEPS))
            base = self.kept[0][1] if self.kept else self.own[0]
            noise = torch.rand(rows, columns, generator=self.random)
            elsewhere = (-4 * columns * self.own[0] + 4 * noise).softmax(dim=1)
            chosen = torch.rand(rows, 1, generator=self.random) <= max(0.5 ** (step % 4), 1 / rows)
            weights = torch.lerp(base, elsewhere, chosen * 0.5 ** (step % 3))
            self._try(weights[None])
        return weights

    def change(self, output: Any) -> Each:
        return self.scorer.target.distance(self.output, output).cpu()

    def _try(self, weights: Weights) -> _Trial:
        with using(self.device):
            output = self.scorer.read({self.name: weights})
            moved, change = _moved(self.own, weights), self.change(output)
            rows = zip(change.tolist(), self.scorer.target.is_best(output), strict=True)
        keeps = [size <= self.tolerance and is_best == self.was_best for size, is_best in rows]
        self.kept += [
            (moved[row].item(), weights[row].detach()) for row in range(len(weights)) if keeps[row]
        ]
        self.kept = sorted(self.kept, key=lambda each: -each[0])[:5]
        return _Trial(moved, change, torch.tensor(keeps))


def _moved(own: Weights, weights: Weights) -> Each:
    return (own - weights).abs().sum(dim=2).mean(dim=1) / 2


def _divergence(own: Weights, weights: Weights) -> Each:
    middle = ((own + weights) / 2).clamp_min(_TINY).log()
    halves = (each * (each.clamp_min(_TINY).log() - middle) for each in (own, weights))
    return (sum(halves, torch.tensor(0.0)).sum(dim=2).mean(dim=1) / 2).clamp(0, math.log(2))
