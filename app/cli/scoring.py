"""`spanscope predict` and `spanscope evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from qa_models import Reader
from qa_models.errors import DataError, InputError
from qa_models.evaluation.metrics import score_predictions
from qa_models.evaluation.predictions import Prediction, official_form, read_predictions
from qa_models.evaluation.results import mark_predictions
from qa_models.evaluation.summary import METRICS, summarise
from qa_models.reader import DEFAULT_MODEL, add_reader
from qa_models.support.storage import write_json

from .terminal import (
    MODEL_HELP,
    AsJson,
    Data,
    Device,
    Model,
    format_interval,
    open_questions,
    predict_with_progress,
    print_json,
    print_table,
    tell,
)


def predict(
    data: Data,
    output: Annotated[Path, Option(help="Where to write {id: answer} as JSON.")],
    model: Model = DEFAULT_MODEL,
    device: Device = "auto",
) -> None:
    """Answer every question in a file."""
    questions = open_questions(data).questions
    if output.is_dir() or (output.exists() and output.samefile(data)):
        raise InputError(f"--output must be a file other than the questions, not {output}.")
    output.parent.mkdir(parents=True, exist_ok=True)
    predictions = predict_with_progress(Reader.load(model, device), questions)
    write_json(output, official_form(questions, predictions))
    tell(f"Wrote {len(predictions):,} answers to {output}.")


def evaluate(
    data: Data,
    model: Annotated[list[str] | None, Option(help=f"{MODEL_HELP} Repeat to compare.")] = None,
    predictions: Annotated[Path | None, Option(help="Score this {id: answer} file.")] = None,
    as_json: AsJson = False,
    report: Annotated[Path | None, Option(help="A folder for charts and tables.")] = None,
    device: Device = "auto",
) -> None:
    """Score a model, or its predictions, by exact match and F1."""
    if bool(model) == bool(predictions):
        raise InputError("Give either --model or --predictions.")
    file = open_questions(data)
    if not file.answered and report is None:
        raise DataError(f"{file.name} has no answers to score against; use spanscope predict.")
    if report is not None:
        report.mkdir(parents=True, exist_ok=True)
    answers: dict[str, Sequence[Prediction | None]] = {}
    if predictions is not None:
        answers[predictions.stem] = read_predictions(predictions, file.questions)
        if missing := answers[predictions.stem].count(None):
            tell(f"{missing:,} questions have no prediction, and score 0.")
    readers: dict[str, Reader] = {}
    for source in model or ():
        add_reader(readers, Reader.load(source, device))
    for name, reader in readers.items():
        answers[name] = predict_with_progress(reader, file.questions)

    results = mark_predictions(file.name, file.questions, answers)
    if report is not None:
        from qa_models.figures.report import write_report  # Plotly is slow to import.

        summary = write_report(results, report, [data, predictions or data])
        tell(f"Wrote {report / 'report.html'} and its tables.")
    else:
        summary = summarise(results)
    if as_json:
        first = official_form(file.questions, next(iter(answers.values())))
        headline = score_predictions(file.answered, first)._asdict() if file.answered else {}
        print_json(headline | summary)
    elif file.answered:
        rows = list(summary["models"].items())
        rows += [(f"{each['first']} − {each['second']}", each) for each in summary["differences"]]
        print_table(
            [f"{summary['scored']:,} questions", "EM (95% interval)", "F1 (95% interval)"],
            (
                [name, *(format_interval(scores[metric], 3) for metric in METRICS)]
                for name, scores in rows
            ),
        )
