"""From start and end scores to the likeliest spans and their calibrated probabilities."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from ..networks.spans import LONGEST_ANSWER, TokenSpan

_Scores = Float[np.ndarray, " passage"]


class SpanSearch(NamedTuple):
    """What a decoder is asked for. With `distinct`, no span overlaps a better one."""

    most: int = 1
    temperature: float = 1.0
    longest: int = LONGEST_ANSWER
    distinct: bool = False
    cuts: tuple[int, ...] = ()
    """The first token of each later document. No span runs from one document into the next."""

    def best(self, start: _Scores, end: _Scores) -> list[TokenSpan]:
        """The best spans, with each one's share of the probability of all valid spans."""
        start, end, total = self._tempered(start, end)
        find = _apart if self.distinct else _top
        found = [
            (at + first, at + last)
            for at, starts, ends in self._documents(start, end)
            for first, last in find(starts, ends, min(self.longest, len(ends)), self.most)
        ]
        found.sort(key=lambda span: -start[span[0]] - end[span[1]])
        return [_share(start, end, *ends, total) for ends in found[: self.most]]

    def measure(self, start: _Scores, end: _Scores, first: int, last: int) -> TokenSpan:
        """Any one span. If it is past the cap, the cap is raised to let it in."""
        roomy = self._replace(longest=max(self.longest, last - first + 1))
        start, end, total = roomy._tempered(start, end)
        return _share(start, end, first, last, total)

    def uncapped_length(self, start: _Scores, end: _Scores) -> int:
        """How many tokens the best span has if it may have any number."""
        best = []
        for _, starts, ends in self._documents(start.astype(np.float64), end):
            by_start = starts + np.maximum.accumulate(ends[::-1])[::-1]
            first = int(by_start.argmax())
            best.append((by_start[first], int(ends[first:].argmax()) + 1))
        return max(best)[1]

    def _tempered(self, start: _Scores, end: _Scores) -> tuple[_Scores, _Scores, float]:
        """Both scores, and the log of the sum over all valid spans."""
        start, end = (scores.astype(np.float64) / self.temperature for scores in (start, end))
        by_start = [
            starts + _over_windows(np.logaddexp, ends, min(self.longest, len(ends)))
            for _, starts, ends in self._documents(start, end)
        ]
        return start, end, np.logaddexp.reduce(np.concatenate(by_start))

    def _documents(self, start: _Scores, end: _Scores) -> list[tuple[int, _Scores, _Scores]]:
        edges = pairwise([0, *self.cuts, len(start)])
        return [(low, start[low:high], end[low:high]) for low, high in edges if low < high]


def _share(start: _Scores, end: _Scores, first: int, last: int, total: float) -> TokenSpan:
    return TokenSpan(first, last, min(1.0, float(np.exp(start[first] + end[last] - total))))


def best_spans(
    start: _Scores, end: _Scores, count: int, temperature: float = 1.0
) -> list[TokenSpan]:
    return SpanSearch(count, temperature).best(start, end)


def _top(start: _Scores, end: _Scores, width: int, count: int) -> list[tuple[int, int]]:
    # The best spans all begin at starts whose own best span is among the best.
    by_start = start + _over_windows(np.maximum, end, width)
    firsts = np.sort(np.argsort(-by_start, kind="stable")[:count])
    lasts = firsts[:, None] + np.arange(width)
    scores = (start[firsts, None] + np.append(end, np.full(width, -np.inf))[lasts]).ravel()
    top = np.argsort(-scores, kind="stable")[: min(count, np.isfinite(scores).sum())]
    return list(zip(firsts[top // width].tolist(), lasts.ravel()[top].tolist(), strict=True))


def _apart(start: _Scores, end: _Scores, width: int, count: int) -> list[tuple[int, int]]:
    def best_within(low: int, high: int) -> list[tuple[float, int, int, int, int]]:
        found = _top(start[low:high], end[low:high], width, 1) if low < high else []
        return [(-start[low + i] - end[low + j], low + i, low + j, low, high) for i, j in found]

    spans: list[tuple[int, int]] = []
    stretches = best_within(0, len(start))
    while stretches and len(spans) < count:
        stretches.remove(best := min(stretches))
        _, first, last, low, high = best
        spans.append((first, last))
        stretches += best_within(low, first) + best_within(last + 1, high)
    return spans


def _over_windows(combine: np.ufunc, values: _Scores, width: int) -> _Scores:
    """Each value combined with the `width - 1` after it, in time that is level in `width`.

    A window is the tail of one block of that width and the head of the next (van Herk, 1992).
    """
    blocks = np.full((len(values) // width + 2, width), -np.inf)
    blocks.ravel()[: len(values)] = values
    heads = combine.accumulate(blocks, axis=1)
    tails = combine.accumulate(blocks[:, ::-1], axis=1)[:, ::-1]
    tails[:-1, 1:] = combine(tails[:-1, 1:], heads[1:, :-1])
    return tails.ravel()[: len(values)]
