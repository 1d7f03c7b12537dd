"""Scores for files with unanswerable questions, as SQuAD 2.0's scorer gives them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.questions import Question
from .intervals import bootstrap
from .metrics import Score, score_question
from .predictions import Prediction
from .results import Results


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


def best_thresholds(
    questions: Sequence[Question], predictions: Sequence[Prediction | None]
) -> dict[str, dict[str, float]] | None:
    """For each metric, the best score from abstaining above one no-answer probability."""
    scored = [
        pair for pair in zip(questions, predictions, strict=True) if pair[0].answers is not None
    ]
    doubts, gains, if_always_abstaining = [], [], 0
    for question, prediction in scored:
        if prediction is None:
            continue
        if prediction.no_answer_probability is None:
            return None
        doubts.append(prediction.no_answer_probability)
        silent = float(not question.answers)
        if_always_abstaining += int(silent)
        answering = score_question(prediction.text or prediction.withheld, question)
        gains.append([score - silent for score in answering])
    if not doubts:
        return None
    # No threshold can part questions of equal probability.
    thresholds, steps = np.unique(doubts, return_inverse=True)
    best = {}
    for metric, its_gains in zip(Score._fields, np.array(gains).T, strict=True):
        totals = np.cumsum(np.bincount(steps, its_gains))
        step = int(totals.argmax())
        gain, threshold = (totals[step], thresholds[step]) if totals[step] > 0 else (0, 0)
        score = 100 * (if_always_abstaining + gain) / len(scored)
        best[metric] = {"score": float(score), "threshold": float(threshold)}
    return best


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
