"""Rows from what a program holds: a DataFrame, records, or a Hugging Face dataset."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ..errors import DataError
from .json_rows import record_rows
from .questions import Question
from .roles import Roles, distinct_names
from .rows import Problem, Row


def python_rows(source: Any, roles: Roles) -> Iterator[Row | Problem]:
    if isinstance(source, Mapping):
        return record_rows([("", _plain(source))], roles)
    if hasattr(source, "itertuples"):
        source = _frame_records(source)
    elif hasattr(source, "to_pylist"):
        source = source.to_pylist()
    elif hasattr(source, "to_dicts"):
        source = source.to_dicts()
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise DataError(f"give a path, a DataFrame or records, not {type(source).__name__}.")
    numbered = enumerate(source, start=1)
    return record_rows(((f"row {number}", _plain(each)) for number, each in numbered), roles)


def _frame_records(frame: Any) -> Iterator[dict[str, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct_names(map(str, frame.columns))
    for cells in frame.astype(object).where(frame.notna(), None).itertuples(False, None):
        yield dict(zip(names, cells, strict=True))


def _plain(value: Any) -> Any:
    """A copy made of what JSON has."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Question):
        golds = value.answers and [
            {"text": gold.text, "start": gold.start if value.offsets_given else None}
            for gold in value.answers
        ]
        about = {"id": value.id, "title": value.article, "is_impossible": value.answers == ()}
        return about | {
            "context": value.passage,
            "question": value.question,
            "answers": _plain(golds),
        }
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
