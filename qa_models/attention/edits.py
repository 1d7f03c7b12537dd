"""Changes to a model's attention, passed with each call and never kept on the model."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import index
from typing import Any, SupportsIndex

import numpy as np
from jaxtyping import Float32

from ..errors import InputError
from .axes import Axis
from .maps import in_words

_LARGEST_FACTOR = 1e6
_LONGEST_QUOTE = 40


@dataclass(frozen=True, repr=False)
class Edit:
    """`target` is a direction, meaning all its maps that the model uses, or one map's name.

    `layer` and `head` count from 1, and narrow the edit to those.
    """

    target: str
    layer: int | None = field(default=None, kw_only=True)
    head: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.target, str):
            raise InputError("An edit's target must be the name of a direction or of a map.")
        for name in self._narrowing:
            self._check_whole(name, least=1)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": type(self).__name__.lower(), **self._arguments}

    def __repr__(self) -> str:
        with np.printoptions(threshold=12, edgeitems=1, precision=3):
            arguments = ", ".join(f"{name}={value!r}" for name, value in self._arguments.items())
        return f"{type(self).__name__}({arguments})"

    def describe(self, rows: Axis | None = None, columns: Axis | None = None) -> str:
        """A token is named by its place, unless its axis is given."""
        return f"{type(self).__name__} {self._target_in_words}"

    @property
    def _arguments(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name not in ("layer", "head")}
        return own | self._narrowing

    @property
    def _narrowing(self) -> dict[str, int]:
        numbers = {"layer": self.layer, "head": self.head}
        return {name: number for name, number in numbers.items() if number is not None}

    @property
    def _target_in_words(self) -> str:
        places = (f"{name} {number}" for name, number in self._narrowing.items())
        return ", ".join([in_words(self.target), *places])

    def _check_whole(self, name: str, least: int = 0) -> None:
        value = getattr(self, name)
        if isinstance(value, bool) or not isinstance(value, SupportsIndex) or index(value) < least:
            raise InputError(f"An edit's {name} must be a whole number, {least} or more.")
        # NumPy's integers, as from argmax, are not JSON.
        object.__setattr__(self, name, index(value))


@dataclass(frozen=True, repr=False)
class RowEdit(Edit):
    """`row` narrows it to the token at that position, of those that look."""

    row: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.row is not None:
            self._check_whole("row")

    def describe(self, rows: Axis | None = None, columns: Axis | None = None) -> str:
        row = "" if self.row is None else f"the row of {_token(rows, self.row)} in "
        return f"{type(self).__name__} {row}{self._target_in_words}"

    @property
    def _arguments(self) -> dict[str, Any]:
        return {name: value for name, value in super()._arguments.items() if value is not None}


@dataclass(frozen=True, repr=False)
class Cut(RowEdit):
    """Let nothing flow this way: every weight becomes zero."""


@dataclass(frozen=True, eq=False, repr=False)
class Assign(Edit):
    """Use these weights, in the map's shape. Rows are renormalised, and a row of zeros is cut."""

    weights: Float32[np.ndarray, "rows columns"]

    def __post_init__(self) -> None:
        super().__post_init__()
        needs = "Assign needs a matrix of finite weights, none of them negative."
        given: Any = self.weights
        try:
            with np.errstate(over="ignore"):
                weights = np.array(given.tolist() if hasattr(given, "detach") else given, "f4")
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(needs) from error
        if weights.ndim != 2 or not np.isfinite(weights).all() or (weights < 0).any():
            raise InputError(needs)
        weights.flags.writeable = False
        object.__setattr__(self, "weights", weights)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"weights": self.weights.tolist()}

    def describe(self, rows: Axis | None = None, columns: Axis | None = None) -> str:
        return f"Assign weights to {self._target_in_words}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Assign) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[object, ...]:
        return self.target, self.layer, self.head, self.weights.shape, self.weights.tobytes()


@dataclass(frozen=True, repr=False)
class Flatten(RowEdit):
    """Spread every row evenly."""


@dataclass(frozen=True, repr=False)
class Shuffle(Edit):
    """Deal each row's weights to its words in a random order."""

    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_whole("seed")


@dataclass(frozen=True, repr=False)
class WordEdit(Edit):
    """`word` is a column: the position of the token looked at. `row` narrows it to one cell.

    With `last`, it takes in every word up to and including that one.
    """

    word: int
    row: int | None = None
    last: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_whole("word")
        if self.row is not None:
            self._check_whole("row")
        if self.last is not None:
            self._check_whole("last", least=self.word)

    @property
    def words(self) -> range:
        return range(self.word, (self.last or self.word) + 1)

    def describe(self, rows: Axis | None = None, columns: Axis | None = None) -> str:
        cell = "" if self.row is None else f" as seen from {_token(rows, self.row)}"
        words = quoted_words(columns, self.words)
        return f"{type(self).__name__} {words}{cell} in {self._target_in_words}"

    @property
    def _arguments(self) -> dict[str, Any]:
        return {k: v for k, v in super()._arguments.items() if (k, v) != ("last", None)}


@dataclass(frozen=True, repr=False)
class Block(WordEdit):
    """Take all attention from a word; the rest of each row grows to make up for it."""


@dataclass(frozen=True, repr=False)
class Boost(WordEdit):
    """Multiply a word's weight by `factor`, then renormalise each row."""

    factor: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        is_number = isinstance(self.factor, int | float) and not isinstance(self.factor, bool)
        if not is_number or not 1 / _LARGEST_FACTOR <= self.factor <= _LARGEST_FACTOR:
            raise InputError("A boost's factor must be a number from 0.000001 to 1,000,000.")

    def describe(self, rows: Axis | None = None, columns: Axis | None = None) -> str:
        return f"{super().describe(rows, columns)}, ×{self.factor:g}"

    @property
    def score_shift(self) -> float:
        return math.log(self.factor)


KINDS: dict[str, type[Edit]] = {
    kind.__name__.lower(): kind for kind in (Flatten, Shuffle, Block, Boost, Cut, Assign)
}


def quoted_words(axis: Axis | None, words: range) -> str:
    first, last = words[0], words[-1]
    if first == last or axis is None or last >= len(axis):
        return " to ".join(_token(axis, position) for position in sorted({first, last}))
    text = axis.text[axis.tokens[first].start : axis.tokens[last].end]
    return f"“{textwrap.shorten(text, _LONGEST_QUOTE, placeholder='…')}”"


def _token(axis: Axis | None, position: int) -> str:
    if axis is None or position >= len(axis):
        return f"token {position + 1}"
    # The edit may rewrite an answer, so its token is named by its place.
    if (axis.parts[position] if axis.parts else axis.name) == "answer":
        return f"{axis.name} token {position + 1}"
    return f"“{axis.tokens[position].text}”"


def edit_from_dict(fields: Mapping[str, Any]) -> Edit:
    """The reverse of `Edit.to_dict`."""
    try:
        arguments = dict(fields)
        return KINDS[arguments.pop("kind")](**arguments)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"An edit needs a kind ({', '.join(KINDS)}) and its fields.") from error
