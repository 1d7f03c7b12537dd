"""Match-LSTM's word-by-word loop, with its backward pass written out.

The loop is the hot spot of training, so it keeps only what depends on the previous state:

- both directions run as one batch (the leading `2` below);
- tanh(x) is taken as 2·sigmoid(2x) - 1, a third of the cost on a CPU. The caller doubles x and
  the score weights, and the constant cancels in the softmax;
- weight gradients are one matrix product after the loop, not one in every step.

A step's `drive` holds five blocks: the attention query, then the output, input, forget and
candidate gates.
"""

from typing import Any, NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor
from torch.autograd.function import once_differentiable

from .tap import Rewrite


class Operands(NamedTuple):
    """With `value_weight` None, `values` are already projected to the gates."""

    drive: Float[Tensor, "steps 2 batch 5*size"]
    score_bias: Float[Tensor, "steps 2 batch keys"]
    keys: Float[Tensor, "batch keys size"]
    values: Float[Tensor, "2 batch keys width"]
    value_weight: Float[Tensor, "2 width 4*size"] | None
    state_weight: Float[Tensor, "2 size 5*size"]
    score_weight: Float[Tensor, " size"]


class _Step(NamedTuple):
    """What the backward pass needs from each step."""

    features: Tensor
    attended: Tensor | None
    gates: Tensor
    previous_cell: Tensor
    squashed_cell: Tensor


def run_recurrence(
    operands: Operands, rewrite: Rewrite | None = None
) -> tuple[Float[Tensor, "steps 2 batch size"], Float[Tensor, "steps 2 batch keys"]]:
    """The states and the attention weights. Gradients flow through the states of unedited runs."""
    if rewrite is None and torch.is_grad_enabled():
        states, attention = _Recurrence.apply(*operands)
        return states, attention
    with torch.no_grad():
        return _forward(operands, rewrite, None)


def _forward(
    operands: Operands, rewrite: Rewrite | None, trace: list[_Step] | None
) -> tuple[Tensor, Tensor]:
    drive, score_bias, keys, values, value_weight, state_weight, score_weight = operands
    batch, key_count, size = keys.shape
    flat_values = values.flatten(0, 1)
    state = cell = keys.new_zeros(2, batch, size)
    states, attention = [], []
    biases = score_bias.flatten(1).unbind()
    for step, step_drive in enumerate(drive.unbind()):
        query, gates = torch.baddbmm(step_drive, state, state_weight).split([size, 4 * size], -1)
        features = (keys + query.unsqueeze(2)).sigmoid_()
        scores = torch.addmv(biases[step], features.view(-1, size), score_weight)
        scores = scores.view(2 * batch, 1, key_count)
        if rewrite is not None:
            scores = Rewrite(*(part[step].view_as(scores) for part in rewrite)).apply(scores)
        weights = scores.softmax(-1)
        attended = torch.bmm(weights, flat_values).view(2, batch, -1)
        if value_weight is None:
            gates = attended.add_(gates)
        else:
            gates = torch.baddbmm(gates, attended, value_weight)
        gates[..., : 3 * size].sigmoid_()
        output_gate, input_gate, forget_gate, candidate = gates.chunk(4, -1)
        previous_cell, cell = cell, (forget_gate * cell).addcmul_(input_gate, candidate.tanh_())
        squashed_cell = cell.tanh()
        state = output_gate * squashed_cell
        states.append(state)
        attention.append(weights)
        if trace is not None:
            projected = None if value_weight is None else attended
            trace.append(_Step(features, projected, gates, previous_cell, squashed_cell))
    return torch.stack(states), torch.stack(attention).view(score_bias.shape)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *operands: Any) -> tuple[Tensor, Tensor]:
        ctx.trace = []
        states, attention = _forward(Operands(*operands), None, ctx.trace)
        ctx.save_for_backward(states, attention, *operands)
        ctx.mark_non_differentiable(attention)
        return states, attention

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        states, attention, *operands = ctx.saved_tensors
        return tuple(_backward(Operands(*operands), ctx.trace, states, attention, d_states))


def _backward(
    operands: Operands, trace: list[_Step], states: Tensor, attention: Tensor, d_states: Tensor
) -> Operands:
    """The gradient of each operand; `d_x` is the gradient of the loss with respect to `x`."""
    drive, score_bias, keys, values, value_weight, state_weight, score_weight = operands
    batch, key_count, size = keys.shape
    sigmoid_slope, tanh_slope = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward
    flat_values = values.flatten(0, 1)
    d_drive = drive.new_empty(drive.shape)
    d_scores = score_bias.new_empty(score_bias.shape)
    d_features_sum = keys.new_zeros(2, batch, key_count, size)
    d_score_weight = torch.zeros_like(score_weight)
    d_cell = keys.new_zeros(2, batch, size)
    d_state = d_states[-1]
    d_attended_steps = []
    for step in reversed(range(len(trace))):
        features, _, gates, previous_cell, squashed_cell = trace[step]
        output_gate, input_gate, forget_gate, candidate = gates.chunk(4, -1)
        d_query, d_output, d_input, d_forget, d_candidate = d_drive[step].chunk(5, -1)
        d_cell += tanh_slope(d_state * output_gate, squashed_cell)
        sigmoid_slope(d_state * squashed_cell, output_gate, grad_input=d_output)
        sigmoid_slope(d_cell * candidate, input_gate, grad_input=d_input)
        sigmoid_slope(d_cell * previous_cell, forget_gate, grad_input=d_forget)
        tanh_slope(d_cell * input_gate, candidate, grad_input=d_candidate)
        d_cell *= forget_gate

        d_attended = d_drive[step, ..., size:]
        if value_weight is not None:
            d_attended = d_attended @ value_weight.mT
            d_attended_steps.append(d_attended)
        d_weights = torch.bmm(d_attended.reshape(2 * batch, 1, -1), flat_values.mT)
        weighted = d_weights.view(2, batch, key_count) * attention[step]
        total = weighted.sum(-1, keepdim=True)
        d_score = torch.addcmul(weighted, attention[step], total, value=-1, out=d_scores[step])
        d_score_weight.addmv_(features.view(-1, size).T, d_score.view(-1))
        # The score weights are a common factor here, applied after the sums.
        d_features = sigmoid_slope(d_score.unsqueeze(-1), features)
        d_features_sum += d_features
        torch.mul(d_features.sum(2), score_weight, out=d_query)
        if step:
            d_state = torch.baddbmm(d_states[step - 1], d_drive[step], state_weight.mT)

    d_gates = d_drive[..., size:]
    d_all_attended, d_value_weight = d_gates, None
    if value_weight is not None:
        d_all_attended = torch.stack(d_attended_steps[::-1])
        attended = torch.stack([step.attended for step in trace if step.attended is not None])
        d_value_weight = torch.einsum("tdbw,tdbg->dwg", attended, d_gates)
    return Operands(
        drive=d_drive,
        score_bias=d_scores,
        keys=d_features_sum.sum(0) * score_weight,
        values=torch.einsum("tdbk,tdbw->dbkw", attention, d_all_attended),
        value_weight=d_value_weight,
        state_weight=torch.einsum("tdbs,tdbg->dsg", states[:-1], d_drive[1:]),
        score_weight=d_score_weight,
    )
