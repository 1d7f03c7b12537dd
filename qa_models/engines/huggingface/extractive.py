"""A Hugging Face extractive QA model behind the same protocol as our networks."""

import inspect
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ...attention.maps import DIRECTIONS, QUESTION_TO_CONTEXT, MapSpec, Side, Stage
from ...attention.tap import Tap
from ...data.batch import group_by_length
from ...errors import InputError
from ...inquiry import Options
from ...networks.base import Scores
from ...support.jobs import report_piece
from ..decoding import SpanSearch
from ..protocol import Embedded, Features, as_array, as_arrays, pad_stack
from ..requests import TokenizedPair
from ..spans import SpanEngine
from .head_maps import fingerprint_of, head_points, maps_of_heads
from .head_working import ViewedHead, head_working, piece_names
from .pieces import Alignment, Window, cut_windows, offsets_of, pool_attention
from .self_attention import Placement, TappedPass

_WINDOW_PIECES = 384
_UNTAPPED = (
    "SpanScope cannot read this model's attention, which is not one square of weights for each "
    "head. It still answers, and the tools that need no map work."
)
_LOOKS_BACK_ONLY = (
    "This model lets a word look only at earlier words. It reads the question first, so the "
    "question never sees the passage."
)
# No config says whether a model learned to abstain, so it is shown what SQuAD 2.0 would teach.
_PROBE_PASSAGE = "Marta Okafor built the lighthouse in 1874. Her brother painted the tower red."
_UNANSWERABLE_PROBES = (
    "Who built the church in 1902?",
    "In what year was the lighthouse destroyed?",
    "What colour did her sister paint the boat?",
)


class _Encoded(NamedTuple):
    """A question and its whole passage as pieces; the slices say where each lies."""

    inputs: dict[str, list[int]]
    question_at: slice
    passage_at: slice
    question: Alignment
    passage: Alignment
    windows: list[Window]


class _Job(NamedTuple):
    """One window of one example."""

    example: int
    text: _Encoded
    window: Window

    def inputs(self, name: str) -> list[int]:
        values, at, read = self.text.inputs[name], self.text.passage_at, self.window.read
        passage = values[at.start + read.start : at.start + read.stop]
        return values[: at.start] + passage + values[at.stop :]

    def place_of(self, pieces: slice) -> slice:
        """Where those pieces of the passage lie in this window's sequence."""
        shift = self.text.passage_at.start - self.window.read.start
        return slice(pieces.start + shift, pieces.stop + shift)

    @property
    def is_whole(self) -> bool:
        return len(self.text.windows) == 1

    def placement(self) -> Placement:
        text, read = self.text, self.window.read
        question = text.question.links(slice(0, text.question.piece_count))
        return Placement(
            self.example, text.question_at, self.place_of(read), question, text.passage.links(read)
        )


@dataclass(frozen=True)
class _Pieces(Embedded):
    """Input vectors are looked up window by window, unless others have been given."""

    texts: Sequence[_Encoded]
    table: torch.nn.Module
    given: Features | None = None

    def features(self) -> Features:
        [text] = self.texts
        ids = torch.tensor([text.inputs["input_ids"]], device=next(self.table.parameters()).device)
        return self.table(ids[:, text.passage_at]), self.table(ids[:, text.question_at])

    def repeated(self, count: int, features: Features | None = None) -> Self:
        requests, texts = [*self.requests] * count, [*self.texts] * count
        return replace(self, requests=requests, texts=texts, given=features)

    def per_token(self, side: Side, values: Float[np.ndarray, " units"]) -> np.ndarray:
        return getattr(self.texts[0], side).total(values[:, None])[:, 0]


