"""The Dataset tab: models judged over SQuAD dev, the bundled examples, or a visitor's file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from msgspec import Struct

from ...data.download import download
from ...data.files import ColumnError, QuestionFile, parse_questions
from ...errors import InputError
from ...evaluation.evaluate import RESPONSES
from ...evaluation.predictions import Prediction, predictions_file
from ...evaluation.report import report_data
from ...evaluation.results import Results
from ...evaluation.tables import ExampleRow, example_row, examples_csv, select_rows
from ...support import jobs
from ...support.progress import Progress, no_progress
from ...text.passage import Document
from ..calls import Data, Download, Upload
from ..models import Models
from ..services import service
from ..state import Expected
from ..studies import DEV, Column, Opened, Study, edits_for
from ..tab_choices import DatasetChoice

_ROWS_ON_A_PAGE, _PROBLEMS_SHOWN = 12, 500
_GONE = "Your file is no longer on the server; open it again."
_FETCHING = "Fetching SQuAD dev"
_WHOSE_GOLD = {
    "dev": "From SQuAD 1.1 dev.",
    "examples": "Model-labelled.",
    "file": "From your file.",
}


class Naming(Struct):
    """How a visitor asks for a file to be read."""

    columns: dict[str, str] = {}
    no_answer_text: str = ""
    header_row: int | None = None


class FileLayout(Struct):
    """What was found in a file. With a `cause`, its columns have yet to be named."""

    key: str
    name: str
    naming: Naming
    columns: Sequence[str]
    roles: dict[str, str]
    header_row: int | None
    first_rows: Sequence[str]
    description: str = ""
    cause: str = ""


class Overview(Struct):
    """`columns` have results, and those in `pending` have yet to be run."""

    report: Data | None
    columns: list[Column]
    pending: list[Column]
    edits: list[str]
    can_check: bool
    has_text: bool
    problems: list[str]
    problem_count: int


class ListedExample(Struct):
    """With what Read and Compare need to open it."""

    row: int
    example: ExampleRow
    passage: str
    documents: tuple[Document, ...]
    expected: Expected | None


class ExamplePage(Struct):
    name: str
    columns: list[Column]
    number: int
    pages: int
    matches: int
    rows: list[ListedExample] | None
    """None if the questions' text has not been fetched."""


@service
def dataset_open(
    models: Models, progress: Progress, *, naming: Naming, file: Upload | None = None, key: str = ""
) -> FileLayout:
    """Reads a `file` or, in another way, the one that was opened under `key`."""
    jobs.expect(jobs.SECONDS)
    earlier = models.studies.opened(key)
    if not (upload := file or (earlier and earlier.upload)):
        raise InputError(_GONE)
    progress(f"Reading {upload.name}", 0)
    found: QuestionFile | ColumnError
    try:
        found = parse_questions(
            *upload,
            columns=naming.columns,
            no_answer_text=naming.no_answer_text or (),
            header_row=naming.header_row,
            progress=progress,
        )
        study, said = Study(found.name, found), (found.description, "")
    except ColumnError as error:
        found, study, said = error, None, ("", f"{error.cause} {error.remedy}")
    table = found.columns, dict(found.roles), found.header_row, found.first_rows
    key = models.studies.keep(Opened(upload, study))
    return FileLayout(key, upload.name, naming, *table, *said)


@service
def dataset_fetch(models: Models, progress: Progress) -> bool:
    jobs.expect(jobs.MINUTES)
    progress(_FETCHING, 0)
    return download(DEV, _DownloadBar(progress)).exists()


@service
def dataset_overview(
    models: Models, progress: Progress, *, choice: DatasetChoice, key: str = ""
) -> Overview | None:
    """None if the server no longer has the visitor's file."""
    jobs.expect(jobs.SECONDS)
    if (study := models.studies.find(choice.source, key)) is None:
        return None
    columns = _columns(study, choice, models)
    done = [column for column in columns if column.label in study.results]
    readers = map(models.reader, choice.models or ())
    problems = study.file.problems if study.file else []
    return Overview(
        report_data(study.joined(done)) if done else None,
        done,
        [column for column in columns if column not in done],
        [*dict.fromkeys(name for reader in readers for name in edits_for(reader))],
        models.checks.checker is not None,
        study.file is not None,
        [str(problem) for problem in problems[:_PROBLEMS_SHOWN]],
        len(problems),
    )


@service
def dataset_run(
    models: Models, progress: Progress, *, choice: DatasetChoice, key: str = "", label: str
) -> str:
    """Runs the column with this label."""
    _ran(_study(models, choice, key), choice, label, models, progress)
    return label


