"""What text tables and workbooks share: finding the header, and naming the cells below it."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ...errors import DataError
from ...support import limits
from ..cells import unguarded
from ..remedies import choose_header_row
from ..roles import NEEDED, Roles, distinct_names
from .base import Entries, Problem, Record, Source
from .retrieval import RETRIEVAL

ROWS_TO_THE_HEADER = 51
Cells = Sequence[str]
_SENTENCE = re.compile(r"(?s).{80}|\S+\s.*[.?!。？]$")
_PREVIEW_CHARACTERS = 70


class _Candidate(NamedTuple):
    """A row that could be the header. `table` says with which separator, or on which sheet."""

    number: int
    table: int
    names: list[str]
    roles: set[str]
    """Those named outright: `Story 1` and `Q1` are more likely data."""
    has_sentence: bool
    as_wide_as_the_next: bool

    @property
    def is_certain(self) -> bool:
        return self.roles >= NEEDED and not self.has_sentence

    @property
    def likeness(self) -> tuple[int, ...]:
        named = len(self.roles & {*NEEDED, "answer"})
        shape = self.as_wide_as_the_next, len(self.names)
        return len(self.names) > 1, named, not self.has_sentence, *shape, -self.number


def _candidates(table: int, top: Sequence[Cells], roles: Roles) -> Iterable[_Candidate]:
    filled = [(number, row) for number, row in enumerate(top, start=1) if any(map(str.strip, row))]
    for (number, row), below in zip(filled, [*filled[1:], (0, ())], strict=False):
        names = [cell.strip() for cell in row if cell.strip()]
        fits = filter(None, map(roles.fit, names))
        outright = {fit.role for fit in fits if not fit.is_numbered}
        has_sentence = any(_SENTENCE.match(name) and not roles.fit(name) for name in names)
        yield _Candidate(number, table, names, outright, has_sentence, len(row) == len(below[1]))


def has_header(top: Sequence[Cells], roles: Roles) -> bool:
    return any(set(map(roles.role, row)) >= NEEDED for row in top)


def find_header(tops: Sequence[Sequence[Cells]], source: Source) -> tuple[int, int]:
    """Of the first rows of several tables, which table has the header, and in which row from 1."""
    roles, chosen = source.roles, source.header_row
    rows = sorted(row for table, top in enumerate(tops) for row in _candidates(table, top, roles))
    if chosen is not None:
        rows = [row for row in rows if row.number == chosen]
    if not rows:
        where = f"row {chosen}" if chosen is not None else "the top of it"
        raise DataError(f"{where} has no header. It must be in rows 1 to {ROWS_TO_THE_HEADER}.")
    fitting = [row for row in rows if _can_be_header(row, rows, roles)]
    header = fitting[0] if fitting else max(rows, key=lambda row: row.likeness)
    source.header_row = header.number
    source.first_rows = tuple(map(_preview, tops[header.table]))
    for names in roles.by_question(tuple(distinct_names(tops[header.table][header.number - 1]))):
        roles.assign(names)
    if not fitting and set(map(roles.role, header.names)) >= NEEDED:
        cause = f"row {header.number} could be the header, or data under an earlier one."
        raise roles.error(cause, choose_header_row())
    if not fitting:
        cause = "no header row names" if chosen is None else f"row {chosen} does not name"
        raise roles.error(f"{cause} both a passage (or context) and a question column.")
    for row in fitting:
        is_mostly_names = 2 * sum(map(bool, map(roles.fit, row.names))) > len(row.names)
        is_rival = row.table == header.table and row.is_certain and is_mostly_names
        if is_rival and _plain(row.names) != _plain(header.names):
            cause = f"row {header.number} or row {row.number} could be the header."
            raise roles.error(cause, choose_header_row())
    return header.table, header.number


def _can_be_header(row: _Candidate, rows: Sequence[_Candidate], roles: Roles) -> bool:
    """A row that looks like data is no header if one as full stands above it."""
    if row.is_certain or not set(map(roles.role, row.names)) >= NEEDED:
        return row.is_certain
    above = (other for other in rows if other.table == row.table and other.number < row.number)
    return all(len(other.names) < len(row.names) for other in above)


def _plain(names: Cells) -> list[str]:
    return [name.strip().lower() for name in names]


def _preview(row: Cells) -> str:
    cells = (" ".join(cell[:_PREVIEW_CHARACTERS].split()) for cell in row)
    return ", ".join(filter(None, cells))[:_PREVIEW_CHARACTERS]


def entries_below(header: Cells, header_row: int, rows: Iterable[Cells | str]) -> Entries:
    """A row that could not be split comes as the reason why."""
    names = distinct_names(header)
    plain_header = _plain(header)
    as_record = {name.replace(" ", "_"): "" for name in plain_header}
    layout = next((each for each in RETRIEVAL if each.recognises(as_record)), None)
    for number, row in enumerate(rows, start=header_row + 1):
        position = f"row {number}"
        if isinstance(row, str):
            yield position, Problem(position, row)
            continue
        cells = [unguarded(cell.strip()) for cell in row[: limits.FILE_COLUMNS]]
        fields = dict(zip_longest(names, cells[: len(names)]))
        if any(cells[len(header) :]):
            fault = (
                f"It has {len(row)} cells and the header {len(header)}; "
                "quote any text that holds the separator."
            )
            yield position, Record(position, fields, fault=fault)
        elif any(cells) and _plain(cells) != plain_header:
            yield position, Record(position, fields, layout)
