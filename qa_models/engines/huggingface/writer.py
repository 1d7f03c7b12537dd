"""A language model that writes its answer, behind the same protocol as the span readers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from ...attention.maps import ANSWER_DIRECTIONS, SIDES, MapSpec, Stage
from ...attention.tap import HeadGauge, Rewrite, Tap
from ...attention.trace import Trace
from ...errors import InputError, ModelError
from ...inquiry import AnswerToExplain, Inquiry, Options
from ...support import limits
from ...support.devices import using
from ...support.jobs import raise_if_cancelled, report_piece
from ...text.places import place_of, whole_occurrences
from ...text.tokens import Span
from ..protocol import Decoded, Embedded, Engine, as_array, pad_stack
from ..requests import TokenizedPair
from .answer_attention import AnswerPass
from .head_maps import fingerprint_of, head_points, maps_of_heads
from .head_working import ViewedHead, head_working, piece_names
from .language_model import Context, LanguageModel
from .prompts import Prompted, Prompter
from .written import Steps, Transcript, Written, WrittenTarget

_PARAMETERS_OF_BIDAF_COST = 5_000_000
_NEXT_PIECES_SHOWN = 5
# Writing one piece takes about as long as reading this many.
_TOKENS_IN_A_STEP = 10
_TRIAL = "The mill was built in 1887.", "When was it built?"


class Shares(NamedTuple):
    """Where one answer token's attention goes. An encoder-decoder has only the first three."""

    passage: float
    question: float
    prompt: float
    first_token: float
    earlier_answer: float


class NextPieces(NamedTuple):
    """At the step that completes one answer token: the piece written, then the likeliest others."""

    pieces: list[str]
    probabilities: list[float]


@dataclass(frozen=True)
class _Prompts(Embedded):
    prompts: Sequence[Prompted]
    context: Context


