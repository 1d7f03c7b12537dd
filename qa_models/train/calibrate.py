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
from .alterations import altered

FEWEST_QUESTIONS = 200
_TEMPERATURES = np.linspace(0.7, 1.6, 10)
_CEILINGS = np.linspace(0.6, 1, 41)
# Unfamiliar wording raises every doubt, so a model abstains as seldom as both of these allow.
_WRONG_ABSTENTION_SHARE, _MISMATCHES_CAUGHT = 0.005, 0.88
# One that has learned from look-alikes cannot tell all of them from real questions.
_MOST_REFUSED = 0.08
_SHIFTS = np.linspace(-6, 6, 241)
_MADE_UP = 600


def mismatches(questions: Sequence[Question]) -> list[Question]:
    """Some of the questions, each with a passage of another article."""
    rng = random.Random(0)
    pairs = (rng.choices(questions, k=2) for _ in range(min(_MADE_UP, len(questions))))
    return [
        replace(own, passage=other.passage, answers=())
        for own, other in pairs
        if (own.article or own.passage) != (other.article or other.passage)
    ]


def look_alikes(questions: Sequence[Question]) -> list[Question]:
    """Made from some of the questions, as training makes its own."""
    made = [each for each in altered(questions, 0, look_alikes=1) if each.kind]
    drawn = random.Random(0).sample(made, min(_MADE_UP, len(made)))
    return [Question(each.id, each.as_read, each.question, ()) for each in drawn]


def fit_calibration(
    readings: Sequence[Reading],
    questions: Sequence[Question],
    made_up: Sequence[Reading] = (),
    *,
    are_alike: bool = False,
) -> Calibration:
    """The readings come from an uncalibrated model. Right means matching the first gold answer.

    Questions with no answer are `made_up` in case the file has none: mismatches, or look-alikes,
    which count for as much as all the real questions together.
    """
    answerable = np.array([bool(question.answers) for question in questions])
    right = np.array(
        [
            bool(q.answers and score_answer(r.candidates[0].text, [q.answers[0].text]).exact_match)
            for r, q in zip(readings, questions, strict=True)
        ]
    )
    logits, weights = _no_answer_logits(readings), np.ones(len(readings))
    if not answerable.all():
        shift = _likeliest_shift(logits, answerable, weights)
    elif are_alike and made_up:
        most = -float(np.quantile(logits, 1 - _MOST_REFUSED))
        weights = np.pad(weights, (0, len(made_up)), constant_values=len(readings) / len(made_up))
        answerable, right = (np.pad(each, (0, len(made_up))) for each in (answerable, right))
        logits = _no_answer_logits(readings := [*readings, *made_up])
        shift = min(most, _likeliest_shift(logits, answerable, weights))
    else:
        shift = min(0.0, -float(np.quantile(logits, 1 - _WRONG_ABSTENTION_SHARE)))
        if made_up:
            threshold = np.quantile(_no_answer_logits(made_up), 1 - _MISMATCHES_CAUGHT)
            shift = min(shift, -float(threshold))

    with np.errstate(divide="ignore"):
        scores = [(np.log(r.start_probabilities), np.log(r.end_probabilities)) for r in readings]
    shares = np.array(
        [[best_spans(*pair, 1, t)[0].probability for pair in scores] for t in _TEMPERATURES]
    )
    confidence = _CEILINGS[:, None, None] * shares / (1 + np.exp(logits + shift))
    likelihood = np.log(np.where(right, confidence, 1 - confidence) + 1e-9) @ weights
    ceiling, temperature = np.unravel_index(likelihood.argmax(), likelihood.shape)
    fitted = (_TEMPERATURES[temperature], _CEILINGS[ceiling], shift)
    return Calibration(*(round(float(value), 3) for value in fitted))


def _likeliest_shift(logits: np.ndarray, answerable: np.ndarray, weights: np.ndarray) -> float:
    losses = np.logaddexp(0, np.where(answerable, 1, -1) * (logits + _SHIFTS[:, None]))
    return float(_SHIFTS[(losses @ weights).argmin()])


def _no_answer_logits(readings: Sequence[Reading]) -> np.ndarray:
    doubts = np.clip([reading.no_answer_probability or 0 for reading in readings], 1e-9, 1 - 1e-9)
    return np.log(doubts / (1 - doubts))
