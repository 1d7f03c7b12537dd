"""The attention of a language model, with the tap on the rows that write its answer.

transformers lets a model take its attention function by name. Ours finds the current pass in a
context variable, so the model holds no visitor's state. All other rows keep torch's fused
attention, which never holds a full square of weights.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.nn import functional

from ...attention.maps import ANSWER_DIRECTIONS, SIDES
from ...attention.tap import Rewrite, Tap, log_of_weights
from ...errors import ModelError
from ...support.jobs import raise_if_cancelled
from ..protocol import pad_stack
from .head_working import ViewedHead
from .pieces import LinkTensors, edited_heads, rewritten_shares
from .prompts import Prompted
from .written import Transcript

_ROWS_AT_ONCE = 256
_CURRENT: ContextVar["AnswerPass | None"] = ContextVar("answer_pass", default=None)
Weights = Float[Tensor, "heads rows pieces"]


class Attention(NamedTuple):
    """One layer's arguments. A layer with a sliding window may hold only the latest keys."""

    query: Float[Tensor, "batch heads rows size"]
    key: Float[Tensor, "batch groups columns size"]
    value: Float[Tensor, "batch groups columns size"]
    mask: Bool[Tensor, "batch 1 rows columns"] | None
    is_causal: bool
    scaling: float
    softcap: float | None
    bias: Float[Tensor, "1 heads rows columns"] | None

    def scores(self, example: int, rows: slice) -> Float[Tensor, "heads rows columns"]:
        """In float32, and -inf where a row may not look."""
        query, key = self.query[example, :, rows].float(), self.key[example].float()
        heads, count, size = query.shape
        products = query.reshape(len(key), -1, size) @ key.mT
        scores = products.view(heads, count, -1) * self.scaling
        if self.softcap:
            scores = self.softcap * (scores / self.softcap).tanh()
        if self.bias is not None:
            scores = scores + self.bias[0, :, rows]
        if self.mask is not None:
            own = self.mask[example % len(self.mask), :, rows]
            return scores.masked_fill(~own, -torch.inf)
        if self.is_causal and self.query.shape[2] > 1:
            columns = torch.arange(key.shape[1], device=key.device)
            return scores.masked_fill(columns > columns[rows, None], -torch.inf)
        return scores

    def mixed(self, example: int, weights: Weights) -> Float[Tensor, "rows heads size"]:
        value = self.value[example]
        grouped = weights.to(value.dtype).reshape(len(value), -1, weights.shape[2])
        return (grouped @ value).view(*weights.shape[:2], -1).transpose(0, 1)

    def plain(self) -> Float[Tensor, "batch rows heads size"]:
        """A few rows at a time, for the layers that fused attention cannot run."""
        batch, _, rows, _ = self.query.shape
        chunks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE)]
        return torch.stack(
            [
                torch.cat([self.mixed(n, self.scores(n, rows).softmax(dim=-1)) for rows in chunks])
                for n in range(batch)
            ]
        )


