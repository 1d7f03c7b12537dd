"""Spans inside a forward pass, for decoders that act on their own guesses."""

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor
from torch.nn import functional

from .decoding import LONGEST_ANSWER


@torch.no_grad()
def likeliest_span(
    start: Float[Tensor, "batch passage"], end: Float[Tensor, "batch passage"]
) -> tuple[Int[Tensor, " batch"], Int[Tensor, " batch"]]:
    """Its first and last token: the span that decoding would choose."""
    ends = functional.pad(end, (0, LONGEST_ANSWER - 1), value=-torch.inf)
    best = (start[..., None] + ends.unfold(1, LONGEST_ANSWER, 1)).flatten(1).argmax(dim=-1)
    first = best // LONGEST_ANSWER
    return first, first + best % LONGEST_ANSWER


def span_mask(
    first: Int[Tensor, " batch"], last: Int[Tensor, " batch"], length: int
) -> Bool[Tensor, "batch passage"]:
    positions = torch.arange(length, device=first.device)
    return (first[:, None] <= positions) & (positions <= last[:, None])
