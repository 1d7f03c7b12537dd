"""Each word's importance to the answer, measured without looking at attention."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ..attention.edits import Shuffle
from ..attention.maps import Side
from ..data.batch import group_by_length
from ..engines.protocol import Engine
from ..engines.requests import TokenizedPair
from ..reader import Reader
from ..support.devices import using
from ..support.progress import Progress, no_progress
from ..text.passage import PassageLike
from ..text.tokens import Span, tokens_within
from .answer_scorer import AnswerScorer
from .display import paragraph, section, shaded_words

if TYPE_CHECKING:
    import pandas as pd

MOST_OCCLUDED_WORDS = 200
_FEWEST_OCCLUDED_WORDS, _OCCLUSION_TOKEN_BUDGET = 20, 300_000
_PATH_POINTS = (16, 48, 144)
_TOLERATED_GAP = 0.05
_SIDES: tuple[Side, Side] = "passage", "question"


class WordScores(NamedTuple):
    """One number for each token, in nats; NaN where a word was not measured."""

    passage: Float[np.ndarray, " passage"]
    question: Float[np.ndarray, " question"]


@dataclass(frozen=True, eq=False, repr=False)
class Saliency:
    """Positive scores support the span.

    Integrated gradients should add up to `log_probability - baseline_log_probability`. A model that
    has none has no baseline either.
    """

    span: Span
    log_probability: float
    baseline_log_probability: float | None
    occlusion: WordScores
    integrated_gradients: WordScores
    notices: tuple[str, ...]
    words: tuple[tuple[str, ...], ...] = ()
    """The tokens of the passage, and of the question."""

    def to_dict(self) -> dict[str, Any]:
        """For JSON: a word that was not measured has None."""
        methods = {"occlusion": self.occlusion, "integrated_gradients": self.integrated_gradients}
        return {
            "span": self.span.to_dict(),
            "log_probability": self.log_probability,
            "baseline_log_probability": self.baseline_log_probability,
            **{
                method: {
                    side: [None if np.isnan(score) else score for score in values.tolist()]
                    for side, values in scores._asdict().items()
                }
                for method, scores in methods.items()
            },
            "notices": list(self.notices),
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each token."""
        import pandas as pd

        sides = zip(_SIDES, self.words, self.occlusion, self.integrated_gradients, strict=True)
        return pd.DataFrame(
            [
                (side, position, *row)
                for side, *columns in sides
                for position, row in enumerate(zip(*columns, strict=True))
            ],
            columns=["side", "position", "word", "occlusion", "integrated_gradients"],
        )

    def __repr__(self) -> str:
        words = [word for side in self.words for word in side]
        scores = np.nan_to_num(np.concatenate(self.occlusion)[: len(words)])
        strongest = (f"{words[i]!r} {scores[i]:+.2f}" for i in np.argsort(-np.abs(scores))[:3])
        return (
            f"Saliency(answer={self.span.text!r}, strongest by occlusion: {', '.join(strongest)})"
        )

    def _repr_html_(self) -> str:
        parts = [
            paragraph("Blue words raise its chance, and red ones lower it.", f"“{self.span.text}”")
        ]
        methods = {"Occlusion": self.occlusion, "Integrated gradients": self.integrated_gradients}
        for method, scores in methods.items():
            if largest := np.nan_to_num(np.abs(np.concatenate(scores))).max():
                parts.append(paragraph(f"(the deepest shade is {largest:.2f} nats)", method))
                sides = zip(self.words[::-1], scores[::-1], strict=False)
                parts += (shaded_words(words, values, largest) for words, values in sides)
        return section(*parts, *map(paragraph, self.notices))


def saliency(
    reader: Reader,
    passage: PassageLike,
    question: str,
    *,
    progress: Progress = no_progress,
    **asking: Any,
) -> Saliency:
    """Occlusion and integrated gradients, for the answer that `ask` gives with these options."""
    return measure_saliency(AnswerScorer(reader, passage, question, progress, **asking))


