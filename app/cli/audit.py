"""`spanscope audit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from qa_models.data.options import Columns, HeaderRow, NoAnswerText
from qa_models.errors import InputError
from qa_models.support.defaults import (
    ANSWER_CHECKER,
    AUDIT_SAMPLE,
    CHALLENGE_SAMPLE,
    DEFAULT_MODEL,
    STATEMENT_CHECKER,
)

from .terminal import (
    MODEL_HELP,
    AnswerChecker,
    AsJson,
    Check,
    Code,
    Data,
    Device,
    Dtype,
    StatementChecker,
    chosen_checker,
    open_questions,
    print_json,
    print_table,
    tell,
)

if TYPE_CHECKING:
    from qa_models.explain.audit_result import Means
    from qa_models.explain.challenges.order_audit import OrderAudit

_FIGURE_KINDS = ".svg", ".pdf", ".png"


def audit(
    data: Data,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", help=f"{MODEL_HELP} Repeat to compare.", show_default=DEFAULT_MODEL
        ),
    ] = None,
    sample: Annotated[
        int, typer.Option(help="How many questions get a verdict, or are reordered.", min=0)
    ] = AUDIT_SAMPLE,
    limit: Annotated[
        int | None, typer.Option(help="Score F1 on this many questions, not on all.", min=1)
    ] = None,
    as_json: AsJson = False,
    device: Device = "auto",
    dtype: Dtype = "auto",
    *,
    challenges: Annotated[
        int | None,
        typer.Option(
            help="How many questions get the three challenges.",
            min=0,
            show_default=f"the sample, up to {CHALLENGE_SAMPLE}",
        ),
    ] = None,
    order: Annotated[
        bool,
        typer.Option("--order", help="Only move each gold answer's document through every place."),
    ] = False,
    documents: Annotated[
        int | None,
        typer.Option(
            help="With --order: among how many documents.",
            min=2,
            show_default="as many as the file lists, up to 10, or else 5",
        ),
    ] = None,
    figure: Annotated[
        Path | None, typer.Option(help="Draw the audit in this .svg, .pdf or .png file.")
    ] = None,
    check: Check = False,
    checker: AnswerChecker = ANSWER_CHECKER,
    statement_checker: StatementChecker = STATEMENT_CHECKER,
    code: Code = None,
    column: Columns = None,
    no_answer_text: NoAnswerText = None,
    header_row: HeaderRow = None,
) -> None:
    """Test over a dataset whether models' attention is faithful, and challenge them."""
    if figure and not (figure.suffix.lower() in _FIGURE_KINDS and figure.parent.is_dir()):
        raise InputError("--figure takes a .svg, .pdf or .png file, in a folder that exists.")
    questions = open_questions(data, column, no_answer_text, header_row)
    from qa_models import explain
    from qa_models.reader import Reader, add_reader

    if challenges is None:
        challenges = min(sample, CHALLENGE_SAMPLE)
    readers: dict[str, Reader] = {}
    second = chosen_checker(check, checker, statement_checker, device)
    for source in model or [DEFAULT_MODEL]:
        add_reader(readers, Reader.load(source, device, code=code, dtype=dtype, check=second))
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)

        def show(stage: str, share: float) -> None:
            if share == 0:
                console.print(stage)
            bar.update(task, description=stage, completed=share)

        if order or documents:
            curves = [
                explain.audit_order(reader, questions, sample, show, documents=documents)
                for reader in readers.values()
            ]
            bar.stop()
            _report_order(curves, as_json, figure)
            return
        first, *others = readers.values()
        result = explain.audit(readers if others else first, questions, sample, limit, show)
        challenged = {
            name: explain.audit_challenges(reader, questions, challenges, show)
            for name, reader in readers.items()
        }
    if as_json:
        models = {n: {**own, "challenges": challenged[n]} for n, own in result.models.items()}
        print_json({"models": models} if others else models[first.name])
    else:
        _print_audits([result, *(challenged.values() if challenges else ())])
    if any(len(each.documents) > 1 for each in questions):
        tell("These questions have several documents. --order tests whether their order matters.")
    if figure:
        result.figure().savefig(figure)


def _report_order(curves: Sequence["OrderAudit"], as_json: bool, figure: Path | None) -> None:
    first, *others = curves
    if as_json:
        print_json({"models": {each["model"]: each for each in curves}} if others else first)
    else:
        _print_audits(curves)
    if figure:
        first.figure(*others).savefig(figure)


def _print_audits(audits: Sequence["Means"]) -> None:
    for each in audits:
        typer.echo(each.headline())
        headings, *rows = each.table()
        print_table(headings, rows)
        typer.echo()
