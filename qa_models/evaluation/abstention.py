"""Scores for files with unanswerable questions, as SQuAD 2.0's scorer gives them."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, Decimal
from typing import Any, NamedTuple

import numpy as np

from ..data.questions import Question
from .intervals import bootstrap
from .metrics import Score, score_question
from .predictions import Prediction
from .results import Results
from .traits import Columns

ALWAYS_ABSTAINING = "always abstaining"


class Sweep(NamedTuple):
    """A model's scores if it abstains above each threshold. They hold up to the next one."""

    thresholds: np.ndarray
    scores: Columns


def marks_of_abstaining(questions: Iterable[Question]) -> np.ndarray | None:
    """Each scored question's EM and F1 for never answering, if some question is unanswerable."""
    scored = [question for question in questions if question.answers is not None]
    if all(question.answers for question in scored):
        return None
    return np.array([100 * score_question("", question).f1 for question in scored])


def abstention_scores(results: Results, model: str) -> dict[str, Any]:
    """Empty unless some question is unanswerable."""
    parts = {
        "answerable": np.array([bool(each.answers) for each in results.questions]),
        "unanswerable": np.array([each.answers == () for each in results.questions]),
    }
    if not parts["unanswerable"].any():
        return {}
    marks = results.marks[model]
    scores: dict[str, Any] = {
        part: {"count": int(mask.sum())}
        | {metric: bootstrap(marks[metric][mask])._asdict() for metric in Score._fields}
        for part, mask in parts.items()
        if mask.any()
    }
    # Stored results have marks alone.
    predictions = results.predictions.get(model)
    if predictions and (best := best_thresholds(results.questions, predictions)):
        scores["best_threshold"] = best
    return scores


def sweep(questions: Sequence[Question], predictions: Sequence[Prediction | None]) -> Sweep | None:
    """None unless every prediction has a no-answer probability."""
    pairs = zip(questions, predictions, strict=True)
    scored = [pair for pair in pairs if pair[0].answers is not None]
    doubts, gains, if_always_abstaining = [0.0], [[0.0, 0.0]], 0.0
    for question, prediction in scored:
        if prediction is None:
            continue
        if prediction.no_answer_probability is None:
            return None
        doubts.append(prediction.no_answer_probability)
        silent = score_question("", question).f1
        if_always_abstaining += silent
        answering = score_question(prediction.text or prediction.withheld, question)
        gains.append([score - silent for score in answering])
    if len(doubts) == 1:
        return None
    # No threshold can part questions of equal probability.
    thresholds, steps = np.unique(doubts, return_inverse=True)
    scores = {
        metric: 100 * (if_always_abstaining + np.bincount(steps, its).cumsum()) / len(scored)
        for metric, its in zip(Score._fields, np.array(gains).T, strict=True)
    }
    return Sweep(thresholds, scores)


def best_thresholds(
    questions: Sequence[Question], predictions: Sequence[Prediction | None]
) -> dict[str, dict[str, float]] | None:
    """For each metric, the best score. `rounded` is the shortest threshold that gives it too."""
    if (found := sweep(questions, predictions)) is None:
        return None
    best = {}
    for metric, scores in found.scores.items():
        step = int(scores.argmax())
        threshold, following = np.append(found.thresholds, np.inf)[step : step + 2].tolist()
        rounded = _shortest(threshold, following)
        best[metric] = {"score": float(scores[step]), "threshold": threshold, "rounded": rounded}
    return best


def _shortest(least: float, beyond: float) -> float:
    """The number of fewest decimals, but two at least, from `least` up to `beyond`."""
    units = (Decimal(10) ** -places for places in range(2, 16))
    numbers = (float(Decimal(str(least)).quantize(unit, ROUND_CEILING)) for unit in units)
    return next((number for number in numbers if number < beyond), least)


def official_names(scores: dict[str, Any]) -> dict[str, float]:
    """One model's part of a summary, under the keys that SQuAD 2.0's scorer prints."""
    named = {}
    for part, prefix in (("answerable", "HasAns"), ("unanswerable", "NoAns")):
        if its := scores.get(part):
            named[f"{prefix}_exact"] = its["exact_match"]["mean"]
            named[f"{prefix}_f1"] = its["f1"]["mean"]
            named[f"{prefix}_total"] = its["count"]
    for metric, best in scores.get("best_threshold", {}).items():
        key = f"best_{metric.removesuffix('_match')}"
        named[key], named[f"{key}_thresh"] = best["score"], best["threshold"]
    return named
