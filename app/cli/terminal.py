"""What the commands share. Results go to standard output, and all else to standard error."""

import json
from collections.abc import Callable, Iterable, Sequence
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar, get_type_hints

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from qa_models.data.options import Columns, HeaderRow, NoAnswerText, chosen_columns
from qa_models.errors import InputError
from qa_models.options import OPTIONS, AskOptions, help_of
from qa_models.support.defaults import ANSWER_CHECKER, STATEMENT_CHECKER
from qa_models.support.user_code import split_reference

if TYPE_CHECKING:
    from qa_models import Checker
    from qa_models.data.files import QuestionFile

MODEL_HELP = "A bundled name, a model folder, a Hugging Face id, or FILE.py:READER."
Model = Annotated[str, typer.Option("--model", "-m", help=MODEL_HELP)]
Models = Annotated[
    list[str] | None, typer.Option("--model", "-m", help=f"{MODEL_HELP} Repeat to compare.")
]
Code = Annotated[
    list[Path] | None, typer.Option(help="A Python file that defines a model folder's network.")
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")]
Dtype = Annotated[
    str, typer.Option(help="A language model's precision: auto, float32, bfloat16 or float16.")
]
Check = Annotated[
    bool, typer.Option("--check", help="Abstain where a second model finds the answer not said.")
]
AnswerChecker = Annotated[str, typer.Option("--checker", help="The model that checks an answer.")]
StatementChecker = Annotated[str, typer.Option(help="The model that checks a statement.")]
Data = Annotated[Path, typer.Argument(help="Questions as JSON, CSV, .xlsx or Parquet.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_Command = TypeVar("_Command", bound=Callable[..., None])
_MODEL_FILES = (
    "*config.json",
    "*.safetensors",
    "record.json",
    "snapshots.json",
    "tokenizer*",
    "vocab*",
)


def takes_options(*names: str) -> Callable[[_Command], _Command]:
    """Gives a command a flag for each of these options of `ask`. They arrive in its `**options`."""

    def flag(name: str) -> Parameter:
        option = typer.Option(f"--{name.replace('_', '-')}", help=help_of(name))
        kind = Annotated[get_type_hints(AskOptions)[name], option]  # type: ignore[valid-type]
        default = OPTIONS[name].default
        return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)

    def with_those(command: _Command) -> _Command:
        *own, _ = signature(command).parameters.values()
        vars(command)["__signature__"] = Signature([*own, *map(flag, names)])
        return command

    return with_those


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


def chosen_checker(check: bool, answers: str, statements: str, device: str) -> "Checker | bool":
    """Naming a checker asks for the check."""
    from qa_models import Checker

    is_named = (answers, statements) != (ANSWER_CHECKER, STATEMENT_CHECKER)
    return (check or is_named) and Checker(answers, statements, device=device)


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
