"""What the commands share. Results go to standard output, and all else to standard error."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from qa_models.data.options import Columns, HeaderRow, NoAnswerText, chosen_columns
from qa_models.errors import InputError
from qa_models.support.command_line import with_flags
from qa_models.support.user_code import split_reference

if TYPE_CHECKING:
    from qa_models.data.files import QuestionFile

MODEL_HELP = "A bundled name, a model folder, a Hugging Face id, or FILE.py:READER."
Model = Annotated[str, typer.Option("--model", "-m", help=MODEL_HELP)]
Models = Annotated[
    list[str] | None, typer.Option("--model", "-m", help=f"{MODEL_HELP} Repeat to compare.")
]
Code = Annotated[
    list[Path] | None, typer.Option(help="A Python file that defines a model folder's network.")
]
MaxAnswerTokens = Annotated[int | None, typer.Option(help="The most tokens in an answer.")]
NoAnswerThreshold = Annotated[
    float | None, typer.Option(help="Abstain above this no-answer probability.")
]
Prompt = Annotated[
    str | None, typer.Option(help="A language model's prompt, with {passage} and {question}.")
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")]
Data = Annotated[Path, typer.Argument(help="Questions as JSON, CSV, .xlsx or Parquet.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_MODEL_FILES = (
    "*config.json",
    "*.safetensors",
    "record.json",
    "snapshots.json",
    "tokenizer*",
    "vocab*",
)


def tell(message: str) -> None:
    typer.echo(with_flags(message), err=True)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def open_questions(
    path: Path,
    column: Columns = None,
    no_answer_text: NoAnswerText = None,
    header_row: HeaderRow = None,
) -> "QuestionFile":
    from qa_models import read_questions

    columns, marks = chosen_columns(column), no_answer_text or ()
    file = read_questions(path, columns=columns, no_answer_text=marks, header_row=header_row)
    for line in file.remarks():
        tell(line)
    return file


def refuse_overwriting(output: Path, *inputs: str | Path | None) -> None:
    """An input may be a file, a model's folder, or a `FILE.py:NAME`."""
    for source in inputs:
        if source is None or not output.exists():
            continue
        reference = split_reference(source)
        path = reference[0] if reference else Path(source)
        files = [each for pattern in _MODEL_FILES for each in path.glob(pattern)] + [path]
        if any(file.exists() and output.samefile(file) for file in files):
            raise InputError(f"{output} is read by this command; write to a file other than that.")
