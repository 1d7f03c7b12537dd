"""BiDAF with a dependency parse joined to its modelling layer's output, and two more BiLSTMs."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..attention.maps import Stage
from ..attention.tap import Tap
from ..attention.trace import Trace
from ..data.batch import Batch
from ..text.parser import RELATIONS, Parse, Parser, arcs_around, load_parser
from .base import Inputs, PassageStates
from .bidaf import Attended, BiDAF
from .config import Config
from .layers import DeepBiLSTM

_RELATION_SIZE = 32


class ParsedInputs(NamedTuple):
    """The parse stays out of the features, which saliency scales and a tree cannot be."""

    passage: Float[Tensor, "batch passage features"]
    question: Float[Tensor, "batch question features"]
    passage_mask: Bool[Tensor, "batch passage"]
    question_mask: Bool[Tensor, "batch question"]
    heads: Int[Tensor, "batch passage"]
    relations: Int[Tensor, "batch passage"]


class BiDAFParse(BiDAF):
    cost_per_token = 3

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        d = config.hidden_size
        self.parser: Parser | None = None
        self.relation = nn.Embedding(len(RELATIONS), _RELATION_SIZE)
        self.joiner = nn.Linear(6 * d + 2 * _RELATION_SIZE, 2 * d)
        self.syntax_modeller = DeepBiLSTM(2 * d, d, config.dropout, depth=2)
        self.correction = nn.Linear(4 * d, 2 * d, bias=False)
        # Near zero, adding the parse to a trained BiDAF hardly changes its answers.
        nn.init.normal_(self.correction.weight, std=0.003)

    def prepare(self) -> None:
        self.parser = self.parser or load_parser()

    def parse(self, passages: Sequence[Sequence[str]]) -> list[Parse]:
        self.prepare()
        assert self.parser is not None
        return self.parser.parse(passages)

    def embed(self, batch: Batch) -> Inputs:
        heads, relations = (
            pad_sequence(list(map(torch.from_numpy, column)), True).to(batch.passage)
            for column in zip(*self.parse([passage for passage, _ in batch.words]), strict=True)
        )
        return cast(Inputs, ParsedInputs(*super().embed(batch), heads, relations))

    def model(self, g: Attended, inputs: Inputs, tap: Tap) -> PassageStates:
        *_, heads, relations = inputs
        m, mask = super().model(g, inputs, tap), inputs.passage_mask

        # zₜ = W[mₜ; m of its head; mean m of its dependents; its relation; its head's relation]
        places = torch.arange(mask.numel(), device=mask.device).view(mask.shape)
        heads = heads + places[:, :1]
        words, relation = m.flatten(0, 1), self.relation(relations).flatten(0, 1).to(m.dtype)
        depends = (mask & (heads != places)).flatten()[:, None].to(m.dtype)
        heads = heads.flatten()
        total, count = (
            torch.zeros_like(each).index_add(0, heads, each) for each in (words * depends, depends)
        )
        of_head, heads_relation = words.index_select(0, heads), relation.index_select(0, heads)
        z = torch.cat([words, of_head, total / count.clamp(min=1), relation, heads_relation], -1)

        reread = self.syntax_modeller(self.joiner(z).view(m.shape), mask)
        m = m + self.correction(torch.cat(reread, dim=-1))
        tap.show("Dependency parse", m)
        return m

    def outputs(self, trace: Trace, answer: range) -> dict[str, Sequence[Any]]:
        words = [token.text for token in trace.texts["passage"].tokens]
        return {"arcs": arcs_around(self.parse([words])[0], words, answer[0], answer[-1])}

    def layers(self) -> tuple[Stage, ...]:
        *before, output = super().layers()
        syntax = "Each word is joined to its head, dependents and relation; two BiLSTMs reread."
        return *before, Stage("Dependency parse", syntax), output
