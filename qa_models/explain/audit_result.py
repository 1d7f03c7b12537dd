"""What every audit gives: its means for JSON, its rows, and one table."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..data.questions import Question
from ..evaluation.abstention import marks_of_abstaining
from ..evaluation.display import Table, as_html, as_plain_text, format_interval
from ..evaluation.intervals import bootstrap, wilson

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
Part = tuple[str, str, Mapping[str, Any]]
"""Some of an audit's figures: whose they are, the column that they go in, and the figures."""
# Each is a yes or no for one question. Where it is None, as "can't tell" is, it counts as no.
_FINDINGS = "needed", "points", "guess_points", "found"
_RATES = *_FINDINGS, "abstains", "moved_most", "evidence_first", "even_first", "overlap_first"
_DIGITS = {"divergence": 2, "output_change": 3}


def texts_of(question: Question) -> Row:
    gold = None if question.answers is None else [answer.text for answer in question.answers]
    texts = {"question": question.question, "passage": question.passage}
    return {"id": question.id, **texts, "gold": gold}


def always_abstaining(questions: Iterable[Question]) -> Row:
    """The F1 of never answering, for an audit in which some question is unanswerable."""
    marks = marks_of_abstaining(questions)
    return {} if marks is None else {"always_abstaining": bootstrap(marks)._asdict()}


def beside_abstaining(figures: Mapping[str, Any]) -> str:
    floor = figures.get("always_abstaining")
    return f" Always abstaining has F1 {format_interval(floor, 1)}." if floor else ""


def means(rows: Iterable[Row], measures: Iterable[str], **wanted: Any) -> dict[str, Any]:
    """Each measure's mean and interval, over the rows that have it and the `wanted` values."""
    rows, found = [row for row in rows if wanted.items() <= row.items()], {}
    for name in measures:
        values = np.array([row[name] for row in rows if name in row], float)
        values = 100 * np.nan_to_num(values) if name in _FINDINGS else values[np.isfinite(values)]
        if len(values):
            found[name] = (wilson if name in _RATES else bootstrap)(values)._asdict()
    return found


class Means(dict[str, Any], ABC):
    """Means and their intervals, ready for JSON, with the rows behind them. Prints as a table."""

    rows: Sequence[Row] = ()
    columns: ClassVar[Sequence[str]]
    """Of `to_frame`, between a question's id and its texts."""
    labels: ClassVar[Mapping[str, str]]
    """Of the measures in the table."""

    @abstractmethod
    def parts(self) -> Iterable[Part]: ...

    @abstractmethod
    def headline(self) -> str: ...

    def to_frame(self) -> "pd.DataFrame":
        """A row for each model, question and test."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=["id", *self.columns, "question", "passage", "gold"])

    def table(self) -> Table:
        parts = list(self.parts())
        headings = list(dict.fromkeys(heading for _, heading, _ in parts))
        table = [["", "", *headings]]
        for measure, label in self.labels.items():
            lines: dict[str, dict[str, str]] = {}
            for whose, heading, figures in parts:
                if value := figures.get(measure):
                    digits = _DIGITS.get(measure, 1)
                    cell = value if isinstance(value, str) else format_interval(value, digits)
                    lines.setdefault(whose, {})[heading] = cell
            for number, (whose, cells) in enumerate(lines.items()):
                table.append([label * (number == 0), whose, *(cells.get(h, "–") for h in headings)])
        return table

    def __repr__(self) -> str:
        return as_plain_text([self.table()], self.headline().splitlines())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would otherwise print the dictionary."""
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        return as_html([self.table()], self.headline().splitlines())
