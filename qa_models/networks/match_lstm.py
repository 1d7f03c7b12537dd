"""Match-LSTM with an Answer Pointer (Wang and Jiang, 2016), and Zhang and Peng's two additions."""

from functools import partial
from typing import NamedTuple

from jaxtyping import Bool, Float
from torch import Tensor, nn

from ..attention.maps import CONTEXT_TO_QUESTION, QUESTION_TO_CONTEXT, MapSpec, Stage
from ..attention.tap import Tap
from .base import Inputs, Network, PassageStates, QuestionStates, Scores
from .common_maps import COSINE_SIMILARITY, ENCODER, WORD_VECTORS
from .config import MatchConfig
from .layers import (
    BiLSTM,
    SequenceDropout,
    cosines,
    last_states,
    masked_log_softmax,
    scoring_layer,
    weighted_sum,
)
from .match_layer import MatchLayer, pass_names

_ALPHA, _BETA = pass_names(CONTEXT_TO_QUESTION), pass_names(QUESTION_TO_CONTEXT)
_PASSES = (("Forward match", "left to right"), ("Backward match", "right to left"))


class Matched(NamedTuple):
    """What a decoder is given. `summary` is where bi-attention ended, if there is any."""

    passage: Float[Tensor, "batch passage 2*size"]
    question: Float[Tensor, "batch question size"]
    summary: Float[Tensor, "batch 2*size"] | None


class AnswerPointer(nn.Module):
    def __init__(self, size: int, dropout: float, with_question: bool) -> None:
        super().__init__()
        self.dropout = SequenceDropout(dropout)
        self.from_passage = nn.Linear(2 * size, size)
        self.from_state = nn.Linear(size, size, bias=False)
        self.score = scoring_layer(size)
        self.cell = nn.LSTMCell(2 * size, size)
        self.from_question = None
        if with_question:
            self.from_question = nn.Linear(2 * size, size, bias=False)
            # At zero, adding bi-attention to a trained model changes none of its answers.
            nn.init.zeros_(self.from_question.weight)

    def forward(
        self,
        matched: Float[Tensor, "batch passage 2*size"],
        question: Float[Tensor, "batch 2*size"] | None,
        mask: Bool[Tensor, "batch passage"],
        bias: Float[Tensor, "batch passage"] | float = 0.0,
    ) -> Scores:
        matched = self.dropout(matched)
        evidence = self.from_passage(matched)
        if self.from_question is not None:
            evidence = evidence + self.from_question(question)[:, None]
        # The pointer's first state is zero, so it adds nothing to the start scores.
        start = masked_log_softmax(self.score(evidence.tanh())[..., 0] + bias, mask)
        state, _ = self.cell(weighted_sum(start.exp(), matched))
        evidence = evidence + self.from_state(state)[:, None]
        return Scores(start, masked_log_softmax(self.score(evidence.tanh())[..., 0] + bias, mask))


