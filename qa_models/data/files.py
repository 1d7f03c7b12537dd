"""Read a user's questions, or a passage, whatever the format."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..support import limits
from .binary_rows import parquet_rows, workbook_rows
from .collection import QuestionFile, collect
from .contents import PARQUET, WORKBOOK, decode, kind_of, read_bytes, unpack
from .json_rows import json_lines_rows, json_rows
from .python_rows import python_rows
from .roles import ROLES, Chosen, ColumnError, Roles
from .rows import Problem, Row
from .table_rows import table_rows

__all__ = [
    "ROLES",
    "ColumnError",
    "QuestionFile",
    "parse_passage",
    "parse_questions",
    "read_passage",
    "read_questions",
    "read_text",
]

FORMATS: dict[str, Callable[..., Iterator[Row | Problem]]] = {
    ".json": json_rows,
    ".jsonl": json_lines_rows,
    ".ndjson": json_lines_rows,
    ".csv": table_rows,
    ".tsv": table_rows,
}
_PASSAGE_BYTES = 4 * limits.PASSAGE_CHARACTERS  # The longest character has four bytes.
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def read_text(path: Path, most_bytes: int = limits.FILE_BYTES) -> str:
    return decode(path.name, unpack(path.name, read_bytes(path, most_bytes), most_bytes))


def read_passage(path: Path) -> str:
    return parse_passage(path.name, read_bytes(path, limits.FILE_BYTES, stream=_PASSAGE_BYTES))


def parse_passage(name: str, content: bytes) -> str:
    # A large PDF should hear that it is a PDF.
    content = content if kind_of(content) else unpack(name, content, _PASSAGE_BYTES)
    return decode(name, content, "copy the passage out of it, or save it as plain text")


def read_questions(
    path: Any, *, columns: Chosen | None = None, no_answer_text: str | Sequence[str] = ()
) -> QuestionFile:
    """Read a file or, in place of its path, a DataFrame or records.

    `columns` names those that cannot be guessed, as in `{"passage": "review"}`. A gold answer
    equal to `no_answer_text` means that the passage has none.
    """
    if isinstance(path, str | os.PathLike):
        path = Path(path).expanduser()
        content = read_bytes(path, limits.FILE_BYTES)
        return parse_questions(path.name, content, columns=columns, no_answer_text=no_answer_text)
    if isinstance(path, QuestionFile) and not columns and not no_answer_text:
        return path
    roles = Roles(columns)
    name = "DataFrame" if hasattr(path, "itertuples") else "records"
    return _named(name, lambda: python_rows(path, roles), roles, no_answer_text)


def parse_questions(
    name: str,
    content: bytes,
    *,
    columns: Chosen | None = None,
    no_answer_text: str | Sequence[str] = (),
) -> QuestionFile:
    """`read_questions` for a file that is already in memory."""
    roles = Roles(columns)
    content = unpack(name, content, limits.FILE_BYTES)
    kind = kind_of(content)
    if kind == PARQUET:
        return _named(name, lambda: parquet_rows(content, roles), roles, no_answer_text)
    if kind == WORKBOOK:
        notices: list[str] = []
        file = _named(name, lambda: workbook_rows(content, roles, notices), roles, no_answer_text)
        return replace(file, notices=(*notices, *file.notices))
    text = decode(name, content, "give the questions as JSON, CSV, .xlsx or Parquet")
    if not text.strip():
        raise DataError(f"{name} is empty.")
    by_content = json_rows if _JSON_START.match(text) else table_rows
    rows = FORMATS.get(Path(name.lower().removesuffix(".gz")).suffix, by_content)
    return _named(name, lambda: rows(text, roles=roles), roles, no_answer_text)


def _named(
    name: str,
    rows: Callable[[], Iterator[Row | Problem]],
    roles: Roles,
    no_answer_text: str | Sequence[str] | None,
) -> QuestionFile:
    texts = [no_answer_text] if isinstance(no_answer_text, str) else no_answer_text or ()
    try:
        return collect(name, rows(), roles, texts)
    except ColumnError as error:
        raise ColumnError(f"{name}: {error.cause}", error.columns, error.roles) from None
    except DataError as error:
        raise DataError(f"{name}: {error}") from error
