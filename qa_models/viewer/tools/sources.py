"""Which sentence the answer came from, and the heads that track it."""

from msgspec import Struct

from ... import explain
from ...explain.sentence_effects import MOST_DELETED
from ...explain.sources import Source
from ...support.progress import Progress
from ...text.passage import Passage
from ..models import Models
from ..services import service
from ..state import State


class SourceList(Struct):
    summary: str
    sentences: list[Source]
    map: str | None
    notices: list[str]


class SourceHeads(Struct):
    heads: list[tuple[int, int]]


@service
def sources(state: State, models: Models, progress: Progress) -> SourceList:
    reader = models.reader(state.model)
    sentences = Passage.of(state.passage).sentences
    models.expect(state, passes=1 + min(len(sentences), MOST_DELETED))
    found = explain.sources(reader, **state.arguments(reader), progress=progress)
    return SourceList(found.summary, list(found.sentences), found.map, list(found.notices))


@service
def source_heads(state: State, models: Models, progress: Progress) -> SourceHeads:
    return SourceHeads(list(explain.source_heads(models.reader(state.model), progress=progress)))
