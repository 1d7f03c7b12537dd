"""Building blocks that the architectures share."""

from typing import Self

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn import functional

from ..support.jobs import raise_if_cancelled


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.masked_fill(~mask, -torch.inf).softmax(dim=-1)


def masked_log_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """In float32 at least: bfloat16 is too coarse for a loss."""
    precision = torch.promote_types(scores.dtype, torch.float32)
    return scores.masked_fill(~mask, -torch.inf).log_softmax(dim=-1, dtype=precision)


def cosines(
    passage: Float[Tensor, "batch passage size"], question: Float[Tensor, "batch question size"]
) -> Float[Tensor, "batch passage question"]:
    lengths = torch.linalg.vector_norm(passage, dim=-1, keepdim=True).clamp(min=1e-6)
    similarities: Tensor = passage @ functional.normalize(question, dim=-1).mT / lengths
    return similarities


def weighted_sum(
    weights: Float[Tensor, "batch time"], sequence: Float[Tensor, "batch time size"]
) -> Float[Tensor, "batch size"]:
    return (weights[:, None] @ sequence)[:, 0]


def states_at(
    sequence: Float[Tensor, "batch time ..."], positions: Int[Tensor, " batch"]
) -> Float[Tensor, "batch ..."]:
    return sequence[torch.arange(len(sequence), device=sequence.device), positions]


def reverse(
    sequence: Float[Tensor, "batch time size"], mask: Bool[Tensor, "batch time"]
) -> Float[Tensor, "batch time size"]:
    """Reverse each sequence within its own length, so that padding stays at the end."""
    batch, time = mask.shape
    if batch == 1 and mask.is_cpu and mask.all():  # On a GPU, asking would mean a wait.
        return sequence.flip(1)
    steps = torch.arange(time, device=mask.device)
    mirrored = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
    rows = mirrored + time * torch.arange(batch, device=mask.device)[:, None]
    reversed_rows: Tensor = _SwapRows.apply(sequence.reshape(batch * time, -1), rows.flatten())
    return reversed_rows.view(sequence.shape)


class _SwapRows(torch.autograd.Function):
    """A permutation that is its own inverse, so its gradient needs no scatter."""

    @staticmethod
    def forward(ctx: torch.autograd.function.FunctionCtx, rows: Tensor, order: Tensor) -> Tensor:
        ctx.save_for_backward(order)
        return rows.index_select(0, order)

    @staticmethod
    def backward(ctx: torch.autograd.Function, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.index_select(0, *ctx.saved_tensors), None


def last_states(
    states: Float[Tensor, "batch time both"], mask: Bool[Tensor, "batch time"]
) -> Float[Tensor, "batch both"]:
    """Where each direction ends: forward at the last real token, backward at the first."""
    forward, backward = states.chunk(2, dim=-1)
    return torch.cat([states_at(forward, mask.sum(dim=1) - 1), backward[:, 0]], dim=-1)


class SequenceDropout(nn.Dropout):
    """One mask for a whole sequence, which suits recurrent layers (Gal and Ghahramani, 2016)."""

    def forward(self, input: Float[Tensor, "batch time size"]) -> Float[Tensor, "batch time size"]:
        if not self.training or self.p == 0:
            return input
        return input * super().forward(torch.ones_like(input[:, :1]))


class BiLSTM(nn.Module):
    """Two one-way LSTMs. On a CPU this is much faster than a packed bidirectional one."""

    def __init__(self, input_size: int, hidden_size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = SequenceDropout(dropout)
        self.rightward = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.leftward = nn.LSTM(input_size, hidden_size, batch_first=True)

    def amplified(self, encodes_words: bool = False) -> Self:
        """Restart from larger weights: torch's give faint states, which take long to grow."""
        for lstm in (self.rightward, self.leftward):
            _amplify(lstm, encodes_words)
        return self

    def forward(
        self,
        sequence: Float[Tensor, "batch time input"],
        mask: Bool[Tensor, "batch time"],
        first_states: Float[Tensor, "batch both"] | None = None,
    ) -> Float[Tensor, "batch time both"]:
        starts: list[tuple[Tensor, Tensor] | None] = [None, None]
        if first_states is not None:
            halves = [half.contiguous() for half in first_states[None].chunk(2, dim=-1)]
            starts = [(half, torch.zeros_like(half)) for half in halves]
        raise_if_cancelled()
        sequence = self.dropout(sequence)
        forward, _ = self.rightward(sequence, starts[0])
        backward, _ = self.leftward(reverse(sequence, mask), starts[1])
        return torch.cat([forward, reverse(backward, mask)], dim=-1)


@torch.no_grad()
def _amplify(lstm: nn.LSTM, encodes_words: bool) -> None:
    """An encoder begins forgetful and open, so that a word's state is alike in any sentence.

    Other layers begin with a range of memory lengths.
    """
    weights, _, bias, second_bias = lstm.parameters()
    weights.normal_(std=2 / lstm.input_size**0.5)
    second_bias.zero_()
    input_bias, forget_bias, _, output_bias = bias.zero_().chunk(4)
    if encodes_words:
        input_weights, forget_weights, _, output_weights = weights.chunk(4)
        for gate_weights in (input_weights, forget_weights, output_weights):
            gate_weights /= 2
        input_bias += 1
        forget_bias -= 1
        output_bias += 1
    else:
        forget_bias += torch.linspace(0, 2, lstm.hidden_size)


def scoring_layer(input_size: int, score_count: int = 1) -> nn.Linear:
    """Large enough at first that LSTM states, which lie within ±1, can make a sharp softmax."""
    layer = nn.Linear(input_size, score_count, bias=False)
    nn.init.normal_(layer.weight, std=0.25)
    return layer


class DeepBiLSTM(nn.ModuleList):
    """BiLSTMs in a chain. Returns every layer's states, lowest first."""

    def __init__(self, input_size: int, hidden_size: int, dropout: float, depth: int) -> None:
        sizes = [input_size] + [2 * hidden_size] * (depth - 1)
        super().__init__(BiLSTM(size, hidden_size, dropout).amplified() for size in sizes)

    def forward(
        self, sequence: Float[Tensor, "batch time input"], mask: Bool[Tensor, "batch time"]
    ) -> list[Float[Tensor, "batch time both"]]:
        states = [sequence]
        for layer in self:
            states.append(layer(states[-1], mask))
        return states[1:]
