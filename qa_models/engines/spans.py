"""Models that answer with a span of the passage, and such a span as the target of a tool."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..attention.axes import Axis
from ..attention.maps import Direction, MapSpec, in_words
from ..attention.square import Square
from ..attention.tap import Guess, Tap
from ..attention.trace import Trace
from ..attention.working import Heads
from ..errors import InputError, ModelError
from ..inquiry import AnswerToExplain, Options
from ..model_folders.files import Calibration
from ..networks.base import Scores
from ..networks.spans import TokenSpan
from ..options import option_name
from ..reading import Round
from ..support.wording import percent
from ..text.places import occurrences, place_of
from ..text.tokens import Span, tokens_within
from .decoding import SpanSearch
from .derived import derive
from .protocol import Decoded, Embedded, Engine, as_array, as_arrays
from .requests import TokenizedPair
from .span_odds import odds_among_spans, odds_of_both
from .targets import Each, Target

_Embedded = TypeVar("_Embedded", bound=Embedded)


class SpanEngine(Engine[_Embedded, Scores]):
    """Its `read` gives log-probabilities over the passages' tokens, padded."""

    calibration = Calibration()

    def decode(self, start: np.ndarray, end: np.ndarray, search: SpanSearch) -> list[TokenSpan]:
        return search.best(start, end)

    @cached_property
    def whole_maps(self) -> tuple[MapSpec, ...]:  # type: ignore[override]
        """Each direction's maps that have heads, or that are heads, make one attention."""
        groups: dict[Direction, list[MapSpec]] = defaultdict(list)
        for spec in self.own_maps:
            if (spec.heads or spec.head) and spec.editable and not spec.pooled:
                groups[spec.direction].append(spec)
        return tuple(
            replace(
                specs[0],
                name=direction,
                title=in_words(direction).capitalize(),
                heads=tuple(
                    sorted(h for s in specs for h in s.heads or [(s.layer or 1, s.head or 1)])
                ),
            )
            for direction, specs in groups.items()
        )

    def squares(self, request: TokenizedPair, options: Options, around: int) -> list[Square]:
        if not request.question:
            raise InputError("This model reads a passage only together with a question.")
        tap = self.tap_for([request], options.changed(attention=True, detailed=True))
        self.read_checked(self.embed([request]), tap)
        axes = {side: Axis(side, *text) for side, text in request.texts.items()}
        axes |= self.axes(request, options)
        squares = []
        for whole in (spec for spec in self.whole_maps if not spec.whole):
            layers: dict[int, list[Heads]] = defaultdict(list)
            for spec in sorted(self.own_maps, key=lambda s: (s.layer or 1, s.head or 1)):
                if spec.direction == whole.name and spec.name in tap.heads:
                    layers[spec.layer or 1].append(tap.heads[spec.name])
            squares.append(Square.of(whole, axes[whole.looker], axes[whole.looked_at], layers))
        return squares

    def traces(
        self, requests: Sequence[TokenizedPair], output: Scores, tap: Tap, options: Options
    ) -> list[Trace]:
        start, end, *doubts = as_arrays([part for part in output if part is not None])
        if np.isnan(start).any() or np.isnan(end).any():
            under = " under these edits" if options.edits else ""
            raise ModelError(f"The model's scores are not numbers{under}.")
        no_answer = doubts[0].tolist() if doubts else [None] * len(start)
        recorded = self.recorded_maps([self.lengths(r, options) for r in requests], tap, options)
        all_guesses = list(map(_on_cpu, tap.guesses))
        kept = dict(zip(tap.kept, as_arrays([*tap.kept.values()]), strict=True))
        traces = []
        for row, (request, maps) in enumerate(zip(requests, recorded, strict=True)):
            if options.attention and (missing := self.maps[len(maps) :]):
                plain = partial(self.run, options=Options(attention=False))
                maps += tuple(derive(missing, maps, request, plain))
            real = np.s_[row, : request.lengths[0]]
            made = (each for each in all_guesses if each.made is None or each.made[row])
            guesses = tuple(guess.of_example(*real) for guess in made)
            tensors = {name: values[row] for name, values in kept.items()}
            scores = start[real], end[real], no_answer[row]
            texts, axes = (request.passage, request.texts), self.axes(request, options)
            traces.append(Trace(*scores, maps, *texts, guesses, tensors, axes))
        return traces

    def answers(self, trace: Trace, options: Options) -> Decoded:
        search, threshold = self.search(trace, options), options.no_answer_threshold
        no_answer = self._no_answer_probability(trace, options)
        abstains = (no_answer or 0) > (0.5 if threshold is None else threshold)
        spans = self.decode(trace.start, trace.end, search)
        notices = []
        if (
            not abstains
            and (wanted := search.uncapped_length(trace.start, trace.end)) > search.longest
        ):
            notices.append(
                f"The cap of {search.longest} on an answer's tokens changed this answer: the "
                f"model's best span has {wanted:,}. "
                f"{option_name('max_answer_tokens')} sets the cap."
            )
        if threshold is not None and no_answer is None:
            option = option_name("no_answer_threshold")
            notices.append(f"This model cannot abstain, so {option} changes nothing.")
        if options.prompt is not None:
            notices.append("This model takes no prompt, so the prompt changes nothing.")
        candidates = tuple(self._in_text(trace, options, span) for span in spans)
        refusal = f"The model finds it {percent(no_answer or 0)} likely that there is no answer."
        return Decoded(candidates, refusal if abstains else None, no_answer, notices)

    def target(
        self, trace: Trace, options: Options, answer: AnswerToExplain | None
    ) -> "SpanTarget":
        search = self.search(trace, options)._replace(most=1)
        [found] = self.decode(trace.start, trace.end, search)[:1]
        if answer is not None:
            words = _likeliest(trace.start, trace.end, _places(trace, answer))
            if found[:2] != (words[0], words[-1]):
                found = search.measure(trace.start, trace.end, words[0], words[-1])
        return SpanTarget(
            self._in_text(trace, options, found),
            TokenizedPair.behind(trace),
            trace,
            float(trace.start[found.first] + trace.end[found.last]),
            range(found.first, found.last + 1),
            self,
            options,
        )

    def outputs(self, trace: Trace, options: Options, best: Span) -> dict[str, Sequence[Any]]:
        return {"rounds": [self._round(trace, options, guess) for guess in trace.attempts]}

    def search(self, trace: Trace, options: Options) -> SpanSearch:
        longest = int(options.max_answer_tokens or self.longest_answer)
        cuts = trace.passage.cuts(trace.texts["passage"].tokens)
        return SpanSearch(
            options.top_k, self.calibration.temperature, longest, options.distinct, cuts
        )

    def _no_answer_probability(self, trace: Trace, options: Options) -> float | None:
        if trace.no_answer is None or not self.may_abstain(options):
            return None
        return (1 + math.tanh((trace.no_answer + self.calibration.no_answer_shift) / 2)) / 2

    def may_abstain(self, options: Options) -> bool:
        return self.can_abstain or options.no_answer_threshold is not None

    def _in_text(self, trace: Trace, options: Options, span: TokenSpan) -> Span:
        passage, tokens = trace.texts["passage"]
        start, end = tokens[span.first].start, tokens[span.last].end
        scale = self.calibration.ceiling * (1 - (self._no_answer_probability(trace, options) or 0))
        return Span(passage[start:end], start, end, scale * span.probability)

    def _round(self, trace: Trace, options: Options, guess: Guess) -> Round:
        search = self.search(trace, options)._replace(most=1)
        if guess.confidence is not None:
            # A network judges its guess before any cap of the caller's is applied.
            search = SpanSearch(temperature=search.temperature)
        [best] = search.best(as_array(guess.start), as_array(guess.end))
        span, tokens = self._in_text(trace, options, best), trace.texts["passage"].tokens
        masked = [] if guess.masked is None else guess.masked.nonzero()[:, 0].tolist()
        starts = (tokens[each].start for each in masked if each - 1 not in masked)
        ends = (tokens[each].end for each in masked if each + 1 not in masked)
        return Round(
            **vars(span),
            confidence=span.probability if guess.confidence is None else float(guess.confidence),
            masked=tuple(zip(starts, ends, strict=True)),
        )


