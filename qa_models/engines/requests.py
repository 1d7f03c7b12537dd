"""Two texts as they are put to a model."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ..attention.maps import Side
from ..attention.trace import Trace
from ..errors import InputError
from ..support import limits
from ..text.checks import TokenPair, tokenize_pair
from ..text.passage import SEPARATOR, Document, Passage, PassageLike, Words
from ..text.tokens import Text, Token, tokenize

TRIAL = "The old mill by the river was built in 1887.", "When was it built?"
"""For a first pass, which shows what maps a model has."""


class TokenizedPair(NamedTuple):
    passage: Passage
    question: str
    tokens: TokenPair
    prompt: str | None = None
    written: tuple[int, ...] = ()
    """The pieces of an answer that a language model is made to write."""

    @classmethod
    def of(
        cls, passage: PassageLike, question: str, split: Callable[[str], list[Token]] = tokenize
    ) -> "TokenizedPair":
        """Raises if either text cannot be read."""
        passage = Passage.of(passage)
        if len(passage.documents) > 1 and len(passage.text) > limits.PASSAGE_CHARACTERS:
            longest = max(passage.documents, key=lambda each: len(each.text))
            raise InputError(
                f"The documents have {len(passage.text):,} characters; the limit is "
                f"{limits.PASSAGE_CHARACTERS:,}. Switch off or leave out some, such as "
                f"“{longest.name}” ({len(longest.text):,})."
            )
        return cls(passage, question, tokenize_pair(passage.text, question, split=split))

    @classmethod
    def alone(cls, passage: Passage, split: Callable[[str], list[Token]]) -> "TokenizedPair":
        """With no question, as only `Engine.squares` takes it."""
        tokens = tokenize_pair(passage.text, "none", split=split)
        return cls(passage, "", tokens._replace(question=[]))

    @classmethod
    def behind(cls, trace: Trace) -> "TokenizedPair":
        passage, question = trace.texts["passage"], trace.texts["question"]
        return cls(trace.passage, question.text, TokenPair([*passage.tokens], [*question.tokens]))

    @property
    def texts(self) -> dict[Side, Text]:
        return {
            "passage": Text(self.passage.text, self.tokens.passage),
            "question": Text(self.question, self.tokens.question),
        }

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.tokens.passage), len(self.tokens.question)

    @property
    def words(self) -> tuple[list[str], list[str]]:
        passage, question = self.tokens
        words = Words([token.text for token in passage], self.passage.cuts(passage))
        return words, [token.text for token in question]


def without(request: TokenizedPair, side: Side, positions: Collection[int]) -> TokenizedPair:
    """With those tokens deleted. A document that loses all of its own goes too."""
    deleted, passage = set(positions), request.passage
    if side == "question":
        asked = request.tokens.question
        text, kept = _shortened(request.question, 0, asked, range(len(asked)), deleted, 0)
        return request._replace(question=text, tokens=request.tokens._replace(question=kept))
    documents, tokens, left, length = [], request.tokens.passage, list[Token](), 0
    runs = passage.document_tokens(tokens)
    for document, start, own in zip(passage.documents, passage.starts, runs, strict=True):
        text, kept = _shortened(document.text, start, tokens, own, deleted, length)
        if kept:
            documents.append(Document(text, document.name))
            left += kept
            length += len(text) + len(SEPARATOR)
    if not left:  # Every model needs something to read.
        documents, left = [Document(".")], [Token(".", 0, 1)]
    shorter = Passage(tuple(documents))
    return request._replace(passage=shorter, tokens=request.tokens._replace(passage=left))


def _shortened(
    text: str, was_at: int, tokens: Sequence[Token], own: range, deleted: set[int], now_at: int
) -> tuple[str, list[Token]]:
    """As a writer would delete: no double spaces, and no words run together."""
    parts: list[str] = []
    kept: list[Token] = []
    previous_end = 0
    for position in own:
        word, start, end, known = tokens[position]
        gap, previous_end = text[previous_end : start - was_at], end - was_at
        if position in deleted:
            continue
        if position - 1 in deleted:
            gap = (gap or " " * word[0].isalnum()) if kept else ""
        parts += gap, word
        now_at += len(gap) + len(word)
        kept.append(Token(word, now_at - len(word), now_at, known))
    return "".join(parts) + text[previous_end:], kept
