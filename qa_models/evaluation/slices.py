"""Groups of questions: the bars of the charts, and the filters of the table."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .traits import QUESTION_TYPES, Columns


class Slicing(NamedTuple):
    """Group `i` holds the values from `edges[i]` up to the next edge."""

    title: str
    edges: Sequence[float]
    labels: Sequence[str]


def _counts(title: str, *edges: int) -> Slicing:
    labels = [f"{low}–{stop - 1}" if stop > low + 1 else f"{low}" for low, stop in pairwise(edges)]
    return Slicing(title, edges, [*labels, f"{edges[-1]}+"])


def _percentages(title: str, *edges: int) -> Slicing:
    return Slicing(title, edges, [f"{low}–{stop}%" for low, stop in pairwise([*edges, 100])])


SLICINGS = {
    "question_type": Slicing("Question type", range(len(QUESTION_TYPES)), QUESTION_TYPES),
    "answer_length": _counts("Answer length in words", 1, 2, 3, 4, 5, 6, 9, 13),
    "question_length": _counts("Question length in words", 0, 6, 8, 10, 12, 14, 17, 21),
    "overlap": _percentages("Question words found in the passage", 0, 40, 50, 60, 70, 80, 90),
    "passage_length": _counts("Passage length in words", 0, 50, 75, 100, 125, 150, 200, 250, 300),
    "answer_position": _percentages("Answer's position in the passage", *range(0, 100, 10)),
}
SCORED_SLICINGS = ("question_type", "answer_length", "question_length", "overlap")
DISTRIBUTIONS = ("passage_length", "question_length", "answer_length", "answer_position")


def groups(traits: Columns, trait: str) -> dict[str, np.ndarray]:
    """Each label with a mask of its questions."""
    slicing, values = SLICINGS[trait], traits[trait]
    index = np.digitize(values, slicing.edges) - 1
    return {label: (index == i) & np.isfinite(values) for i, label in enumerate(slicing.labels)}
