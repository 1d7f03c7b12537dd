"""Every reply that a student may ask for in an offline lesson, from real passes.

The services are the server's own, so an offline page shows what a live one would.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from ...attention.edits import Block, Cut, Edit, Flatten, Shuffle
from ...errors import InputError
from ...figures.field_rules import VIEWER
from ...figures.pane import place_of
from ...figures.picture import PLACES
from ...figures.square import SquareChoice
from ...reading import Reading
from ...support.progress import Progress, no_progress
from ..calls import Data, line
from ..models import Models
from ..panes import panes_of
from ..services import services
from ..state import RULES, TEST_ATTENTION, State
from ..tools.arithmetic import arithmetic_of
from ..tools.square import replies_for, whole_of
from .lesson import Lesson, Step
from .readers import check_steps

MOST_TOKENS = 400
_LIVE_TOOLS = "Challenge", "Share"


class RecordedCall(NamedTuple):
    """It answers any request whose fields all have the same values as in `request`."""

    service: str
    request: Data
    reply: Any


def record(lesson: Lesson, models: Models, progress: Progress) -> list[RecordedCall]:
    shown = [step for step in lesson.steps if step.state.tab in VIEWER]
    for step in shown:
        with lesson.blaming(step):
            _check_length(step.state, models)
    check_steps(lesson, models)
    recorder = _Recorder(models)
    for done, step in enumerate(shown):
        progress(step.title, done / len(shown))
        with lesson.blaming(step):
            recorder.add_step(step.state)
    # Like replies compress far better side by side.
    return sorted(recorder.calls.values(), key=lambda call: call.service)


def gap_in(step: Step) -> str:
    """What a step opens that no recording can stand in for, if anything."""
    state = step.state
    if state.tab not in VIEWER:
        return f"This step shows the {state.tab.title()} tab, which needs SpanScope itself."
    # A challenge's finding is shown without its tool.
    if state.tool in _LIVE_TOOLS and not (state.tool == "Challenge" and state.challenge):
        return f"This step opens {state.tool}, which needs SpanScope itself."
    return ""


def _check_length(state: State, models: Models) -> None:
    if state.is_comparison:
        return
    engine = models.reader(state.model).engine
    count = sum(len(engine.tokenize(text)) for text in (state.passage, state.question))
    if count > MOST_TOKENS:
        raise InputError(
            f"An offline step's texts may have {MOST_TOKENS} tokens at most, and these have "
            f"{count:,}. Shorten them, or use serve --lesson."
        )


class _Recorder:
    def __init__(self, models: Models) -> None:
        self.models = models
        self.calls: dict[bytes, RecordedCall] = {}

    def add_step(self, step: State) -> None:
        state = _inquiry_of(step)
        self._add_view(state)
        if state.is_comparison:
            return
        state = state.changed(challenge=None)
        is_alone = self.models.reads_alone(state)
        if self.models.reader(state.model).can.squares and (
            is_alone or step.square or step.tool == "Heads"
        ):
            self._add_squares(state, step.square or SquareChoice())
        if is_alone:
            return
        self._add_readings(state)
        if len(state.documents) > 1:
            self._call("document_answers", state)
        unedited = state.changed(edits=())
        for edit in _single_edits(self.models.read(unedited).reading):
            # Such as blocking a question's only word.
            with suppress(InputError):
                self._add_readings(unedited.changed(edits=(edit.to_dict(),)))
        if self.models.reader(state.model).can.verdict:
            self._add_verdicts(unedited)
            if step.verified or step.tool == TEST_ATTENTION:
                self._add_verdicts(state.changed(edits=step.before_trial().edits))

    def _add_view(self, state: State) -> None:
        """A view with scores holds the weights too, so it answers for both."""
        if self.models.checks.checker and not self.models.reads_alone(state):
            # A view holds only the findings that are known by then.
            self.models.checks.shown(state, panes_of(state, self.models))
        self._call("view", state.changed(scores=True))

    def _add_readings(self, state: State) -> None:
        """With each that Undo leads to."""
        for count in range(len(state.edits) + 1):
            undone = state.changed(edits=state.edits[:count])
            self.models.read(undone)  # It refuses an edit that a view would drop.
            self._add_view(undone)
            with suppress(InputError):  # Deleting words would move an edit of single pieces.
                self._call("sources", undone)
            self._call("arithmetic", undone)

    def _add_squares(self, state: State, choice: SquareChoice) -> None:
        """The head that a step names: under its edits, after each Undo, flattened, and cut."""
        name = choice.name or self.models.reader(state.model).can.squares[0]
        place: Data = {"layer": choice.layer, "head": choice.head or 1}
        own = [(kind(name, **place).to_dict(),) for kind in (Flatten, Cut) if choice.layer]
        for edits in [state.edits[:count] for count in range(len(state.edits) + 1)] + own:
            edited = state.changed(edits=edits)
            self._add_view(edited)
            edited = edited.changed(heads={}, head_sets={})
            whole = whole_of(edited, self.models, choice.name, choice.centre)
            for service, fields, reply in replies_for(whole, choice):
                request = edited.to_dict() | fields
                key = line(service=service, request=request)
                self.calls[key] = RecordedCall(service, request, reply)

    def _add_verdicts(self, state: State) -> None:
        """For every choice of maps, with the view that each trial's button opens."""
        judged = self.models.reader(state.model).can.verdict
        reading = self.models.read(state).reading
        maps = [found for found in reading.attention if found.direction in judged]
        names: list[list[str | None]] = [
            [found.name for found in maps if place_of(found) == place] for place in PLACES
        ]
        for chosen in product(*(each or [None] for each in names)):
            asked = state.changed(maps={state.model: chosen})
            self._call("verify", asked)
            for need in self._call("needs", asked).needs:
                for trial in need.trials:
                    self._add_readings(state.changed(edits=(*state.edits, *trial.edits)))

    def _call(self, service: str, state: State) -> Any:
        request = state.to_dict()
        if (key := line(service=service, request=request)) not in self.calls:
            if service == "arithmetic":
                reply = arithmetic_of(state, self.models, MOST_TOKENS)
            else:
                reply = services()[service](request, self.models, no_progress)
            self.calls[key] = RecordedCall(service, request, reply)
        return self.calls[key].reply


def _inquiry_of(state: State) -> State:
    """As `inquiry` in js/state.js: steps that differ in nothing else share their replies."""
    shown = state.on_tab().changed(scores=False)
    return State(**{name: getattr(shown, name) for name, rule in RULES.items() if rule.sent})


def _single_edits(reading: Reading) -> Iterator[Edit]:
    """What the tools' buttons make of each map, of each word of the question, and each sentence."""
    options = reading.inquiry.options
    within: dict[str, Any] = {"layer": options.layer, "head": options.head}
    editable = [found for found in reading.attention if found.editable]
    for direction in dict.fromkeys(found.direction for found in editable):
        maps = [found for found in editable if found.direction == direction]
        names = [found.name for found in maps]
        for kind, target in product((Flatten, Shuffle, Cut), [direction, *names]):
            yield kind(target, **within)
        if maps[0].looked_at == "question":
            # A word is blocked in all of a direction's maps at once, which keeps the file small.
            is_alone = len(maps) == 1 or maps[0].looker == "question"
            targets = [direction, *(names if is_alone else ())]
            for target, word in product(targets, range(len(reading.question_tokens))):
                yield Block(target, word, **within)
    for found in [each for each in editable if each.looked_at == "passage" != each.looker][:1]:
        for sentence in filter(None, reading.sentences):
            yield Block(found.direction, sentence[0], last=sentence[-1])
