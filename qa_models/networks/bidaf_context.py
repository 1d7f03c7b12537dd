"""Attention flow over a frozen pretrained encoder that reads passage and question apart.

Nothing passes between the two texts but through a named map, not even whether two words match.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import add
from typing import Protocol

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from ..attention.maps import CONTEXT_TO_QUESTION, QUESTION_TO_CONTEXT, MapSpec, Stage
from ..attention.tap import Tap
from ..data.batch import Batch
from ..errors import ModelError
from ..text.encoder import States, load_encoder
from . import formulas
from .base import Inputs, Network, Scores, Targets, spread_over_tokens
from .config import ContextConfig
from .layers import BiLSTM, SequenceDropout, cosines, last_states, masked_log_softmax, weighted_sum

FIRST_LOOK, SECOND_LOOK = f"{CONTEXT_TO_QUESTION}_first", f"{CONTEXT_TO_QUESTION}_second"
_CAPITALS, _LIKENESSES = 2, 3
# The attention that a passage word receives is compared with these multiples of an even share.
_LEVELS = (0.03, 0.1, 0.3, 1.0, 3.0)
_SENTENCE_LOSS_WEIGHT = 0.5
_WORDS_MIXED_AT_ONCE = 2000
_MAPS = (
    MapSpec(
        name=FIRST_LOOK,
        title="First look",
        direction=CONTEXT_TO_QUESTION,
        used_by_model=True,
        description="Each passage word weighs the question's words, before either text knows "
        "anything of the other.",
        equation="aₜ = softmaxⱼ(hₜᵀ W₁ uⱼ + w₁ᵀuⱼ + k₁ᵀR[t, j])",
    ),
    MapSpec(
        name=QUESTION_TO_CONTEXT,
        title="Search",
        direction=QUESTION_TO_CONTEXT,
        used_by_model=True,
        description="Each question word searches the passage, starting from the words that looked "
        "at it. Training draws this search to the answer's sentence.",
        caveat="trained toward the answer’s sentence",
        equation="bⱼ = softmaxₜ(mₜᵀ W₂ uⱼ + k₂ᵀR[t, j] + log a[t, j])",
    ),
    MapSpec(
        name=SECOND_LOOK,
        title="Second look",
        direction=CONTEXT_TO_QUESTION,
        used_by_model=True,
        description="Each passage word weighs the question's words again, now that they carry "
        "what their search found.",
        equation="cₜ = softmaxⱼ(mₜᵀ W₃ vⱼ + w₃ᵀuⱼ + k₃ᵀR[t, j])",
    ),
)


class StateSource(Protocol):
    def states(self, texts: Sequence[Sequence[str]]) -> list[States]: ...


class _SearchScores(Scores):
    """With the question-to-context map, which has a loss of its own."""

    search: Float[Tensor, "batch question passage"]


class Fusion(nn.Module):
    """Adds to each word what its attention brought: vectors, and a few numbers as clues."""

    def __init__(self, size: int, clue_count: int) -> None:
        super().__init__()
        self.from_vectors = nn.Linear(3 * size, size)
        self.from_clues = nn.Linear(clue_count, size, bias=False)
        self.norm = nn.LayerNorm(size)

    def forward(self, words: Tensor, vectors: list[Tensor], clues: Tensor) -> Tensor:
        return self.norm(words + self.from_vectors(torch.cat(vectors, -1)) + self.from_clues(clues))


class BiDAFContext(Network):
    can_abstain = True
    cost_per_token = 4
    config_type = ContextConfig
    options = ("encoder", "encoder_layers")
    config: ContextConfig

    def __init__(self, config: ContextConfig) -> None:
        super().__init__(config)
        d, size, dropout = config.hidden_size, 2 * config.hidden_size, config.dropout
        self.source: StateSource | None = None
        # One mix of the encoder's layers says what a word means, the other what it is like.
        self.layer_mixes = nn.Parameter(torch.linspace(0, 0.4, config.encoder_layers).repeat(2, 1))
        self.dropout = SequenceDropout(dropout)
        self.projection = nn.Sequential(
            nn.Linear(config.word_size + _CAPITALS + config.encoder_size, size), nn.LayerNorm(size)
        )

        self.likeness_weights = nn.Parameter(
            torch.tensor([[0.3, 0.1, 0.6], [0.15, 0.05, 0.2], [0.15, 0.05, 0.3]])
        )
        # A few of an encoder's dimensions are large in every word, and would drown the cosine.
        self.likeness_scale = nn.Parameter(torch.ones(config.encoder_size))
        self.likeness_centre = nn.Parameter(torch.zeros(config.encoder_size))
        self.appeal = nn.Linear(size, 2, bias=False)
        self.first_key = nn.Linear(size, size, bias=False)
        nn.init.orthogonal_(self.first_key.weight)
        self.first_fusion = Fusion(size, _LIKENESSES)
        self.first_modeller = BiLSTM(size, d, dropout)

        self.search_query = nn.Linear(size, size)
        self.question_fusion = Fusion(size, _LIKENESSES)
        self.question_modeller = BiLSTM(size, d, dropout)

        self.second_key = nn.Linear(size, size)
        self.second_fusion = Fusion(size, _LIKENESSES + len(_LEVELS))
        self.modellers = nn.ModuleList(BiLSTM(size, d, dropout) for _ in range(2))

        self.start_query = nn.Linear(size, size)
        self.end_query = nn.Linear(2 * size, size)
        self.doubt = nn.Sequential(nn.Linear(4 * size, d), nn.ReLU(), nn.Linear(d, 1))

    def prepare(self) -> None:
        if self.source is not None:
            return
        config, device = self.config, self.layer_mixes.device
        try:
            self.source = load_encoder(
                config.encoder, config.encoder_layers, device, sha256=config.encoder_sha256
            )
        except ModelError as error:
            raise ModelError(unavailable("This model", error)) from error

    def embed(self, batch: Batch) -> Inputs:
        words, capitals = super().embed(batch), spread_over_tokens(batch.lexicon.capitals, batch)
        passages, questions = zip(*batch.words, strict=True)
        self.prepare()
        assert self.source is not None
        states = self.source.states([*passages, *questions])
        passage = self._mix(states[: len(passages)], batch.passage_mask)
        question = self._mix(states[len(passages) :], batch.question_mask)
        # The question's capitals are left out, so that it may be typed in any case.
        return words._replace(
            passage=torch.cat([words.passage, capitals.passage, passage], -1),
            question=torch.cat([words.question, 0 * capitals.question, question], -1),
        )

    def _mix(
        self, texts: Sequence[States], mask: Bool[Tensor, "batch time"]
    ) -> Float[Tensor, "batch time 2*encoder_size"]:
        """A passage that several questions share is mixed once."""
        distinct = list(dict.fromkeys(texts))
        shares = (5 * self.layer_mixes).softmax(dim=-1)
        words = torch.cat(distinct) if len(distinct) > 1 else distinct[0]
        parts = words.split(_WORDS_MIXED_AT_ONCE)
        mixed = torch.cat([shares.expand(len(p), -1, -1).bmm(p.to(shares)) for p in parts])
        starts = dict(zip(distinct, accumulate(map(len, distinct), initial=0), strict=False))
        firsts = torch.tensor([starts[text] for text in texts], device=mask.device)
        rows = firsts[:, None] + torch.arange(mask.shape[1], device=mask.device)
        return nn.functional.embedding(rows * mask, mixed.flatten(1))

    def read(self, inputs: Inputs, tap: Tap) -> Scores:
        passage, question, passage_mask, question_mask = inputs
        h, u = self._project(passage), self._project(question)
        size = h.shape[-1]
        r = self._likenesses(passage, question)
        first_bias, search_bias, second_bias = (r @ (10 * self.likeness_weights.T)).unbind(-1)
        first_appeal, second_appeal = self.appeal(u)[:, None].unbind(-1)
        tap.show("Encoder", h, u)

        terms = h @ (self.first_key(u) / size).mT, first_appeal, first_bias
        a = tap.attend(FIRST_LOOK, reduce(add, terms), question_mask)
        tap.explain(FIRST_LOOK, formulas.FIRST_LOOK, terms, h, u, values=u)
        seen = a @ u
        x = self.first_fusion(h, [h, seen, h * seen], 3 * (a[..., None] * r).sum(2))
        m = x + self.first_modeller(x, passage_mask)

        terms = (m @ (self.search_query(u) / size**0.5).mT).mT, search_bias.mT, (a + 1e-3).log().mT
        b = tap.attend(QUESTION_TO_CONTEXT, reduce(add, terms), passage_mask)
        b = b * question_mask[..., None]
        tap.explain(QUESTION_TO_CONTEXT, formulas.SEARCH, terms, u, m, values=m)
        found, found_likeness = b @ m, b.mT[..., None] * r
        x = self.question_fusion(u, [u, found, u * found], 3 * found_likeness.sum(1))
        reread = self.question_modeller(x, question_mask)
        v, summary = x + reread, last_states(reread, question_mask)

        terms = m @ (self.second_key(v) / size**0.5).mT, second_appeal, second_bias
        seen = tap.attend(SECOND_LOOK, reduce(add, terms), question_mask) @ v
        tap.explain(SECOND_LOOK, formulas.SECOND_LOOK, terms, m, v, values=v)
        received = b.sum(1)[..., None]
        clues = [2 * found_likeness.sum(2), _prominence(received, passage_mask, question_mask)]
        x = self.second_fusion(m, [b.mT @ v / (1 + received), seen, m * seen], torch.cat(clues, -1))
        for modeller in self.modellers:
            x = x + modeller(x, passage_mask)

        answer = _SearchScores(*self._point(x, summary, passage_mask))
        answer.search = b
        return answer

    def _project(
        self, features: Float[Tensor, "batch time features"]
    ) -> Float[Tensor, "batch time size"]:
        vectors, capitals, meaning, _ = self._split(features)
        return self.projection(self.dropout(torch.cat([2 * vectors, 3 * capitals, meaning], -1)))

    def _likenesses(
        self,
        passage: Float[Tensor, "batch passage features"],
        question: Float[Tensor, "batch question features"],
    ) -> Float[Tensor, "batch passage question 3"]:
        """How alike two words are by themselves, whether they are the same, and in context."""
        vectors, *_, states = zip(self._split(passage), self._split(question), strict=True)
        alone = cosines(*vectors)
        in_context = cosines(*((s - self.likeness_centre) * self.likeness_scale for s in states))
        return torch.stack([alone, (10 * alone - 9).relu(), in_context], dim=-1)

    def _split(self, features: Tensor) -> tuple[Tensor, ...]:
        sizes = [self.config.word_size, _CAPITALS, *[self.config.encoder_size] * 2]
        return features.split(sizes, dim=-1)

    def _point(
        self,
        x: Float[Tensor, "batch passage size"],
        summary: Float[Tensor, "batch size"],
        mask: Bool[Tensor, "batch passage"],
    ) -> Scores:
        start = masked_log_softmax(0.3 * (x @ self.start_query(summary)[..., None])[..., 0], mask)
        at_start = weighted_sum(start.exp(), x)
        end_query = self.end_query(torch.cat([summary, at_start], -1))
        end = masked_log_softmax(0.15 * (x @ end_query[..., None])[..., 0], mask)
        at_end = weighted_sum(end.exp(), x)
        no_answer = self.doubt(torch.cat([summary, at_start, at_end, summary * at_start], -1))
        return Scores(start, end, no_answer[:, 0])

    def loss(self, scores: Scores, targets: Targets) -> Float[Tensor, " batch"]:
        """Each question word should also spend its attention within the answer's sentence."""
        assert isinstance(scores, _SearchScores)
        inside = (scores.search.float() * targets.sentence[:, None]).sum(dim=-1)
        counted = scores.search.any(dim=-1) & targets.sentence.any(dim=-1, keepdim=True)
        astray = -((inside + 1e-6).log() * counted).sum(dim=-1) / counted.sum(dim=-1).clamp(min=1)
        return super().loss(scores, targets) + _SENTENCE_LOSS_WEIGHT * astray

    def maps(self) -> tuple[MapSpec, ...]:
        return _MAPS

    def layers(self) -> tuple[Stage, ...]:
        return (
            Stage(
                "Encoder",
                "A pretrained transformer, which training leaves as it is, reads the passage and "
                "the question apart. Each word's GloVe vector is added.",
            ),
            Stage(
                "First look",
                "Each passage word looks at the question, and the passage is read again with what "
                "it found.",
                (FIRST_LOOK,),
            ),
            Stage(
                "Search",
                "Each question word searches the passage, and the question is read again with what "
                "it found.",
                (QUESTION_TO_CONTEXT,),
            ),
            Stage(
                "Second look",
                "Each passage word looks at the question again, and so learns what the search "
                "found.",
                (SECOND_LOOK,),
            ),
            Stage("Output", "After two BiLSTMs, the question points at a span or at no answer."),
        )


def unavailable(name: str, cause: Exception) -> str:
    return f"{name} is unavailable without its encoder. {cause} Try bidaf-plus, which needs none."


def _prominence(
    received: Float[Tensor, "batch passage 1"],
    passage_mask: Bool[Tensor, "batch passage"],
    question_mask: Bool[Tensor, "batch question"],
) -> Float[Tensor, "batch passage levels"]:
    """Relative to an even share, received attention means the same in a passage of any length."""
    shares = received * (passage_mask.sum(dim=-1) / question_mask.sum(dim=-1))[:, None, None]
    levels = received.new_tensor(_LEVELS)
    return (shares - levels) / (shares + levels)
