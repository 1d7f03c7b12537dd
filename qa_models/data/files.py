"""Read a user's file of questions, or of text, whatever its format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ..errors import DataError
from ..support import limits
from .json_rows import json_lines_rows, json_rows
from .questions import Question
from .rows import Problem, Row, check_row
from .table_rows import table_rows

FORMATS: dict[str, Callable[[str], Iterator[Row | Problem]]] = {
    ".json": json_rows,
    ".jsonl": json_lines_rows,
    ".ndjson": json_lines_rows,
    ".csv": table_rows,
    ".tsv": table_rows,
    ".txt": table_rows,
}
_LONGEST_UTF8_CHARACTER = 4


@dataclass(frozen=True)
class QuestionFile:
    """`problems` names every row that could not be used in full."""

    name: str
    questions: list[Question]
    problems: list[Problem]

    @property
    def answered(self) -> list[Question]:
        """The questions that can be scored or trained on."""
        return [question for question in self.questions if question.answers is not None]


def read_text(path: Path, most_bytes: int = limits.FILE_BYTES) -> str:
    try:
        # A pipe or a device has no size to ask for.
        size = path.stat().st_size or most_bytes
        with path.open("rb") as file:
            content = file.read(size + 1) if size <= most_bytes else b""
        if max(size, len(content)) > most_bytes:
            raise DataError(f"{path.name} is larger than the limit of {most_bytes / 1e6:g} MB.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path.name} is not UTF-8 text; save it again as UTF-8.") from error


def read_passage(path: Path) -> str:
    return read_text(path, limits.PASSAGE_CHARACTERS * _LONGEST_UTF8_CHARACTER)


def read_questions(path: str | Path) -> QuestionFile:
    """Read SQuAD JSON, JSON Lines, CSV or TSV, chosen by the file's ending."""
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise DataError(f"{path.name}: a question file must end in {', '.join(FORMATS)}.")
    text = read_text(path)
    try:
        return _collect(path.name, FORMATS[path.suffix.lower()](text))
    except DataError as error:
        raise DataError(f"{path.name}: {error}") from error


def _collect(name: str, all_rows: Iterator[Row | Problem]) -> QuestionFile:
    rows = list(islice(all_rows, limits.FILE_ROWS + 1))
    if len(rows) > limits.FILE_ROWS:
        raise DataError(f"it has more than the limit of {limits.FILE_ROWS:,} rows.")
    stated_ids = {str(row.id).strip() for row in rows if isinstance(row, Row)}
    questions, problems, unanswered = [], [], []
    positions: dict[str, str] = {}
    for number, row in enumerate(rows, start=1):
        if isinstance(row, Problem):
            problems.append(row)
            continue
        question, problem = check_row(
            row, f"row-{number}" if str(number) in stated_ids else str(number)
        )
        if problem:
            problems.append(problem)
        if question:
            if question.id in positions:
                earlier = positions[question.id]
                raise DataError(f"duplicate id {question.id!r}, at {earlier} and {row.position}.")
            positions[question.id] = row.position
            questions.append(question)
            if row.answers is None and not row.impossible:
                unanswered.append(row.position)
    if not questions:
        raise DataError(
            f"no row can be used. {problems[0]}" if problems else "it has no questions."
        )
    says_impossible = any(isinstance(row, Row) and row.impossible for row in rows)
    if not says_impossible and not any(question.answers for question in questions):
        # A test set in SQuAD's layout has empty answer lists; they do not mean "unanswerable".
        questions = [replace(question, answers=None) for question in questions]
    else:
        cause = "It has no answer. The row is predicted, not scored or trained on."
        problems += [Problem(position, cause) for position in unanswered]
    return QuestionFile(name, questions, problems)
