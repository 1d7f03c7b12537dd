"""A step's state as a lesson's file holds it: in a share link, or in a block of TOML."""

import re
import tomllib
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, get_args

import msgspec
import tomlkit
from tomlkit.exceptions import ConvertError

from ...errors import InputError
from ...figures.field_rules import EVERY_TAB, TEXTS, VIEWER
from ...figures.picture import Version
from ...model_folders.files import bundled_names
from ...options import OPTIONS
from ..deletions import checked_edit
from ..links import link_of
from ..state import FIELD_TYPES, FORMER_TOOLS, RULES, SHARED_OPTIONS, TEST_ATTENTION, State

FORMAT = 1
"""A block may say `format = 1`. A later format must say its number, so that this one refuses it."""
CARRIED_OVER = *TEXTS, "documents", "model"
_TYPES = {name: kind for name, kind in FIELD_TYPES.items() if RULES[name].tabs}
del _TYPES["lesson"], _TYPES["options"]
_TYPES |= {name: OPTIONS[name].type for name in SHARED_OPTIONS}
_CHOICES = {
    "tool": (
        "Edit",
        "Heads",
        "Sources",
        TEST_ATTENTION,
        "Challenge",
        "How it works",
        "Share",
        "Likeness",
    ),
    "tab": EVERY_TAB,
    "version": get_args(Version),
    "model": bundled_names(),
}
# TOML has no null, so in a list these stand for the usual map, and for every layer or head.
_FOR_NULL = {"maps": "", "heads": 0}
_CURLY_VALUE = re.compile(r"= *[“”‘„]")
_PLACE_IN_MESSAGE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


class FieldError(InputError):
    def __init__(self, line: int, cause: object) -> None:
        super().__init__(cause)
        self.line = line


def fields_of_link(fragment: str, line: int) -> dict[str, Any]:
    try:
        state = State.from_link(fragment)
    except InputError as error:
        raise FieldError(line, error) from error
    if state.tool == "Share":  # It was only open so that the link could be copied.
        used = {"Challenge": state.challenge, TEST_ATTENTION: state.verified, "Edit": state.edits}
        state = state.changed(tool=next((tool for tool in used if used[tool]), None))
    carried = {key: getattr(state, key) for key in CARRIED_OVER}
    return _replacing_the_passage(_told(state.on_tab().changed(**carried)))


def fields_of_toml(source: str, line: int) -> dict[str, Any]:
    """`line` is the one before the source's first."""
    try:
        table = tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place, cause = _PLACE_IN_MESSAGE.search(str(error)), _PLACE_IN_MESSAGE.sub("", str(error))
        within = int(place[1] or 0) if place else 0
        advice = ' Use straight quotes (").' if _CURLY_VALUE.search(source) else ""
        raise FieldError(line + within, f"This is not TOML. {cause}.{advice}") from error
    fields: dict[str, Any] = {}
    for key, value in table.items():
        try:
            fields |= _checked(key.lower(), value)
        except InputError as error:
            raise FieldError(line + _line_of(key, source), error) from error
    if fields.get("passage") and fields.get("documents"):
        raise FieldError(line + 1, "A step may have a passage or documents, but not both.")
    return _replacing_the_passage(fields)


def step_of(state: State) -> str:
    """A step to paste into a lesson. It has a link if its texts would break a block of TOML."""
    fields = _told(state.shown())
    setting = link_of(fields)
    with suppress(ConvertError, FieldError):
        table = {key: _without_nulls(each, _FOR_NULL.get(key)) for key, each in fields.items()}
        block = tomlkit.dumps({key: each for key, each in table.items() if each != {}})
        fields_of_toml(block, 0)
        setting = f"```toml\n{block}```"
    return f"## A title for this step\n\nWhat to notice here.\n\n{setting}\n"


def _told(state: State) -> dict[str, Any]:
    """Texts on show are told even if they are empty, or an earlier step's would carry over."""
    texts = {key: getattr(state, key) for key in TEXTS if state.tab in VIEWER}
    fields = texts | state.changed(lesson=None).fields()
    return {key: each for key, each in fields.items() if key != "passage" or not state.documents}


def _replacing_the_passage(fields: dict[str, Any]) -> dict[str, Any]:
    """A step that gives a passage or documents keeps neither of an earlier step's."""
    blank = {"passage": "", "documents": ()}
    return fields if blank.keys().isdisjoint(fields) else blank | fields


def _without_nulls(value: Any, in_lists: object) -> Any:
    """A choice that has been undone, as in `heads = {}`, goes too."""
    if isinstance(value, dict):
        chosen = {key: each for key, each in value.items() if each not in (None, (), (None, None))}
        return {key: _without_nulls(each, in_lists) for key, each in chosen.items()}
    if isinstance(value, list | tuple):
        return [_without_nulls(each, in_lists) for each in value]
    return in_lists if value is None else value


def _checked(key: str, value: Any) -> dict[str, Any]:
    if key == "format":
        if value != FORMAT:
            raise InputError("This lesson is for a newer SpanScope; upgrade to open it.")
        return {}
    if key not in _TYPES:
        close = get_close_matches(key, _TYPES, 1)
        advice = f"Is it {close[0]}?" if close else f"The fields are {', '.join(_TYPES)}."
        raise InputError(f"A step has no field {key!r}. {advice}")
    if isinstance(value, str) and key in _CHOICES:
        choices = (*_CHOICES[key], *(FORMER_TOOLS if key == "tool" else ()))
        named = [choice for choice in choices if choice.lower() == value.lower()]
        if not named and key != "model":
            raise InputError(f"The {key} must be one of {', '.join(_CHOICES[key])}.")
        value = named[0] if named else value
    try:
        value = msgspec.convert(value, _TYPES[key])
    except msgspec.ValidationError as error:
        raise InputError(f"{key} cannot be read: {error}.") from error
    if key == "edits":
        edits = (edit | {"kind": str(edit.get("kind")).lower()} for edit in value)
        value = tuple(map(checked_edit, edits))
    if key == "heads":
        value = {model: (layer or None, head or None) for model, (layer, head) in value.items()}
    return {key: value}


def _line_of(key: str, source: str) -> int:
    """TOML's readers do not say where a key stood."""
    setting = re.search(rf"""^[ \t]*\[*["']?{re.escape(key)}["']?[ \t]*[=.\]]""", source, re.M)
    return source.count("\n", 0, setting.start()) + 1 if setting else 0
