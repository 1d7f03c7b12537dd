"""Which sentence the answer came from, and the heads that track it."""

from msgspec import Struct

from ... import explain
from ...explain.diagnosis import Finding
from ...explain.sentence_effects import PASSES
from ...explain.sources import Source, effect_in_words
from ...support.progress import Progress
from ...text.tokens import tokens_within
from ..models import Models
from ..services import service
from ..state import State


class SourceRow(Struct):
    """`first` and `last` are tokens. It has an effect on the answer, then on each of its parts."""

    text: str
    document: str | None
    first: int
    last: int
    attention: float | None
    effects: list[tuple[float | None, str]]


class SourceList(Struct):
    finding: Finding
    summary: str
    parts: list[str]
    """The sentences of an answer that has several."""
    cited: list[tuple[int, ...]]
    sentences: list[SourceRow]
    documents: list[SourceRow]
    map: str | None
    notices: tuple[str, ...]


class SourceHeads(Struct):
    heads: list[tuple[int, int]]


@service
def sources(state: State, models: Models, progress: Progress) -> SourceList:
    reader = models.reader(state.model)
    models.expect(state, passes=1 + PASSES)
    found = explain.sources(reader, **state.arguments(reader), progress=progress)
    parts = found.answer_sentences

    def row(source: Source, text: str, by_part: list[float | None]) -> SourceRow:
        tokens = tokens_within(found.reading.passage_tokens, source.start, source.end)
        effects = [(e, effect_in_words(e, source.holds_answer)) for e in (source.effect, *by_part)]
        ends = tokens.start, tokens.stop - 1
        return SourceRow(text, source.document, *ends, source.attention, effects)

    return SourceList(
        found.finding,
        found.summary,
        [part.text for part in parts],
        [found.cited, *(part.cited for part in parts)],
        [row(s, s.text, [p.effects[n] for p in parts]) for n, s in enumerate(found.sentences)],
        [row(each, each.document or "", [None] * len(parts)) for each in found.documents],
        found.map,
        found.notices,
    )


@service
def source_heads(state: State, models: Models, progress: Progress) -> SourceHeads:
    return SourceHeads(list(explain.source_heads(models.reader(state.model), progress=progress)))
