"""What a kind of file and a layout of records each have to provide."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..contents import decode
from ..roles import Roles

Fields = dict[str, Any]
Entries = Iterable[tuple[str, Any]]
"""Values as JSON has them, or a finished `Record` or `Problem`, each after its position."""


@dataclass
class Source:
    """What is being read, and what its reader finds out on the way."""

    name: str
    content: Any
    roles: Roles = field(default_factory=Roles)
    header_row: int | None = None
    advice: str = "give the questions as JSON, CSV, .xlsx or Parquet"
    first_rows: tuple[str, ...] = ()
    notices: list[str] = field(default_factory=list)

    @property
    def ending(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def text(self) -> str:
        text, self.notices = decode(self.name, self.content, self.advice)
        self.content = b""  # A large file has no room to be in memory twice.
        return text

    @property
    def is_blank(self) -> bool:
        return not self.text or self.text.isspace()


class FileFormat(NamedTuple):
    name: str
    recognises: Callable[[Source], object]
    entries: Callable[[Source], Entries]


class Layout(NamedTuple):
    """`rewrite` gives a record in plain form: its question, passage and so on in named fields."""

    name: str
    recognises: Callable[[Fields], object]
    gold: str
    """A pattern for the field that holds the gold answers. If two fit, the user is asked."""
    rewrite: Callable[[Fields], Any] = lambda record: record
    imports_fields: bool = False
    """The tool passes on its user's own fields, and one of them may be the gold too."""
    written_answers: bool = False
    """Answers need not be spans, so one that the passage lacks is no slip."""
    no_answer_text: tuple[str, ...] = ()
    notice: str = ""
    separator: str = ""
    """Stands between the documents of a passage that is given as one text."""

    def is_sole_gold(self, fields: Fields) -> bool:
        """A record that lacks a dataset's field may use another. In a tool's, it is unlabelled."""
        is_pattern = "*" in self.gold
        return not self.imports_fields and (is_pattern or self.gold in fields)


class Record(NamedTuple):
    """One question's fields, with those of everything that it is nested in."""

    position: str
    fields: Fields
    layout: Layout | None = None
    fault: str = ""


class Problem(NamedTuple):
    position: str
    cause: str

    def __str__(self) -> str:
        return f"{self.position}: {self.cause}"


def first(items: Any) -> Fields:
    """The object that a list begins with, if it does."""
    return items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else {}


def as_records(items: Any) -> list[Any]:
    """The Hugging Face hub stores a list of objects as an object of lists."""
    if not isinstance(items, dict):
        return items or []
    return [dict(zip(items, row, strict=True)) for row in zip(*items.values(), strict=True)]
