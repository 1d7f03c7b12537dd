"""The few sentences that a checker reads, so that its cost does not grow with the passage."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..findings import Quote
from ..text.passage import Passage
from .wording import LEANS_BACK, stems

_CHARACTERS, _DOCUMENTS, _OPENING = 560, 3, 40
# A text with no full stops is one sentence, and is read in parts.
_PART = re.compile(r"\S.{0,399}(?=\s|$)|\S{1,400}", re.DOTALL)


class _Part(NamedTuple):
    sentence: int
    document: int
    start: int
    end: int


class Excerpt(NamedTuple):
    """Sentences of one document, in their order."""

    document: str | None
    quotes: tuple[Quote, ...]

    @property
    def text(self) -> str:
        return joined(self.quotes)

    def quotes_over(self, start: int, end: int) -> tuple[Quote, ...]:
        """Those that hold these characters of `text`."""
        found, at = [], 0
        for quote in self.quotes:
            if at < end and start < at + len(quote.text):
                found.append(quote)
            at += len(quote.text) + 1
        return tuple(found)


def joined(quotes: Sequence[Quote]) -> str:
    return " ".join(quote.text for quote in quotes)


def excerpts(passage: Passage, topic: str, place: range = range(0)) -> list[Excerpt]:
    """One for each of the likeliest documents. The characters in `place` are always read."""
    parts = [
        _Part(number, sentence.document, *match.span())
        for number, sentence in enumerate(passage.sentences)
        for match in _PART.finditer(passage.text, sentence.start, sentence.end)
    ]
    texts = [passage.text[part.start : part.end] for part in parts]
    scores = _match_scores(texts, topic)
    for at, part in enumerate(parts):
        if part.start < place.stop and place.start < part.end:
            scores[at] = math.inf
    best = max(range(len(parts)), key=scores.__getitem__)
    by_document: dict[int, list[int]] = {}
    for at in sorted(range(len(parts)), key=lambda at: (-scores[at], abs(at - best))):
        by_document.setdefault(parts[at].document, []).append(at)

    def chosen(ranked: list[int]) -> Iterator[int]:
        taken, room = set[int](), _CHARACTERS
        for at in ranked:
            needs_previous = at == ranked[0] or LEANS_BACK.search(texts[at], 0, _OPENING)
            first = max(min(ranked), at - 1) if needs_previous else at
            new = set(range(first, at + 1)) - taken
            length = sum(len(texts[each]) for each in new)
            if length <= room or at == ranked[0] or scores[at] == math.inf:
                taken, room = taken | new, room - length
                yield from new

    def quote(at: int) -> Quote:
        page = passage.name_and_page(parts[at].start)[1]
        return Quote(parts[at].sentence, " ".join(texts[at].split()), page)

    return [
        Excerpt(passage.documents[number].name or None, tuple(map(quote, sorted(chosen(ranked)))))
        for number, ranked in list(by_document.items())[:_DOCUMENTS]
    ]


def _match_scores(texts: Sequence[str], topic: str) -> list[float]:
    """The rarer a word of the topic is among the texts, the more it counts."""
    wanted = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(stems(topic))))})")
    found = [set(wanted.findall(text.lower())) for text in texts]
    counts = Counter(stem for each in found for stem in each)
    return [math.fsum(math.log(1 + len(texts) / counts[stem]) for stem in each) for each in found]
