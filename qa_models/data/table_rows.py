"""Rows from CSV and TSV, as spreadsheets and people write them."""

import csv
import io
import re
from collections.abc import Iterator

from ..errors import DataError
from ..support import limits
from .rows import Problem, Row

_SEPARATORS = ",\t;|"
_LINES_ABOVE_HEADER = 50
_COLUMNS = {
    "passage": "passage",
    "context": "passage",
    "question": "question",
    "answer": "answer",
    "answers": "answer",
    "answertext": "answer",
    "answerstart": "start",
    "isimpossible": "impossible",
    "id": "id",
    "title": "title",
}
_YES = frozenset({"true", "yes", "1"})


def table_rows(text: str) -> Iterator[Row | Problem]:
    csv.field_size_limit(limits.FILE_BYTES)
    lines = io.StringIO(text, newline="")
    header_line, separator, header = _find_header(lines)
    columns = [_column(name) for name in header]
    for name in set(columns) - {None}:
        if columns.count(name) > 1:
            raise DataError(f"line {header_line} has two {name} columns; remove or rename one.")
    # A header typed as `a, b` means that the rows are typed that way too.
    spaced = separator != "\t" and all(name.startswith(" ") for name in header[1:] if name)
    table = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        first_line = header_line + table.line_num + 1
        try:
            cells = next(table)
        except StopIteration:
            return
        except csv.Error:
            last_line = header_line + table.line_num
            several = last_line > first_line
            where = f"lines {first_line} to {last_line}" if several else f"line {first_line}"
            yield Problem(where, "A quotation mark is not closed or not doubled. It is skipped.")
            continue
        if any(cell.strip() for cell in cells) and cells != header:
            yield _row(f"line {first_line}", cells, columns)


def _column(name: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W_]", "", name).lower())


def _find_header(lines: io.StringIO) -> tuple[int, str, list[str]]:
    for number in range(1, _LINES_ABOVE_HEADER + 2):
        line = lines.readline()
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator), [])
            if {"passage", "question"} <= set(map(_column, cells)):
                return number, separator, cells
    raise DataError("no header row names both a passage (or context) and a question column.")


def _row(position: str, cells: list[str], columns: list[str | None]) -> Row | Problem:
    if any(cell.strip() for cell in cells[len(columns) :]):
        return Problem(
            position,
            f"It has {len(cells)} cells and the header {len(columns)}; "
            "quote any text that holds the separator. The row is skipped.",
        )
    values = {column: cell.strip() for column, cell in zip(columns, cells, strict=False)}
    start = values.get("start", "")
    answer = values.get("answer"), int(start) if re.fullmatch(r"\d{1,9}", start) else None
    return Row(
        position,
        passage=values.get("passage"),
        question=values.get("question"),
        answers=[answer] if values.get("answer") else None,
        id=values.get("id"),
        article=values.get("title"),
        impossible=values.get("impossible", "").lower() in _YES,
    )
