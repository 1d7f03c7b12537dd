"""The models that a lesson names."""

from collections.abc import Collection, Iterator

from ...errors import InputError
from ...figures.field_rules import VIEWER
from ...reader import Reader
from ...reading import Reading
from ...support.user_code import split_reference
from ..models import Models
from ..panes import panes_of
from ..state import State
from ..tools.square import replies_for, whole_of
from .lesson import Lesson


def check_steps(lesson: Lesson, models: Models, unready: Collection[str] = ()) -> None:
    """Only a model can tell that an edit names no map of its own, or a word past the end."""
    for step in lesson.steps:
        if step.state.tab in VIEWER and {*step.state.models}.isdisjoint(unready):
            with lesson.blaming(step):
                if choice := step.state.square:
                    replies_for(whole_of(step.state, models, choice.name, choice.centre), choice)
                if models.reads_alone(step.state):
                    continue
                pane = panes_of(step.state, models)[0]
                if pane.left_out:
                    raise InputError(pane.left_out[0])
                if not step.state.is_comparison:
                    _check_names(step.state, pane.reading)


def _check_names(state: State, reading: Reading) -> None:
    """The page would quietly show its default in place of a misspelt stage or map."""
    stages = [layer.name for layer in reading.layers]
    if state.stage not in ("", *stages):
        raise InputError(f"The stages of {reading.model} are {', '.join(stages)}.")
    for name in filter(None, (state.worked_map, *state.maps.get(state.model, ()))):
        reading.map(name)


def load_named(name: str, device: str) -> Reader:
    """Under that very name. A lesson may come from anyone, so it can never have code run."""
    if split_reference(name):
        raise InputError(
            f"A lesson cannot run {name}. Give that to --model, and use the reader's name here."
        )
    reader = Reader.load(name, device)
    reader.name = name
    return reader


def outside_readers(lesson: Lesson, given: Collection[str], device: str) -> Iterator[Reader]:
    """Those that it names by a hub id or a folder's path, unless they are already `given`."""
    known = set(given)
    for step in lesson.steps:
        for name in step.state.models:
            if ("/" in name or split_reference(name)) and name not in known:
                known.add(name)
                with lesson.blaming(step):
                    yield load_named(name, device)