class MatchLSTM(Network):
    """A subclass may override any of the stages that `read` calls."""

    config_type = MatchConfig
    options = ("cosine", "bi_attention", "start_from_question")
    config: MatchConfig

    def __init__(self, config: MatchConfig) -> None:
        super().__init__(config)
        size, dropout = 2 * config.hidden_size, config.dropout
        self.encoder = BiLSTM(config.word_size, config.hidden_size, dropout)
        self.encoder.amplified(encodes_words=True)
        self.passage_match = MatchLayer(CONTEXT_TO_QUESTION, size, dropout, config.cosine)
        self.question_match = None
        if config.bi_attention:
            self.question_match = MatchLayer(QUESTION_TO_CONTEXT, size, dropout, config.cosine)
        self.pointer = AnswerPointer(size, dropout, config.bi_attention)

    def read(self, inputs: Inputs, tap: Tap) -> Scores:
        hp, hq = self.encode(inputs, tap)
        return self.point(self.match(hp, hq, inputs, tap), inputs, tap)

    def encode(self, inputs: Inputs, tap: Tap) -> tuple[PassageStates, QuestionStates]:
        passage, question, passage_mask, question_mask = inputs
        hq = self.encoder(question, question_mask)
        first_states = last_states(hq, question_mask) if self.config.start_from_question else None
        hp = self.encoder(passage, passage_mask, first_states)
        tap.show(WORD_VECTORS.name, passage, question)
        tap.show(ENCODER.name, hp, hq)
        return hp, hq

    def match(self, hp: PassageStates, hq: QuestionStates, inputs: Inputs, tap: Tap) -> Matched:
        passage, question, passage_mask, question_mask = inputs
        r = None
        if self.config.cosine:
            r = cosines(passage, question)
            tap.record(COSINE_SIMILARITY.name, r.detach)
        hx = self.passage_match(hp, hq, r, passage_mask, question_mask, tap)
        if self.question_match is None:
            for alpha, name in zip(_ALPHA, _BETA, strict=True):
                tap.record(name, partial(_share_of_column, tap, alpha, passage_mask))
            summary = None
        else:
            r = None if r is None else r.mT
            hy = self.question_match(hq, hp, r, question_mask, passage_mask, tap)
            summary = last_states(hy, question_mask)
        return Matched(hx, hq, summary)

    def point(self, matched: Matched, inputs: Inputs, tap: Tap) -> Scores:
        return self.pointer(matched.passage, matched.summary, inputs.passage_mask)

    def maps(self) -> tuple[MapSpec, ...]:
        cosine = " + k·R[i, j]" if self.config.cosine else ""
        alphas = [
            MapSpec(
                name=name,
                title=title,
                direction=CONTEXT_TO_QUESTION,
                used_by_model=True,
                description=f"Reading the passage {order}, each word weighs the question's words, "
                "guided by what has been matched so far.",
                equation=f"αᵢ = softmaxⱼ(wᵀ tanh(W hⱼ + W′ hᵢ + W″ state + b){cosine})",
            )
            for name, (title, order) in zip(_ALPHA, _PASSES, strict=True)
        ]
        used = self.config.bi_attention
        betas = [
            MapSpec(
                name=name,
                title=title,
                direction=QUESTION_TO_CONTEXT,
                used_by_model=used,
                description=f"Reading the question {order}, each word weighs the passage's words."
                if used
                else f"Derived from the {title.lower()} α, each column divided by its sum.",
                equation=f"βⱼ = softmaxᵢ(wᵀ tanh(W hᵢ + W′ hⱼ + W″ state + b){cosine})"
                if used
                else "α[i, j] / Σᵢ α[i, j]",
            )
            for name, (title, order) in zip(_BETA, _PASSES, strict=True)
        ]
        return *alphas, *betas, *([COSINE_SIMILARITY] if self.config.cosine else [])

    def layers(self) -> tuple[Stage, ...]:
        words = WORD_VECTORS._replace(maps=(COSINE_SIMILARITY.name,) if self.config.cosine else ())
        match = Stage(
            "Match-LSTM",
            "Two LSTMs read the passage, one forwards and one backwards. At each word they look "
            "at the question, guided by what they have read.",
            _ALPHA,
        )
        pointer = Stage("Answer Pointer", "It points at the start and, knowing that, at the end.")
        if not self.config.bi_attention:
            return words, ENCODER, match._replace(maps=_ALPHA + _BETA), pointer
        back = Stage("Bi-attention", "Two LSTMs read the question, looking at the passage.", _BETA)
        return words, ENCODER, match, back, pointer


def _share_of_column(
    tap: Tap, name: str, passage_mask: Bool[Tensor, "batch passage"]
) -> Float[Tensor, "batch question passage"]:
    # The floor makes a question word that nobody looks at, such as a blocked one, come out even.
    columns = tap.maps[name].mT.clamp(min=1e-30) * passage_mask[:, None]
    return columns / columns.sum(dim=-1, keepdim=True)
