"""Text in, `Reading` out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np
import torch

from .attention.edits import Edit
from .engines.base import Engine, Options, Outcome, Request
from .engines.loading import load_engine
from .errors import InputError
from .networks.decoding import best_spans
from .reading import Reading, Span
from .support import limits
from .support.devices import choose_device
from .text.checks import input_notices, tokenize_pair
from .text.tokens import Token

DEFAULT_MODEL = "bidaf-plus"
_TOKENS_PER_CHUNK = 75_000


class Reader:
    """A loaded model. It keeps nothing between calls, so threads may share it."""

    def __init__(self, name: str, engine: Engine) -> None:
        self.name = name
        self.engine = engine

    @classmethod
    def load(cls, model: str | Path = DEFAULT_MODEL, device: str = "auto") -> "Reader":
        """Load a bundled model by name, a model folder, or a Hugging Face model by id or folder."""
        return cls(*load_engine(model, choose_device(device)))

    @property
    def device(self) -> torch.device:
        return self.engine.device

    def ask(
        self,
        passage: str,
        question: str,
        *,
        top_k: int = 5,
        edits: Sequence[Edit] = (),
        layer: int | None = None,
        head: int | None = None,
    ) -> Reading:
        """Find the answer. `layer` and `head` count from 1, and apply to transformers only."""
        options = Options(edits=_listed(edits), layer=layer, head=head)
        return next(self.read_each([(passage, question)], options, top_k))

    def ask_many(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        top_k: int = 5,
        edits: Sequence[Edit] = (),
        attention: bool = True,
    ) -> list[Reading]:
        """The same as `ask` for each passage and question, in batches."""
        return list(self.read_each(pairs, Options(attention, _listed(edits)), top_k))

    def read_each(
        self, pairs: Iterable[tuple[str, str]], options: Options, top_k: int = 1
    ) -> Iterator[Reading]:
        """Like `ask_many`, but holding only one chunk of the pairs at a time."""
        if not isinstance(top_k, int) or not 1 <= top_k <= limits.CANDIDATES:
            raise InputError(f"top_k must be a whole number from 1 to {limits.CANDIDATES}.")
        for requests in _chunks(pairs):
            for request, outcome in zip(requests, self.engine.run(requests, options), strict=True):
                yield self._interpret(request, outcome, options, top_k)

    def _interpret(
        self, request: Request, outcome: Outcome, options: Options, top_k: int
    ) -> Reading:
        calibration = self.engine.calibration
        no_answer = None
        if outcome.no_answer is not None:
            no_answer = (1 + math.tanh((outcome.no_answer + calibration.no_answer_shift) / 2)) / 2
        scale = calibration.ceiling * (1 - (no_answer or 0))
        passage_tokens, question_tokens = map(self._mark_unknown, request.tokens)
        candidates = []
        for span in best_spans(outcome.start, outcome.end, top_k, calibration.temperature):
            start, end = passage_tokens[span.first].start, passage_tokens[span.last].end
            candidates.append(
                Span(request.passage[start:end], start, end, scale * span.probability)
            )
        notices = input_notices(request.passage, request.question, passage_tokens)
        return Reading(
            model=self.name,
            passage=request.passage,
            question=request.question,
            answer=None if (no_answer or 0) > 0.5 else candidates[0],
            no_answer_probability=no_answer,
            candidates=tuple(candidates),
            passage_tokens=passage_tokens,
            question_tokens=question_tokens,
            start_probabilities=np.exp(outcome.start),
            end_probabilities=np.exp(outcome.end),
            attention=outcome.maps,
            layers=self.engine.layers,
            notices=(*notices, *self.engine.notices),
            edits=options.edits,
        )

    def _mark_unknown(self, tokens: Sequence[Token]) -> tuple[Token, ...]:
        knows = self.engine.knows
        return tuple(
            token if knows(token.text) else token._replace(known=False) for token in tokens
        )

    def __repr__(self) -> str:
        return f"Reader({self.name!r}, device={str(self.device)!r})"


def _chunks(pairs: Iterable[tuple[str, str]]) -> Iterator[list[Request]]:
    """Enough pairs to fill batches of like length, and few enough tokens to keep memory level."""
    chunk: list[Request] = []
    tokens = 0
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError("ask_many takes a list of (passage, question) pairs.")
        chunk.append(Request(*pair, tokenize_pair(*pair)))
        tokens += len(chunk[-1].tokens.passage)
        if tokens >= _TOKENS_PER_CHUNK:
            yield chunk
            chunk, tokens = [], 0
    if chunk:
        yield chunk


def _listed(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    if not isinstance(edits, Iterable):
        raise InputError("edits must be a list, such as [Flatten('context_to_question')].")
    return tuple(edits)


def add_reader(readers: dict[str, Reader], reader: Reader) -> str:
    """File a reader under its name, numbered if taken: a user's run may well be called `bidaf`."""
    names = chain([reader.name], (f"{reader.name}-{number}" for number in count(2)))
    reader.name = next(name for name in names if name not in readers)
    readers[reader.name] = reader
    return reader.name
