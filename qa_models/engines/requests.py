"""Two texts as they are put to a model."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..attention.maps import Side
from ..text.checks import TokenPair
from ..text.tokens import Text, Token


class TokenizedPair(NamedTuple):
    passage: str
    question: str
    tokens: TokenPair
    prompt: str | None = None
    written: tuple[int, ...] = ()
    """The pieces of an answer that a language model is made to write."""

    @classmethod
    def of(cls, texts: Mapping[Side, Text]) -> "TokenizedPair":
        passage, question = texts["passage"], texts["question"]
        tokens = TokenPair(list(passage.tokens), list(question.tokens))
        return cls(passage.text, question.text, tokens)

    @property
    def texts(self) -> dict[Side, Text]:
        passage, question = self.tokens
        return {"passage": Text(self.passage, passage), "question": Text(self.question, question)}

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.tokens.passage), len(self.tokens.question)

    @property
    def words(self) -> tuple[list[str], list[str]]:
        passage, question = self.tokens
        return [token.text for token in passage], [token.text for token in question]


def without(request: TokenizedPair, side: Side, positions: Collection[int]) -> TokenizedPair:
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
        return request._replace(passage=shorter, tokens=request.tokens._replace(passage=kept))
    return request._replace(question=shorter, tokens=request.tokens._replace(question=kept))
