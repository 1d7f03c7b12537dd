"""Match-LSTM's loop as one would first write it: the yardstick for its speed and its gradients."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

import torch
from torch import Tensor
from torch.nn import functional

from qa_models.attention.tap import Tap
from qa_models.networks.layers import masked_softmax, reverse, weighted_sum
from qa_models.networks.match_layer import MatchLayer


def _plain_forward(
    layer: MatchLayer,
    reader: Tensor,
    other: Tensor,
    cosines: Tensor | None,
    reader_mask: Tensor,
    other_mask: Tensor,
    tap: Tap,
) -> Tensor:
    reader, other = layer.dropout(reader), layer.dropout(other)
    keys = layer.key(other)
    bias = reader.new_zeros(*reader.shape[:2], other.shape[1])
    if layer.cosine_weight is not None and cosines is not None:
        bias = layer.cosine_weight * cosines

    def one_pass(which: int, words: Tensor, bias: Tensor) -> Tensor:
        parts = layer.gates_from_word, layer.gates_from_attended, layer.gates_from_state
        gate_weight = torch.cat([part[which] for part in parts], dim=1)
        state = cell = torch.zeros_like(words[:, 0])
        states = []
        steps = words.unbind(1), layer.query(words).unbind(1), bias.unbind(1)
        for word, query, word_bias in zip(*steps, strict=True):
            features = torch.tanh(keys + (query + layer.state_query(state))[:, None])
            weights = masked_softmax(features @ layer.score_weight + word_bias, other_mask)
            joined = torch.cat([word, weighted_sum(weights, other), state], dim=-1)
            gates = functional.linear(joined, gate_weight, layer.gate_bias[which])
            output_gate, input_gate, forget_gate, candidate = gates.chunk(4, dim=-1)
            cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
            state = output_gate.sigmoid() * cell.tanh()
            states.append(state)
        return torch.stack(states, dim=1)

    backward = one_pass(1, reverse(reader, reader_mask), reverse(bias, reader_mask))
    return torch.cat([one_pass(0, reader, bias), reverse(backward, reader_mask)], dim=-1)


@contextmanager
def plain_loop() -> Iterator[None]:
    with mock.patch.object(MatchLayer, "forward", _plain_forward):
        yield
