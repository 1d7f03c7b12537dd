"""What a map's rows and columns lie along."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from ..text.tokens import Token

GOES_ON = "##"
"""Begins a piece that goes on with a word, in BERT. Alone, it is a later byte of a character."""


@dataclass(frozen=True)
class Axis:
    """A named run of tokens or word pieces. A map names two: its `looker` and its `looked_at`."""

    name: str
    text: str
    tokens: Sequence[Token]
    unit: str = "word"
    """What the page calls one of its tokens."""
    parts: tuple[str, ...] = ()
    """Where it holds several texts, each token's: passage, question, prompt, answer or special."""

    @classmethod
    def of(
        cls,
        name: str,
        labels: Iterable[str],
        unit: str = "piece",
        gaps: Iterable[str] | None = None,
        parts: Iterable[str] = (),
    ) -> Self:
        """Of tokens that point into no text. Each follows its gap, by default a space."""
        text, tokens, labels = "", [], list(labels)
        for gap, label in zip(gaps or [" "] * len(labels), labels, strict=True):
            text += (gap if text else "") + label
            tokens.append(Token(label, len(text) - len(label), len(text)))
        return cls(name, text, tuple(tokens), unit, tuple(parts))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens)

    def words(self) -> dict[int, str]:
        """Each word, by the position of its first piece."""
        words, first, previous = dict[int, str](), 0, None
        for at, token in enumerate(self.tokens):
            if not (previous and self.unit == "piece" and _goes_on(previous, token)) or (
                self.parts and self.parts[at] != self.parts[at - 1]
            ):
                first, words[at] = at, token.text
            else:
                words[first] += token.text.removeprefix(GOES_ON)
            previous = token
        return words

    def __len__(self) -> int:
        return len(self.tokens)


def _goes_on(previous: Token, piece: Token) -> bool:
    is_open = previous.text[-1:].isalnum() or previous.text == GOES_ON
    is_joined = previous.end == piece.start
    return is_joined and (piece.text.startswith(GOES_ON) or (is_open and piece.text[:1].isalnum()))
