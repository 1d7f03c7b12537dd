"""Read a user's questions, whatever the format."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..support import limits
from ..support.progress import Progress, no_progress
from .collection import QuestionFile, collect
from .contents import named, read_bytes, unpack
from .formats import FILE_FORMATS
from .formats.base import FileFormat, Source
from .formats.python import PYTHON
from .roles import ROLES, Chosen, ColumnError, Roles

__all__ = [
    "ROLES",
    "ColumnError",
    "QuestionFile",
    "parse_questions",
    "read_questions",
]


def read_questions(
    path: Any,
    *,
    columns: Chosen | None = None,
    no_answer_text: str | Sequence[str] = (),
    header_row: int | None = None,
) -> QuestionFile:
    """Read a file or, in place of its path, a DataFrame or records.

    `columns` names those that cannot be guessed, as in `{"passage": "review"}`. A gold answer
    equal to `no_answer_text` means that the passage has none. `header_row` counts from 1.
    """
    if isinstance(path, str | os.PathLike):
        path = Path(path).expanduser()
        source = Source(path.name, read_bytes(path, limits.FILE_BYTES), Roles(columns), header_row)
        return _read(source, _format_of(source), no_answer_text)
    if isinstance(path, QuestionFile) and not columns and not no_answer_text:
        return path
    name = "DataFrame" if hasattr(path, "itertuples") else "records"
    return _read(Source(name, path, Roles(columns)), PYTHON, no_answer_text)


def parse_questions(
    name: str,
    content: bytes,
    *,
    columns: Chosen | None = None,
    no_answer_text: str | Sequence[str] = (),
    header_row: int | None = None,
    progress: Progress = no_progress,
) -> QuestionFile:
    """`read_questions` for a file that is already in memory."""
    source = Source(name, content, Roles(columns), header_row)
    return _read(source, _format_of(source), no_answer_text, progress)


def _format_of(source: Source) -> FileFormat:
    source.content = unpack(source.name, source.content, limits.FILE_BYTES)
    kind = next((each for each in FILE_FORMATS if each.recognises(source)), None)
    if kind is None:
        raise DataError(f"{source.name} is empty.")
    return kind


def _read(
    source: Source,
    kind: FileFormat,
    no_answer_text: str | Sequence[str] | None,
    progress: Progress = no_progress,
) -> QuestionFile:
    texts = [no_answer_text] if isinstance(no_answer_text, str) else no_answer_text or ()
    try:
        with named(source.name):
            return collect(source, kind, texts, progress)
    except ColumnError as error:
        error.header_row, error.first_rows = source.header_row, source.first_rows
        raise