@dataclass(frozen=True, eq=False)
class SpanTarget(Target[Scores]):
    engine: SpanEngine[Any]
    options: Options

    def log_probabilities(
        self, output: Scores, deleted: Sequence[Collection[int]] | None = None
    ) -> Each:
        if deleted is None:
            return output.start[:, self.words[0]] + output.end[:, self.words[-1]]
        rows = zip(output.start, output.end, deleted, strict=True)
        return torch.stack([self._after_deleting(*row) for row in rows])

    def _after_deleting(self, start: Tensor, end: Tensor, deleted: Collection[int]) -> Tensor:
        """If its own words are gone, the answer may still stand elsewhere in the passage."""
        gone, places = set(deleted), [self.words]
        if not gone.isdisjoint(self.words):
            others = occurrences(self.trace.texts["passage"], self.span.text)
            places = [words for words in others if gone.isdisjoint(words)]
        found = [start.new_tensor(-torch.inf)]
        for words in places:
            shift = sum(position < words[0] for position in gone)
            found.append(start[words[0] - shift] + end[words[-1] - shift])
        return torch.stack(found).max()

    def log_odds(self, output: Scores) -> Each:
        """Of the probability that a reading gives it, so calibration and abstaining count."""
        calibration, longest = (
            self.engine.calibration,
            self.engine.search(self.trace, self.options).longest,
        )
        start, end = (scores / calibration.temperature for scores in (output.start, output.end))
        documents = self.request.passage.document_tokens(self.request.tokens.passage)
        odds = odds_among_spans(start, end, self.words, max(longest, len(self.words)), documents)
        if output.no_answer is not None and self.engine.may_abstain(self.options):
            odds = odds_of_both(odds, -(output.no_answer + calibration.no_answer_shift))
        return odds_of_both(odds, torch.full_like(odds, calibration.ceiling).logit())

    def is_best(self, output: Scores) -> list[bool]:
        search = self.engine.search(self.trace, self.options)._replace(most=1)
        rows = zip(as_array(output.start), as_array(output.end), strict=True)
        ends = self.words[0], self.words[-1]
        return [self.engine.decode(start, end, search)[0][:2] == ends for start, end in rows]

    def distance(self, before: Scores, after: Scores) -> Each:
        pairs = (before.start, after.start), (before.end, after.end)
        changes = [(old.exp() - new.exp()).abs().sum(dim=1) / 2 for old, new in pairs]
        doubts = [each.no_answer for each in (before, after) if each.no_answer is not None]
        if doubts and self.engine.may_abstain(self.options):
            shift = self.engine.calibration.no_answer_shift
            old, new = ((logit + shift).sigmoid() for logit in doubts)
            changes.append((old - new).abs())
        return torch.stack(changes).amax(dim=0)

    def holding_choices(self, tap: Tap) -> Tap:
        if not self.trace.attempts:
            return tap
        none = torch.zeros(len(self.trace.start), dtype=torch.bool)
        masked = self.trace.attempts[-1].masked
        held = (none if masked is None else none | masked)[None].to(self.engine.device)
        return replace(tap, held_mask=held)


def _on_cpu(guess: Guess) -> Guess:
    arrays = iter(as_arrays([part for part in guess if part is not None]))
    return Guess._make(
        None if part is None else torch.from_numpy(next(arrays)).to(part.dtype) for part in guess
    )


def _places(trace: Trace, answer: AnswerToExplain) -> list[range]:
    passage = trace.texts["passage"]
    place = place_of(passage.text, answer)
    if isinstance(place, str):
        places = occurrences(passage, place)
    else:
        places = [words] if (words := tokens_within(passage.tokens, *place)) else []
    if not places:
        text = place if isinstance(place, str) else passage.text[slice(*place)]
        raise InputError(
            f"“{text[:80]}” is not in the passage, and this model can answer only with its words."
        )
    if not (places := trace.passage.in_one_document(places, passage.tokens)):
        raise InputError("That answer runs from one document into the next, and none may.")
    return places


def _likeliest(start: np.ndarray, end: np.ndarray, places: Sequence[range]) -> range:
    return max(places, key=lambda words: start[words[0]] + end[words[-1]])
