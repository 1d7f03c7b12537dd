"""What the viewer is sent for a state: its picture, and the facts of the readings in it."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ..attention.maps import AttentionMap, Stage
from ..attention.rewrites import why_not_editable
from ..engines.protocol import Abilities
from ..errors import InputError
from ..explain.document_answers import DocumentAnswers
from ..figures.compose import picture_of, text_of
from ..figures.pane import Pane, axes_of, candidates_of, ends_of, kind_of, place_of
from ..figures.picture import Floats, Picture, Place, floats
from ..findings import Check
from ..reading import Reading
from ..support.progress import Progress
from ..text.tokens import Span, telling_words
from .calls import Data
from .models import Models
from .panes import expected_of, panes_of, possible_edits
from .services import service
from .state import Expected, State


class SpanData(Struct):
    """`start` and `end` count code points; `first` and `last` are tokens, both included."""

    text: str
    start: int | None
    end: int | None
    probability: float
    first: int
    last: int
    document: str | None = None
    page: int | None = None


class MapData(Struct):
    name: str
    title: str
    direction: str
    description: str
    equation: str
    caveat: str
    used_by_model: bool
    pooled: bool
    partial: bool
    layer: int | None
    head: int | None
    looker: str
    looked_at: str
    along: str
    kind: str
    place: Place
    locked_because: str | None
    share: Floats | None
    has_scores: bool
    has_heads: bool


class ReadingData(Struct):
    model: str
    texts: list[int]
    """Their numbers in the picture."""
    abstained: bool
    no_answer_probability: float | None
    candidates: list[SpanData]
    explained: SpanData
    unknown: dict[str, list[int]]
    """For each text, the positions of the words that the model has no vector for."""
    start: Floats | None
    end: Floats | None
    maps: list[MapData]
    outputs: dict[str, list[Data]]
    layers: Sequence[Stage]
    notices: Sequence[str]
    edits: list[str]
    prompt: str | None


class PaneData(Struct):
    name: str
    label: str
    model_label: str
    colour: str
    reading: ReadingData
    before: ReadingData | None
    effect_of_edits: str
    expected: SpanData | None
    is_expected: bool
    """Its best candidate is one of the expected answers, as a person would read them."""
    milliseconds: float | None
    can: Abilities | None
    check: Check | None
    unsaid: str | None
    """The finding that took the model's answer away."""


class View(Struct):
    """`edits` are those of the state that could be made; `refusal` says why another could not.

    It has no panes if the text is read alone.
    """

    is_comparison: bool
    picture: Picture
    panes: list[PaneData]
    expected: Expected | None
    edits: Sequence[Data]
    refusal: str | None = None
    awaits_check: bool = False
    document_answers: DocumentAnswers | None = None
    """Only in an exported file, which cannot ask for them."""


@service
def view(state: State, models: Models, progress: Progress) -> View:
    if models.reads_alone(state):
        return view_of(state, [])
    try:
        return _view_now(state, models)
    except InputError as error:
        if state.is_comparison or not state.edits:
            raise
        state = possible_edits(state, models)
        return _view_now(state, models, str(error))


def _view_now(state: State, models: Models, refusal: str | None = None) -> View:
    """It does not wait for the check."""
    panes = models.checks.shown(state, panes_of(state, models), waits=False)
    shown = view_of(state, panes, refusal=refusal)
    shown.awaits_check = bool(models.checks.checker) and not all(pane.check for pane in panes)
    return shown


def view_of(
    state: State, panes: Sequence[Pane], *, top: float | None = None, refusal: str | None = None
) -> View:
    picture = picture_of(panes, state, top) if panes else Picture([], {}, [], [], [])
    expected = expected_of(state)
    golds = [expected.text or "", *expected.others] if expected else []
    data = [_pane_data(pane, picture, golds) for pane in panes]
    return View(state.is_comparison, picture, data, expected, state.edits, refusal)


def _pane_data(pane: Pane, picture: Picture, golds: list[str]) -> PaneData:
    reading, before, reader = pane.reading, pane.before, pane.reading.reader
    return PaneData(
        name=pane.name,
        label=pane.label,
        model_label=pane.model_label,
        colour=pane.colour,
        reading=_reading_data(reading, picture, pane.edit_lines),
        before=_reading_data(before, picture, []) if before else None,
        effect_of_edits=pane.effect_of_edits,
        expected=_span_data(reading, pane.expected) if pane.expected else None,
        is_expected=telling_words(reading.candidates[0].text) in map(telling_words, golds),
        milliseconds=pane.milliseconds,
        can=reader and reader.can,
        check=pane.check,
        unsaid=reading.outcome.refusal if reading.is_overruled else None,
    )


def _reading_data(reading: Reading, picture: Picture, edits: list[str]) -> ReadingData:
    axes = (side for found in reading.attention for side in (found.looker, found.looked_at))
    sides = {"passage", "question", *axes}
    start, end = reading.start_probabilities, reading.end_probabilities
    return ReadingData(
        model=reading.model,
        texts=[picture.number_of(text_of(reading, side)) for side in sorted(sides)],
        abstained=reading.answer is None,
        no_answer_probability=reading.no_answer_probability,
        candidates=[_span_data(reading, span) for span in candidates_of(reading)],
        explained=_span_data(reading, reading.explained),
        unknown={
            side: [at for at, token in enumerate(reading.tokens(side)) if not token.known]
            for side in sorted(sides)
        },
        start=floats(start) if len(start) else None,
        end=floats(end) if len(end) else None,
        maps=[_map_data(found) for found in reading.attention],
        outputs=dict(reading.outputs),
        layers=reading.layers,
        notices=reading.notices,
        edits=edits,
        prompt=reading.prompt,
    )


def _span_data(reading: Reading, span: Span) -> SpanData:
    first, last = ends_of(reading, span)
    return SpanData(**span.to_dict(), first=first, last=last)


def _map_data(found: AttentionMap) -> MapData:
    derived: dict[str, Any] = {
        "along": axes_of(found)[0],
        "kind": kind_of(found),
        "place": place_of(found),
        "locked_because": None if found.editable else why_not_editable(found),
        "share": floats(found.share) if found.partial else None,
        "has_scores": found.scores is not None,
        "has_heads": bool(found.heads),
    }
    own = {name: getattr(found, name) for name in MapData.__struct_fields__ if name not in derived}
    return MapData(**own, **derived)