class WriterEngine(Engine[_Prompts, Steps]):
    directions = ANSWER_DIRECTIONS
    notices = ("A language model's probability is uncalibrated: it is that of these exact words.",)
    has_input_gradients = False
    longest_answer = 32

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.runner = LanguageModel(model)
        self.device = self.runner.device
        self.prompter = Prompter(tokenizer, self.runner.has_encoder)
        self.prompt = self.prompter.default
        own_limit = getattr(model.config, "max_position_embeddings", None)
        self.most_pieces = min(own_limit or limits.UNPLACED_PIECES, limits.PROMPT_PIECES)
        size = model.num_parameters(exclude_embeddings=True)
        self.cost_per_token = max(1, size // _PARAMETERS_OF_BIDAF_COST)
        self.head_grid = depth, heads = self._count_heads()
        self.own_maps = self.maps_in_view(Options())
        how = "cross-attention" if self.runner.has_encoder else "self-attention"
        self.own_layers = (
            Stage("Prompt", "Passage and question go into a prompt, which becomes word pieces."),
            Stage(
                "Attention",
                f"To write each piece of the answer, {depth} layers of {heads} heads look back at "
                f"the prompt, by {how}.",
                ANSWER_DIRECTIONS,
            ),
            Stage("Next piece", "The likeliest piece is written, and the model runs again."),
        )

    @cached_property
    def edit_points(self) -> tuple[MapSpec, ...]:
        return head_points(self.own_maps, self.head_grid)

    def fingerprint(self) -> str:
        return fingerprint_of(self.model)

    def maps_in_view(self, options: Options) -> tuple[MapSpec, ...]:
        return maps_of_heads(self.directions, options)

    def embed(self, requests: Sequence[TokenizedPair]) -> _Prompts:
        prompts = [self._encode(request, len(request.written)) for request in requests]
        return _Prompts(requests, prompts, self.runner.context([each.pieces for each in prompts]))

    def read(self, embedded: _Prompts, tap: Tap) -> Steps:
        """With the requests' answer forced; they all have the same one."""
        written, context = embedded.requests[0].written, embedded.context
        prompts = [*embedded.prompts] * (len(embedded.requests) // len(embedded.prompts))
        transcripts = [Transcript(self.tokenizer, written)] * len(prompts)
        is_cross = self.runner.has_encoder
        tapped = AnswerPass(tap, prompts, transcripts, is_cross, context.skipped, len(written))
        output = self.runner.force([each.pieces for each in prompts], written, context, tapped)
        self._gather(tapped)
        return output

    @torch.inference_mode()
    def run(self, requests: Sequence[TokenizedPair], options: Options) -> list[Trace]:
        """One at a time, as padding could change a close choice of piece."""
        traces = []
        for request in requests:
            with using(self.device):
                traces.append(self._write(request._replace(prompt=options.prompt), options))
        return traces

    def read_for(
        self, request: TokenizedPair, inquiry: Inquiry, gauge: HeadGauge | None = None
    ) -> tuple[WrittenTarget, Steps]:
        [trace] = self.run([request], inquiry.options)
        target = self.target(trace, inquiry.options, inquiry.answer)
        tap = self.tap_for([target.request], inquiry.options)
        tap.gauge = gauge
        return target, self.read_checked(self.embed([target.request]), tap)

    def tap_for(
        self,
        requests: Sequence[TokenizedPair],
        options: Options,
        rewrites: Mapping[str, Rewrite] | None = None,
    ) -> Tap:
        tap = super().tap_for(requests, options, rewrites)
        tap.shapes = None  # They depend on what is written.
        return tap

    def lengths(self, request: TokenizedPair, options: Options) -> tuple[int, ...]:
        """Edits have a row for every token that could be written, and one for the end."""
        return *request.lengths, max(self._cap(options), len(request.written)) + 1

    def traces(
        self, requests: Sequence[TokenizedPair], output: Steps, tap: Tap, options: Options
    ) -> list[Trace]:
        [request] = requests
        answer = Transcript(self.tokenizer, request.written).answer
        [maps] = self.recorded_maps([(*request.lengths, len(answer.tokens))], tap, options)
        steps = as_array(output[0, range(len(request.written)), list(request.written)])
        if np.isnan(steps).any():
            raise ModelError("The model's scores are not numbers.")
        tensors = {name: as_array(values[0]) for name, values in tap.kept.items()}
        tensors |= {"pieces": np.array(request.written), "log_probabilities": steps}
        if tap.detailed:
            likeliest = output[0].topk(_NEXT_PIECES_SHOWN)
            tensors |= {"likeliest": likeliest.indices.cpu().numpy()}
            tensors |= {"likeliest_log_probabilities": as_array(likeliest.values)}
        nowhere = np.empty(0, np.float32)
        texts = request.texts | {"answer": answer}
        return [Trace(nowhere, nowhere, None, maps, request.passage, texts, (), tensors)]

    def answers(self, trace: Trace, options: Options) -> Decoded:
        written, notices = self._written(trace), []
        if not written.text:
            notices.append("The model wrote nothing.")
        elif written.start is None:
            notices.append("These are the model's own words: the passage does not hold them.")
        if written.pieces[-1] not in self.runner.ends or len(written.pieces) == self._forced_end(
            options
        ):
            notices.append(
                f"The cap of {self._cap(options)} on an answer's tokens ended this answer. "
                "max_answer_tokens sets the cap."
            )
        if trace.tensors["prompt_pieces"] > (usual := self.tokenizer.model_max_length):
            notices.append(f"All was read, but this model learned from {usual:,} pieces at most.")
        if options.no_answer_threshold is not None:
            notices.append("This model cannot abstain, so no_answer_threshold changes nothing.")
        return Decoded((written,), notices=notices)

    def target(
        self, trace: Trace, options: Options, answer: AnswerToExplain | None
    ) -> WrittenTarget:
        """An answer other than the trace's own takes one more pass."""
        own = self._written(trace)
        pieces = own.pieces if answer is None else self._pieces_of(answer, own, trace)
        request = TokenizedPair.behind(trace)._replace(prompt=options.prompt, written=pieces)
        if pieces != own.pieces:
            [trace] = self._run_batch([request], options)
        total = float(trace.tensors["log_probabilities"].sum())
        rows = Transcript(self.tokenizer, pieces).rows
        return WrittenTarget(self._written(trace), request, trace, total, range(0), rows)

    def outputs(self, trace: Trace, options: Options, best: Span) -> dict[str, Sequence[Any]]:
        rows = trace.tensors["shares"].tolist() if options.attention else ()
        shares = [Shares(*row) for row in rows]
        return {"attention_shares": shares, "next_pieces": self._next_pieces(trace.tensors)}

    def _next_pieces(self, tensors: Mapping[str, np.ndarray]) -> list[NextPieces]:
        if "likeliest" not in tensors:
            return []
        written, found = tensors["pieces"].tolist(), []
        for step in Transcript(self.tokenizer, written).last_steps.values():
            likeliest = tensors["likeliest"][step], tensors["likeliest_log_probabilities"][step]
            logs = {written[step]: tensors["log_probabilities"][step]}
            logs |= zip(likeliest[0].tolist(), likeliest[1], strict=True)
            names = piece_names(self.tokenizer, [*logs])
            found.append(NextPieces(names, [*map(math.exp, logs.values())]))
        return found

    def _cap(self, options: Options) -> int:
        cap = int(options.max_answer_tokens or self.longest_answer)
        if cap > limits.WRITTEN_PIECES:
            raise InputError(f"A written answer may have {limits.WRITTEN_PIECES} tokens at most.")
        return cap

    def _forced_end(self, options: Options) -> int | None:
        """The step at which a model such as BART is made to end."""
        return None if self.runner.settings.forced_eos_token_id is None else self._cap(options)

    def _encode(self, request: TokenizedPair, answer_pieces: int) -> Prompted:
        prompted = self.prompter.encode(request)
        room = self.most_pieces - (0 if self.runner.has_encoder else answer_pieces)
        if len(prompted.pieces) > room or answer_pieces >= self.most_pieces:
            raise InputError(
                f"The passage is too long for this model: with the question and prompt it has "
                f"{len(prompted.pieces):,} word pieces, and the answer may take {answer_pieces:,}. "
                f"The limit is {self.most_pieces:,}."
            )
        return prompted

    def _write(self, request: TokenizedPair, options: Options) -> Trace:
        # The attention always counts, as it tells which of several places an answer came from.
        tap, cap = self.tap_for([request], options.changed(attention=True)), self._cap(options)
        prompted, transcript = self._encode(request, cap), Transcript(self.tokenizer)
        tapped = AnswerPass(tap, [prompted], [transcript], self.runner.has_encoder)

        def on_piece(piece: int) -> None:
            transcript.add(piece)
            raise_if_cancelled(self.cost_per_token * _TOKENS_IN_A_STEP)
            report_piece("Writing the answer", len(transcript.pieces), cap)

        output = self.runner.write(prompted.pieces, cap, tapped, on_piece)
        self._gather(tapped)
        tap.check_complete()
        return self.traces(
            [request._replace(written=tuple(transcript.pieces))], output, tap, options
        )[0]

    def _gather(self, tapped: AnswerPass) -> None:
        """From pieces and steps to our tokens, for a pass over one example."""
        tap, prompted, transcript = tapped.tap, tapped.prompts[0], tapped.transcripts[0]
        regions = [prompted.regions[SIDES[direction][1]] for direction in self.directions]
        passage = regions[0].alignment
        tap.kept["prompt_pieces"] = torch.tensor([len(prompted.pieces)])
        if tap.gauge is not None:
            by_head = torch.stack(tapped.gauged).cpu()
            tap.gauge.shares = torch.stack([by_head[..., at].sum(dim=-1) for at, _ in regions])
            looks = passage.total(by_head[..., regions[0].at].flatten(0, 1).T.numpy())
            tap.gauge.looks = looks.T.reshape(*by_head.shape[:2], -1)
        if not tap.recording:
            return
        steps = as_array(pad_stack([*tapped.viewed[0].values(), tapped.overall[0]], 0))
        overall, steps = steps[-1, : passage.piece_count], steps[:-1]
        rows = np.zeros((len(transcript.answer.tokens) + 1, steps.shape[1]), np.float32)
        np.add.at(rows, transcript.rows[: len(steps)], steps)
        rows = rows[:-1] / np.maximum(rows[:-1].sum(axis=1, keepdims=True), np.float32(1e-30))
        for direction, (at, alignment) in zip(self.directions, regions, strict=True):
            tap.maps[direction] = torch.from_numpy(alignment.total(rows[:, at].T).T[None])
        kinds = np.full(rows.shape[1], Shares._fields.index("earlier_answer"))
        kinds[: len(prompted.pieces)] = Shares._fields.index("prompt")
        kinds[0] = Shares._fields.index("prompt" if tapped.is_cross else "first_token")
        for side, region in prompted.regions.items():
            kinds[region.at] = Shares._fields.index(side)
        tap.kept["shares"] = torch.from_numpy(rows @ np.eye(len(Shares._fields))[kinds])[None]
        tap.kept["overall"] = torch.from_numpy(passage.total(overall[:, None]).T)
        if head := tapped.lone_head:
            self._explain(head, tap, prompted, transcript)
        if tap.detailed:
            ids = torch.tensor(prompted.pieces, device=self.device)
            vectors = as_array(self.model.get_input_embeddings()(ids))
            pooled = (torch.from_numpy(links.mean(vectors[at]))[None] for at, links in regions)
            tap.show(self.own_layers[0].name, *pooled)

    def _explain(
        self, head: ViewedHead, tap: Tap, prompted: Prompted, transcript: Transcript
    ) -> None:
        """One head's scores over tokens and, for a detailed pass, its arithmetic over pieces."""
        steps, pieces = transcript.last_steps, [*prompted.pieces, *transcript.pieces]
        at = [steps.get(row, -1) for row in range(len(transcript.answer.tokens))]
        log_sums = head.scores.logsumexp(dim=-1, keepdim=True)[at].cpu()
        for direction in self.directions:
            tap.scores[direction] = tap.maps[direction].log() + log_sums
            if tap.detailed:
                region, alignment = prompted.regions[SIDES[direction][1]]
                links = alignment.links(slice(0, alignment.piece_count))
                columns = dict(links.places(region.start))
                names = piece_names(self.tokenizer, pieces[: head.scores.shape[1]])
                written = piece_names(self.tokenizer, transcript.pieces)
                tap.workings[direction] = [head_working(head, steps, columns, names, written)]

    def _written(self, trace: Trace) -> Written:
        """Of several places that hold its text, the most attended is marked."""
        passage, text = trace.texts["passage"], trace.texts["answer"].text
        looks = trace.tensors.get("overall", np.zeros(len(passage.tokens)))
        places = whole_occurrences(passage, text)
        words = max(places, key=lambda words: looks[words].sum(), default=None)
        start, end = (
            (passage.tokens[words[0]].start, passage.tokens[words[-1]].end)
            if words
            else (None, None)
        )
        probability = math.exp(trace.tensors["log_probabilities"].sum())
        return Written(text, start, end, probability, tuple(trace.tensors["pieces"].tolist()))

    def _pieces_of(self, answer: AnswerToExplain, own: Written, trace: Trace) -> tuple[int, ...]:
        if isinstance(answer, Written) and self._spells(answer):
            return answer.pieces
        passage = trace.texts["passage"].text
        place = place_of(passage, answer)
        text = place if isinstance(place, str) else passage[slice(*place)]
        if text == own.text:
            return own.pieces
        if not text or len(text) > limits.QUESTION_CHARACTERS:
            raise InputError("The answer to explain is empty, or far too long.")
        runner = self.runner
        if not (runner.has_encoder or self.prompter.is_chat):
            # A plain decoder goes on with the line, and has not learned to end an answer.
            return tuple(self.prompter.encode_answer(f" {text}"))
        opening = [each for each in [runner.settings.forced_bos_token_id] if each is not None]
        ending = own.pieces[-1:] if own.pieces[-1] in runner.ends else runner.ends[:1]
        return *opening, *self.prompter.encode_answer(text), *ending

    def _spells(self, answer: Written) -> bool:
        """Another model's pieces mean nothing to this one."""
        if max(answer.pieces) >= self.model.get_input_embeddings().num_embeddings:
            return False
        return Transcript(self.tokenizer, answer.pieces).answer.text == answer.text

    @torch.inference_mode()
    def _count_heads(self) -> tuple[int, int]:
        prompted = self.prompter.encode(TokenizedPair.of(*_TRIAL))
        context = self.runner.context([prompted.pieces])
        tapped = AnswerPass(Tap(), [prompted], [], self.runner.has_encoder, context.skipped)
        self.runner.force([prompted.pieces], [0], context, tapped)
        heads = list(tapped.heads_by_layer.values())
        if len(set(heads)) != 1:
            raise ModelError("its layers do not attend in a way that SpanScope can follow")
        return len(heads), heads[0]
