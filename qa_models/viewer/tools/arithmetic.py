"""One detailed pass, in a form from which the browser can work out any row of any map."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from ...attention.maps import AttentionMap
from ...attention.rewrites import targets
from ...attention.working import EDIT, Term, Working
from ...explain.arithmetic import labels_of, read_in_detail, rows_of, terms_of, workings_of
from ...figures.pane import positions_of
from ...figures.picture import WINDOW, Floats, Position, floats
from ...inquiry import Inquiry
from ...reading import Reading
from ...support.progress import Progress
from ..models import Models
from ..services import service
from ..state import State

_NUMBERS_OF_A_VECTOR = 24
_EDIT_TERM = Term("", "what the edits add to the score; at −∞ a word gets no weight")


class Matrix(Struct):
    """Its rows hold the first `width` of `size` numbers."""

    values: Floats
    width: int
    size: int


class TermData(Struct):
    name: str
    formula: str
    meaning: str
    numbers: Matrix
    """It has one row or one column if they are all the same."""


class WorkingData(Struct):
    rows: list[int]
    lookers: list[str]
    columns: list[str]
    tokens: list[int | None] | None
    """Where the columns are word pieces, the map's column that each belongs to, if any."""
    terms: list[TermData]
    scores: Matrix
    queries: Matrix | None
    keys: Matrix | None
    values: Matrix | None
    symbols: Mapping[str, str]
    query: str
    key: str
    value: str
    result: str


class NextPieces(Struct):
    """The written one comes first."""

    pieces: list[str]
    probabilities: list[float]


class Arithmetic(Struct):
    window: tuple[int, int]
    """The stretch of the passage whose vectors are here."""
    vectors: dict[str, dict[str, Matrix]]
    """By stage and text."""
    workings: dict[str, list[WorkingData]]
    edited: list[str]
    next_pieces: list[NextPieces]


@service
def arithmetic(
    state: State, models: Models, progress: Progress, *, only: tuple[str, Position] | None = None
) -> Arithmetic:
    """For a passage longer than the window, `only` names the one map and row to send."""
    return arithmetic_of(state, models, WINDOW, only)


def arithmetic_of(
    state: State, models: Models, window: int, only: tuple[str, int] | None = None
) -> Arithmetic:
    reader = models.reader(state.model)
    reading = read_in_detail(reader, Inquiry.of(**state.arguments(reader)))
    assert reading.trace is not None
    name, row = only or ("", 0)
    is_long, workings = len(reading.passage_tokens) > window, {}
    centre = positions_of(reading, reading.explained).start
    for found in reading.attention:
        own = workings_of(reading, found) if not is_long or found.name == name else []
        if is_long and own:
            own = [each for each in own if row in rows_of(each)][:1]
            centre = row if found.looker == "passage" and not found.pooled else centre
        workings[found.name] = [_data(reading, found, w, row if is_long else None) for w in own]

    start = max(0, min(centre - window // 2, len(reading.passage_tokens) - window))
    stop = min(start + window, len(reading.passage_tokens))
    vectors: dict[str, dict[str, Matrix]] = {}
    for layer in reading.layers:
        for side, part in (("passage", slice(start, stop)), ("question", slice(None))):
            if (kept := reading.trace.tensors.get(f"{layer.name}: {side}")) is not None:
                vectors.setdefault(layer.name, {})[side] = _vectors(kept[part])
    points = reader.engine.edit_points
    edited = {s.head_of or s.name for e in reading.edits for s in targets(e, points)}
    following = [NextPieces(**each) for each in reading.outputs.get("next_pieces", ())]
    return Arithmetic((start, stop), vectors, workings, sorted(edited), following)


def _data(reading: Reading, found: AttentionMap, working: Working, row: int | None) -> WorkingData:
    rows, formula = rows_of(working), working.formula
    part = slice(None) if row is None else slice(rows.index(row), rows.index(row) + 1)
    lookers, columns = labels_of(reading, found, working)
    described = {**formula.terms, EDIT: _EDIT_TERM}
    terms = terms_of(working, part).items()
    return WorkingData(
        rows[part],
        lookers[part],
        columns,
        list(working.pieces.tokens) if working.pieces else None,
        [TermData(name, *described[name], _matrix(numbers)) for name, numbers in terms],
        _matrix(working.scores[part].numpy()),
        None if working.queries is None else _vectors(working.queries[part].numpy()),
        None if working.keys is None else _vectors(working.keys.numpy()),
        None if working.values is None else _vectors(working.values.numpy()),
        *formula[1:],
    )


def _matrix(numbers: np.ndarray) -> Matrix:
    return Matrix(floats(numbers), numbers.shape[1], numbers.shape[1])


def _vectors(vectors: np.ndarray) -> Matrix:
    first = vectors[:, :_NUMBERS_OF_A_VECTOR]
    return Matrix(floats(first), first.shape[1], vectors.shape[1])
