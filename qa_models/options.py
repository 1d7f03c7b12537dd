"""The options of `ask`. Every tool, the command line and the page take theirs from here."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta, Struct

from .errors import InputError
from .support import limits
from .support.wording import FRONT_END

_COUNT = "a whole number, 1 or more"


def _option(description: str, must_be: str, label: str | None = None, unit: str = "") -> Meta:
    """With a `label`, the page has a box for it under Options, and `unit` follows the box."""
    extra = {"must_be": must_be}
    return Meta(title=label, description=description, extra=extra, extra_json_schema={"unit": unit})


class AskOptions(Struct, frozen=True, kw_only=True):
    """`ask` also takes `edits` and `answer`, which are objects and not plain settings."""

    top_k: Annotated[
        Annotated[int, Meta(ge=1, le=limits.CANDIDATES)],
        _option("How many candidates to list.", f"a whole number from 1 to {limits.CANDIDATES}"),
    ] = 5
    distinct: Annotated[bool, _option("No candidates that overlap.", "True or False")] = False
    max_answer_tokens: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        _option("The longest answer allowed.", _COUNT, "Longest answer", "words and marks"),
    ] = None
    no_answer_threshold: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        _option(
            "Abstain above this no-answer probability.",
            "a probability, from 0 to 1",
            "No-answer threshold",
            "%: above this chance of there being no answer, the model gives none",
        ),
    ] = None
    layer: Annotated[int | None, _option("Show a transformer's layer, from 1.", _COUNT)] = None
    head: Annotated[int | None, _option("Show a transformer's head, from 1.", _COUNT)] = None
    heads: Annotated[
        tuple[tuple[int, int], ...] | None,
        _option("Show the mean of these heads.", "a list of (layer, head) pairs"),
    ] = None
    prompt: Annotated[
        Annotated[str, Meta(max_length=limits.QUESTION_CHARACTERS)] | None,
        _option(
            "A language model's prompt, with {passage} and {question}.",
            f"text of {limits.QUESTION_CHARACTERS:,} characters at most",
        ),
    ] = None

    def changed(self, **fields: Any) -> Self:
        return msgspec.structs.replace(self, **fields)

    def to_dict(self) -> dict[str, Any]:
        """As keyword arguments of `ask`."""
        return {name: getattr(self, name) for name in OPTIONS}


OPTIONS = {field.name: field for field in msgspec.structs.fields(AskOptions)}


def help_of(name: str) -> str:
    return str(_about(name).description)


def option_name(name: str) -> str:
    """For a message: the argument, the flag or the box, by where its reader is."""
    if FRONT_END.get() == "command line":
        return "--" + name.replace("_", "-")
    label = FRONT_END.get() == "page" and _about(name).title
    return f"“{label}” (under Options)" if label else name


def checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The same options as plain values, however a caller typed them."""
    checked = {}
    for name, value in given.items():
        if name not in OPTIONS:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        try:
            checked[name] = msgspec.convert(_plain(value), OPTIONS[name].type)
        except msgspec.ValidationError as error:
            must_be = _about(name).extra["must_be"]
            raise InputError(f"{option_name(name)} must be {must_be}.") from error
    if "heads" in checked:
        checked["heads"] = tuple(dict.fromkeys(checked["heads"] or ())) or None
        if checked["heads"] and (checked.get("layer") or checked.get("head")):
            raise InputError("Give either heads, or layer and head.")
    return checked


def _about(name: str) -> Any:
    return OPTIONS[name].type.__metadata__[-1]


def _plain(value: Any) -> Any:
    """NumPy's numbers, and any kind of list."""
    if hasattr(value, "tolist"):
        return value.tolist()
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    return [*map(_plain, value)] if is_list else value
