"""Match-LSTM with the Evaluation Net that Zhang and Peng proposed: judge, mask, point again."""

from typing import NamedTuple

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn import functional

from ..attention.maps import Stage
from ..attention.tap import Tap
from .base import Inputs, Scores, Targets
from .config import MatchConfig
from .layers import last_states, states_at, weighted_sum
from .match_lstm import Matched, MatchLSTM
from .spans import likeliest_span, span_mask

MOST_ROUNDS = 3
# A second guess is right less often than not, so a mere toss-up is no reason to drop the first.
LEAST_CONFIDENCE = 0.35
# In nats. It is finite so that a masked answer still has a probability to measure.
MASK_PENALTY = 10.0


class _Judged(NamedTuple):
    scores: Scores
    span: Bool[Tensor, "batch passage"]
    logit: Float[Tensor, " batch"]


class _Trials(Scores):
    """With every round, as the judge learns from each."""

    rounds: list[_Judged]


class EvaluationNet(nn.Module):
    """The logit of a span's overlapping the answer: wᵀ[a; q; a∘q; log p] + b."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.of_span = nn.Linear(6 * size, size)
        self.of_question = nn.Linear(size, size)
        self.unit = nn.Linear(3 * size + 1, 1)
        # The pointer's own belief is the first thing to go by.
        self.unit.weight.data[0, -1] = 1.0
        self.unit.bias.data.fill_(2.0)

    def forward(
        self,
        words: Float[Tensor, "batch passage 2*size"],
        question: Float[Tensor, "batch size"],
        ends: tuple[Int[Tensor, " batch"], Int[Tensor, " batch"]],
        span: Bool[Tensor, "batch passage"],
        log_probability: Float[Tensor, " batch"],
    ) -> Float[Tensor, " batch"]:
        mean = weighted_sum(span.to(words.dtype), words) / span.sum(dim=-1, keepdim=True)
        a = self.of_span(torch.cat([*(states_at(words, end) for end in ends), mean], -1)).tanh()
        q = self.of_question(question).tanh()
        return self.unit(torch.cat([a, q, a * q, log_probability[:, None]], dim=-1))[:, 0]


class MatchLSTMEval(MatchLSTM):
    def __init__(self, config: MatchConfig) -> None:
        super().__init__(config)
        self.judge = EvaluationNet(2 * config.hidden_size)

    def point(self, matched: Matched, inputs: Inputs, tap: Tap) -> Scores:
        mask = inputs.passage_mask
        if (held := tap.held_mask) is not None:
            return self.pointer(matched.passage, matched.summary, mask, -MASK_PENALTY * held)
        question = last_states(matched.question, inputs.question_mask)
        masked, doubted = torch.zeros_like(mask), torch.ones_like(mask[:, 0])
        rounds: list[_Judged] = []

        while len(rounds) < MOST_ROUNDS and doubted.any():
            scores = self.pointer(matched.passage, matched.summary, mask, -MASK_PENALTY * masked)
            unmasked = rounds[0].scores if rounds else scores
            s, e = ends = likeliest_span(scores.start, scores.end)
            span = span_mask(s, e, mask.shape[1])
            belief = states_at(unmasked.start, s) + states_at(unmasked.end, e)
            logit = self.judge(matched.passage, question, ends, span, belief.detach())
            rounds.append(_Judged(scores, span, logit))
            tap.guess(scores.start, scores.end, logit.sigmoid(), masked, made=doubted)
            # Training doubts every guess, so that the judge meets enough wrong ones.
            doubted = doubted & ((logit.sigmoid() < LEAST_CONFIDENCE) | self.training)
            masked = masked | (span & doubted[:, None])

        answer = _Trials(*rounds[0 if self.training else -1].scores)
        answer.rounds = rounds
        return answer

    def loss(self, scores: Scores, targets: Targets) -> Float[Tensor, " batch"]:
        assert isinstance(scores, _Trials)
        gold = span_mask(targets.first, targets.last, scores.start.shape[1])
        logits = torch.stack([each.logit for each in scores.rounds]).to(scores.start.dtype)
        right = torch.stack([(each.span & gold).any(dim=-1) for each in scores.rounds]).to(logits)
        misjudged = functional.binary_cross_entropy_with_logits(logits, right, reduction="none")
        return super().loss(scores, targets) + misjudged.mean(dim=0)

    def layers(self) -> tuple[Stage, ...]:
        judging = (
            f"Judges the span against the question. Below {LEAST_CONFIDENCE:.0%} confidence the "
            f"span is masked and the pointer tries again, up to {MOST_ROUNDS - 1} times."
        )
        return *super().layers(), Stage("Evaluation Net", judging)
