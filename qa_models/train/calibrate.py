"""Fit answer probabilities to how often the answers are right on held-out articles."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..data.questions import Question
from ..engines.decoding import best_spans
from ..evaluation.metrics import score_answer
from ..model_folders.files import Calibration
from ..reading import Reading

FEWEST_QUESTIONS = 200
_TEMPERATURES = np.linspace(0.7, 1.6, 10)
_CEILINGS = np.linspace(0.6, 1, 41)
# Unfamiliar wording raises every doubt, so a model abstains as seldom as both of these allow.
_WRONG_ABSTENTION_SHARE, _MISMATCHES_CAUGHT = 0.005, 0.88
_MISMATCHES = 600


def mismatches(questions: Sequence[Question]) -> list[Question]:
    """Some of the questions, each with a passage of another article."""
    rng = random.Random(0)
    pairs = (rng.choices(questions, k=2) for _ in range(min(_MISMATCHES, len(questions))))
    return [
        replace(own, passage=other.passage, answers=())
        for own, other in pairs
        if (own.article or own.passage) != (other.article or other.passage)
    ]


def fit_calibration(
    readings: Sequence[Reading], questions: Sequence[Question], mismatched: Sequence[Reading] = ()
) -> Calibration:
    """The readings come from an uncalibrated model. Right means matching the first gold answer."""
    answerable = [(r, q.answers[0]) for r, q in zip(readings, questions, strict=True) if q.answers]
    right = np.array(
        [score_answer(r.candidates[0].text, [gold.text]).exact_match for r, gold in answerable]
    )
    logits = _no_answer_logits([reading for reading, _ in answerable])
    shift = 0.0
    if len(answerable) == len(questions):
        shift = min(0.0, -float(np.quantile(logits, 1 - _WRONG_ABSTENTION_SHARE)))
        if mismatched:
            threshold = np.quantile(_no_answer_logits(mismatched), 1 - _MISMATCHES_CAUGHT)
            shift = min(shift, -float(threshold))

    with np.errstate(divide="ignore"):
        scores = [
            (np.log(r.start_probabilities), np.log(r.end_probabilities)) for r, _ in answerable
        ]
    shares = np.array(
        [[best_spans(*pair, 1, t)[0].probability for pair in scores] for t in _TEMPERATURES]
    )
    confidence = _CEILINGS[:, None, None] * shares / (1 + np.exp(logits + shift))
    likelihood = np.log(np.where(right, confidence, 1 - confidence) + 1e-9).sum(axis=-1)
    ceiling, temperature = np.unravel_index(likelihood.argmax(), likelihood.shape)
    fitted = (_TEMPERATURES[temperature], _CEILINGS[ceiling], shift)
    return Calibration(*(round(float(value), 3) for value in fitted))


def _no_answer_logits(readings: Sequence[Reading]) -> np.ndarray:
    doubts = np.clip([reading.no_answer_probability or 0 for reading in readings], 1e-9, 1 - 1e-9)
    return np.log(doubts / (1 - doubts))
