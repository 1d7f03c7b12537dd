"""A Hugging Face extractive QA model behind the same protocol as our networks."""

import inspect
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ...attention.axes import Axis
from ...attention.maps import DIRECTIONS, QUESTION_TO_CONTEXT, MapSpec, Side, Stage
from ...attention.square import Square
from ...attention.tap import Tap
from ...attention.working import Working
from ...data.batch import group_by_length
from ...errors import InputError
from ...inquiry import Options
from ...networks.base import Scores
from ...support.jobs import report_piece
from ...text.windows import Window, cut_windows
from ..decoding import SpanSearch
from ..protocol import Embedded, Features, as_array, as_arrays, pad_stack
from ..requests import TokenizedPair
from ..spans import SpanEngine
from .base import INPUT, SELF, HuggingFaceEngine
from .function_mode import CaughtSoftmax
from .head_working import head_working
from .pieces import Alignment, offsets_of, pool_attention
from .recorder import Placement, Recorder

# Models learn to answer in windows of the first size. The second is for a text that is only read.
_WINDOW_PIECES, _PIECES_READ = 384, 512
_CANNOT_ANSWER = (
    "This model has not been trained for extractive question answering, nor to write. Its "
    "attention can still be seen: under Heads on the page, or with self_attention in Python."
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
    """A whole passage, and its question if it has one, as pieces. `at` says where each lies."""

    inputs: dict[str, list[int]]
    at: dict[Side, slice]
    alignments: dict[Side, Alignment]
    windows: list[Window]


class _Job(NamedTuple):
    """One window of one example."""

    example: int
    text: _Encoded
    window: Window

    def of(self, values: Sequence[int]) -> list[int]:
        """Those of the whole text's values that lie in this window."""
        at, read = self.text.at["passage"], self.window.read
        return [*values[: at.start], *values[at][read], *values[at.stop :]]

    @property
    def ids(self) -> list[int]:
        return self.of(self.text.inputs["input_ids"])

    def place_of(self, pieces: slice) -> slice:
        """Where those pieces of the passage lie in this window's sequence."""
        shift = self.text.at["passage"].start - self.window.read.start
        return slice(pieces.start + shift, pieces.stop + shift)

    def placement(self) -> Placement:
        text, read = self.text, {"passage": self.window.read}
        texts = {s: (at.start, text.alignments[s].links(read.get(s))) for s, at in text.at.items()}
        return Placement(self.example, texts, self.of(range(len(text.inputs["input_ids"]))))


@dataclass(frozen=True)
class _Pieces(Embedded):
    """Input vectors are looked up window by window, unless others have been given."""

    texts: Sequence[_Encoded]
    table: torch.nn.Module
    given: Features | None = None

    def features(self) -> Features:
        [text] = self.texts
        ids = torch.tensor([text.inputs["input_ids"]], device=next(self.table.parameters()).device)
        return [self.table(ids[:, text.at[side]]) for side in ("passage", "question")]

    def repeated(self, count: int, features: Features | None = None) -> Self:
        requests, texts = [*self.requests] * count, [*self.texts] * count
        return replace(self, requests=requests, texts=texts, given=features)

    def per_token(self, side: Side, values: Float[np.ndarray, " units"]) -> np.ndarray:
        return self.texts[0].alignments[side].total(values[:, None])[:, 0]


class _Stitched:
    """One example's results, gathered window by window.

    Room for all is made first: small arrays kept between a window's large ones fragment the heap.
    """

    def __init__(self, text: _Encoded, tap: Tap, device: torch.device) -> None:
        self.text = text
        self.logits = torch.zeros(2, text.alignments["passage"].piece_count, device=device)
        self.nulls = torch.zeros(len(text.windows), device=device)
        heads = tap.gauge.gates[0].numel() if tap.gauge else 0
        self.blocks = {spec: _Block(spec, text, tap, heads) for spec in tap.specs.values()}

    def add_scores(self, job: _Job, logits: Float[Tensor, "2 pieces"], null_at: int) -> None:
        self.logits[:, job.window.owned] = logits[:, job.place_of(job.window.owned)]
        self.nulls[self.text.windows.index(job.window)] = logits[:, null_at].sum()


class _Block:
    """One direction's part of the attention. A question's row is in every window."""

    def __init__(self, spec: MapSpec, text: _Encoded, tap: Tap, heads: int) -> None:
        self.spec, self.windows = spec, len(text.windows)
        self.rows, self.columns = text.alignments[spec.looker], text.alignments[spec.looked_at]
        rows, columns = self.rows.piece_count, self.columns.piece_count
        self.weights = np.zeros((rows, columns * tap.recording), np.float32)
        self.share, self.log_sums = np.zeros((2, rows, 1), np.float32)
        self.head_shares = np.zeros((rows, heads), np.float32)
        self.head_looks = np.zeros((columns, heads), np.float32)
        self.workings: list[Working] = []

    def add(self, job: _Job, weights: np.ndarray, log_sums: np.ndarray | None) -> None:
        asked, owned, read = job.text.at["question"], job.window.owned, job.window.read
        here = job.place_of(owned)
        if self.spec.looker == "passage":
            self.weights[owned] = weights[here, asked]
            self.share[owned, 0] = weights[here, asked].sum(axis=1)
            if log_sums is not None:
                self.log_sums[owned] = log_sums[here]
            return
        self.weights[:, owned] = weights[asked, here]
        self.share[:, 0] += weights[asked, job.place_of(read)].sum(axis=1) / self.windows
        if log_sums is not None:
            # With a softmax in each of several windows, a question word has no one score.
            self.log_sums[:] = log_sums[asked] if self.windows == 1 else np.nan

    def add_heads(self, job: _Job, weights: Float[Tensor, "heads rows columns"]) -> None:
        shares, looks = as_arrays([weights.sum(dim=2).T, weights.sum(dim=1).T])
        if self.spec.looker == "passage":
            self.head_shares[job.window.owned] = shares[job.window.owned_within]
        else:
            self.head_shares += shares / self.windows
            self.head_looks[job.window.owned] = looks[job.window.owned_within]

    def pooled(self) -> tuple[Tensor, Tensor]:
        """Weights over tokens, of which a row adds up to its share, and a lone head's scores."""
        weights = pool_attention(self.weights, self.rows, self.columns) * self.rows.mean(self.share)
        pooled = torch.from_numpy(weights)
        return pooled, pooled.log() + torch.from_numpy(self.rows.mean(self.log_sums))


class TransformerEngine(HuggingFaceEngine[_Pieces, Scores], SpanEngine[_Pieces]):
    """Without `can_answer`, the model has no QA head, and only its whole attention can be read."""

    notices: tuple[str, ...] = (
        "A transformer's probabilities are its own: SpanScope has not calibrated them.",
    )
    cost_per_token = 8

    def __init__(self, model: Any, tokenizer: Any, *, can_answer: bool = True) -> None:
        super().__init__(model, tokenizer)
        model.set_attn_implementation("eager")
        self.can_answer = can_answer
        # XLNet has no limit on positions, and says -1. RoBERTa's first two are not for text.
        positions = getattr(model.config, "max_position_embeddings", -1)
        table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
        spare = 0 if positions >= _PIECES_READ and getattr(table, "padding_idx", 0) is None else 2
        room = positions - spare if positions > 0 else _PIECES_READ
        self.most_pieces = min(_PIECES_READ, tokenizer.model_max_length, room)
        probes = [TokenizedPair.of(_PROBE_PASSAGE, question) for question in _UNANSWERABLE_PROBES]
        self._examine(probes[0])
        takes_vectors = "inputs_embeds" in inspect.signature(model.forward).parameters
        self.has_input_gradients = takes_vectors and self.head_grid is not None
        names = tuple(spec.name for spec in self.own_maps)
        self.own_layers = (
            Stage(
                "Word pieces",
                "Question and passage become one sequence of word pieces, with special tokens "
                "around them, and each piece gets a vector.",
            ),
            Stage(
                "Self-attention",
                f"{self.layers_in_words.capitalize()} read the sequence. In each head, every piece "
                "looks at all the pieces.",
                names,
            ),
            Stage("Output", "Each piece is scored as the answer's start and end."),
        )
        if can_answer:
            doubts = [trace.no_answer or 0 for trace in self.run(probes, Options(attention=False))]
            self.can_abstain = bool(np.median(doubts) > 0)

    def axes(self, request: TokenizedPair, options: Options) -> Mapping[Side, Axis]:
        if not self.edits_whole(options):
            return {}
        text = self._encode(request)
        return {INPUT: self.axis(INPUT, text.inputs["input_ids"], text.at, "special")}

    def squares(self, request: TokenizedPair, options: Options, around: int) -> list[Square]:
        embedded, tap = self.embed([request]), self.tap_for([request], options)
        [text] = embedded.texts
        piece = around - text.at["passage"].start
        window = next((w for w in text.windows if piece < w.owned.stop), text.windows[-1])
        job = _Job(0, text, window)
        _, recorder = self._forward(self.model, [job], embedded, tap, keeps_all=True)
        axis = self.axis(
            INPUT, job.ids, text.at | {"passage": job.place_of(window.read)}, "special"
        )
        return [recorder.square(self.whole_maps[0], axis, axis, len(text.inputs["input_ids"]))]

    def embed(self, requests: Sequence[TokenizedPair]) -> _Pieces:
        texts = [self._encode(request) for request in requests]
        return _Pieces(requests, texts, self.model.get_input_embeddings())

    def read(self, embedded: _Pieces, tap: Tap) -> Scores:
        if not self.can_answer:
            raise InputError(_CANNOT_ANSWER)
        results = [_Stitched(text, tap, self.device) for text in embedded.texts]
        jobs = [_Job(n, text, w) for n, text in enumerate(embedded.texts) for w in text.windows]
        costs = [self.cost_per_token * len(job.ids) for job in jobs]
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
            model = self.model if self.head_grid else self._twin()
            logits, recorder = forward(model, batch, embedded, tap)
            self._gather(batch, logits, recorder, results)
        self._record(results, tap)
        if tap.detailed:
            sides = zip(("passage", "question"), map(as_array, embedded.features()), strict=True)
            pooled = (embedded.texts[0].alignments[side].mean(each[0]) for side, each in sides)
            tap.show(self.own_layers[0].name, *(torch.from_numpy(each[None]) for each in pooled))
        logits_by_token = [each.text.alignments["passage"].best(each.logits) for each in results]
        cuts = (each.passage.cuts(each.tokens.passage) for each in embedded.requests)
        scores = map(self._scores, results, logits_by_token, as_arrays(logits_by_token), cuts)
        starts, ends, doubts = zip(*scores, strict=True)
        return Scores(
            pad_stack(starts, -torch.inf), pad_stack(ends, -torch.inf), torch.stack(doubts)
        )

    def _record(self, results: Sequence[_Stitched], tap: Tap) -> None:
        for spec, first in results[0].blocks.items():
            if tap.recording:
                pooled = zip(*(each.blocks[spec].pooled() for each in results), strict=True)
                weights, scores = (pad_stack(each, 0) for each in pooled)
                lone = scores if tap.lone_head else None
                tap.record_pooled(spec.name, weights, lone, first.workings)
            if tap.gauge is not None:
                looks = (
                    None if spec.looker == "passage" else first.columns.total(first.head_looks).T
                )
                tap.gauge.measure(spec.name, first.rows.mean(first.head_shares).mean(axis=0), looks)

    def _encode(self, request: TokenizedPair) -> _Encoded:
        sides = ("question", "passage") if request.question else ("passage",)
        texts = request.texts
        pieces = self.tokenizer(
            *(texts[side].text for side in sides),
            return_offsets_mapping=True,
            return_attention_mask=True,
            verbose=False,
        )
        offsets, owners = offsets_of(pieces), pieces.sequence_ids()
        del pieces["offset_mapping"]
        if not {*range(len(sides))} <= set(owners):
            raise InputError("This model's tokenizer finds nothing to read in the input.")
        at = {
            s: slice(owners.index(n), owners.index(n) + owners.count(n))
            for n, s in enumerate(sides)
        }
        size, count = self.most_pieces, owners.count(len(sides) - 1)
        size = min(size, _WINDOW_PIECES) if request.question and self.can_answer else size
        if (room := size - (len(owners) - count)) < size // 3:
            raise InputError("The question is too long to leave this model room for the passage.")
        alignments = {side: Alignment(offsets[at[side]], texts[side].tokens) for side in sides}
        return _Encoded(dict(pieces), at, alignments, cut_windows(count, room))

    def _forward(
        self, model: Any, jobs: Sequence[_Job], embedded: _Pieces, tap: Tap, keeps_all: bool = False
    ) -> tuple[Float[Tensor, "windows 2 pieces"] | None, Recorder]:
        padding, inputs = {"input_ids": self.tokenizer.pad_token_id or 0}, {}
        for name in jobs[0].text.inputs:
            rows = [torch.tensor(job.of(job.text.inputs[name])) for job in jobs]
            inputs[name] = pad_stack(rows, padding.get(name, 0)).to(self.device)
        if embedded.given is not None:
            passages, questions = embedded.given
            vectors = inputs["inputs_embeds"] = embedded.table(inputs.pop("input_ids"))
            for row, job in enumerate(jobs):
                vectors[row, job.text.at["question"]] = questions[job.example]
                vectors[row, job.place_of(job.window.read)] = passages[job.example, job.window.read]
        recorder = Recorder(tap, self.blocks, [job.placement() for job in jobs], keeps_all)
        with CaughtSoftmax(recorder, SELF, inputs["attention_mask"].shape[1]):
            output = model(**inputs)
        if not self.can_answer:
            return None, recorder
        return torch.stack([output.start_logits, output.end_logits], dim=1), recorder

    def _gather(
        self, jobs: Sequence[_Job], logits: Tensor, recorder: Recorder, results: list[_Stitched]
    ) -> None:
        tap, windows = recorder.tap, range(len(jobs))
        viewed = sum(len(tap.heads_in_view(*each)) for each in recorder.heads[SELF].items())
        is_recorded = tap.recording and bool(tap.specs)
        weights = as_arrays([recorder.in_view(n) / viewed for n in windows if is_recorded])
        log_sums = as_arrays([recorder.log_sums(n) for n in windows if tap.lone_head])
        for n, job in enumerate(jobs):
            result, ids = results[job.example], job.ids
            # XLNet's classifier piece comes last.
            null_at = len(ids) - 1 if ids[-1] == self.tokenizer.cls_token_id else 0
            result.add_scores(job, logits[n], null_at)
            for spec, block in result.blocks.items():
                if weights:
                    block.add(job, weights[n], log_sums[n] if log_sums else None)
                if tap.gauge is not None:
                    block.add_heads(job, torch.cat(recorder.gauged[n, spec.direction]))
                if tap.detailed and tap.lone_head:
                    block.workings.append(self._working(recorder, n, job, spec))

    def _working(self, recorder: Recorder, n: int, job: _Job, spec: MapSpec) -> Working:
        """In one window, each token's row is that of its first piece."""
        first, links = recorder.placements[n].run(spec.looker)
        if spec.looker == "passage":
            owned = job.window.owned
            first, links = job.place_of(owned).start, job.text.alignments["passage"].links(owned)
        rows = dict(sorted({token: at for at, token in reversed(links.places(first))}.items()))
        return head_working(recorder, n, spec, rows, self.names(job.ids))

    def _scores(
        self,
        result: _Stitched,
        logits: Float[Tensor, "2 tokens"],
        on_cpu: np.ndarray,
        cuts: tuple[int, ...],
    ) -> tuple[Tensor, Tensor, Tensor]:
        start, end = logits
        [best] = SpanSearch(longest=self.longest_answer, cuts=cuts).best(*on_cpu)
        no_answer = result.nulls.min() - start[best.first] - end[best.last]
        return start.log_softmax(dim=0), end.log_softmax(dim=0), no_answer

    def _twin(self) -> Any:
        """A copy that shares the weights. BigBird rebuilds itself for good on a short text."""
        weights = chain(self.model.parameters(), self.model.buffers())
        return deepcopy(self.model, {id(each): each for each in weights})

    @torch.no_grad()
    def _examine(self, request: TokenizedPair) -> None:
        """Count the layers and heads, and find out which directions can be seen."""

        def read(request: TokenizedPair) -> tuple[_Encoded, Recorder, bool]:
            embedded, twin = self.embed([request]), self._twin()
            job = _Job(0, embedded.texts[0], embedded.texts[0].windows[0])
            _, recorder = self._forward(twin, [job], embedded, Tap(recording=True))
            kinds = [[*map(type, each.modules())] for each in (twin, self.model)]
            return job.text, recorder, kinds[0] != kinds[1]

        text, recorder, was_rebuilt = read(request)
        heads = recorder.heads
        if was_rebuilt:
            long = " ".join([request.passage.text] * 40), request.question
            heads = read(TokenizedPair.of(*long))[1].heads
        heads = {} if self.model.config.is_encoder_decoder else heads
        if (
            heads.get(SELF)
            and not recorder.in_view(0)[text.at["question"], text.at["passage"]].any()
        ):
            self.lacking = {QUESTION_TO_CONTEXT: _LOOKS_BACK_ONLY}
        self.declare(heads, {each: SELF for each in DIRECTIONS if each not in self.lacking})
