"""A question as every file format gives it."""

from dataclasses import dataclass, field
from typing import NamedTuple


class GoldAnswer(NamedTuple):
    """`passage[start : start + len(text)] == text`."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class Question:
    """`answers` is None when the file gives none, and empty when the passage has no answer."""

    id: str
    passage: str
    question: str
    answers: tuple[GoldAnswer, ...] | None = None
    article: str = ""
    offsets_given: bool = field(default=True, kw_only=True, compare=False, repr=False)
    """If not, an answer may be meant at any place where the passage says it."""


def counted(questions: int) -> str:
    return f"{questions:,} question{'s' * (questions != 1)}"
