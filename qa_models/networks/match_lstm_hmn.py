"""Match-LSTM whose pointer is revised by Highway Maxout networks (Xiong et al., 2016)."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from ..attention.maps import Stage
from ..attention.tap import Tap
from .base import Inputs, Scores, Targets
from .config import MatchConfig
from .layers import SequenceDropout, masked_log_softmax, states_at
from .match_lstm import Matched, MatchLSTM
from .spans import likeliest_span

MOST_ROUNDS = 4
_POOL = 4


class _Revisions(Scores):
    """With every round's scores, as each has a loss."""

    rounds: list[Scores]


def _maxout(pooled: Float[Tensor, "*words pool*size"]) -> Float[Tensor, "*words size"]:
    return pooled.unflatten(-1, (_POOL, -1)).amax(dim=-2)


class HighwayMaxout(nn.Module):
    """r = tanh(W[h; uₛ; uₑ]),  m¹ = max W¹[uₜ; r],  m² = max W²m¹,  score = max W³[m¹; m²]."""

    def __init__(self, word_size: int, size: int) -> None:
        super().__init__()
        self.situation = nn.Linear(size + 2 * word_size, size, bias=False)
        # W¹ is taken as two products, as the one with uₜ is the same in every round.
        self.from_word = nn.Linear(word_size, _POOL * size)
        self.from_situation = nn.Linear(size, _POOL * size, bias=False)
        self.second = nn.Linear(size, _POOL * size)
        self.third = nn.Linear(2 * size, _POOL)

    def forward(
        self, from_words: Float[Tensor, "batch passage pool*size"], *h_and_ends: Tensor
    ) -> Float[Tensor, "batch passage"]:
        r = self.situation(torch.cat(h_and_ends, dim=-1)).tanh()
        m1 = _maxout(from_words + self.from_situation(r)[:, None])
        m2 = _maxout(self.second(m1))
        return _maxout(self.third(torch.cat([m1, m2], dim=-1)))[..., 0]


class MatchLSTMHMN(MatchLSTM):
    def __init__(self, config: MatchConfig) -> None:
        super().__init__(config)
        word_size, size = 4 * config.hidden_size, (config.hidden_size + 1) // 2
        self.dropout = SequenceDropout(config.dropout)
        self.history = nn.LSTMCell(2 * word_size, size)
        self.start_reviser = HighwayMaxout(word_size, size)
        self.end_reviser = HighwayMaxout(word_size, size)

    def point(self, matched: Matched, inputs: Inputs, tap: Tap) -> Scores:
        """The Answer Pointer guesses first. Each later round corrects its scores afresh."""
        rounds, mask = [pointed := super().point(matched, inputs, tap)], inputs.passage_mask
        tap.guess(pointed.start, pointed.end)
        u = self.dropout(matched.passage)
        for_start, for_end = self.start_reviser.from_word(u), self.end_reviser.from_word(u)
        s, e = likeliest_span(pointed.start, pointed.end)
        state, moving = None, torch.ones_like(mask[:, 0])

        while len(rounds) < MOST_ROUNDS and moving.any():
            at_start, at_end = states_at(u, s), states_at(u, e)
            h, _ = state = self.history(torch.cat([at_start, at_end], dim=-1), state)
            alpha = self.start_reviser(for_start, h, at_start, at_end)
            start = masked_log_softmax(pointed.start + alpha, mask)
            beta = self.end_reviser(for_end, h, states_at(u, start.argmax(dim=-1)), at_end)
            end = masked_log_softmax(pointed.end + beta, mask)

            # An example that has settled keeps its scores while its batch-mates go on.
            start = start.where(moving[:, None], rounds[-1].start)
            end = end.where(moving[:, None], rounds[-1].end)
            rounds.append(Scores(start, end))
            tap.guess(start, end, made=moving)
            before, (s, e) = (s, e), likeliest_span(start, end)
            moving = (s != before[0]) | (e != before[1])

        last = _Revisions(*rounds[-1])
        last.rounds = rounds + rounds[-1:] * (MOST_ROUNDS - len(rounds))
        return last

    def loss(self, scores: Scores, targets: Targets) -> Float[Tensor, " batch"]:
        assert isinstance(scores, _Revisions)
        loss = super().loss
        rounds = (each._replace(no_answer=scores.no_answer) for each in scores.rounds)
        return torch.stack([loss(each, targets) for each in rounds]).mean(dim=0)

    def layers(self) -> tuple[Stage, ...]:
        revising = f"They revise start and end until both stay, for up to {MOST_ROUNDS - 1} rounds."
        return *super().layers(), Stage("Highway Maxout networks", revising)