class AnswerPass:
    """One forced pass, or all the steps of one generation. `skipped` pieces were read before."""

    def __init__(
        self,
        tap: Tap,
        prompts: Sequence[Prompted],
        transcripts: Sequence[Transcript],
        is_cross: bool,
        skipped: int = 0,
        steps: int | None = None,
    ) -> None:
        self.tap, self.prompts, self.transcripts = tap, prompts, transcripts
        self.is_cross, self.skipped, self.steps = is_cross, skipped, steps
        self.heads_by_layer: dict[int, int] = {}
        self.viewed: dict[int, dict[int, Float[Tensor, " pieces"]]] = defaultdict(dict)
        """For each example and step, the sum of the weights of the heads in view."""
        self.overall: dict[int, Float[Tensor, " passage_pieces"]] = {}
        """For each example, all heads' attention on the passage."""
        self.gauged: list[Float[Tensor, "heads pieces"]] = []
        self._lone_steps: list[tuple[Tensor, ...]] = []
        self._lone_vectors: Float[Tensor, "pieces key_and_value"] | None = None
        self._layers: dict[int, int] = {}
        self._rows_read: Counter[int] = Counter()
        self._links: dict[tuple[int, str], LinkTensors] = {}

    @contextmanager
    def active(self) -> Iterator[None]:
        previous = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(previous)

    def attend(self, module: object, attention: Attention, output: Tensor) -> Tensor:
        """`output` is the layer's own, and stays so unless an edit or a gauge changes a row."""
        tap = self.tap
        layer = self._layers.setdefault(id(module), len(self._layers) + 1)
        _, self.heads_by_layer[layer], count, _ = attention.query.shape
        start = self.skipped + self._rows_read[layer]
        self._rows_read[layer] += count
        edits = [
            edited_heads(tap, each, layer, self.heads_by_layer[layer]) for each in ANSWER_DIRECTIONS
        ]
        is_changed = any(edits) or tap.gauge is not None
        if not (is_changed or tap.recording):
            return output
        output = output.clone() if is_changed else output
        for example, prompt in enumerate(self.prompts):
            # The prompt's last position writes the answer's first piece.
            first = 0 if self.is_cross else len(prompt.pieces) - 1
            stop = min(start + count - first, self.steps or count + start)
            steps = range(max(0, start - first), stop)
            rows = slice(first + steps.start - start, first + steps.stop - start)
            scores = attention.scores(example, rows)
            dropped = 0 if self.is_cross else start + count - scores.shape[2]
            if dropped:
                scores = functional.pad(scores, (dropped, 0), value=-torch.inf)
            unedited = scores
            for direction, alike in zip(ANSWER_DIRECTIONS, edits, strict=True):
                for rewrite, heads in alike:
                    scores = self._edited(scores, example, steps, direction, rewrite, heads)
            weights = _softmax(scores) if is_changed else scores.softmax(dim=-1)
            if tap.recording:
                self._record(weights.detach(), example, steps, layer)
            if tap.lone_head and tap.lone_head[0] == layer:
                self._keep_head(attention, rows, unedited, scores, tap.lone_head[1] - 1)
            if tap.gauge is not None:
                weights = self._gated(scores.detach(), weights, layer)
            if is_changed:
                output[example, rows] = attention.mixed(example, weights[..., dropped:])
        return output

    def _edited(
        self,
        scores: Weights,
        example: int,
        steps: range,
        direction: Any,
        rewrite: Rewrite,
        heads: list[int],
    ) -> Weights:
        side = SIDES[direction][1]
        at, alignment = self.prompts[example].regions[side]
        if (example, side) not in self._links:
            whole = alignment.links(slice(0, alignment.piece_count))
            self._links[example, side] = whole.tensors(scores)
        rows = self.transcripts[example].rows[steps.start : steps.stop]
        # Assigned weights end with the answer that they were made for.
        rows = [row for row in rows if row < rewrite.bias.shape[1]]
        own = Rewrite._make(part[example, rows, : alignment.token_count] for part in rewrite)
        block = heads, slice(len(rows)), at
        shares = rewritten_shares(scores[block], own, self._links[example, side])
        finite = scores[block].clamp(min=torch.finfo(scores.dtype).min)
        edited = scores.clone()
        edited[block] = finite.logsumexp(dim=-1, keepdim=True) + log_of_weights(shares)
        return edited

    def _record(self, weights: Weights, example: int, steps: range, layer: int) -> None:
        on_passage = weights[..., self.prompts[example].regions["passage"].at].sum(dim=(0, 1))
        self.overall[example] = on_passage + self.overall.get(example, 0)
        if heads := self.tap.heads_in_view(layer, len(weights)):
            viewed = self.viewed[example]
            chosen = weights if len(heads) == len(weights) else weights[heads]
            for step, row in zip(steps, chosen.sum(dim=0), strict=True):
                viewed[step] = row + viewed.get(step, 0)

    def _keep_head(
        self, attention: Attention, rows: slice, unedited: Weights, scores: Weights, head: int
    ) -> None:
        group = head * attention.key.shape[1] // len(scores)
        vectors = torch.cat([attention.key[0, group], attention.value[0, group]], dim=1)
        if self._lone_vectors is not None:
            # A sliding window has let go of the earliest pieces, which earlier steps saw.
            vectors = torch.cat([self._lone_vectors[: scores.shape[2] - len(vectors)], vectors])
        self._lone_vectors = vectors.detach()
        parts = unedited[head], scores[head], attention.query[0, head, rows]
        self._lone_steps.extend(zip(*(part.detach().clone() for part in parts), strict=True))

    @property
    def lone_head(self) -> ViewedHead | None:
        """If one head is in view, its arithmetic, with a row for each step."""
        if self._lone_vectors is None:
            return None
        by_step = zip(*self._lone_steps, strict=True)
        unedited, scores, queries = (pad_stack(part, -torch.inf) for part in by_step)
        keys, values = self._lone_vectors.tensor_split([queries.shape[1]], dim=1)
        return ViewedHead(unedited, scores, queries, keys, values)

    def _gated(self, scores: Weights, weights: Weights, layer: int) -> Weights:
        """A gate's gradient is then the effect of moving that head towards its cut."""
        assert self.tap.gauge is not None
        [prompt], [transcript] = self.prompts, self.transcripts
        writing = sum(row < len(transcript.answer.tokens) for row in transcript.rows[:-1])
        self.gauged.append(weights.detach()[:, :writing].mean(dim=1))
        gates = self.tap.gauge.gates[:, layer - 1] + self.tap.gauge.lean
        gated = weights
        for direction, by_head in zip(ANSWER_DIRECTIONS, gates, strict=True):
            cut = scores.clone()
            cut[..., prompt.regions[SIDES[direction][1]].at] = -torch.inf
            gated = gated + by_head[:, None, None] * (_softmax(cut) - weights.detach())
        return gated


def _softmax(scores: Tensor) -> Tensor:
    """A row with nothing left to look at has no weights."""
    empty = scores.isneginf().all(dim=-1, keepdim=True)
    return scores.masked_fill(empty, 0).softmax(dim=-1) * ~empty


@cache
def register() -> str:
    """The name under which transformers knows our attention."""
    from transformers import AttentionInterface, AttentionMaskInterface

    fused = AttentionInterface()["sdpa"]

    def attend(
        module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **more: Any
    ) -> tuple[Tensor, None]:
        raise_if_cancelled()
        if more.get("s_aux") is not None:
            raise ModelError("its attention has learned sinks, which SpanScope cannot follow")
        is_causal, scaling = module.is_causal, more.get("scaling") or query.shape[3] ** -0.5
        extras = more.get("softcap"), more.get("position_bias")
        attention = Attention(query, key, value, mask, is_causal, scaling, *extras)
        if attention.softcap:
            output = attention.plain()
        else:
            output, _ = fused(module, query, key, value, mask, **more)
        current = _CURRENT.get()
        # An encoder-decoder looks at its prompt in the layers that are not causal.
        if current is not None and is_causal != current.is_cross:
            output = current.attend(module, attention, output)
        return output, None

    AttentionInterface.register("spanscope", attend)
    AttentionMaskInterface.register("spanscope", AttentionMaskInterface()["sdpa"])
    return "spanscope"
