"""A verdict on one map: is it needed, and does it point at the words that matter?"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from jaxtyping import Float

from ..attention.maps import AttentionMap, Side
from ..errors import InputError
from ..reader import Reader
from ..support.progress import Progress, no_progress
from ..text.passage import PassageLike
from ..text.tokens import tokens_within
from .answer_scorer import AnswerScorer
from .display import folded, paragraph, section
from .importance import Saliency, measure_saliency
from .pointing import Pointing, measure_pointing, model_free_guess
from .trials import Necessity, measure_necessity, tested_map

Label = Literal["good guide", "mixed", "poor guide", "too short"]

_LABELS: dict[bool | None, Label] = {True: "good guide", None: "mixed", False: "poor guide"}
_RANDOM_DELETIONS = 30
_DELETED_SHARE, _FEWEST_DELETED, _MOST_DELETED = 0.2, 2, 20


@dataclass(frozen=True)
class Verdict:
    """`needed` and `points` are the findings, and `label` is another name for `points`.

    The figures after `sentences` decide nothing, and are None where there are too few words.
    Correlations are Spearman's, between attention and the size of each word's importance. Harm is
    the fall in the answer's log-probability, in nats; `random_harm` is the draws' mean.
    """

    map: str
    side: Side
    label: Label
    sentences: tuple[str, ...]
    occlusion_correlation: float | None = None
    gradient_correlation: float | None = None
    deleted: tuple[int, ...] = ()
    attended_harm: float | None = None
    random_harm: float | None = None
    random_beaten: float | None = None
    _: KW_ONLY
    needed: bool | None = None
    points: bool | None = None
    necessity: Necessity | None = None
    pointing: Pointing | None = None
    details: tuple[str, ...] = ()
    """The methods, and the other figures, in words."""

    def to_dict(self) -> dict[str, Any]:
        parts = {"necessity": self.necessity, "pointing": self.pointing}
        return vars(self) | {name: part and part.to_dict() for name, part in parts.items()}

    def __str__(self) -> str:
        return "\n".join(self.sentences)

    def _repr_html_(self) -> str:
        details = [folded("Details", *map(paragraph, self.details))] if self.details else []
        return section(paragraph("", self.map), *map(paragraph, self.sentences), *details)


def verdict(
    reader: Reader,
    passage: PassageLike,
    question: str,
    map: str | None = None,
    *,
    saliency: Saliency | None = None,
    progress: Progress = no_progress,
    **asking: Any,
) -> Verdict:
    """Test one map, by default the first. Pass this input's `saliency` to spare measuring it."""
    return judge(AnswerScorer(reader, passage, question, progress, **asking), map, saliency)


def judge(scorer: AnswerScorer, map: str | None, saliency: Saliency | None = None) -> Verdict:
    tested = tested_map(scorer, map)
    if tested.direction not in scorer.engine.can.verdict:
        raise InputError(
            f"{tested.name} is derived by deleting words, so deletion cannot test it. "
            "A map that the model passes through tap.attend gets a verdict."
        )
    necessity = measure_necessity(scorer, tested)
    saliency = saliency or measure_saliency(scorer)
    if tuple(len(scores) for scores in saliency.occlusion) != scorer.request.lengths:
        raise InputError("That saliency was measured on another text, or on other tokens.")
    if not saliency.span.is_same_answer(scorer.span):
        raise InputError(f"That saliency was measured for another answer, “{saliency.span.text}”.")

    side, span = tested.looked_at, scorer.span
    answer = tokens_within(scorer.request.tokens.passage, span.start, span.end)
    pointing = measure_pointing(
        tested.weights.mean(axis=0),
        getattr(saliency.occlusion, side),
        scorer.words[side],
        side,
        model_free_guess(side, *scorer.request.words, answer),
    )
    figures = {} if pointing.too_short else _other_figures(scorer, tested, saliency)
    return Verdict(
        tested.name,
        side,
        "too short" if pointing.too_short else _LABELS[pointing.points],
        (str(necessity), str(pointing)),
        **figures,
        needed=necessity.needed,
        points=pointing.points,
        necessity=necessity,
        pointing=pointing,
        details=(*necessity.details, *pointing.details, *_in_words(figures)),
    )


def _other_figures(
    scorer: AnswerScorer, tested: AttentionMap, saliency: Saliency
) -> dict[str, Any]:
    side = tested.looked_at
    words = np.array(scorer.deletable(side), np.int64)
    attention = tested.weights.mean(axis=0)[words]
    occlusion, gradients = (
        rank_correlation(attention, np.abs(getattr(scores, side)[words]))
        for scores in (saliency.occlusion, saliency.integrated_gradients)
    )
    count = int(np.clip(round(_DELETED_SHARE * len(words)), _FEWEST_DELETED, _MOST_DELETED))
    attended = words[np.argsort(-attention, kind="stable")[:count]].tolist()
    rng = np.random.default_rng(0)
    draws = [rng.choice(words, count, replace=False).tolist() for _ in range(_RANDOM_DELETIONS)]
    harms = scorer.harm(side, [attended, *draws], f"Deleting attended and random {side} words")
    return {
        "occlusion_correlation": occlusion,
        "gradient_correlation": gradients,
        "deleted": tuple(attended),
        "attended_harm": float(harms[0]),
        "random_harm": float(np.nanmean(harms[1:])),
        # A draw of the very same words ties, up to rounding.
        "random_beaten": float(np.mean(harms[1:] < harms[0] - 1e-4)),
    }


def _in_words(figures: dict[str, Any]) -> list[str]:
    if not figures:
        return []
    said = [
        f"Deleting the {len(figures['deleted'])} most attended words hurts more than "
        f"{figures['random_beaten']:.0%} of {_RANDOM_DELETIONS} random deletions of as many."
    ]
    methods = {"occlusion": "occlusion_correlation", "integrated gradients": "gradient_correlation"}
    correlations = [
        f"{figures[name]:.2f} with {method}"
        for method, name in methods.items()
        if figures[name] is not None
    ]
    if correlations:
        said.append(
            f"Its rank correlation is {' and '.join(correlations)}. That decides nothing, as it "
            "counts the order of words that hardly matter."
        )
    return said


def rank_correlation(
    first: Float[np.ndarray, " words"], second: Float[np.ndarray, " words"]
) -> float | None:
    """Spearman's ρ over the words measured in both; None if either gives them all one rank."""
    measured = np.isfinite(first) & np.isfinite(second)
    ranks = [_ranks(values[measured]) for values in (first, second)]
    if any(len(set(each)) < 2 for each in ranks):
        return None
    return float(np.corrcoef(ranks)[0, 1])


def _ranks(values: np.ndarray) -> np.ndarray:
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - (sizes - 1) / 2)[groups]
