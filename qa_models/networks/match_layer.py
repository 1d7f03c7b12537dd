"""A bidirectional Match-LSTM layer: one text is read word by word while looking at the other."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from ..attention.tap import Rewrite, Tap
from . import formulas
from .layers import SequenceDropout, reverse
from .match_recurrence import Edits, Operands, run_recurrence

# Padding stays finite, because a flattening edit multiplies scores by zero.
_MASKED = -1e30
# tanh bends most here, so that tanh(b + x) + tanh(b - x) falls fastest as x leaves zero.
_STEEPEST_BEND = 0.66
_PAIRS_AT_ONCE = 20_000


def pass_names(direction: str) -> tuple[str, str]:
    return f"{direction}_forward", f"{direction}_backward"


class MatchLayer(nn.Module):
    """The two passes share their attention parameters, and each has its own LSTM."""

    def __init__(self, direction: str, size: int, dropout: float, cosine: bool) -> None:
        super().__init__()
        self.names = pass_names(direction)
        self.dropout = SequenceDropout(dropout)
        self.key = nn.Linear(size, size, bias=False)
        self.query = nn.Linear(size, size)
        self.state_query = nn.Linear(size, size, bias=False)
        self.score_weight = nn.Parameter(torch.full((size,), 0.35))
        self.cosine_weight = nn.Parameter(torch.tensor(5.0)) if cosine else None

        def lstm_parameter(*shape: int, gain: float = 1) -> nn.Parameter:
            return nn.Parameter(torch.empty(2, 4 * size, *shape).uniform_(-1, 1) * gain / size**0.5)

        self.gates_from_word = lstm_parameter(size, gain=2.5)
        self.gates_from_attended = lstm_parameter(size, gain=2.5)
        self.gates_from_state = lstm_parameter(size)
        self.gate_bias = lstm_parameter()
        self._start_as_distance(size)

    @torch.no_grad()
    def _start_as_distance(self, size: int) -> None:
        """Additive attention is slow to discover matching, so it begins as -|key - query|²."""
        half = torch.randn(size // 2, size) * 1.4 / size**0.5
        self.key.weight.copy_(torch.cat([half, -half]))
        self.query.weight.copy_(-self.key.weight)
        self.query.bias.fill_(_STEEPEST_BEND)
        self.state_query.weight.mul_(0.1)

    def forward(
        self,
        reader: Float[Tensor, "batch steps size"],
        other: Float[Tensor, "batch keys size"],
        cosines: Float[Tensor, "batch steps keys"] | None,
        reader_mask: Bool[Tensor, "batch steps"],
        other_mask: Bool[Tensor, "batch keys"],
        tap: Tap,
    ) -> Float[Tensor, "batch steps 2*size"]:
        def by_step(forward: Tensor, backward: Tensor) -> Tensor:
            passes = [forward.transpose(0, 1), reverse(backward, reader_mask).transpose(0, 1)]
            return torch.stack(passes, dim=1)

        def by_token(steps: Tensor) -> tuple[Tensor, Tensor]:
            forward, backward = steps.permute(1, 2, 0, 3).unbind()
            return forward, reverse(backward, reader_mask)

        padding = (_MASKED * ~other_mask[:, None]).to(reader.dtype).expand(-1, reader.shape[1], -1)
        score_bias = padding
        if self.cosine_weight is not None and cosines is not None:
            score_bias = padding + self.cosine_weight * cosines
        edits = None
        rewrites = [tap.rewrite_of(name) for name in self.names]
        if any(rewrites):
            edits = Edits(*map(by_step, *(_pass_edits(each, padding) for each in rewrites)))

        reader = self.dropout(reader)
        operands = self._operands(
            by_step(reader, reader), self.dropout(other), by_step(score_bias, score_bias)
        )
        states, attention, scores = run_recurrence(operands, edits)
        if tap.recording:
            # The recurrence leaves out a constant, which its softmax would cancel.
            scores = scores - self.score_weight.sum()
            for name, weights, unedited in zip(
                self.names, by_token(attention), by_token(scores), strict=True
            ):
                tap.record(name, weights.detach)
                tap.record_scores(name, unedited)
                if tap.detailed:
                    terms = self._terms(reader, other, unedited, score_bias)
                    tap.explain(name, formulas.MATCH, terms, reader, other, values=other)
        return torch.cat(by_token(states), dim=-1)

    def _terms(self, reader: Tensor, other: Tensor, scores: Tensor, cosine: Tensor) -> list[Tensor]:
        """The state acts inside the tanh, so its term is the difference that it makes there."""
        keys = self.key(other)[:, None]
        queries = self.query(reader)[:, :, None].split(_PAIRS_AT_ONCE // other.shape[1] + 1, dim=1)
        word = torch.cat([(keys + each).tanh() @ self.score_weight for each in queries], dim=1)
        return [word, scores - word - cosine, *[cosine] * (self.cosine_weight is not None)]

    def _operands(
        self,
        words: Float[Tensor, "steps 2 batch size"],
        other: Float[Tensor, "batch keys size"],
        score_bias: Float[Tensor, "steps 2 batch keys"],
    ) -> Operands:
        """Everything that does not depend on the previous step. See the recurrence for the 2s."""

        def with_query(query: Tensor, gates: Tensor) -> Tensor:
            return torch.cat([2 * query.expand(2, *query.shape), gates], dim=1)

        steps, _, batch, size = words.shape
        drive = torch.baddbmm(
            with_query(self.query.bias, self.gate_bias)[:, None],
            words.transpose(0, 1).reshape(2, -1, size),
            with_query(self.query.weight, self.gates_from_word).mT,
        )
        values = other.expand(2, *other.shape)
        # Projecting each value once beats projecting each step's sum only if values are fewer.
        project_first = other.shape[1] < steps
        if project_first:
            values = torch.einsum("bks,dgs->dbkg", other, self.gates_from_attended)
        return Operands(
            drive=drive.view(2, steps, batch, -1).transpose(0, 1),
            score_bias=score_bias,
            keys=2 * self.key(other),
            values=values.contiguous(),
            value_weight=None if project_first else self.gates_from_attended.mT,
            state_weight=with_query(self.state_query.weight, self.gates_from_state).mT.contiguous(),
            score_weight=2 * self.score_weight,
        )


def _pass_edits(rewrite: Rewrite | None, padding: Float[Tensor, "batch steps keys"]) -> Edits:
    if rewrite is None:
        unmoved = torch.arange(padding.shape[-1], device=padding.device).expand(padding.shape)
        rewrite = Rewrite(unmoved, torch.ones_like(padding), torch.zeros_like(padding))
    source, kept, bias = rewrite
    cut = (bias.isneginf() | (padding < 0)).all(dim=-1, keepdim=True)
    parts = kept, bias.masked_fill(cut, 0) + padding, ~cut
    return Edits(source, *(part.to(padding.dtype) for part in parts))
