"""A passage: one or more named documents, read as one text, and its sentences."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, count, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import sentencex
from jaxtyping import Float

from ..errors import InputError
from ..support import limits
from .tokens import Span, Token

SEPARATOR = "\n\n"
"""Between two documents, in a passage's text."""
_Span = TypeVar("_Span", bound=Span)


@dataclass(frozen=True)
class Document:
    """`pages` holds the offset at which each page starts, if it has pages."""

    text: str
    name: str = ""
    pages: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for part, value in (("text", self.text), ("name", self.name)):
            if not isinstance(value, str):
                raise InputError(f"A document's {part} must be text, not {type(value).__name__}.")
        object.__setattr__(self, "pages", tuple(self.pages))


class Sentence(NamedTuple):
    """Its offsets in the passage's text, and the position of its document."""

    start: int
    end: int
    document: int


@dataclass(frozen=True)
class Passage:
    """Make one with `of`. Every offset is into `text`."""

    documents: tuple[Document, ...]

    @classmethod
    def of(cls, given: "PassageLike") -> "Passage":
        """A string is one document. Of several, each gets a name of its own, and blank ones go."""
        if isinstance(given, Passage):
            return given
        listed = given if isinstance(given, list | tuple) else [given]
        if len(listed) > limits.DOCUMENTS:
            raise InputError(
                f"There are {len(listed):,} documents; the limit is {limits.DOCUMENTS:,}."
            )
        documents = []
        for each in listed:
            if not isinstance(each, str | Document):
                raise InputError(f"The passage must be text, not {type(each).__name__}.")
            documents.append(Document(each) if isinstance(each, str) else each)
        return cls(tuple(documents if len(documents) == 1 else _named(documents)))

    @cached_property
    def text(self) -> str:
        return SEPARATOR.join(document.text for document in self.documents)

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """The offset of each document."""
        lengths = (len(document.text) + len(SEPARATOR) for document in self.documents[:-1])
        return tuple(accumulate(lengths, initial=0))

    @cached_property
    def sentences(self) -> tuple[Sentence, ...]:
        """The same for every model, tool and figure. None crosses from one document to the next."""
        return tuple(
            Sentence(shift + start, shift + end, number)
            for number, (document, shift) in enumerate(
                zip(self.documents, self.starts, strict=True)
            )
            for start, end in _sentence_places(document.text)
        )

    def sentence_at(self, offset: int) -> int:
        return max(0, bisect_right(self.sentences, offset, key=lambda each: each.start) - 1)

    def document_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def sentence_tokens(self, tokens: Sequence[Token]) -> list[range]:
        """The positions of each sentence's tokens; together they cover every token."""
        return _runs(tokens, [sentence.start for sentence in self.sentences])

    def document_tokens(self, tokens: Sequence[Token]) -> list[range]:
        return _runs(tokens, self.starts)

    def cuts(self, tokens: Sequence[Token]) -> tuple[int, ...]:
        """The position of the first token of each document but the first."""
        return tuple(run.start for run in self.document_tokens(tokens)[1:])

    def in_one_document(self, places: Sequence[range], tokens: Sequence[Token]) -> list[range]:
        """Those runs of tokens that do not cross from one document into the next."""
        cuts = self.cuts(tokens)
        return [at for at in places if bisect_right(cuts, at[0]) == bisect_right(cuts, at[-1])]

    def name_and_page(self, offset: int) -> tuple[str | None, int | None]:
        """Of the document that holds this offset. Pages count from 1."""
        number = self.document_at(offset)
        document = self.documents[number]
        page = bisect_right(document.pages, offset - self.starts[number])
        return document.name or None, page or None

    def outline(self) -> list[dict[str, object]]:
        """Where each named document lies in the text, for JSON."""
        return [
            {"name": each.name, "start": at, "end": at + len(each.text), "pages": [*each.pages]}
            for at, each in zip(self.starts, self.documents, strict=True)
            if each.name
        ]

    def located(self, span: _Span) -> _Span:
        """The span with its document and page."""
        if span.start is None:
            return span
        document, page = self.name_and_page(span.start)
        return replace(span, document=document, page=page) if document or page else span

    def extended(self, text: str) -> "Passage":
        """With more text at the end of its last document."""
        *others, last = self.documents
        return Passage((*others, replace(last, text=last.text + text)))


PassageLike = str | Document | Sequence[str | Document] | Passage


class Words(list[str]):
    """A passage's words and its `cuts`, for an encoder that reads each document alone."""

    def __init__(self, words: Iterable[str], cuts: tuple[int, ...]) -> None:
        super().__init__(words)
        self.cuts = cuts


def totals(
    values: Float[np.ndarray, "*other tokens"], runs: Sequence[range]
) -> Float[np.ndarray, "*other runs"]:
    """Add up tokens' values over each sentence or document."""
    return np.stack([values[..., run.start : run.stop].sum(-1, float) for run in runs], axis=-1)


def _named(documents: Sequence[Document]) -> Iterator[Document]:
    taken: set[str] = set()
    for number, document in enumerate(documents, 1):
        if document.text.strip():
            wanted = document.name or f"Document {number}"
            names = chain([wanted], (f"{wanted} ({copy})" for copy in count(2)))
            taken.add(name := next(name for name in names if name not in taken))
            yield replace(document, name=name)


def _sentence_places(text: str) -> Iterator[tuple[int, int]]:
    """A stretch with no words, such as a rule under a heading, joins the sentence before it."""
    found = sentencex.get_sentence_boundaries("en", text)
    starts = [each["start_index"] for each in found if any(map(str.isalnum, each["text"]))]
    for start, stop in pairwise([0, *starts[1:], len(text)]):
        stretch = text[start:stop]
        yield stop - len(stretch.lstrip()), start + len(stretch.rstrip())


def _runs(tokens: Sequence[Token], starts: Sequence[int]) -> list[range]:
    firsts = (bisect_left(tokens, start, key=lambda token: token.start) for start in starts[1:])
    return [range(*ends) for ends in pairwise([0, *firsts, len(tokens)])]
