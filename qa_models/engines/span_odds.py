"""A span's odds against the other spans that decoding could give, with gradients."""

from collections.abc import Sequence

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import pad

_Scores = Float[Tensor, "batch passage"]
# Finite, as logaddexp has no gradient between two infinities.
_NOTHING = -1e9
# The log-odds of a span that has no rival, as in a passage of one token.
_SUREST = 100.0


def odds_among_spans(
    start: _Scores, end: _Scores, own: range, longest: int, documents: Sequence[range]
) -> Float[Tensor, " batch"]:
    """In logarithms. A rival has at most `longest` tokens, and lies within one document."""
    start, end = (scores.float().clamp(min=_NOTHING) for scores in (start, end))
    positions = torch.arange(start.shape[1], device=start.device)

    def by_start(end: _Scores) -> _Scores:
        sums = [_window_sums(end[:, run.start : run.stop], longest) for run in documents]
        return start + torch.cat(sums, dim=1)

    other_ends = by_start(end.masked_fill(positions == own[-1], _NOTHING))
    rivals = torch.where(positions == own[0], other_ends, by_start(end)).logsumexp(dim=1)
    return (start[:, own[0]] + end[:, own[-1]] - rivals).clamp(max=_SUREST)


def odds_of_both(first: Tensor, second: Tensor) -> Tensor:
    """The log-odds of the product of two probabilities, from the log-odds of each."""
    return -torch.stack([-first, -second, -first - second]).logsumexp(dim=0)


def _window_sums(values: _Scores, width: int) -> _Scores:
    """Each value added to the `width - 1` after it, in logarithms, by doubling the width."""

    def later(sums: _Scores, by: int) -> _Scores:
        return pad(sums, (0, by), value=_NOTHING)[:, by:]

    sums, covered = values, 1
    for bit in f"{min(width, values.shape[1]):b}"[1:]:
        sums, covered = sums.logaddexp(later(sums, covered)), 2 * covered
        if bit == "1":
            sums, covered = sums.logaddexp(later(values, covered)), covered + 1
    return sums
