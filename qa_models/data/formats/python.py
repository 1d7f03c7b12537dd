"""What a program holds: a DataFrame, records, or a Hugging Face dataset."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ...errors import DataError
from ...text.passage import Document
from ..contents import check_row_count
from ..questions import Question
from ..roles import distinct_names
from .base import Entries, Fields, FileFormat, Layout, Source


def _entries(source: Source) -> Entries:
    records = source.content
    if isinstance(records, Mapping):
        return [("", _plain(records))]
    if hasattr(records, "itertuples"):
        records = _frame_records(records)
    elif hasattr(records, "to_pylist"):
        records = records.to_pylist()
    elif hasattr(records, "to_dicts"):
        records = records.to_dicts()
    if not isinstance(records, Iterable) or isinstance(records, bytes):
        raise DataError(f"give a path, a DataFrame or records, not {type(records).__name__}.")
    return ((f"row {number}", _plain(each)) for number, each in enumerate(records, start=1))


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
            "context": _plain(value.asked),
            **({} if value.response is None else {"response": value.response}),
            "question": value.question,
            "answers": _plain(golds),
        }
    if isinstance(value, Document):
        return {"name": value.name, "text": value.text}
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _is_saved_frame(record: Fields) -> bool:
    """`to_json` with the orient `split` or `table`. The others are plain records or columns."""
    match record:
        case {"columns": list(), "data": [list(), *_]} | {"schema": {"fields": _}, "data": list()}:
            return True
    return False


def _saved_rows(frame: Fields) -> list[Fields]:
    if "columns" not in frame:
        return frame["data"]
    check_row_count(len(frame["data"]))
    return [dict(zip(map(str, frame["columns"]), row, strict=False)) for row in frame["data"]]


PYTHON = FileFormat("Python records", lambda source: True, _entries)
PANDAS = Layout("pandas", _is_saved_frame, "", _saved_rows)
