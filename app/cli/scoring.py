"""`spanscope predict` and `spanscope evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, echo

import qa_models
from qa_models.data.options import Columns, HeaderRow, NoAnswerText
from qa_models.data.questions import counted
from qa_models.errors import DataError, InputError
from qa_models.options import help_of
from qa_models.support.defaults import ANSWER_CHECKER, DEFAULT_MODEL, STATEMENT_CHECKER
from qa_models.support.storage import write_atomically

from .terminal import (
    AnswerChecker,
    AsJson,
    Check,
    Code,
    Data,
    Device,
    Dtype,
    Model,
    Models,
    StatementChecker,
    chosen_checker,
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


@takes_options("max_answer_tokens", "no_answer_threshold", "prompt")
def predict(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", help="Where to write {id: answer} as JSON.")],
    model: Model = DEFAULT_MODEL,
    device: Device = "auto",
    dtype: Dtype = "auto",
    *,
    check: Check = False,
    checker: AnswerChecker = ANSWER_CHECKER,
    statement_checker: StatementChecker = STATEMENT_CHECKER,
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
    from qa_models.evaluation.predictions import predictions_file

    reader = qa_models.Reader.load(model, device, code=code, dtype=dtype)
    output.parent.mkdir(parents=True, exist_ok=True)
    second = chosen_checker(check, checker, statement_checker, device)
    results = _run(file, [reader], check=second, **options)
    write_atomically(output, predictions_file(file, *results.predictions.values()))
    tell(f"Wrote {len(results):,} answers to {output}.")


@takes_options("max_answer_tokens", "prompt")
def evaluate(
    data: Data,
    model: Models = None,
    predictions: Annotated[Path | None, Option(help="Score this {id: answer} file.")] = None,
    as_json: AsJson = False,
    report: Annotated[Path | None, Option(help="A folder for charts and tables.")] = None,
    device: Device = "auto",
    dtype: Dtype = "auto",
    *,
    responses: Annotated[
        bool, Option("--responses", help="Score the file's own responses, from another system.")
    ] = False,
    check: Check = False,
    checker: AnswerChecker = ANSWER_CHECKER,
    statement_checker: StatementChecker = STATEMENT_CHECKER,
    code: Code = None,
    column: Columns = None,
    no_answer_text: NoAnswerText = None,
    header_row: HeaderRow = None,
    no_answer_threshold: Annotated[
        list[str] | None,
        Option(
            metavar="[MODEL=]P", help=f"{help_of('no_answer_threshold')} Repeat for each model."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Score models, saved predictions or a file's own responses, by exact match and F1."""
    if model and predictions:
        raise InputError("Give either --model or --predictions.")
    thresholds = _thresholds(no_answer_threshold or ())
    file = open_questions(data, column, no_answer_text, header_row)
    has_responses = any(question.response for question in file)
    if not (model or predictions or responses or has_responses):
        raise InputError("Give either --model or --predictions.")
    responses = responses or not (model or predictions)
    second = chosen_checker(check, checker, statement_checker, device)
    if not (file.answered or report or second):
        columns = ", ".join(map(repr, file.columns[:40]))
        raise DataError(
            f"{file.name} has no answers to score against; use "
            f"{'--check to check its responses' if has_responses else 'spanscope predict'}, "
            f"or name one of its columns ({columns}) with --column answer=NAME."
        )
    from qa_models.evaluation.abstention import official_names
    from qa_models.evaluation.display import summary_tables
    from qa_models.evaluation.metrics import score_predictions
    from qa_models.evaluation.predictions import official_form
    from qa_models.reader import add_reader

    readers: dict[str, Reader] = {}
    for source in model or ():
        reader = qa_models.Reader.load(source, device, code=code, dtype=dtype)
        name = add_reader(readers, reader)
        if source in thresholds and source not in readers:  # Named as in --model runs/mine.
            thresholds[name] = thresholds.pop(source)
    if thresholds:
        shared = thresholds.pop("", None)
        own = thresholds and dict.fromkeys(readers, shared) | thresholds
        options["no_answer_threshold"] = own or shared
    if report is not None:
        report.mkdir(parents=True, exist_ok=True)
    results = _run(
        file,
        [*readers.values()],
        predictions=predictions,
        responses=responses,
        check=second,
        **options,
    )
    if report is not None:
        from qa_models.evaluation.report import write_report

        written = write_report(results, report, [data, predictions or data])
        tell(f"Wrote {report / written['report.html']} and its tables.")
        for wanted, name in written.items():
            if name != wanted:
                tell(f"{report / wanted} was left as it is; the report's own is {name}.")
    if as_json:
        headline = {}
        if file.answered:
            answers = official_form(file, next(iter(results.predictions.values())))
            headline = score_predictions(file.answered, answers)._asdict()
            headline |= official_names(next(iter(results.summary["models"].values())))
        print_json(headline | results.summary)
    else:
        for headings, *rows in summary_tables(results.summary, digits=3):
            print_table(headings, rows)
            echo()


def _thresholds(stated: Sequence[str]) -> dict[str, float]:
    """By model, with one for all the others under the empty name."""
    try:
        return {name: float(value) for name, _, value in (each.rpartition("=") for each in stated)}
    except ValueError as error:
        raise InputError("--no-answer-threshold takes a probability, or MODEL=0.4.") from error


def _run(file: "QuestionFile", readers: list["Reader"], **choices: Any) -> "Evaluation":
    if readers:
        tell(f"Reading {counted(len(file))} with {', '.join(each.name for each in readers)}.")
    results = qa_models.evaluate(file, readers, **choices)
    for notice in results.notices:
        if notice not in file.notices:
            tell(notice)
    return results
