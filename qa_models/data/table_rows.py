"""Rows from tables with a header, as spreadsheets and people write them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from ..support import limits
from .roles import Roles, distinct_names
from .rows import Problem, Row, make_row

ROWS_TO_THE_HEADER = 51
_SEPARATORS = ",\t;|"
Cells = Sequence[str]


def table_rows(text: str, *, roles: Roles | None = None) -> Iterator[Row | Problem]:
    roles = roles or Roles()
    csv.field_size_limit(limits.FILE_BYTES)
    lines = io.StringIO(text, newline="")
    tops = [_top_rows(lines, separator) for separator in _SEPARATORS]
    choice, number = find_header(tops, roles)
    separator, header = _SEPARATORS[choice], tops[choice][number - 1]
    lines.seek(0)
    list(islice(csv.reader(lines, delimiter=separator), number))
    # A header typed as `a, b` means that the rows are typed that way too.
    spaced = separator != "\t" and all(name.startswith(" ") for name in header[1:] if name)
    table = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    return rows_below(header, number, _split(table), roles)


def _top_rows(lines: io.StringIO, separator: str) -> list[Cells]:
    lines.seek(0)
    rows: list[Cells] = []
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(lines, delimiter=separator), ROWS_TO_THE_HEADER))
    return rows


def _split(table: Any) -> Iterator[Cells | str]:
    while True:
        before = table.line_num
        try:
            yield next(table)
        except StopIteration:
            return
        except csv.Error:
            lines = table.line_num - before
            lost = f"Its {lines:,} lines are" if lines > 1 else "The row is"
            yield f"A quotation mark is not closed or not doubled. {lost} skipped."


def is_header(cells: Cells, roles: Roles) -> bool:
    return {"passage", "question"} <= _roles_named(cells, roles)


def _roles_named(cells: Cells, roles: Roles) -> set[str | None]:
    return {roles.role(cell.strip()) for cell in cells[: limits.FILE_COLUMNS]} - {None}


def find_header(tops: Sequence[Sequence[Cells]], roles: Roles) -> tuple[int, int]:
    """Of the first rows of several tables, which table has the header, and in which row from 1."""
    rows = [
        (number, choice, cells)
        for choice, top in enumerate(tops)
        for number, cells in enumerate(top, start=1)
    ]
    for number, choice, cells in sorted(rows):
        if is_header(cells, roles):
            return choice, number

    def likeness(row: tuple[int, int, Cells]) -> tuple[bool, int, int, int]:
        names = [cell for cell in row[2] if cell.strip()]
        return len(names) > 1, len(_roles_named(names, roles)), -row[0], len(names)

    if rows:
        roles.layout(tuple(distinct_names(max(rows, key=likeness)[2][: limits.FILE_COLUMNS])))
    raise roles.error("no header row names both a passage (or context) and a question column.")


def rows_below(
    header: Cells, header_row: int, rows: Iterable[Cells | str], roles: Roles
) -> Iterator[Row | Problem]:
    """A row that could not be split comes as the reason why."""
    names = tuple(distinct_names(header[: limits.FILE_COLUMNS]))
    layout = roles.layout(names)
    plain_header = [name.strip() for name in header]
    for number, row in enumerate(rows, start=header_row + 1):
        if isinstance(row, str):
            yield Problem(f"row {number}", row)
            continue
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells == plain_header:
            continue
        made = make_row(f"row {number}", dict(zip(names, cells, strict=False)), layout, roles)
        if any(cells[len(header) :]):
            yield made.problem(
                f"It has {len(cells)} cells and the header {len(header)}; "
                "quote any text that holds the separator. The row is skipped."
            )
        else:
            yield made
