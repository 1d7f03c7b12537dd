"""Text in, `Reading` out."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, filterfalse
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .attention.rewrites import targets
from .attention.trace import Trace
from .checking.checker import Checker, usual_checker
from .engines.function import FunctionEngine, Offsets, Predict
from .engines.loading import load_engine
from .engines.protocol import Abilities, Engine
from .engines.requests import TRIAL, TokenizedPair
from .engines.targets import Target
from .errors import InputError, ModelError
from .inquiry import AnswerToExplain, Inquiry, Options
from .model_folders.files import find_folder
from .reading import Outcome, Reading
from .support.defaults import DEFAULT_MODEL
from .support.devices import batch_scale, choose_device, choose_dtype, using
from .support.user_code import import_named, split_reference
from .text.checks import input_notices
from .text.passage import PassageLike
from .text.tokens import Token

_TOKENS_PER_CHUNK = 75_000


class Reader:
    """A loaded model. It keeps nothing between calls, so threads may share it."""

    def __init__(self, name: str, engine: Engine[Any, Any], *, folder: Path | None = None) -> None:
        self.name = name
        self.engine = engine
        self.folder = folder
        self.checker: Checker | None = None

    @classmethod
    def load(
        cls,
        model: str | Path = DEFAULT_MODEL,
        device: str = "auto",
        *,
        code: str | Path | Sequence[str | Path] | None = None,
        dtype: str | torch.dtype = "auto",
        check: bool | Checker = False,
    ) -> "Reader":
        """Load a bundled model by name, a model folder, or a Hugging Face model by id or folder.

        `code` names the Python file that defines a folder's own network class, and the model
        `mine.py:reader` is a `Reader` that such a file makes. Either runs the file.
        `dtype` is a language model's precision; every other model runs in float32.
        `check` is as in `with_check`.
        """
        place, precision = choose_device(device), choose_dtype(dtype)
        if split_reference(model):
            reader = _reader_in_file(str(model))
            return reader.with_check(check) if check else reader
        files = [code] if isinstance(code, str | Path) else code or ()
        with using(place):
            name, engine = load_engine(model, place, code=[*map(Path, files)], dtype=precision)
        return cls(name, engine, folder=find_folder(model)).with_check(check)

    @classmethod
    def wrap(
        cls,
        predict: Predict,
        *,
        tokenize: Offsets | None = None,
        name: str = "mine",
        example: tuple[str, str] = TRIAL,
    ) -> "Reader":
        """A reader from `predict(passage, question, tap) -> (start_logits, end_logits)`.

        It is given the texts of the tokens, which `tokenize(text) -> [(start, end), ...]` marks.
        A first call on `example` shows which maps it passes through `tap.attend`.
        """
        return cls(name, FunctionEngine(predict, tokenize, example))

    def with_check(self, check: bool | Checker = True) -> "Reader":
        """The same model, which abstains where a checker finds that the passage does not say."""
        reader = copy.copy(self)
        reader.checker = usual_checker(str(self.device)) if check is True else check or None
        if reader.checker:
            # Scores must never be taken for checked ones when no checker could be had.
            reader.checker.load(reader.checker.answers)
        return reader

    @property
    def device(self) -> torch.device:
        return self.engine.device

    @property
    def can(self) -> Abilities:
        return self.engine.can

    def ask(self, passage: PassageLike, question: str, **options: Any) -> Reading:
        """Find the answer in a text, or in a list of documents.

        The options are the fields of `AskOptions`, and two more: `edits` change the attention, and
        `answer` is one to explain in place of the best.
        """
        return self.read(Inquiry.of(passage, question, **options))

    def ask_many(
        self, pairs: Iterable[tuple[PassageLike, str]], *, attention: bool = True, **options: Any
    ) -> list[Reading]:
        """The same as `ask` for each passage and question, in batches."""
        shared = Options.of(**options).changed(attention=attention)
        return list(self.read_each(pairs, shared, shared.top_k))

    def read(self, inquiry: Inquiry) -> Reading:
        pairs, options = [(inquiry.passage, inquiry.question)], inquiry.options
        return next(self.read_each(pairs, options, options.top_k, answer=inquiry.answer))

    def read_each(
        self,
        pairs: Iterable[tuple[PassageLike, str]],
        options: Options,
        top_k: int = 1,
        *,
        answer: AnswerToExplain | None = None,
    ) -> Iterator[Reading]:
        """Like `ask_many`, but holding only one chunk of the pairs at a time."""
        prompt = self.engine.prompt if options.prompt is None else options.prompt
        options = options.changed(top_k=top_k, prompt=prompt)
        for requests in self._chunks(pairs):
            for trace in self.engine.run(requests, options):
                reading = self._reading(trace, options, answer)
                yield self.checker.applied(reading) if self.checker else reading

    def target(self, reading: Reading, answer: AnswerToExplain | None = None) -> Target[Any]:
        """The reading's explained answer, or another, in the form that tools measure."""
        if reading.trace is None:
            raise InputError("That reading was not made by a reader.")
        wanted = reading.chosen if answer is None else answer
        return self.engine.target(reading.trace, reading.options, wanted)

    def probability_of(self, reading: Reading, answer: AnswerToExplain) -> float:
        """The chance that a reading leaves to any answer, such as the one from before an edit."""
        return self.target(reading, answer).span.probability

    def request(self, passage: PassageLike, question: str) -> TokenizedPair:
        """The two texts, checked, with this model's tokens."""
        return TokenizedPair.of(passage, question, self.engine.tokenize)

    def _chunks(self, pairs: Iterable[tuple[PassageLike, str]]) -> Iterator[list[TokenizedPair]]:
        """Enough pairs to fill batches of like length, and few enough to keep memory level."""
        chunk: list[TokenizedPair] = []
        tokens, room = 0, _TOKENS_PER_CHUNK * batch_scale(self.device)
        for pair in pairs:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise InputError("ask_many takes a list of (passage, question) pairs.")
            chunk.append(self.request(*pair))
            tokens += len(chunk[-1].tokens.passage)
            if tokens * self.engine.cost_per_token >= room:
                yield chunk
                chunk, tokens = [], 0
        if chunk:
            yield chunk

    def _reading(self, trace: Trace, options: Options, answer: AnswerToExplain | None) -> Reading:
        engine, chosen, passage = self.engine, None, trace.passage
        decoded = engine.answers(trace, options)
        if answer is not None:
            target = engine.target(trace, options, answer)
            chosen, trace = passage.located(target.span), target.trace
        candidates = tuple(map(passage.located, decoded.candidates))
        outputs = engine.outputs(trace, options, candidates[0])
        question = trace.texts["question"]
        passage_tokens = self._mark_unknown(trace.texts["passage"].tokens)
        notices = input_notices(passage.text, question.text, passage_tokens, engine.is_english_only)
        return Reading(
            model=self.name,
            inquiry=Inquiry(passage, question.text, options.changed(detailed=False), chosen),
            outcome=Outcome(candidates[0], engine.can.writes, decoded.refusal),
            no_answer_probability=decoded.no_answer_probability,
            candidates=candidates,
            passage_tokens=passage_tokens,
            question_tokens=self._mark_unknown(question.tokens),
            start_probabilities=np.exp(trace.start),
            end_probabilities=np.exp(trace.end),
            attention=trace.maps,
            layers=engine.layers,
            notices=(*notices, *decoded.notices, *engine.notices),
            rounds=tuple(outputs.pop("rounds", ())),
            arcs=tuple(outputs.pop("arcs", ())),
            answer_tokens=tuple(trace.texts["answer"].tokens) if "answer" in trace.texts else (),
            other_outputs=outputs,
            lacking=engine.lacking,
            edited=tuple(targets(edit, engine.edit_points)[0] for edit in options.edits),
            trace=trace,
        ).made_by(self)

    def _mark_unknown(self, tokens: Sequence[Token]) -> tuple[Token, ...]:
        unknown = set(filterfalse(self.engine.knows, {token.text for token in tokens}))
        return tuple(
            [token._replace(known=False) if token.text in unknown else token for token in tokens]
        )

    def __repr__(self) -> str:
        return f"Reader({self.name!r}, device={str(self.device)!r})"


def _reader_in_file(reference: str) -> Reader:
    found = import_named(reference)
    if not isinstance(found, Reader):
        raise ModelError(
            f"{reference} is a {type(found).__name__}, not a Reader. "
            "Make one with Reader.wrap or Reader.load."
        )
    # A function that cannot run fails here, and not at a visitor's first question.
    _ = found.can
    return copy.copy(found)


def add_reader(readers: dict[str, Reader], reader: Reader) -> str:
    """File a reader under its name, numbered if taken: a user's run may well be called `bidaf`."""
    names = chain([reader.name], (f"{reader.name}-{number}" for number in count(2)))
    reader.name = next(name for name in names if name not in readers)
    readers[reader.name] = reader
    return reader.name
