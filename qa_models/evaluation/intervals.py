"""Bootstrap intervals. They cover the choice of questions, not the luck of a training seed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 1000


class Interval(NamedTuple):
    """A mean and its 95% percentile interval."""

    mean: float
    low: float
    high: float


def bootstrap(values: ArrayLike) -> Interval:
    """For a paired comparison, pass the differences question by question."""
    sample = np.asarray(values, dtype=np.float64)
    # Scores take few distinct values, so drawing their counts is far cheaper than drawing rows.
    distinct, counts = np.unique(sample, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(sample), counts / len(sample), _RESAMPLES)
    low, high = np.quantile(draws @ distinct / len(sample), [0.025, 0.975])
    return Interval(float(sample.mean()), float(low), float(high))
