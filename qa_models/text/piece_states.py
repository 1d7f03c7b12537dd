"""Two ways to take a batch of word pieces through an encoder's layers, with the same result."""

from collections.abc import Sequence
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from ..support.jobs import raise_if_cancelled

# A CPU's matrix kernels are compiled anew for each number of rows, so there should be few numbers.
_ROW_STEP = 8

PieceStates = Float[Tensor, "pieces layers size"]


def read_padded(model: Any, texts: Sequence[list[int]]) -> Sequence[PieceStates]:
    """For any encoder on any device. Each text's states are followed by those of its padding."""
    lengths = torch.tensor([len(ids) for ids in texts])
    rows = [torch.tensor(ids) for ids in texts]
    ids = torch.nn.utils.rnn.pad_sequence(rows, True, model.config.pad_token_id or 0)
    mask = torch.arange(ids.shape[1]) < lengths[:, None]
    output = model(
        ids.to(model.device),
        attention_mask=None if mask.all() else mask.to(model.device),
        output_hidden_states=True,
    )
    return torch.stack(output.hidden_states[1:], dim=2).unbind()


def read_end_to_end(bert: Any, texts: Sequence[list[int]]) -> Sequence[PieceStates]:
    """For BERT on a CPU, which pays for all padding. Only attention needs the texts apart."""
    lengths = [len(ids) for ids in texts]
    filler = [0] * (-sum(lengths) % _ROW_STEP)
    ids = [piece for text in texts for piece in text] + filler
    positions = [position for length in lengths for position in range(length)] + filler
    lengths.append(len(filler))

    states = bert.embeddings(torch.tensor([ids]), position_ids=torch.tensor([positions]))
    by_layer = []
    for layer in bert.encoder.layer:
        raise_if_cancelled()
        states = layer.attention.output(_attend(layer.attention.self, states, lengths), states)
        states = layer.output(layer.intermediate(states), states)
        by_layer.append(states[0])
    return torch.stack(by_layer, dim=1).split(lengths)[:-1]


def _attend(
    attention: Any, states: Float[Tensor, "1 pieces size"], lengths: list[int]
) -> Float[Tensor, "1 pieces size"]:
    queries, keys, values = (
        project(states)
        .float()  # Attention is slower in bfloat16.
        .unflatten(2, (attention.num_attention_heads, -1))
        .transpose(1, 2)
        .split(lengths, dim=2)
        for project in (attention.query, attention.key, attention.value)
    )
    attended = map(functional.scaled_dot_product_attention, queries, keys, values)
    return torch.cat([text.transpose(1, 2) for text in attended], dim=1).flatten(2).to(states)
