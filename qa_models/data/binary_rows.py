"""Rows from Excel workbooks and Parquet tables. Their libraries load only when needed."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

from ..errors import DataError
from ..support import limits
from .cells import as_text
from .contents import check_unpacked_size
from .json_rows import record_rows
from .roles import Roles
from .rows import Problem, Row
from .table_rows import ROWS_TO_THE_HEADER, Cells, find_header, is_header, rows_below

_ROWS_IN_A_SHEET = 1_048_576
_BYTES_FOR_A_VALUE = 8


@contextmanager
def _damage_reported(kind: str) -> Iterator[None]:
    """A damaged file can make a parser raise anything."""
    try:
        yield
    except DataError:
        raise
    except Exception as error:
        raise DataError(f"it is a damaged or incomplete {kind} file.") from error


def workbook_rows(content: bytes, roles: Roles, notices: list[str]) -> Iterator[Row | Problem]:
    """Reads the first sheet that has questions, and says if others have some too."""
    import openpyxl

    with _damage_reported("Excel"), warnings.catch_warnings(action="ignore"):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        check_unpacked_size(sum(member.file_size for member in members))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        tops = [list(islice(_sheet_cells(sheet), ROWS_TO_THE_HEADER)) for sheet in sheets]
    fitting = [i for i, top in enumerate(tops) if any(is_header(row, roles) for row in top)]
    _, number = find_header([tops[fitting[0]]] if fitting else tops, roles)
    if others := ", ".join(repr(sheets[i].title) for i in fitting[1:]):
        read = sheets[fitting[0]].title
        notices.append(f"Only the sheet {read!r} is read. There are questions in {others} too.")
    header = tops[fitting[0]][number - 1]
    header = header[: 1 + max(column for column, name in enumerate(header) if name)]
    below = islice(_sheet_cells(sheets[fitting[0]], len(header), unmerged=True), number, None)
    return rows_below(header, number, below, roles)


def _sheet_cells(
    sheet: Any, columns: int = limits.FILE_COLUMNS, unmerged: bool = False
) -> Iterator[Cells]:
    """If `unmerged`, a cell that spans rows, as a passage beside its questions, is in each."""
    sheet.reset_dimensions()  # Many tools state them wrongly.
    size = 0
    with _damage_reported("Excel"):
        merges = _merges(sheet) if unmerged else {}
        spanning: dict[int, tuple[int, str]] = {}
        rows = islice(sheet.iter_rows(max_col=columns), _ROWS_IN_A_SHEET)
        for number, row in enumerate(rows, start=1):
            cells = list(map(_as_shown, row))
            for column, last_row in merges.get(number, ()):
                if column < len(cells):
                    spanning[column] = last_row, cells[column]
            for column, (last_row, text) in spanning.items():
                if number <= last_row:
                    cells[column] = text
            # A workbook stores a repeated text once.
            size += sum(map(len, cells))
            check_unpacked_size(size)
            yield cells


def _merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, each merged cell's column and last row. Streaming openpyxl leaves them out."""
    from openpyxl.utils import range_boundaries

    merges = defaultdict(list)
    with sheet._get_source() as source:
        for cells in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source.read()):
            column, first_row, _, last_row = range_boundaries(cells.decode())
            merges[first_row].append((column - 1, last_row))
    return merges


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, time) and not value.second:
        return f"{value.hour}:{value.minute:02}"
    if isinstance(value, int | float) and "%" in cell.number_format:
        return f"{100 * value:.10g}%"
    return as_text(value)


def parquet_rows(content: bytes, roles: Roles) -> Iterator[Row | Problem]:
    import pyarrow.parquet

    with _damage_reported("Parquet"):
        table = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        if table.metadata.num_rows > limits.FILE_ROWS:
            raise DataError(f"it has more than the limit of {limits.FILE_ROWS:,} rows.")
        groups = [table.metadata.row_group(i) for i in range(table.num_row_groups)]
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        check_unpacked_size(sum(chunk.total_uncompressed_size for chunk in chunks))
        check_unpacked_size(_BYTES_FOR_A_VALUE * sum(chunk.num_values for chunk in chunks))
        # A repeated text is stored once too, so any row may be as large as its whole group.
        largest = max((group.total_byte_size for group in groups), default=0)
        batches, size = [], 0
        for batch in table.iter_batches(max(1, min(1024, limits.FILE_BYTES // (largest + 1)))):
            size += batch.nbytes
            check_unpacked_size(size)
            batches.append(batch)
        records = [record for batch in batches for record in batch.to_pylist()]
    return record_rows(((f"row {n}", each) for n, each in enumerate(records, start=1)), roles)
