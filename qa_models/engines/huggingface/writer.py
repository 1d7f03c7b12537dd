"""A language model that writes its answer, behind the same protocol as the span readers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from ...attention.axes import Axis
from ...attention.maps import (
    ANSWER_DIRECTIONS,
    DIRECTIONS,
    QUESTION_TO_CONTEXT,
    Lengths,
    MapSpec,
    Side,
    Stage,
)
from ...attention.square import Square
from ...attention.tap import HeadGauge, Tap
from ...attention.trace import Trace
from ...attention.working import Working
from ...errors import InputError, ModelError
from ...inquiry import AnswerToExplain, Inquiry, Options
from ...options import option_name
from ...support import limits
from ...support.devices import using
from ...support.jobs import raise_if_cancelled, report_piece
from ...text.places import place_of, whole_occurrences
from ...text.tokens import Span
from ..protocol import Decoded, Embedded, as_array, as_arrays
from ..requests import TRIAL, TokenizedPair
from .attention_function import FusedPass
from .base import CROSS, DECODER, ENCODER, INPUT, OUTPUT, SELF, HuggingFaceEngine
from .head_working import head_working
from .language_model import Context, LanguageModel
from .prompts import Prompted, Prompter, what_to_switch_off
from .recorder import Placement, Recorder
from .spelling import as_seen, places_as_seen, unreadable_characters
from .written import Steps, Transcript, Written, WrittenTarget

_PARAMETERS_OF_BIDAF_COST = 5_000_000
_NEXT_PIECES_SHOWN, _CHARACTERS_SHOWN = 5, 8
# Writing one piece takes about as long as reading this many.
_TOKENS_IN_A_STEP = 10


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


class WriterEngine(HuggingFaceEngine[_Prompts, Steps]):
    directions = ANSWER_DIRECTIONS
    notices: tuple[str, ...] = (
        "A language model's probability is uncalibrated: it is that of these exact words.",
    )
    has_input_gradients = False
    longest_answer = 32

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model, tokenizer)
        self.runner = LanguageModel(model)
        self.prompter = Prompter(tokenizer, self.runner.has_encoder)
        self.prompt = self.prompter.default
        own_limit = getattr(self.runner.config, "max_position_embeddings", None)
        self.most_pieces = min(own_limit or limits.UNPLACED_PIECES, limits.PROMPT_PIECES)
        size = model.num_parameters(exclude_embeddings=True)
        self.cost_per_token = max(1, size // _PARAMETERS_OF_BIDAF_COST)
        self._encoder = {*model.get_encoder().modules()} if self.runner.has_encoder else set()
        self._examine()
        self._rounding = self.runner.logit_rounding(
            self._encode(TokenizedPair.of(*TRIAL), 0).pieces
        )
        how = "cross-attention" if self.runner.has_encoder else "self-attention"
        self.own_layers = (
            Stage("Prompt", "Passage and question go into a prompt, which becomes word pieces."),
            Stage(
                "Attention",
                f"To write each piece of the answer, {self.layers_in_words} look back at the prompt"
                + (f", by {how}." if self.head_grid else "."),
                tuple(spec.name for spec in self.own_maps),
            ),
            Stage("Next piece", "The likeliest piece is written, and the model runs again."),
        )

    def axes(self, request: TokenizedPair, options: Options) -> Mapping[Side, Axis]:
        return self._axes(request, options) if self.edits_whole(options) else {}

    def squares(self, request: TokenizedPair, options: Options, around: int) -> list[Square]:
        """The answer is forced, so one pass has every row."""
        request, tap = request._replace(prompt=options.prompt), self.tap_for([request], options)
        recorder, axes = self._read_whole(request, tap), self._axes(request, options)
        specs = [spec for spec in self.whole_maps if spec.looker in axes]
        return [recorder.square(spec, axes[spec.looker], axes[spec.looked_at]) for spec in specs]

    def embed(self, requests: Sequence[TokenizedPair]) -> _Prompts:
        prompts = [self._encode(request, len(request.written)) for request in requests]
        return _Prompts(requests, prompts, self.runner.context([each.pieces for each in prompts]))

    def read(self, embedded: _Prompts, tap: Tap) -> Steps:
        """With the requests' answer forced; they all have the same one."""
        written, context = embedded.requests[0].written, embedded.context
        prompts = [*embedded.prompts] * (len(embedded.requests) // len(embedded.prompts))
        pieces, transcript = [each.pieces for each in prompts], Transcript(self.tokenizer, written)
        # What was read before any tap is read again if the edits reach it.
        is_stale = bool(tap.whole_edits) or any(
            spec.head_name(*head) in tap.rewrites
            for spec in (self.other_edit_points if tap.rewrites else ())
            for head in spec.heads
        )
        context = Context([], 0) if is_stale else context
        tapped = self._pass(tap, prompts, transcript, context.skipped)
        if is_stale and self.runner.has_encoder:
            with tapped.active():
                context = self.runner.context(pieces)
        output = self.runner.force(pieces, written, context, tapped)
        self._gather(tapped, prompts[0], transcript)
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
        tap = self.tap_for([target.request], inquiry.options, gauge=gauge)
        return target, self.read_checked(self.embed([target.request]), tap)

    def lengths(self, request: TokenizedPair, options: Options) -> Lengths:
        """Edits have a row for every token that could be written, and one for the end."""
        lengths = {**super().lengths(request, options)}
        lengths["answer"] = room = max(self._cap(options), len(request.written)) + 1
        if (grown := OUTPUT if self.runner.has_encoder else INPUT) in lengths and request.question:
            lengths[grown] += room
        return {OUTPUT: 0} | lengths

    def traces(
        self, requests: Sequence[TokenizedPair], output: Steps, tap: Tap, options: Options
    ) -> list[Trace]:
        [request] = requests
        answer = Transcript(self.tokenizer, request.written).answer
        texts = request.texts | {"answer": answer}
        lengths = {side: len(text.tokens) for side, text in texts.items()}
        [maps] = self.recorded_maps([lengths], tap, options)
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
        axes = self.axes(request, options)
        return [Trace(nowhere, nowhere, None, maps, request.passage, texts, (), tensors, axes)]

    def answers(self, trace: Trace, options: Options) -> Decoded:
        written, notices = self._written(trace), []
        request = TokenizedPair.behind(trace)._replace(prompt=options.prompt)
        if not written.text:
            notices.append("The model wrote nothing.")
        elif written.start is None and self.prompter.is_copied(written.text, request):
            notices.append("These words were copied from the prompt, not found in the passage.")
        elif written.start is None:
            notices.append("These are the model's own words: the passage does not hold them.")
        if unread := unreadable_characters(self.tokenizer, request.passage.text + request.question):
            shown = ", ".join(f"“{each}”" for each in unread[:_CHARACTERS_SHOWN])
            notices.append(
                f"This model cannot read {shown}{'…' if unread[_CHARACTERS_SHOWN:] else '.'} "
                "What it cannot read is missing from its answer."
            )
        has_ended = written.pieces[-1] in self.runner.ends or self.prompter.ends_line(
            written.pieces
        )
        if not has_ended or len(written.pieces) == self._forced_end(options):
            notices.append(
                f"The cap of {self._cap(options)} on an answer's tokens ended this answer. "
                f"{option_name('max_answer_tokens')} sets the cap."
            )
        if trace.tensors.get("prompt_pieces", 0) > (usual := self.tokenizer.model_max_length):
            notices.append(f"All was read, but this model learned from {usual:,} pieces at most.")
        if options.no_answer_threshold is not None:
            option = option_name("no_answer_threshold")
            notices.append(f"This model cannot abstain, so {option} changes nothing.")
        return Decoded((written,), notices=notices)

    def target(
        self, trace: Trace, options: Options, answer: AnswerToExplain | None
    ) -> WrittenTarget:
        """An answer other than the trace's own takes one more pass.

        So does one written in half precision, as tools compare it with passes of that kind.
        """
        own = self._written(trace)
        pieces = own.pieces if answer is None else self._pieces_of(answer, own, trace)
        request = TokenizedPair.behind(trace)._replace(prompt=options.prompt, written=pieces)
        if pieces != own.pieces or (self.model.dtype.itemsize < 4 and "stepwise" in trace.tensors):
            [trace] = self._run_batch([request], options)
        steps = trace.tensors["log_probabilities"]
        # A step feels the rounding of its scores as far as other pieces had a chance.
        rounding = self._rounding * float(np.linalg.norm(np.expm1(steps)))
        rows = Transcript(self.tokenizer, pieces).rows
        span, total = self._written(trace), float(steps.sum())
        return WrittenTarget(span, request, trace, total, range(0), rows, rounding=rounding)

    def outputs(self, trace: Trace, options: Options, best: Span) -> dict[str, Sequence[Any]]:
        rows = trace.tensors["shares"].tolist() if options.attention and self.head_grid else ()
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
            names = [self.names([each])[0] for each in logs]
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
        if request.question:
            prompted = self.prompter.encode(request)
        else:
            prompted = Prompted(self.tokenizer(request.passage.text, verbose=False).input_ids, {})
        room = self.most_pieces - (0 if self.runner.has_encoder else answer_pieces)
        if len(prompted.pieces) > room or answer_pieces >= self.most_pieces:
            raise InputError(
                f"The passage is too long for this model: with the question and prompt it has "
                f"{len(prompted.pieces):,} word pieces, and the answer may take {answer_pieces:,}. "
                f"The limit is {self.most_pieces:,}."
                + what_to_switch_off(request, prompted, len(prompted.pieces) - room)
            )
        return prompted

    def _write(self, request: TokenizedPair, options: Options) -> Trace:
        # The attention always counts, as it tells which of several places an answer came from.
        recorded, cap = options.changed(attention=True, detailed=False), self._cap(options)
        tap, prompted = self.tap_for([request], recorded), self._encode(request, cap)
        self.prompter.refuse_reasoning(prompted)
        transcript = Transcript(self.tokenizer)
        tapped = self._pass(tap, [prompted], transcript)

        def on_piece(piece: int) -> bool:
            transcript.add(piece)
            raise_if_cancelled(self.cost_per_token * _TOKENS_IN_A_STEP)
            report_piece("Writing the answer", len(transcript.pieces), cap)
            return self.prompter.ends_line(transcript.pieces)

        output = self.runner.write(prompted.pieces, cap, tapped, on_piece)
        request = request._replace(written=tuple(transcript.pieces))
        if options.detailed:  # One more pass holds every step's vectors at once.
            return self._run_batch([request], options)[0]
        self._gather(tapped, prompted, transcript)
        tap.check_complete()
        tap.keep("stepwise", lambda: torch.ones(1))
        return self.traces([request], output, tap, options)[0]

    def _pass(
        self,
        tap: Tap,
        prompts: Sequence[Prompted],
        transcript: Transcript,
        skipped: int = 0,
        keeps_all: bool = False,
    ) -> FusedPass:
        placements = [
            Placement(
                n,
                {side: (at.start, each.links()) for side, (at, each) in prompted.regions.items()},
                # In a decoder, the prompt's last position writes the answer's first piece.
                first_step=0 if self.runner.has_encoder else len(prompted.pieces) - 1,
                steps=transcript.rows,
            )
            for n, prompted in enumerate(prompts)
        ]
        return FusedPass(Recorder(tap, self.blocks, placements, keeps_all), self._encoder, skipped)

    def _sequences(self, request: TokenizedPair) -> tuple[Prompted, dict[Side, list[int]]]:
        """The pieces along each axis. The piece that ends an answer is never read."""
        prompted, written = self._encode(request, len(request.written)), [*request.written]
        written = written[:-1] if written and written[-1] in self.runner.ends else written
        if not self.runner.has_encoder:
            return prompted, {INPUT: prompted.pieces + written}
        output = {OUTPUT: [self.runner.settings.decoder_start_token_id, *written]}
        return prompted, {INPUT: prompted.pieces} | (output if request.question else {})

    def _axes(self, request: TokenizedPair, options: Options) -> dict[Side, Axis]:
        prompted, sequences = self._sequences(request._replace(prompt=options.prompt))
        texts = {side: region.at for side, region in prompted.regions.items()}
        parts = {
            INPUT: (
                texts | {"answer": slice(len(prompted.pieces), None)},
                "prompt" if texts else "passage",
            ),
            OUTPUT: ({}, "answer"),
        }
        return {name: self.axis(name, ids, *parts[name]) for name, ids in sequences.items()}

    def _read_whole(self, request: TokenizedPair, tap: Tap) -> Recorder:
        prompted, sequences = self._sequences(request)
        ids = {name: torch.tensor([each], device=self.device) for name, each in sequences.items()}
        transcript = Transcript(self.tokenizer, request.written)
        tapped = self._pass(tap, [prompted], transcript, keeps_all=True)
        with tapped.active():
            if OUTPUT in ids:
                self.model(ids[INPUT], decoder_input_ids=ids[OUTPUT], use_cache=False)
            elif self.runner.has_encoder:
                self.model.get_encoder()(ids[INPUT])
            else:
                self.model.base_model(ids[INPUT], use_cache=False)
        return tapped.recorder

    def _gather(self, tapped: FusedPass, prompted: Prompted, transcript: Transcript) -> None:
        """From pieces and steps to our tokens, for a pass over one example."""
        recorder, tap, count = tapped.recorder, tapped.recorder.tap, len(transcript.answer.tokens)
        passage = prompted.regions["passage"].alignment
        for spec in self.own_maps if tap.gauge else ():
            assert tap.gauge is not None
            writing = sum(row < count for row in transcript.rows[:-1])
            by_head = as_array(torch.cat(recorder.gauged[0, spec.name])[:, :writing].mean(dim=1))
            looks = passage.total(by_head.T).T if spec.looked_at == "passage" else None
            tap.gauge.measure(spec.name, by_head.sum(axis=1), looks)
        if not tap.recording or not isinstance(tapped.overall, torch.Tensor):
            return
        steps, overall = as_arrays([recorder.in_view(0), tapped.overall])
        rows = np.zeros((count + 1, steps.shape[1]), np.float32)
        np.add.at(rows, transcript.rows[: len(steps)], steps)
        rows = rows[:-1] / np.maximum(rows[:-1].sum(axis=1, keepdims=True), np.float32(1e-30))
        last_steps = [transcript.last_steps.get(row, -1) for row in range(count)]
        log_sums = recorder.log_sums(0)[last_steps].cpu() if tap.lone_head else None
        for spec in self.own_maps:
            at, alignment = prompted.regions[spec.looked_at]
            weights = torch.from_numpy(alignment.total(rows[:, at].T).T[None])
            scores = None if log_sums is None else weights.log() + log_sums
            is_worked = tap.detailed and tap.lone_head
            workings = [self._working(recorder, spec, prompted, transcript)] if is_worked else []
            tap.record_pooled(spec.name, weights, scores, workings)
        kinds = np.full(rows.shape[1], Shares._fields.index("earlier_answer"))
        kinds[: len(prompted.pieces)] = Shares._fields.index("prompt")
        kinds[0] = Shares._fields.index("prompt" if self.runner.has_encoder else "first_token")
        for side, region in prompted.regions.items():
            kinds[region.at.start + region.alignment.pieces] = Shares._fields.index(side)
        tap.keep("prompt_pieces", lambda: torch.tensor([len(prompted.pieces)]))
        shares = rows @ np.eye(len(Shares._fields))[kinds]
        tap.keep("shares", lambda: torch.from_numpy(shares[None]))
        tap.keep("overall", lambda: torch.from_numpy(passage.total(overall[:, None]).T))
        if tap.detailed:
            ids = torch.tensor(prompted.pieces, device=self.device)
            vectors = as_array(self.model.get_input_embeddings()(ids))
            regions = (prompted.regions[side] for side in ("passage", "question"))
            pooled = (torch.from_numpy(links.mean(vectors[at]))[None] for at, links in regions)
            tap.show(self.own_layers[0].name, *pooled)

    def _working(
        self, recorder: Recorder, spec: MapSpec, prompted: Prompted, transcript: Transcript
    ) -> Working:
        """A token's row is that of the step which completes it."""
        first = recorder.placements[0].first_step
        read = prompted.pieces + ([] if self.runner.has_encoder else transcript.pieces[:-1])
        written, steps = self.names(transcript.pieces), transcript.last_steps
        rows = {token: first + step for token, step in steps.items()}
        lookers = {token: written[step] for token, step in steps.items()}
        return head_working(recorder, 0, spec, rows, self.names(read), lookers)

    def _written(self, trace: Trace) -> Written:
        """Of several places that hold its text, the most attended is marked."""
        passage, text = trace.texts["passage"], trace.texts["answer"].text
        looks = trace.tensors.get("overall", np.zeros(len(passage.tokens)))
        places = whole_occurrences(passage, text) or places_as_seen(self.tokenizer, passage, text)
        places = trace.passage.in_one_document(places, passage.tokens)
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
        if own.text in (text, as_seen(self.tokenizer, [text])[text] or text):
            return own.pieces
        if not text or len(text) > limits.QUESTION_CHARACTERS:
            raise InputError("The answer to explain is empty, or far too long.")
        runner = self.runner
        if self.prompter.continues_text:
            return tuple(self.prompter.encode_answer(f" {text}\n"))
        opening = [each for each in [runner.settings.forced_bos_token_id] if each is not None]
        ending = own.pieces[-1:] if own.pieces[-1] in runner.ends else runner.ends[:1]
        return *opening, *self.prompter.encode_answer(text), *ending

    def _spells(self, answer: Written) -> bool:
        """Another model's pieces mean nothing to this one."""
        if max(answer.pieces) >= self.model.get_input_embeddings().num_embeddings:
            return False
        return Transcript(self.tokenizer, answer.pieces).answer.text == answer.text

    @torch.inference_mode()
    def _examine(self) -> None:
        """Count the heads. Edits can reach the prompt's rows, which a reading has no map of."""
        try:
            heads = self._read_whole(TokenizedPair.of(*TRIAL), Tap()).heads
        except Exception:  # If it is not our attention that fails, the next pass will say so.
            heads = {}
        blocks = dict.fromkeys(ANSWER_DIRECTIONS, CROSS if self.runner.has_encoder else SELF)
        if not self.runner.has_encoder:
            blocks[QUESTION_TO_CONTEXT] = SELF
        elif heads.get(ENCODER):
            blocks |= dict.fromkeys(DIRECTIONS, ENCODER)
        # A decoder that has no attention of its own has merged it with its cross-attention.
        self.declare(heads if heads.keys() & {SELF, DECODER} else {}, blocks)
        if self.lacking:
            self.runner.use_own_attention()
        else:
            self.notices = *self.notices, *self.runner.layers_without_maps()
