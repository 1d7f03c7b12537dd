"""Brings the softmax of every head of an encoder to the recorder.

It is caught by a torch function mode, which belongs to one thread and one call. So there is no hook
on the model, and it works in any architecture that attends in plain torch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ...attention.square import Attention
from ...support.jobs import raise_if_cancelled
from .recorder import Recorder

_SOFTMAXES = (torch.softmax, torch.nn.functional.softmax, Tensor.softmax)
_PRODUCTS = (torch.matmul, torch.bmm, Tensor.matmul, Tensor.bmm, Tensor.__matmul__)


class CaughtSoftmax(TorchFunctionMode):
    """For sequences of `length` pieces, whose attention is called `whole`."""

    def __init__(self, recorder: Recorder, whole: str, length: int) -> None:
        super().__init__()
        self.recorder, self.whole, self.length = recorder, whole, length
        self._factors: Sequence[Tensor] = ()
        """Of the last product that could be queries × keys."""
        self._awaits_values = False

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if function in _SOFTMAXES and args and args[0].shape[2:] == (self.length, self.length):
            return self.attend(args[0])
        if function in _PRODUCTS and len(args) == 2:
            self.notice_product(*args)
        return function(*args, **kwargs or {})

    def attend(self, scores: Float[Tensor, "batch heads pieces pieces"]) -> Tensor:
        raise_if_cancelled()
        recorder, heads = self.recorder, self.recorder.heads[self.whole]
        layer = len(heads) + 1
        heads[layer] = scores.shape[1]
        if recorder.keeps(layer):
            query, key = [*map(self._by_head, self._factors)] or (None, None)
            recorder.kept[self.whole][layer] = Attention.behind(scores.detach(), query, key)
            self._awaits_values = True
        self._factors, tap = (), recorder.tap
        if not (tap.recording or tap.gauge or recorder.edited_sides(self.whole, layer)):
            return scores.softmax(dim=-1)
        rows = range(self.length)
        weights = [recorder.attend(n, self.whole, layer, rows, s) for n, s in enumerate(scores)]
        return torch.stack(weights) if len(weights) > 1 else weights[0][None]

    def notice_product(self, left: Tensor, right: Tensor) -> None:
        """Queries meet keys just before a softmax, and its weights meet values just after."""
        square = self.length, self.length
        if self._awaits_values and left.shape[-2:] == square:
            kept = self.recorder.kept[self.whole]
            kept[max(kept)] = kept[max(kept)]._replace(value=self._by_head(right))
        elif min(left.ndim, right.ndim) > 2 and (left.shape[-2], right.shape[-1]) == square:
            self._factors = left, right.mT
        self._awaits_values = False

    def _by_head(self, vectors: Tensor) -> Float[Tensor, "batch heads pieces size"]:
        return vectors.detach().reshape(len(self.recorder.placements), -1, *vectors.shape[-2:])
