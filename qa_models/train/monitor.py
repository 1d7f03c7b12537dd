"""What a run measures about itself: curves, and snapshots of attention being learned."""

import copy
import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ..attention.maps import DIRECTIONS
from ..data.questions import Question
from ..engines.network import NetworkEngine
from ..evaluation.metrics import score_predictions
from ..model_folders.files import Calibration
from ..networks.base import Network
from ..reader import Reader
from ..reading import Reading
from ..text.tokens import tokens_within
from ..text.vectors import WordVectors

# Shares of the budget. They crowd the start, where attention changes fastest.
MEASURING_POINTS = (0, 0.003, 0.008, 0.02, 0.04, 0.08, 0.15, 0.25, 0.4, 0.55, 0.7, 0.85, 1)

# Written for this project, so that a model folder holds none of its training data.
PROBES = (
    (
        "The lighthouse on Gull Island was built by Marta Okafor in 1874. "
        "Her brother Daniel painted it red ten years later.",
        "Who built the lighthouse?",
    ),
    (
        "The ferry leaves Oslo at noon and reaches Kiel the next morning. "
        "It carries 2,700 passengers and 750 cars.",
        "How many cars does the ferry carry?",
    ),
    (
        "Bees visit flowers to gather nectar. In winter they stay in the hive "
        "because the air is too cold for flying.",
        "Why do bees remain inside during winter?",
    ),
)


def reader_of(network: Network, vectors: WordVectors) -> Reader:
    """An uncalibrated copy with its weights rounded as they will be saved."""
    return Reader("", NetworkEngine(copy.deepcopy(network).half().float(), vectors, Calibration()))


def read_all(reader: Reader, questions: Sequence[Question]) -> list[Reading]:
    return reader.ask_many([(q.passage, q.question) for q in questions], top_k=1, attention=False)


def measure(
    readings: Sequence[Reading], questions: Sequence[Question], no_answer_shift: float = 0
) -> dict[str, float]:
    """Loss, EM and F1 on whole passages without dropout, so train and validation compare.

    Where every question has an answer, the best guess is scored, as no threshold is fitted yet.
    """
    is_mixed = not all(question.answers for question in questions)
    threshold = 1 / (1 + math.exp(no_answer_shift)) if is_mixed else 1
    pairs = list(zip(readings, questions, strict=True))
    losses = []
    for reading, question in pairs:
        if question.span:
            span = tokens_within(reading.passage_tokens, *question.span)
            both = reading.start_probabilities[span[0]], reading.end_probabilities[span[-1]]
            losses.append(-sum(math.log(max(float(p), 1e-30)) for p in both))
    predictions = {
        q.id: "" if (r.no_answer_probability or 0) > threshold else r.outcome.span.text
        for r, q in pairs
    }
    figures = {"loss": fmean(losses or [0]), **score_predictions(questions, predictions)._asdict()}
    return {name: round(value, 3) for name, value in figures.items()}


def snapshot(reader: Reader) -> list[dict[str, Any]]:
    """Each probe's text, best span and first map of each direction."""
    return [
        {
            "passage": reading.passage,
            "question": reading.question,
            "answer": reading.outcome.span.to_dict(),
            "attention": [
                {
                    "name": found.name,
                    "direction": found.direction,
                    "used_by_model": found.used_by_model,
                    "weights": found.weights.astype(float).round(3).tolist(),
                }
                for found in map(reading.map, DIRECTIONS)
            ],
        }
        for reading in reader.ask_many(PROBES, top_k=1)
    ]
