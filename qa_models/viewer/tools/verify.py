"""A verdict on each map on show, beside what the answer depends on."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from ...attention.maps import AttentionMap
from ...explain import Saliency, Verdict, necessity, saliency, verdict
from ...explain.importance import saliency_passes
from ...explain.trials import Necessity, Trial, outcomes
from ...figures.pane import kind_of, positions_of
from ...figures.picture import Floats, floats
from ...reader import Reader
from ...support.progress import Progress
from ..calls import Data
from ..models import Models
from ..services import service
from ..state import State

# For each map: to learn whether it is needed, and for all of its verdict but the saliency.
_NEED_PASSES, _VERDICT_PASSES = 4, 35
_Found = TypeVar("_Found")


class TrialData(Struct):
    name: str
    edits: list[Data]
    probability: float
    no_answer_probability: float | None
    abstains: bool


class Need(Struct):
    title: str
    needed: bool | None
    reason: str
    remark: str
    before: TrialData
    trials: list[TrialData]
    lead: str
    outcomes: list[str]
    """What becomes of the answer in each trial; `lead` goes before them."""


class Needs(Struct):
    needs: list[Need]
    span: str


class VerdictData(Struct):
    side: str
    points: bool | None
    reason: str
    details: tuple[str, ...]
    attention: Floats


class Verdicts(Needs):
    verdicts: list[VerdictData]
    scores: dict[str, dict[str, Floats]]
    """By method and text."""
    first: int
    last: int
    """The answer's tokens in the passage."""
    notices: list[str]


class Judged(NamedTuple):
    saliency: Saliency
    verdicts: list[Verdict]


class ExportedVerdicts(NamedTuple):
    """For an offline page, for JSON, and for a figure's heading."""

    shown: Verdicts
    records: list[Data]
    lines: list[str]


@service
def needs(state: State, models: Models, progress: Progress) -> Needs:
    """The first question alone, which is answered long before the second."""
    return _remembered(_needs, state, models, progress)


@service
def verify(state: State, models: Models, progress: Progress) -> Verdicts:
    measured, verdicts = judged(state, models, progress)
    reading = models.read(state.before_trial()).reading
    methods = {"occlusion": measured.occlusion}
    if models.reader(state.model).can.gradients:
        methods["integrated gradients"] = measured.integrated_gradients
    scores = {
        method: {side: floats(values) for side, values in sides._asdict().items()}
        for method, sides in methods.items()
    }
    found, data = [], []
    for each in verdicts:
        assert each.necessity and each.pointing
        tested = reading.map(each.map)
        attention = floats(tested.weights.mean(axis=0))
        found.append(_need(tested, each.necessity))
        data.append(
            VerdictData(each.side, each.points, each.pointing.reason, each.details, attention)
        )
    words = positions_of(reading, measured.span)
    notices = list(measured.notices)
    return Verdicts(found, measured.span.text, data, scores, words.start, words.stop - 1, notices)


def judged(state: State, models: Models, progress: Progress) -> Judged:
    return _remembered(_judge, state, models, progress)


def exported_verdicts(state: State, models: Models, progress: Progress) -> ExportedVerdicts:
    shown, verdicts = verify(state, models, progress), judged(state, models, progress).verdicts
    when = ", without its trial edit" if state.trial_edits else ""
    lines = [
        line
        for need, each in zip(shown.needs, verdicts, strict=True)
        for line in (f"Verdict on {need.title.lower()}{when}:", *each.sentences)
    ]
    return ExportedVerdicts(shown, [each.to_dict() for each in verdicts], lines)


def _remembered(
    work: Callable[[State, Models, list[str], Progress], _Found],
    state: State,
    models: Models,
    progress: Progress,
) -> _Found:
    """Findings are kept for a while, so that an export, or a classmate, need not wait again."""
    state = state.before_trial()
    names = _tested_maps(state, models.reader(state.model))
    key = [work.__name__, *names]
    return models.remember(state, key, partial(work, state, models, names, progress))


def _needs(state: State, models: Models, names: list[str], progress: Progress) -> Needs:
    models.expect(state, passes=_NEED_PASSES * len(names))
    reader, reading = models.reader(state.model), models.read(state).reading
    asked: dict[str, Any] = state.arguments(reader) | {"progress": progress}
    found = [_need(reading.map(name), necessity(reader, map=name, **asked)) for name in names]
    return Needs(found, reading.explained.text)


def _judge(state: State, models: Models, names: list[str], progress: Progress) -> Judged:
    reader = models.reader(state.model)
    passes = saliency_passes(reader.engine, reader.request(state.asked, state.question))
    models.expect(state, passes + _VERDICT_PASSES * len(names))
    asked: dict[str, Any] = state.arguments(reader) | {"progress": progress}
    measured = saliency(reader, **asked)
    return Judged(measured, [verdict(reader, map=n, saliency=measured, **asked) for n in names])


def _tested_maps(state: State, reader: Reader) -> list[str]:
    """Of each direction that can be judged, the map on show, or else its first."""
    chosen = state.maps.get(state.model, ())
    return [
        min(
            (spec.name for spec in reader.engine.maps if spec.direction == direction),
            key=lambda name: name not in chosen,
        )
        for direction in reader.can.verdict
    ]


def _title(tested: AttentionMap) -> str:
    kind = kind_of(tested)
    is_one_of_several = tested.name != tested.direction or tested.layer or tested.head
    return f"{kind} ({tested.title.lower()})" if is_one_of_several else kind


def _need(tested: AttentionMap, found: Necessity) -> Need:
    def data(trial: Trial) -> TrialData:
        return TrialData(**trial.to_dict())

    trials = [*map(data, found.trials)]
    said = outcomes(found.before, found.trials)
    finding = found.needed, found.reason, found.remark
    return Need(_title(tested), *finding, data(found.before), trials, *said)
