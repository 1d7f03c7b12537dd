"""Split text into tokens that point back into it, and reduce each to its plain spelling."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import regex

# Weights depend on the splitting and on `plain_spelling`: raise this when either changes.
TOKENIZER_VERSION = 1

_APOSTROPHE = "['’‘ʼ`´′＇]"
_LETTER = r"[[\p{L}\p{N}]--[ʼ\p{Han}\p{Hiragana}\p{Katakana}]]"
# Accents, soft hyphens and joiners sit inside a word without ending it.
_INSIDE = rf"[{_LETTER}\p{{M}}\u00ad\u200c\u200d\u2060\ufeff]"
_NOT = rf"{_APOSTROPHE}[tT](?!{_INSIDE})"
_TOKEN = regex.compile(
    rf"""
    (?=\S)(?:
        [A-Za-z]{{1,64}}+(?=[ ,;)?])                           # most words, quickly
      | (?:\p{{Latin}}\.){{2,8}}                               # U.S.
      | \d{{1,32}}(?:[.,]\d{{1,32}}){{1,8}}                    # 1,234.5
      | (?<={_INSIDE}|\.){_APOSTROPHE}(?i:s|re|ve|ll|d|m)(?!{_INSIDE})
      | [nN]{_NOT}
      | {_LETTER}{_INSIDE}{{0,63}}(?!(?<=[nN]){_NOT})
      | (?![\p{{Z}}\p{{Cc}}\p{{Cf}}])\X                        # any other visible character
    )""",
    regex.VERBOSE | regex.VERSION1,
)
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("’‘‚ʼ`´′", "'") | dict.fromkeys("“”„«»″", '"') | dict.fromkeys("‐‑‒–—―−", "-")
)
_UNPRONOUNCED = regex.compile(r"[\u0300-\u036f\ufe0e\ufe0f\p{Cf}]")
_QUOTED = regex.compile(r"""^(["'])(.+)\1\.?$""")
_INCIDENTAL = regex.compile(r"[.,;:!?…](?!\d)|(?<=\p{L})-(?=\p{L})")


class Token(NamedTuple):
    """`text` is exactly `source[start:end]`; `known` says whether the model has a vector for it."""

    text: str
    start: int
    end: int
    known: bool = True


class Text(NamedTuple):
    text: str
    tokens: Sequence[Token]


@dataclass(frozen=True)
class Span:
    """`text` is `passage[start:end]`; `probability` is the chance that it is the answer.

    `start` and `end` are None for a written answer that the passage does not hold. `document`
    is the name of the one that it lies in, and `page` counts from 1.
    """

    text: str
    start: int | None
    end: int | None
    probability: float
    document: str | None = field(default=None, kw_only=True, compare=False, repr=False)
    page: int | None = field(default=None, kw_only=True, compare=False, repr=False)

    @property
    def place(self) -> str:
        """As in “policy.pdf, page 2”; empty if its document has neither name nor pages."""
        return ", ".join(filter(None, [self.document, f"page {self.page}" if self.page else ""]))

    def to_dict(self) -> dict[str, Any]:
        where = ("document", "page") if self.document or self.page else ()
        names = ("text", "start", "end", "probability", *where)
        return {name: getattr(self, name) for name in names}

    def is_same_answer(self, other: "Span | None") -> bool:
        if other is None:
            return False
        return (self.text, self.start, self.end) == (other.text, other.start, other.end)


def tokenize(text: str) -> list[Token]:
    return [Token(match[0], *match.span()) for match in _TOKEN.finditer(text)]


def split_words(text: str) -> list[str]:
    """The texts of `tokenize`, for callers that need no offsets."""
    words: list[str] = _TOKEN.findall(text)
    return words


def plain_spelling(word: str) -> str:
    """Lower case, straight quotes, no ligatures and no accents: the key of a word's vector."""
    if word.isascii():
        return word.lower().replace("`", "'")
    decomposed = unicodedata.normalize("NFKD", word.translate(_PLAIN_MARKS)).casefold()
    return _UNPRONOUNCED.sub("", decomposed) or word


def telling_words(answer: str) -> tuple[str, ...]:
    """What a person would compare: not the case or a closing full stop, but "$", "-" and "++"."""
    text = _QUOTED.sub(r"\2", answer.strip().casefold().translate(_PLAIN_MARKS))
    return tuple(regex.findall(r"\w+|\S", _INCIDENTAL.sub(" ", text))) or (answer,)


def tokens_within(tokens: Sequence[Token], start: int | None, end: int | None) -> range:
    """Positions of the tokens that overlap the characters from `start` up to `end`."""
    if start is None or end is None:
        return range(0)
    first = bisect_right(tokens, start, key=lambda token: token.end)
    return range(first, bisect_left(tokens, end, key=lambda token: token.start)) or range(0)