class _Stitched:
    """One example's results, gathered window by window.

    Room for all is made first: small arrays kept between a window's large ones fragment the heap.
    """

    def __init__(self, text: _Encoded, tap: Tap, device: torch.device) -> None:
        self.text, self.tap = text, tap
        passage, question = text.passage.piece_count, text.question.piece_count
        self.logits = torch.zeros(2, passage, device=device)
        self.nulls = torch.zeros(len(text.windows), device=device)
        if tap.recording:
            self.to_question = np.zeros((passage, question), np.float32)
            self.to_passage = np.zeros((question, passage), np.float32)
            self.question_share = np.zeros(question, np.float32)
            self.log_sums = [np.zeros((n, 1), np.float32) for n in (passage, question)]
        if tap.gauge is not None:
            heads = tap.gauge.gates[0].numel()
            self.head_shares = [np.zeros((n, heads), np.float32) for n in (passage, question)]
            self.head_looks = np.zeros((passage, heads), np.float32)

    def add_scores(self, job: _Job, logits: Float[Tensor, "2 pieces"], null_at: int) -> None:
        self.logits[:, job.window.owned] = logits[:, job.place_of(job.window.owned)]
        self.nulls[self.text.windows.index(job.window)] = logits[:, null_at].sum()

    def add_attention(self, job: _Job, weights: Float[np.ndarray, "pieces pieces"]) -> None:
        asked, owned = self.text.question_at, job.place_of(job.window.owned)
        self.to_question[job.window.owned] = weights[owned, asked]
        self.to_passage[:, job.window.owned] = weights[asked, owned]
        share = weights[asked, job.place_of(job.window.read)].sum(axis=1)
        self.question_share += share / len(self.text.windows)

    def add_log_sums(self, job: _Job, log_sums: Float[np.ndarray, "pieces 1"]) -> None:
        self.log_sums[0][job.window.owned] = log_sums[job.place_of(job.window.owned)]
        # A question word has a softmax in each window, so with several it has no one score.
        self.log_sums[1][:] = log_sums[self.text.question_at] if job.is_whole else np.nan

    def add_head_shares(
        self,
        job: _Job,
        shares: Float[np.ndarray, "pieces heads"],
        looks: Float[np.ndarray, "pieces heads"],
    ) -> None:
        self.head_looks[job.window.owned] = looks[job.place_of(job.window.owned)]
        self.head_shares[0][job.window.owned] = shares[job.place_of(job.window.owned)]
        self.head_shares[1] += shares[self.text.question_at] / len(self.text.windows)

    def blocks(self) -> list[Tensor]:
        """The two directions, over tokens. A row adds up to its share."""
        passage, question = self.text.passage, self.text.question
        return [
            torch.from_numpy(pool_attention(block, rows, columns) * rows.mean(share[:, None]))
            for block, rows, columns, share in (
                (self.to_question, passage, question, self.to_question.sum(axis=1)),
                (self.to_passage, question, passage, self.question_share),
            )
        ]

    def scores(self, blocks: Sequence[Tensor]) -> list[Tensor]:
        """One head's, over tokens. Between two tokens of one piece each, it is the head's own."""
        sides = zip(blocks, (self.text.passage, self.text.question), self.log_sums, strict=True)
        return [block.log() + torch.from_numpy(rows.mean(sums)) for block, rows, sums in sides]

    def mean_head_shares(self) -> Float[Tensor, "2 heads"]:
        sides = zip((self.text.passage, self.text.question), self.head_shares, strict=True)
        return torch.from_numpy(np.stack([rows.mean(each).mean(axis=0) for rows, each in sides]))


