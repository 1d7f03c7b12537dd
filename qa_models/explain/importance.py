"""Each word's importance to the answer, measured without looking at attention."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ..attention.tap import Tap
from ..data.batch import group_by_length
from ..networks.base import Inputs
from ..reader import Reader
from ..reading import Span
from .probe import Probe, Progress, Side, no_progress

MOST_OCCLUDED_WORDS = 200
_FEWEST_OCCLUDED_WORDS, _OCCLUSION_TOKEN_BUDGET = 20, 300_000
_PATH_POINTS = (16, 48, 144)
_TOLERATED_GAP = 0.05
_CUDNN_SWITCH = threading.Lock()


class WordScores(NamedTuple):
    """One number for each token, in nats; NaN where a word was not measured."""

    passage: Float[np.ndarray, " passage"]
    question: Float[np.ndarray, " question"]


@dataclass(frozen=True, eq=False)
class Saliency:
    """Positive scores support the span.

    Integrated gradients should add up to `log_probability - baseline_log_probability`.
    """

    span: Span
    log_probability: float
    baseline_log_probability: float
    occlusion: WordScores
    integrated_gradients: WordScores
    notices: tuple[str, ...]


def saliency(
    reader: Reader, passage: str, question: str, *, progress: Progress = no_progress
) -> Saliency:
    """Occlusion and integrated gradients for the model's best span."""
    probe = Probe(reader, passage, question, progress)
    notices = []
    length = len(probe.words["passage"])
    most = min(MOST_OCCLUDED_WORDS, max(_FEWEST_OCCLUDED_WORDS, _OCCLUSION_TOKEN_BUDGET // length))
    if len(probe.deletable("passage")) > most:
        notices.append(f"Occlusion covers the {most} passage words nearest to the answer.")
    occlusion = WordScores(_occlude(probe, "passage", most), _occlude(probe, "question", None))

    path = _Path(probe)
    baseline = path.baseline_log_probability()
    change = probe.log_probability - baseline
    for points in _PATH_POINTS:
        gradients = path.integrate(points)
        gap = abs(sum(scores.sum() for scores in gradients) - change) / max(abs(change), 1)
        if gap <= _TOLERATED_GAP:
            break
    else:
        notices.append(f"Integrated gradients miss their total by {gap:.0%}, so they are rough.")
    return Saliency(
        probe.span, probe.log_probability, baseline, occlusion, gradients, tuple(notices)
    )


def _occlude(probe: Probe, side: Side, most: int | None) -> Float[np.ndarray, " words"]:
    middle = (probe.answer[0] + probe.answer[-1]) / 2
    positions = sorted(probe.deletable(side), key=lambda position: abs(position - middle))[:most]
    scores = np.full(len(probe.words[side]), np.nan)
    scores[positions] = probe.harm(side, [[i] for i in positions], f"Deleting each {side} word")
    return scores


@contextmanager
def _without_cudnn() -> Iterator[None]:
    """cuDNN has no LSTM backward pass in evaluation mode, and its switch is process-wide."""
    with _CUDNN_SWITCH, torch.backends.cudnn.flags(enabled=False):
        yield


class _Path:
    """The straight line to the real inputs from a text in which every word is the average word.

    Zero would not do as the start: cosines ignore scale, so they would jump at the first step.
    """

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        batch = probe.engine.batch([(probe.words["passage"], probe.words["question"])])
        self.inputs = probe.engine.network.embed(batch)
        self.baseline = torch.cat(self.inputs[:2], dim=1).mean(dim=1, keepdim=True)
        self.offsets = [features - self.baseline for features in self.inputs[:2]]

    def baseline_log_probability(self) -> float:
        with torch.no_grad():
            return float(self._log_probabilities(self._at(np.zeros(1)))[0])

    def integrate(self, points: int) -> WordScores:
        nodes, weights = np.polynomial.legendre.leggauss(points)
        totals = [np.zeros(offset.shape[1]) for offset in self.offsets]
        # A backward pass holds about three times the memory of a forward pass.
        for group in group_by_length([3 * len(totals[0])] * points):
            self.probe.progress("Integrating gradients", group[0] / points)
            with torch.enable_grad(), _without_cudnn():
                features = [part.requires_grad_() for part in self._at((nodes[group] + 1) / 2)]
                gradients = torch.autograd.grad(self._log_probabilities(features).sum(), features)
            for total, gradient, offset in zip(totals, gradients, self.offsets, strict=True):
                total += weights[group] / 2 @ (gradient * offset).sum(dim=-1).cpu().numpy()
        return WordScores(*totals)

    def _at(self, shares: Float[np.ndarray, " points"]) -> list[Tensor]:
        along = self.baseline.new_tensor(shares)[:, None, None]
        return [self.baseline + along * offset for offset in self.offsets]

    def _log_probabilities(self, features: list[Tensor]) -> Float[Tensor, " points"]:
        masks = (mask.expand(len(features[0]), -1) for mask in self.inputs[2:])
        scores = self.probe.engine.network.read(Inputs(*features, *masks), Tap())
        return scores.start[:, self.probe.answer[0]] + scores.end[:, self.probe.answer[-1]]
