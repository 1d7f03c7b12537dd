"""`spanscope predict` and `spanscope evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import qa_models
from qa_models.data.options import Columns, HeaderRow, NoAnswerText
from qa_models.errors import DataError, InputError
from qa_models.support.defaults import DEFAULT_MODEL
from qa_models.support.storage import write_json

from .terminal import (
    AsJson,
    Code,
    Data,
    Device,
    Dtype,
    Model,
    Models,
    open_questions,
    print_json,
    print_table,
    refuse_overwriting,
    takes_options,
    tell,
)

if TYPE_CHECKING:
    from qa_models import Reader
    from qa_models.data.files import QuestionFile
    from qa_models.evaluation.evaluate import Evaluation


_OPTIONS = "max_answer_tokens", "no_answer_threshold", "prompt"


@takes_options(*_OPTIONS)
def predict(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", help="Where to write {id: answer} as JSON.")],
    model: Model = DEFAULT_MODEL,
    device: Device = "auto",
    dtype: Dtype = "auto",
    *,
    code: Code = None,
    column: Columns = None,
    no_answer_text: NoAnswerText = None,
    header_row: HeaderRow = None,
    **options: Any,
) -> None:
    """Answer every question in a file."""
    if output.is_dir():
        raise InputError(f"--output must be a file, not the folder {output}.")
    refuse_overwriting(output, data, model, *code or ())
    file = open_questions(data, column, no_answer_text, header_row)
    reader = qa_models.Reader.load(model, device, code=code, dtype=dtype)
    output.parent.mkdir(parents=True, exist_ok=True)
    results = _run(file, [reader], **options)
    write_json(output, _first_answers(results))
    tell(f"Wrote {len(results):,} answers to {output}.")


@takes_options(*_OPTIONS)
def evaluate(
    data: Data,
    model: Models = None,
    predictions: Annotated[Path | None, Option(help="Score this {id: answer} file.")] = None,
    as_json: AsJson = False,
    report: Annotated[Path | None, Option(help="A folder for charts and tables.")] = None,
    device: Device = "auto",
    dtype: Dtype = "auto",
    *,
    code: Code = None,
    column: Columns = None,
    no_answer_text: NoAnswerText = None,
    header_row: HeaderRow = None,
    **options: Any,
) -> None:
    """Score a model, or its predictions, by exact match and F1."""
    if bool(model) == bool(predictions):
        raise InputError("Give either --model or --predictions.")
    file = open_questions(data, column, no_answer_text, header_row)
    if not file.answered and report is None:
        columns = ", ".join(map(repr, file.columns[:40]))
        raise DataError(
            f"{file.name} has no answers to score against; use spanscope predict, "
            f"or name one of its columns ({columns}) with --column answer=NAME."
        )
    from qa_models.evaluation.abstention import official_names
    from qa_models.evaluation.display import score_table
    from qa_models.evaluation.metrics import score_predictions

    readers = [
        qa_models.Reader.load(source, device, code=code, dtype=dtype) for source in model or ()
    ]
    if report is not None:
        report.mkdir(parents=True, exist_ok=True)
    results = _run(file, readers, predictions=predictions, **options)
    if report is not None:
        from qa_models.evaluation.report import write_report  # Plotly is slow to import.

        write_report(results, report, [data, predictions or data])
        tell(f"Wrote {report / 'report.html'} and its tables.")
    if as_json:
        headline = {}
        if file.answered:
            headline = score_predictions(file.answered, _first_answers(results))._asdict()
            headline |= official_names(next(iter(results.summary["models"].values())))
        print_json(headline | results.summary)
    elif file.answered:
        headings, *rows = score_table(results.summary, digits=3)
        print_table(headings, rows)


def _run(file: "QuestionFile", readers: list["Reader"], **choices: Any) -> "Evaluation":
    if readers:
        tell(f"Reading {len(file):,} questions with {', '.join(each.name for each in readers)}.")
    results = qa_models.evaluate(file, readers, **choices)
    for notice in results.notices:
        if notice not in file.notices:
            tell(notice)
    return results


def _first_answers(results: "Evaluation") -> dict[str, str]:
    from qa_models.evaluation.predictions import official_form

    return official_form(results.questions, next(iter(results.predictions.values())))
