"""From start and end scores to the likeliest spans and their calibrated probabilities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from numpy.lib.stride_tricks import sliding_window_view

LONGEST_ANSWER = 20


@dataclass(frozen=True)
class Calibration:
    """Fitted on held-out articles. It changes probabilities, never the order of the spans."""

    temperature: float = 1.0
    ceiling: float = 1.0
    no_answer_shift: float = 0.0


class TokenSpan(NamedTuple):
    first: int
    last: int
    probability: float


def best_spans(
    start: Float[np.ndarray, " passage"],
    end: Float[np.ndarray, " passage"],
    count: int,
    temperature: float = 1.0,
) -> list[TokenSpan]:
    """The `count` best spans, with each one's share of the probability of all valid spans."""
    padded_end = np.concatenate([end, np.full(LONGEST_ANSWER - 1, -np.inf)])
    scores = (start[:, None] + sliding_window_view(padded_end, LONGEST_ANSWER)).ravel()
    count = min(count, int(np.isfinite(scores).sum()))
    top = np.argpartition(-scores, count - 1)[:count]
    top = top[np.lexsort((top, -scores[top]))]
    shares = np.exp((scores - scores[top[0]]) / temperature)
    probabilities = shares[top] / shares.sum()
    firsts, extents = np.divmod(top, LONGEST_ANSWER)
    return list(
        map(TokenSpan, firsts.tolist(), (firsts + extents).tolist(), probabilities.tolist())
    )
