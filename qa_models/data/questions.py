"""A question as every file format gives it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.passage import Document


class GoldAnswer(NamedTuple):
    """`passage[start:end] == text`, unless the answer is not a span: then both are None."""

    text: str
    start: int | None

    @property
    def end(self) -> int | None:
        return None if self.start is None else self.start + len(self.text)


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
    is_numbered: bool = field(default=False, kw_only=True, compare=False, repr=False)
    """The file gives no id, so `id` is only the question's place in it."""
    documents: tuple[Document, ...] = field(default=(), kw_only=True, repr=False)
    """Those that `passage` is made of, if the file lists any."""
    response: str | None = field(default=None, kw_only=True)
    """Another system's answer, if the file holds one. It is never the gold."""

    @property
    def asked(self) -> str | tuple[Document, ...]:
        """The passage as a reader or a tool takes it."""
        return self.documents or self.passage

    @property
    def span(self) -> tuple[int, int] | None:
        """The start and end of the first gold answer that is a span of the passage."""
        spans = ((at, at + len(text)) for text, at in self.answers or () if at is not None)
        return next(spans, None)

    @property
    def is_out_of_reach(self) -> bool:
        """It has an answer, but none that a model could pick from the passage."""
        return bool(self.answers) and self.span is None


def counted(questions: int) -> str:
    return f"{questions:,} question{'s' * (questions != 1)}"