def measure_saliency(scorer: AnswerScorer) -> Saliency:
    notices = []
    most = _most_occluded(scorer.engine, scorer.request)
    if len(scorer.deletable("passage")) > most:
        notices.append(f"Occlusion covers the {most} passage words nearest to the answer.")
    if any(isinstance(edit, Shuffle) for edit in scorer.options.edits):
        notices.append("Each shorter text is shuffled anew, which adds noise to occlusion.")
    occlusion = WordScores(_occlude(scorer, "passage", most), _occlude(scorer, "question", None))

    if scorer.engine.can.gradients:
        with using(scorer.engine.device):
            path = _Path(scorer)
        baseline, gradients, gap = path.integrate()
        if gap > _TOLERATED_GAP:
            notices.append(
                f"Integrated gradients miss their total by {gap:.0%}, so they are rough."
            )
    else:
        baseline, gradients = None, WordScores(*(np.full(len(s), np.nan) for s in occlusion))
        notices.append("SpanScope cannot reach this model's input vectors, so it has no gradients.")
    words = tuple(tuple(scorer.words[side]) for side in _SIDES)
    return Saliency(
        scorer.span, scorer.log_probability, baseline, occlusion, gradients, tuple(notices), words
    )


def saliency_passes(engine: Engine[Any, Any], request: TokenizedPair) -> int:
    """Roughly. A pass with gradients counts as three."""
    passage, question = request.lengths
    gradients = 3 * _PATH_POINTS[0] * engine.can.gradients
    return min(passage, _most_occluded(engine, request)) + question + gradients


def _most_occluded(engine: Engine[Any, Any], request: TokenizedPair) -> int:
    affordable = _OCCLUSION_TOKEN_BUDGET // (engine.cost_per_token * request.lengths[0])
    return min(MOST_OCCLUDED_WORDS, max(_FEWEST_OCCLUDED_WORDS, affordable))


def _occlude(scorer: AnswerScorer, side: Side, most: int | None) -> Float[np.ndarray, " words"]:
    answer = tokens_within(scorer.request.tokens.passage, scorer.span.start, scorer.span.end)
    middle = (answer.start + answer.stop - 1) / 2
    positions = sorted(scorer.deletable(side), key=lambda position: abs(position - middle))[:most]
    scores = np.full(len(scorer.words[side]), np.nan)
    scores[positions] = scorer.harm(side, [[i] for i in positions], f"Deleting each {side} word")
    return scores


class _Path:
    """The straight line to the real inputs from a text in which every word is the average word.

    Zero would not do as the start: cosines ignore scale, so they would jump at the first step.
    """

    @torch.inference_mode(False)
    @torch.no_grad()
    def __init__(self, scorer: AnswerScorer) -> None:
        self.scorer = scorer
        features = scorer.embedded.features()
        if features[0].shape[-1] == features[1].shape[-1]:
            self.baselines = [torch.cat([*features], dim=1).mean(dim=1, keepdim=True)] * 2
        else:
            self.baselines = [side.mean(dim=1, keepdim=True) for side in features]
        self.offsets = [a - b for a, b in zip(features, self.baselines, strict=True)]

    @torch.inference_mode(False)
    def integrate(self) -> tuple[float, WordScores, float]:
        """The start's log-probability, the scores, and the share by which they miss the change."""
        with torch.no_grad(), using(self.scorer.engine.device):
            baseline = float(self._log_probabilities(self._at(np.zeros(1)))[0])
        change = self.scorer.log_probability - baseline
        for points in _PATH_POINTS:
            scores = self._integrate_at(points)
            gap = abs(sum(side.sum() for side in scores) - change) / max(abs(change), 1)
            if gap <= _TOLERATED_GAP:
                break
        return baseline, scores, gap

    def _integrate_at(self, points: int) -> WordScores:
        engine = self.scorer.engine
        nodes, weights = np.polynomial.legendre.leggauss(points)
        totals = [np.zeros(offset.shape[1]) for offset in self.offsets]
        # A backward pass holds about three times the memory of a forward pass.
        cost = max(3, engine.cost_per_token) * (sum(map(len, totals)) + 4)
        for group in group_by_length([cost] * points, device=engine.device):
            self.scorer.progress("Integrating gradients", group[0] / points)
            with torch.enable_grad(), using(engine.device):
                features = [part.requires_grad_() for part in self._at((nodes[group] + 1) / 2)]
                total = self._log_probabilities(features).sum()
                gradients = torch.autograd.grad(total, features, materialize_grads=True)
                for side, gradient, offset in zip(totals, gradients, self.offsets, strict=True):
                    side += weights[group] / 2 @ (gradient * offset).sum(dim=-1).cpu().numpy()
        return WordScores(*map(self.scorer.embedded.per_token, _SIDES, totals))

    def _at(self, shares: Float[np.ndarray, " points"]) -> list[Tensor]:
        along = self.offsets[0].new_tensor(shares)[:, None, None]
        return [a + along * b for a, b in zip(self.baselines, self.offsets, strict=True)]

    def _log_probabilities(self, features: list[Tensor]) -> Float[Tensor, " points"]:
        return self.scorer.target.log_probabilities(self.scorer.read(features=features))
