"""What the commands share. Results go to standard output, and all else to standard error."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

from qa_models import Reader
from qa_models.data.files import QuestionFile, read_questions
from qa_models.data.questions import Question
from qa_models.evaluation.intervals import Interval
from qa_models.evaluation.predictions import Prediction, predict

MODEL_HELP = "A bundled name, a model folder, or a Hugging Face id."
Model = Annotated[str, typer.Option(help=MODEL_HELP)]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")]
Data = Annotated[Path, typer.Argument(help="Questions as SQuAD JSON, JSON Lines, CSV or TSV.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def tell(message: str) -> None:
    typer.echo(message, err=True)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def open_questions(path: Path) -> QuestionFile:
    file = read_questions(path)
    for problem in file.problems:
        tell(f"{file.name}, {problem}")
    return file


def predict_with_progress(reader: Reader, questions: Sequence[Question]) -> list[Prediction]:
    console = Console(stderr=True)
    tell(f"Reading {len(questions):,} questions with {reader.name}.")
    predictions = predict(reader, questions)
    hidden = not console.is_terminal
    return list(track(predictions, "", len(questions), console=console, disable=hidden))


def format_interval(figures: Mapping[str, float] | None, digits: int = 2) -> str:
    if figures is None:
        return "–"
    mean, low, high = (f"{figures[name]:.{digits}f}" for name in Interval._fields)
    return f"{mean} ({low} to {high})"
