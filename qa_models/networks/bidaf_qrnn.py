"""BiDAF with quasi-recurrent layers (Bradbury et al., 2017) in place of its LSTMs."""

from typing import Any

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn
from torch.nn import functional

from ..attention.maps import Stage
from .bidaf import FLOW_LAYER, BiDAF, Recurrences
from .common_maps import WORD_VECTORS
from .layers import SequenceDropout

_Steps = Float[Tensor, "batch time size"]


def scan(forget: _Steps, added: _Steps) -> _Steps:
    """cₜ = forgetₜ ∘ cₜ₋₁ + addedₜ from c = 0, in a number of steps logarithmic in the length."""
    return _Scan.apply(forget, added)


def _sweep(forget: _Steps, cells: _Steps) -> _Steps:
    """In place. Two steps fold into one, which halves the problem (Blelloch, 1990)."""
    if cells.shape[1] > 1:
        odd_forget, odd_cells = forget[:, 1::2], cells[:, 1::2]
        odd_cells.addcmul_(odd_forget, cells[:, :-1:2])
        _sweep(odd_forget * forget[:, :-1:2], odd_cells)
        cells[:, 2::2].addcmul_(forget[:, 2::2], cells[:, 1:-1:2])
    return cells


class _Scan(torch.autograd.Function):
    """The gradient of a scan is a scan from the other end."""

    @staticmethod
    def forward(ctx: Any, forget: Tensor, added: Tensor) -> Tensor:
        cells = _sweep(forget, added.clone())
        ctx.save_for_backward(forget, cells)
        return cells

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        forget, cells = ctx.saved_tensors
        total = _sweep(_previous(forget.flip(1)), gradient.flip(1)).flip(1)
        return total * _previous(cells), total


def _previous(steps: _Steps) -> _Steps:
    return functional.pad(steps, (0, 0, 1, -1))


class BiQRNN(nn.Module):
    """Gates that see the last one or two words, and never the state; then fo-pooling."""

    def __init__(self, input_size: int, size: int, dropout: float, sees_pairs: bool = True) -> None:
        super().__init__()
        self.dropout = SequenceDropout(dropout)
        self.sees_pairs = sees_pairs
        width = input_size * (1 + sees_pairs)
        self.weight = nn.Parameter(torch.randn(2, width, 3 * size) * 2 / width**0.5)
        self.bias = nn.Parameter(torch.zeros(2, 1, 3 * size))
        self.bias.data[..., size : 2 * size] = torch.linspace(-1, 2.5, size)
        self.bias.data[..., 2 * size :] = 1

    def forward(
        self, sequence: Float[Tensor, "batch time input"], mask: Bool[Tensor, "batch time"]
    ) -> Float[Tensor, "batch time both"]:
        batch, time = mask.shape
        # Read backwards, padding comes first; as it adds nothing, the cells stay at zero.
        x = self.dropout(sequence) * mask[..., None]
        x, real = torch.cat([x, x.flip(1)]), torch.cat([mask, mask.flip(1)])[..., None]
        if self.sees_pairs:
            x = torch.cat([x, _previous(x)], dim=-1)
        gates = torch.baddbmm(self.bias, x.view(2, batch * time, -1), self.weight)
        z, f, o = gates.view(2 * batch, time, -1).chunk(3, dim=-1)
        # bfloat16 cannot tell a long memory from an endless one.
        f = f.to(self.weight.dtype).sigmoid()
        c = scan(f, (1 - f) * (z.tanh() * real))
        rightward, leftward = (o.sigmoid() * c.to(o.dtype)).chunk(2)
        return torch.cat([rightward, leftward.flip(1)], dim=-1)


class _Modeller(nn.Module):
    """One layer could not relate a word to its neighbours' matches, as its gates have no state."""

    def __init__(self, d: int, dropout: float) -> None:
        super().__init__()
        self.lower = BiQRNN(8 * d, d, dropout, sees_pairs=False)
        self.upper = BiQRNN(2 * d, d, dropout)
        # As in BiDAF, every gate begins by hearing how well a word matches.
        self.lower.weight.data[:, 4 * d : 6 * d] += 0.15 * torch.randn(2, 1, 3 * d)

    def forward(self, g: Tensor, mask: Tensor) -> Tensor:
        m = self.lower(g, mask)
        return m + self.upper(m, mask)


class BiDAFQRNN(BiDAF):
    def recurrences(self) -> Recurrences:
        config = self.config
        d, dropout = config.hidden_size, config.dropout
        encoder = BiQRNN(config.word_size, d, dropout)
        # It begins forgetful, so that a word's state is alike in any sentence.
        encoder.weight.data[:, config.word_size :] /= 4
        encoder.weight.data[..., d:] /= 2
        encoder.bias.data[..., d : 2 * d] = -1
        return encoder, _Modeller(d, dropout), BiQRNN(2 * d, d, dropout)

    def layers(self) -> tuple[Stage, ...]:
        return (
            WORD_VECTORS,
            Stage("Encoder", "A quasi-recurrent layer reads each text, both ways."),
            FLOW_LAYER,
            Stage("Modelling", "Two such layers reread the passage, now aware of the question."),
            Stage("Output", "Each word is scored as the start and, a layer later, as the end."),
        )
