"""One forward pass of a transformer, with the tap at the softmax of every head.

The softmax is caught by a torch function mode, which belongs to one thread and one call. So there
is no hook on the model, and it works in any architecture that attends in plain torch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ...attention.maps import CONTEXT_TO_QUESTION, DIRECTIONS
from ...attention.tap import Rewrite, Tap, log_of_weights
from ...support.jobs import raise_if_cancelled
from .head_working import ViewedHead
from .pieces import Links, edited_heads, rewritten_shares

_SOFTMAXES = (torch.softmax, torch.nn.functional.softmax, Tensor.softmax)
_PRODUCTS = (torch.matmul, torch.bmm, Tensor.matmul, Tensor.bmm, Tensor.__matmul__)


class Placement(NamedTuple):
    """Where one window's question and passage lie in its sequence, and whose pieces they are."""

    example: int
    question_at: slice
    passage_at: slice
    question: Links
    passage: Links


class TappedPass(TorchFunctionMode):
    """It records nothing in the tap, so that a pass can be repeated to save memory."""

    def __init__(self, tap: Tap, placements: Sequence[Placement], length: int) -> None:
        super().__init__()
        self.tap, self.placements, self.length = tap, placements, length
        self.heads_by_layer: list[int] = []
        self.shares: list[Float[Tensor, "windows heads pieces"]] = []
        """For each layer, how much of each piece's attention goes to the other text."""
        self.looks: list[Float[Tensor, "windows heads pieces"]] = []
        """For each layer, how much attention each piece gets from the other text."""
        self._viewed: list[Tensor] = []
        self._heads_viewed = 0
        self.head: ViewedHead | None = None
        self._factors: Sequence[Tensor] = ()
        """Of the last product that could be queries × keys."""
        self._awaits_values = False

    @property
    def in_view(self) -> Float[Tensor, "windows pieces pieces"]:
        """The mean of the layers and heads that the tap records."""
        return torch.stack(self._viewed).sum(dim=0) / self._heads_viewed

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if function in _SOFTMAXES and args and args[0].shape[2:] == (self.length, self.length):
            return self._attend(args[0])
        if self.tap.detailed and function in _PRODUCTS and len(args) == 2:
            self._notice_product(*args)
        return function(*args, **kwargs or {})

    def _notice_product(self, left: Tensor, right: Tensor) -> None:
        """Queries meet keys just before a softmax, and its weights meet values just after."""
        square = self.length, self.length
        if self._awaits_values and self.head and left.shape[-2:] == square:
            self.head = self.head._replace(values=self._of_viewed_head(right))
        elif min(left.ndim, right.ndim) > 2 and (left.shape[-2], right.shape[-1]) == square:
            self._factors = left, right.mT
        self._awaits_values = False

    def _of_viewed_head(self, vectors: Tensor) -> Float[Tensor, "windows pieces size"]:
        by_head = vectors.reshape(len(self.placements), -1, *vectors.shape[-2:])
        assert self.tap.lone_head
        return by_head[:, self.tap.lone_head[1] - 1].detach().clone()

    def _attend(self, scores: Float[Tensor, "windows heads pieces pieces"]) -> Tensor:
        raise_if_cancelled()
        tap = self.tap
        self.heads_by_layer.append(scores.shape[1])
        layer = len(self.heads_by_layer)
        unedited = scores
        if tap.rewrites:
            scores = self._edited(scores, layer)
        if tap.lone_head and tap.lone_head[0] == layer:
            self.head = ViewedHead(*map(self._of_viewed_head, (unedited, scores, *self._factors)))
            self._awaits_values = True
        weights = scores.softmax(dim=-1)
        if tap.recording and (heads := tap.heads_in_view(layer, scores.shape[1])):
            viewed = weights if len(heads) == scores.shape[1] else weights[:, heads]
            self._viewed.append(viewed.detach().sum(dim=1))
            self._heads_viewed += len(heads)
        if tap.gauge is not None:
            gates = tap.gauge.gates[:, layer - 1] + tap.gauge.lean
            weights = self._gated(scores.detach(), weights, gates)
        return weights

    def _edited(self, scores: Tensor, layer: int) -> Tensor:
        edited = scores
        for direction in DIRECTIONS:
            for rewrite, heads in edited_heads(self.tap, direction, layer, scores.shape[1]):
                edited = scores.clone() if edited is scores else edited
                for window, placement in enumerate(self.placements):
                    sides = [
                        (placement.passage_at, placement.passage),
                        (placement.question_at, placement.question),
                    ]
                    (rows_at, rows), (columns_at, columns) = (
                        sides if direction == CONTEXT_TO_QUESTION else sides[::-1]
                    )
                    block = heads, rows_at, columns_at
                    own = Rewrite._make(part[placement.example] for part in rewrite)
                    edited[window][block] = _edit_block(scores[window][block], own, rows, columns)
        return edited

    def _gated(self, scores: Tensor, weights: Tensor, gates: Float[Tensor, "2 heads"]) -> Tensor:
        """A gate's gradient is then the first-order effect of cutting that head's block."""
        sides: Bool[Tensor, "2 windows pieces"]
        sides = scores.new_zeros(2, len(scores), self.length, dtype=torch.bool)
        for window, placement in enumerate(self.placements):
            sides[0, window, placement.passage_at] = sides[1, window, placement.question_at] = True
        crossing = (sides[..., None] & sides.flip(0)[:, :, None]).any(dim=0)[:, None]
        across = weights.detach() * crossing
        self.shares.append(across.sum(dim=-1))
        self.looks.append(across.sum(dim=-2))
        change = scores.masked_fill(crossing, -torch.inf).softmax(dim=-1) - weights.detach()
        by_row = torch.einsum("dwp,dh->whp", sides.to(gates.dtype), gates)
        return torch.addcmul(weights, by_row[..., None], change)


def _edit_block(
    scores: Float[Tensor, "heads row_pieces column_pieces"],
    rewrite: Rewrite,
    rows: Links,
    columns: Links,
) -> Float[Tensor, "heads row_pieces column_pieces"]:
    """Apply an edit of tokens to pieces.

    The block keeps its share of each row. Only a cut row gives it up, to the rest of the sequence.
    """
    row_pieces, row_tokens, row_parts = rows.tensors(scores)
    within = columns.token_range
    source, kept, bias = (part[row_tokens, within] for part in rewrite)
    # A shuffle deals weights within the window, in the order that it gives the whole passage.
    own = Rewrite(source.argsort(dim=-1).argsort(dim=-1), kept, bias)
    links = columns._replace(tokens=columns.tokens - within.start).tensors(scores)
    shares = rewritten_shares(scores[:, row_pieces], own, links) * row_parts[:, None]
    shares = torch.zeros_like(scores).index_add(1, row_pieces, shares)
    return scores.logsumexp(dim=-1, keepdim=True) + log_of_weights(shares)
