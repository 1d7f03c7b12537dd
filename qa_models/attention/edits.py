"""Changes to a model's attention, passed with each call and never kept on the model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..errors import InputError
from ..text.tokens import Token
from .maps import QUESTION_TO_CONTEXT

_LARGEST_FACTOR = 1e6


@dataclass(frozen=True)
class Edit:
    """`target` is a direction, meaning all its maps that the model uses, or one map's name."""

    target: str

    def __post_init__(self) -> None:
        if not isinstance(self.target, str):
            raise InputError("An edit's target must be the name of a direction or of a map.")

    def to_dict(self) -> dict[str, Any]:
        return {"kind": type(self).__name__.lower(), **asdict(self)}

    def describe(self, passage: Sequence[Token], question: Sequence[Token]) -> str:
        return f"{type(self).__name__} {self._target_in_words}"

    @property
    def _target_in_words(self) -> str:
        return self.target.replace("_to_", "-to-").replace("_", " ")


@dataclass(frozen=True)
class Flatten(Edit):
    """Spread every row evenly."""


@dataclass(frozen=True)
class Shuffle(Edit):
    """Deal each row's weights to its words in a random order."""

    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_position("seed", self.seed)


@dataclass(frozen=True)
class WordEdit(Edit):
    """`word` is a column: the position of the token looked at. `row` narrows it to one cell."""

    word: int
    row: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_position("word", self.word)
        if self.row is not None:
            _check_position("row", self.row)

    def describe(self, passage: Sequence[Token], question: Sequence[Token]) -> str:
        looks_at_passage = self.target.startswith(QUESTION_TO_CONTEXT)
        rows, columns = (question, passage) if looks_at_passage else (passage, question)
        cell = "" if self.row is None else f" as seen from “{rows[self.row].text}”"
        return f"{type(self).__name__} “{columns[self.word].text}”{cell} in {self._target_in_words}"


@dataclass(frozen=True)
class Block(WordEdit):
    """Take all attention from a word; the rest of each row grows to make up for it."""


@dataclass(frozen=True)
class Boost(WordEdit):
    """Multiply a word's weight by `factor`, then renormalise each row."""

    factor: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        is_number = isinstance(self.factor, int | float) and not isinstance(self.factor, bool)
        if not is_number or not 1 / _LARGEST_FACTOR <= self.factor <= _LARGEST_FACTOR:
            raise InputError("A boost's factor must be a number from 0.000001 to 1,000,000.")

    def describe(self, passage: Sequence[Token], question: Sequence[Token]) -> str:
        return f"{super().describe(passage, question)}, ×{self.factor:g}"

    @property
    def score_shift(self) -> float:
        return math.log(self.factor)


_KINDS: dict[str, type[Edit]] = {k.__name__.lower(): k for k in (Flatten, Shuffle, Block, Boost)}


def edit_from_dict(fields: Mapping[str, Any]) -> Edit:
    """The reverse of `Edit.to_dict`."""
    try:
        arguments = dict(fields)
        return _KINDS[arguments.pop("kind")](**arguments)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"An edit needs a kind ({', '.join(_KINDS)}) and its fields.") from error


def _check_position(field: str, value: Any) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise InputError(f"An edit's {field} must be a whole number, 0 or more.")
