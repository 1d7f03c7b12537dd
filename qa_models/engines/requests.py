"""What is put to a model, and what comes back from it."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32

from ..attention.edits import Edit
from ..attention.maps import AttentionMap, Side
from ..text.checks import TokenPair
from ..text.tokens import Token


class Request(NamedTuple):
    passage: str
    question: str
    tokens: TokenPair

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.tokens.passage), len(self.tokens.question)

    @property
    def words(self) -> tuple[list[str], list[str]]:
        passage, question = self.tokens
        return [token.text for token in passage], [token.text for token in question]


class Options(NamedTuple):
    """The arguments of `Reader.ask` of the same names."""

    attention: bool = True
    edits: tuple[Edit, ...] = ()
    layer: int | None = None
    head: int | None = None
    max_answer_tokens: int | None = None
    distinct: bool = False
    no_answer_threshold: float | None = None


class Attempt(NamedTuple):
    """One example's part in one round of a decoder. `masked` holds token positions."""

    start: Float32[np.ndarray, " passage"]
    end: Float32[np.ndarray, " passage"]
    confidence: float | None
    masked: list[int]


class Outcome(NamedTuple):
    """Log-probabilities over the passage's tokens, and the no-answer logit if there is one."""

    start: Float32[np.ndarray, " passage"]
    end: Float32[np.ndarray, " passage"]
    no_answer: float | None
    maps: tuple[AttentionMap, ...]
    attempts: tuple[Attempt, ...] = ()


def request_of_words(passage: Sequence[str], question: Sequence[str]) -> Request:
    def tokens(words: Sequence[str]) -> list[Token]:
        stops = accumulate(len(word) + 1 for word in words)
        return [Token(w, stop - 1 - len(w), stop - 1) for w, stop in zip(words, stops, strict=True)]

    pair = TokenPair(tokens(passage), tokens(question))
    return Request(" ".join(passage), " ".join(question), pair)


def without(request: Request, side: Side, positions: Collection[int]) -> Request:
    """With those tokens deleted as a writer would: no double spaces, and no words run together."""
    text, deleted = getattr(request, side), set(positions)
    parts: list[str] = []
    kept: list[Token] = []
    previous_end = length = 0
    for position, (word, start, end, known) in enumerate(getattr(request.tokens, side)):
        gap, previous_end = text[previous_end:start], end
        if position in deleted:
            continue
        if position - 1 in deleted:
            gap = (gap or " " * word[0].isalnum()) if kept else ""
        parts += gap, word
        length += len(gap) + len(word)
        kept.append(Token(word, length - len(word), length, known))
    shorter = "".join(parts) + text[previous_end:]
    if side == "passage":
        return Request(shorter, request.question, request.tokens._replace(passage=kept))
    return Request(request.passage, shorter, request.tokens._replace(question=kept))
