"""Runs a `Network`, ours or a user's, a whole passage in one pass."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from ..attention.axes import Axis
from ..attention.maps import Side, Stage, with_heads
from ..attention.square import Square
from ..attention.tap import Tap
from ..attention.trace import Trace
from ..data.batch import Batch, WordPair, make_batch
from ..errors import InputError, ModelError
from ..inquiry import Options
from ..model_folders.files import Calibration
from ..networks.base import Inputs, Network, Scores
from ..networks.spans import LONGEST_ANSWER, TokenSpan
from ..text.encoder import Encoder
from ..text.tokens import Span, plain_spelling, tokens_within
from ..text.vectors import BUNDLED_VECTORS, WordVectors
from .decoding import SpanSearch
from .huggingface.frozen_encoder import FrozenEncoder
from .protocol import Embedded, Features
from .requests import TRIAL, TokenizedPair
from .spans import SpanEngine


@dataclass(frozen=True)
class _Vectors(Embedded):
    inputs: Inputs
    """Or a network's own named tuple, which begins with the same fields."""

    def features(self) -> Features:
        return self.inputs.passage, self.inputs.question

    def repeated(self, count: int, features: Features | None = None) -> Self:
        kind = type(self.inputs)
        inputs = kind(*(part.expand(count, *part.shape[1:]) for part in self.inputs))
        if features is not None:
            inputs = inputs._replace(passage=features[0], question=features[1])
        # A network may cache its inputs in inference mode, and autograd refuses such tensors.
        inputs = kind(*(part.clone() if part.is_inference() else part for part in inputs))
        return replace(self, requests=[*self.requests] * count, inputs=inputs)


class NetworkEngine(SpanEngine[_Vectors]):
    longest_answer = LONGEST_ANSWER
    encoder: FrozenEncoder | None = None

    def __init__(
        self,
        network: Network,
        vectors: WordVectors,
        calibration: Calibration,
        *,
        notices: tuple[str, ...] = (),
    ) -> None:
        network.prepare()
        self.notices = notices
        self.network = network.eval().requires_grad_(False)
        self.vectors = vectors
        self.is_english_only = vectors.path.parent == BUNDLED_VECTORS
        self.calibration = calibration
        self.device = next(network.parameters()).device
        self.own_layers = _stages(network)
        self.own_maps = with_heads(network.maps(), self._count_heads())
        self.can_abstain, self.cost_per_token = network.can_abstain, network.cost_per_token
        if isinstance(source := getattr(network, "source", None), Encoder):
            self.encoder = FrozenEncoder(source)
            self.whole_maps += self.encoder.maps
        if self.device.type != "cpu":
            allow_cudnn_gradients(network)

    def knows(self, word: str) -> bool:
        return plain_spelling(word) in self.vectors

    def batch(self, pairs: Sequence[WordPair]) -> Batch:
        return make_batch(pairs, self.vectors, self.device)

    def embed(self, requests: Sequence[TokenizedPair]) -> _Vectors:
        return _Vectors(requests, self.network.embed(self.batch([r.words for r in requests])))

    def axes(self, request: TokenizedPair, options: Options) -> Mapping[Side, Axis]:
        return self.encoder.axes(request) if self.encoder and self.edits_whole(options) else {}

    def squares(self, request: TokenizedPair, options: Options, around: int) -> list[Square]:
        if self.encoder is None:
            return super().squares(request, options, around)
        has_own = request.question and not self.whole_maps[0].whole
        own = super().squares(request, options, around) if has_own else []
        return own + self.encoder.squares(request, self.tap_for([request], options), around)

    def read(self, embedded: _Vectors, tap: Tap) -> Scores:
        if self.encoder and tap.whole_edits:
            if embedded.inputs.passage.requires_grad:
                raise InputError("Gradients cannot be taken under an edit of the encoder. Undo it.")
            batch = self.batch([request.words for request in embedded.requests])
            embedded = replace(embedded, inputs=self.encoder.edited(self.network, tap).embed(batch))
        scores = Scores(*self.network.read_and_doubt(embedded.inputs, tap))
        if not scores.start.shape == scores.end.shape == embedded.inputs.passage_mask.shape:
            raise ModelError("A network's start and end scores must each be batch × passage.")
        return scores

    def decode(self, start: np.ndarray, end: np.ndarray, search: SpanSearch) -> list[TokenSpan]:
        return self.network.decode(start, end, search)

    def outputs(self, trace: Trace, options: Options, best: Span) -> dict[str, Sequence[Any]]:
        outputs = super().outputs(trace, options, best)
        if options.attention:
            answer = tokens_within(trace.texts["passage"].tokens, best.start, best.end)
            outputs |= self.network.outputs(trace, answer)
        return outputs

    @torch.no_grad()
    def _count_heads(self) -> dict[str, int]:
        """A trial pass shows which maps of a user's network have a heads axis. Ours have none."""
        tap = Tap(recording=True, detailed=True)
        if not type(self.network).__module__.startswith("qa_models."):
            with suppress(Exception):  # The first real pass, with all its checks, says why.
                self.read(self.embed([TokenizedPair.of(*TRIAL)]), tap)
        return {name: len(heads.scores) for name, heads in tap.heads.items()}


def _stages(network: Network) -> tuple[Stage, ...]:
    """With what a subclass or `--abstain` has added, which the parent's stages do not name."""
    stages = list(network.layers())
    named = {name for stage in stages for name in stage.maps}
    added = (spec for spec in network.maps() if spec.name not in named)
    stages[-1:-1] = [Stage(spec.title, spec.description, (spec.name,)) for spec in added]
    if stages and network.config.abstain:
        more = "A no-answer head then checks which question words are found near that span."
        stages[-1] = stages[-1]._replace(description=f"{stages[-1].description} {more}")
    return tuple(stages)


def allow_cudnn_gradients(network: nn.Module) -> None:
    """cuDNN's RNNs have gradients only in training mode, which is the same without dropout."""
    for module in network.modules():
        if isinstance(module, nn.RNNBase):
            module.train().dropout = 0.0
