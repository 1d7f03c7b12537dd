"""The loss that training minimises."""

from collections.abc import Sequence

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from ..networks.base import Scores
from .sampling import NO_ANSWER, Sample

_TEACHERS_SHARE = 0.6


def sample_losses(
    scores: Scores, samples: Sequence[Sample], disagreement: Float[Tensor, " batch"] | None = None
) -> Float[Tensor, " batch"]:
    """Cross-entropy of the answer's start and end, and of whether there is an answer at all.

    `disagreement` with teachers takes a share of the first part.
    """
    first, last = torch.tensor([(s.first, s.last) for s in samples], device=scores.start.device).T
    losses = functional.nll_loss(scores.start, first, ignore_index=NO_ANSWER, reduction="none")
    losses = losses + functional.nll_loss(
        scores.end, last, ignore_index=NO_ANSWER, reduction="none"
    )
    if disagreement is not None:
        losses = losses.lerp(disagreement * (first != NO_ANSWER), _TEACHERS_SHARE)
    if scores.no_answer is None:
        return losses
    unanswerable = (first == NO_ANSWER).to(losses.dtype)
    return losses + functional.binary_cross_entropy_with_logits(
        scores.no_answer, unanswerable, reduction="none"
    )