class TransformerEngine(SpanEngine[_Pieces]):
    notices = ("A transformer's probabilities are its own: SpanScope has not calibrated them.",)
    cost_per_token = 8

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model.eval().requires_grad_(False), tokenizer
        model.set_attn_implementation("eager")
        self.device = model.device
        # XLNet has no limit on positions, and says -1.
        positions = getattr(model.config, "max_position_embeddings", -1)
        room = positions - 2 if positions > 0 else _WINDOW_PIECES
        self.window_pieces = min(_WINDOW_PIECES, tokenizer.model_max_length, room)
        probes = [TokenizedPair.of(_PROBE_PASSAGE, question) for question in _UNANSWERABLE_PROBES]
        self.head_grid = self._examine(probes[0])
        takes_vectors = "inputs_embeds" in inspect.signature(model.forward).parameters
        self.has_input_gradients = takes_vectors and self.head_grid is not None
        self.own_maps = self.maps_in_view(Options())
        names = tuple(spec.name for spec in self.own_maps)
        size = "{} layers of {} heads".format(*self.head_grid) if self.head_grid else "Its layers"
        self.own_layers = (
            Stage(
                "Word pieces",
                "Question and passage become one sequence of word pieces, with special tokens "
                "around them, and each piece gets a vector.",
            ),
            Stage(
                "Self-attention",
                f"{size} read the sequence. In each head, every piece looks at all the pieces.",
                names,
            ),
            Stage("Output", "Each piece is scored as the answer's start and end."),
        )
        doubts = [trace.no_answer or 0 for trace in self.run(probes, Options(attention=False))]
        self.can_abstain = bool(np.median(doubts) > 0)

    @cached_property
    def edit_points(self) -> tuple[MapSpec, ...]:
        return head_points(self.own_maps, self.head_grid)

    def fingerprint(self) -> str:
        return fingerprint_of(self.model)

    def maps_in_view(self, options: Options) -> tuple[MapSpec, ...]:
        return maps_of_heads([each for each in DIRECTIONS if each not in self.lacking], options)

    def embed(self, requests: Sequence[TokenizedPair]) -> _Pieces:
        texts = [self._encode(request) for request in requests]
        return _Pieces(requests, texts, self.model.get_input_embeddings())

    def read(self, embedded: _Pieces, tap: Tap) -> Scores:
        tap.recording &= self.head_grid is not None
        results = [_Stitched(text, tap, self.device) for text in embedded.texts]
        jobs = [_Job(n, text, w) for n, text in enumerate(embedded.texts) for w in text.windows]
        costs = [self.cost_per_token * len(job.inputs("input_ids")) for job in jobs]
        groups = list(group_by_length(costs, device=self.device))
        if self.head_grid is None:
            # Sparse attention depends on the padded length.
            groups = [[position] for position in range(len(jobs))]
        forward: Any = self._forward
        if torch.is_grad_enabled() and (len(groups) > 1 or tap.gauge is not None):
            # Reading each group again on the way back keeps memory level.
            forward = partial(checkpoint, self._forward, use_reentrant=False)
        for done, group in enumerate(groups):
            report_piece("Reading the passage", done, len(groups))
            batch = [jobs[position] for position in group]
            logits, tapped = forward(
                self.model if self.head_grid else self._twin(), batch, embedded, tap
            )
            self._gather(batch, logits, tapped, results)
        if tap.recording:
            self._record(results, tap)
        if tap.detailed:
            [text], (passage, question) = embedded.texts, map(as_array, embedded.features())
            pooled = text.passage.mean(passage[0]), text.question.mean(question[0])
            tap.show(self.own_layers[0].name, *(torch.from_numpy(each[None]) for each in pooled))
        if tap.gauge is not None:
            tap.gauge.shares = results[0].mean_head_shares().view_as(tap.gauge.gates)
            looks = results[0].text.passage.total(results[0].head_looks)
            tap.gauge.looks = looks.T.reshape(*tap.gauge.gates.shape[1:], -1)
        logits_by_token = [each.text.passage.best(each.logits) for each in results]
        scores = map(self._scores, results, logits_by_token, as_arrays(logits_by_token))
        starts, ends, doubts = zip(*scores, strict=True)
        return Scores(
            pad_stack(starts, -torch.inf), pad_stack(ends, -torch.inf), torch.stack(doubts)
        )

    def _record(self, results: Sequence[_Stitched], tap: Tap) -> None:
        blocks = [each.blocks() for each in results]
        scores = [*map(_Stitched.scores, results, blocks)] if tap.lone_head else None
        for side, direction in enumerate(DIRECTIONS):
            if direction not in self.lacking:
                tap.record(direction, partial(pad_stack, [each[side] for each in blocks], 0))
                if scores:
                    tap.scores[direction] = pad_stack([each[side] for each in scores], 0)

    def _explain(self, job: _Job, head: ViewedHead, tap: Tap) -> None:
        """In one window, each token's row is that of its first piece."""
        placed, owned = job.placement(), job.window.owned
        names = piece_names(self.tokenizer, job.inputs("input_ids"))
        question = placed.question.places(placed.question_at.start)
        passage = placed.passage.places(placed.passage_at.start)
        own_passage = job.text.passage.links(owned).places(job.place_of(owned).start)
        for direction, rows, columns in zip(
            DIRECTIONS, (own_passage, question), (question, passage), strict=True
        ):
            firsts = dict(sorted({token: place for place, token in reversed(rows)}.items()))
            working = head_working(head, firsts, dict(columns), names)
            tap.workings.setdefault(direction, []).append(working)

    def _encode(self, request: TokenizedPair) -> _Encoded:
        pieces = self.tokenizer(
            request.question,
            request.passage.text,
            return_offsets_mapping=True,
            return_attention_mask=True,
            verbose=False,
        )
        offsets, owners = offsets_of(pieces), pieces.sequence_ids()
        del pieces["offset_mapping"]
        if not {0, 1} <= set(owners):
            raise InputError("This model's tokenizer finds nothing to read in the input.")
        question_at, passage_at = (
            slice(owners.index(side), owners.index(side) + owners.count(side)) for side in (0, 1)
        )
        room = self.window_pieces - (len(owners) - owners.count(1))
        if room < self.window_pieces // 3:
            raise InputError("The question is too long to leave this model room for the passage.")
        return _Encoded(
            dict(pieces),
            question_at,
            passage_at,
            Alignment(offsets[question_at], request.tokens.question),
            Alignment(offsets[passage_at], request.tokens.passage),
            cut_windows(owners.count(1), room),
        )

    def _forward(
        self, model: Any, jobs: Sequence[_Job], embedded: _Pieces, tap: Tap
    ) -> tuple[Float[Tensor, "windows 2 pieces"], TappedPass]:
        padding = {"input_ids": self.tokenizer.pad_token_id or 0}
        inputs = {
            name: pad_stack([torch.tensor(job.inputs(name)) for job in jobs], padding.get(name, 0))
            for name in jobs[0].text.inputs
        }
        inputs = {name: values.to(self.device) for name, values in inputs.items()}
        if embedded.given is not None:
            passages, questions = embedded.given
            vectors = inputs["inputs_embeds"] = embedded.table(inputs.pop("input_ids"))
            for row, job in enumerate(jobs):
                vectors[row, job.text.question_at] = questions[job.example]
                vectors[row, job.place_of(job.window.read)] = passages[job.example, job.window.read]
        placements = [job.placement() for job in jobs]
        with TappedPass(tap, placements, inputs["attention_mask"].shape[1]) as tapped:
            output = model(**inputs)
        return torch.stack([output.start_logits, output.end_logits], dim=1), tapped

    def _gather(
        self, jobs: Sequence[_Job], logits: Tensor, tapped: TappedPass, results: list[_Stitched]
    ) -> None:
        tap = tapped.tap
        in_view = tapped.in_view.float().cpu().numpy() if tap.recording else None
        head = tapped.head
        log_sums = None if head is None else as_array(head.scores.logsumexp(-1, keepdim=True))
        # XLNet's classifier piece comes last.
        classifier = self.tokenizer.cls_token_id
        for row, job in enumerate(jobs):
            result, ids = results[job.example], job.inputs("input_ids")
            result.add_scores(job, logits[row], len(ids) - 1 if ids[-1] == classifier else 0)
            if in_view is not None:
                result.add_attention(job, in_view[row])
            if log_sums is not None:
                result.add_log_sums(job, log_sums[row])
            if head and tap.detailed:
                self._explain(job, head.of_example(row), tap)
            if tapped.shares:
                parts = (
                    torch.cat([layer[row] for layer in each])
                    for each in (tapped.shares, tapped.looks)
                )
                result.add_head_shares(job, *(as_array(part.T) for part in parts))

    def _scores(
        self, result: _Stitched, logits: Float[Tensor, "2 tokens"], on_cpu: np.ndarray
    ) -> tuple[Tensor, Tensor, Tensor]:
        start, end = logits
        [best] = SpanSearch(longest=self.longest_answer).best(*on_cpu)
        no_answer = result.nulls.min() - start[best.first] - end[best.last]
        return start.log_softmax(dim=0), end.log_softmax(dim=0), no_answer

    def _twin(self) -> Any:
        """A copy that shares the weights. BigBird rebuilds itself for good on a short text."""
        weights = chain(self.model.parameters(), self.model.buffers())
        return deepcopy(self.model, {id(each): each for each in weights})

    @torch.no_grad()
    def _examine(self, request: TokenizedPair) -> tuple[int, int] | None:
        """Count the layers and heads, and find out which directions can be seen."""

        def read(request: TokenizedPair) -> tuple[_Encoded, TappedPass, bool]:
            embedded, twin = self.embed([request]), self._twin()
            job = _Job(0, embedded.texts[0], embedded.texts[0].windows[0])
            _, tapped = self._forward(twin, [job], embedded, Tap(recording=True))
            kinds = [[*map(type, each.modules())] for each in (twin, self.model)]
            return job.text, tapped, kinds[0] != kinds[1]

        text, tapped, was_rebuilt = read(request)
        heads = tapped.heads_by_layer
        if was_rebuilt:
            long = " ".join([request.passage.text] * 40), request.question
            heads = read(TokenizedPair.of(*long))[1].heads_by_layer
        if len(set(heads)) != 1 or self.model.config.is_encoder_decoder:
            self.lacking = dict.fromkeys(DIRECTIONS, _UNTAPPED)
            return None
        if not tapped.in_view[0, text.question_at, text.passage_at].any():
            self.lacking = {QUESTION_TO_CONTEXT: _LOOKS_BACK_ONLY}
        return len(heads), heads[0]