@service
def dataset_page(
    models: Models, progress: Progress, *, choice: DatasetChoice, key: str = ""
) -> ExamplePage:
    study, columns, rows = _matching(models, choice, key)
    pages = max(1, -(-len(rows) // _ROWS_ON_A_PAGE))
    number = min(choice.page, pages - 1)
    if study.file is None:
        return ExamplePage(study.name, columns, number, pages, len(rows), None)
    shown, listed = rows[number * _ROWS_ON_A_PAGE :][:_ROWS_ON_A_PAGE], []
    results, places = _answered(study, columns, shown, models, no_progress)
    for row, place in zip(shown, places, strict=True):
        question, expected = study.file[row], None
        if question.answers is not None:
            text, start = question.answers[0] if question.answers else (None, 0)
            others = tuple(dict.fromkeys(g.text for g in question.answers if g.text != text))
            # The viewer marks an answer only if the passage has it at that place.
            expected = Expected(text, start or 0, _WHOSE_GOLD[choice.source], others=others)
        texts = question.passage, question.documents
        listed.append(ListedExample(row, example_row(results, place), *texts, expected))
    return ExamplePage(study.name, columns, number, pages, len(rows), listed)


@service
def dataset_save(
    models: Models, progress: Progress, *, choice: DatasetChoice, key: str = "", label: str = ""
) -> Download:
    """The rows that match or, given a column's label, all of its answers."""
    study, columns, rows = _matching(models, choice, key)
    stem = PurePath(study.name).stem if choice.source == "file" else choice.source
    if not label:
        table = examples_csv(*_answered(study, columns, rows, models, progress))
        return Download(f"{stem}-examples.csv", table)
    answers = predictions_file(study.questions, _ran(study, choice, label, models, progress))
    return Download(f"{stem}-predictions-{label}.json", answers)


def _columns(study: Study, choice: DatasetChoice, models: Models) -> list[Column]:
    is_checked, columns = choice.check and models.checks.checker is not None, []
    for model in dict.fromkeys(choice.models or ()):
        columns.append(Column(model, model))
        if edit := edits_for(models.reader(model)).get(choice.edit):
            columns.append(Column(f"{model} ({choice.edit})", model, (edit,)))
        if is_checked:
            columns.append(Column(f"{model} (checked)", model, is_checked=True))
    if any(question.response for question in study.file or ()):
        # The check leaves their scores as they are, so one column is enough.
        columns.append(Column(RESPONSES + " (checked)" * is_checked, "", is_checked=is_checked))
    return columns


def _ran(
    study: Study, choice: DatasetChoice, label: str, models: Models, progress: Progress
) -> Sequence[Prediction | None]:
    for column in _columns(study, choice, models):
        if column.label == label:
            return _answers(study, column, models, progress)
    raise InputError(f"The table has no column {label[:60]!r}.")


def _answers(
    study: Study, column: Column, models: Models, progress: Progress
) -> Sequence[Prediction | None]:
    reader = models.reader(column.model) if column.model else None
    study.run(column, reader, models.checks.checker, progress)
    return study.results[column.label].predictions[column.label]


def _study(models: Models, choice: DatasetChoice, key: str) -> Study:
    if (study := models.studies.find(choice.source, key)) is None:
        raise InputError(_GONE)
    return study


def _matching(
    models: Models, choice: DatasetChoice, key: str
) -> tuple[Study, list[Column], list[int]]:
    """The columns that have results, and the rows that pass the filter."""
    jobs.expect(jobs.SECONDS)
    study = _study(models, choice, key)
    columns = [each for each in _columns(study, choice, models) if each.label in study.results]
    if not columns:
        raise InputError("These results are no longer on the server; reload the page.")
    return study, columns, select_rows(study.joined(columns), choice)


def _answered(
    study: Study, columns: list[Column], rows: Sequence[int], models: Models, progress: Progress
) -> tuple[Results, Sequence[int]]:
    """Results that have these rows' answers, which stored ones lack, and the rows' places there."""
    if rows and len(study.joined(columns).predictions) < len(columns):
        study, rows = study.part(rows), range(len(rows))
        for column in columns:
            _answers(study, column, models, progress)
    return study.joined(columns), rows


@dataclass
class _DownloadBar:
    """The part of tqdm's interface that pooch uses."""

    progress: Progress
    total: int = 0
    received: int = 0

    def update(self, count: int) -> None:
        self.received += count
        self.progress(_FETCHING, min(1, self.received / max(self.total, 1)))

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        pass
