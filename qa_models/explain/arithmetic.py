"""One row of attention, worked out with the numbers of a real pass."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from jaxtyping import Float32
from torch import Tensor

from ..attention.maps import AttentionMap, finite_or_none
from ..attention.working import EDIT, Working
from ..engines.protocol import as_array
from ..errors import InputError
from ..inquiry import Inquiry
from ..reader import Reader
from ..reading import Reading
from ..text.passage import PassageLike
from ..text.tokens import tokens_within
from .display import cell, paragraph, section, table

_Row = Float32[np.ndarray, " columns"]


@dataclass(frozen=True, eq=False, repr=False)
class WorkedRow:
    """The terms add up to `scores`, their softmax is `weights`, and `weights @ values` is `result`.

    A score of -inf has no weight: its word is blocked or unseen, or the row is cut.
    """

    map: str
    row: int
    word: str
    """Who looks: a token, a transformer's first piece of it, or the whole question."""
    columns: tuple[str, ...]
    terms: Mapping[str, _Row]
    scores: _Row
    weights: _Row
    values: Float32[np.ndarray, "columns width"] | None
    result: Float32[np.ndarray, " width"] | None
    """Both are None if the model mixes nothing by this map, or does not show what."""
    reading: Reading
    """The same pass's answer, and its other maps."""

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, in which an infinite number is null."""
        numbers = ("scores", "weights", "values", "result")
        return {
            "map": self.map,
            "row": self.row,
            "word": self.word,
            "columns": list(self.columns),
            "terms": {name: finite_or_none(term) for name, term in self.terms.items()},
            **{name: finite_or_none(getattr(self, name)) for name in numbers},
        }

    def __repr__(self) -> str:
        return f"WorkedRow({self.map!r}, row {self.row}, {self.word!r}, terms={[*self.terms]})"

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Headings, and a line of text for each column."""
        numbers = np.stack([*self.terms.values(), self.scores], axis=1)
        return ["Looks at", *self.terms, "Sum", "Weight"], [
            [word, *(f"{number:.3f}" for number in line), f"{weight:.1%}"]
            for word, line, weight in zip(self.columns, numbers, self.weights, strict=True)
        ]

    def _repr_html_(self) -> str:
        headings, lines = self.table()
        rows = (
            [*map(cell, line[:-1]), cell(line[-1], weight)]
            for line, weight in zip(lines, self.weights, strict=True)
        )
        title = paragraph(f"row {self.row} of {self.map}", f"“{self.word}”:")
        return section(title, table(headings, rows))


def work_out(
    reader: Reader, passage: PassageLike, question: str, map: str, row: int = 0, **asking: Any
) -> WorkedRow:
    """`row` counts the looking text's tokens from 0. A transformer needs `layer` and `head`."""
    reading = read_in_detail(reader, Inquiry.of(passage, question, **asking))
    found = reading.map(map)
    if not found.workings:
        raise InputError(why_not_worked(reading, found))
    count = len(found.weights)
    if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= row < count:
        raise InputError(f"The row of {found.name} must be a whole number from 0 to {count - 1}.")
    working = working_for(reading, found, row)
    at = rows_of(working).index(row)
    weights, values = as_array(working.weights[at]), optional_array(working.values)
    words, columns = labels_of(reading, found, working)
    terms = terms_of(working, slice(at, at + 1))
    return WorkedRow(
        found.name,
        int(row),
        words[at],
        tuple(columns),
        {name: np.broadcast_to(term[0], weights.shape).copy() for name, term in terms.items()},
        as_array(working.scores[at]),
        weights,
        values,
        None if values is None else weights @ values,
        reading,
    )


def read_in_detail(reader: Reader, inquiry: Inquiry) -> Reading:
    """A reading whose maps keep their workings, and whose trace keeps each stage's vectors."""
    return reader.read(inquiry.with_options(detailed=True))


def why_not_worked(reading: Reading, found: AttentionMap) -> str:
    if found.heads and found.used_by_model:
        return "This map is a mean over several heads. Choose one layer and one head to work out."
    others = ", ".join(each.name for each in reading.attention if each.workings) or "none"
    return f"No one softmax lies behind {found.name}. The maps that can be worked out: {others}."


def workings_of(reading: Reading, found: AttentionMap) -> list[Working]:
    """A row may be in several of a transformer's windows. The answer's comes first."""
    answer = tokens_within(reading.passage_tokens, reading.explained.start, reading.explained.end)
    return sorted(found.workings, key=lambda each: -len({*answer} & {*columns_of(each)}))


def working_for(reading: Reading, found: AttentionMap, row: int) -> Working:
    holding = [each for each in workings_of(reading, found) if row in rows_of(each)]
    if not holding:
        raise InputError(f"This model's tokenizer drops token {row}, so it has no row.")
    return holding[0]


def rows_of(working: Working) -> list[int]:
    """The map's row for each of a working's; `columns_of` likewise."""
    return list(working.pieces.rows if working.pieces else range(len(working.scores)))


def columns_of(working: Working) -> list[int | None]:
    return list(working.pieces.tokens if working.pieces else range(working.scores.shape[1]))


def labels_of(
    reading: Reading, found: AttentionMap, working: Working
) -> tuple[list[str], list[str]]:
    """The words of a working's rows, and of its columns."""
    if working.pieces:
        return list(working.pieces.rows.values()), list(working.pieces.columns)
    rows, columns = ([t.text for t in reading.tokens(s)] for s in (found.looker, found.looked_at))
    return [f"the whole {found.looker}"] if found.pooled else rows, columns


def terms_of(working: Working, rows: slice) -> dict[str, np.ndarray]:
    """With the edits as a last term. One that is the same in every row comes as a single row."""
    terms = {
        name: as_array(term if len(term) == 1 else term[rows])
        for name, term in working.terms.items()
    }
    if working.edited:
        scores, unedited = as_array(working.scores[rows]), sum(terms.values())
        with np.errstate(invalid="ignore"):
            terms[EDIT] = np.where(np.isclose(scores, unedited, atol=1e-4), 0, scores - unedited)
    return terms


def optional_array(values: Tensor | None) -> np.ndarray | None:
    return None if values is None else as_array(values)
