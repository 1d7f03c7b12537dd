"""What `spanscope ask` works out and prints, once it has a reading."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import typer

from qa_models import Reader, Reading, explain
from qa_models.attention.maps import in_words
from qa_models.checking.checker import Checker
from qa_models.errors import InputError
from qa_models.explain.arithmetic import WorkedRow
from qa_models.explain.challenges.order import reorder
from qa_models.explain.document_answers import DocumentAnswers, document_answers
from qa_models.findings import Check
from qa_models.support.progress import Progress, shown

from .terminal import print_json, print_table, tell

_LISTED = 10


def print_results(
    reader: Reader,
    reading: Reading,
    *,
    checker: Checker | None,
    verdict: bool,
    heads: bool,
    sources: bool,
    order: bool,
    work_out: str | None,
    export: Sequence[Path],
    as_json: bool,
) -> None:
    passage, question = reading.inquiry.passage, reading.question
    asking = reading.inquiry.arguments()
    with shown(None) as progress:
        grid = explain.heads(reader, passage, question, **asking) if heads else None
        found = (
            explain.sources(reader, passage, question, progress=progress, **asking)
            if sources
            else None
        )
        moved = reorder(reader, passage, question, progress=progress, **asking) if order else None
        tests = _test_maps(reader, reading, progress) if verdict else {}
    worked = None if work_out is None else _work_out(reader, reading, work_out)
    if checker and export and not reading.check:
        reading = checker.applied(reading, abstain=False)
    for path in export:
        reading.export(path)
    if as_json:
        more: dict[str, Any] = {"heads": grid, "sources": found, "worked_row": worked}
        more |= {"order": moved, "document_answers": _ask_each(reader, reading, checker)}
        more["check"] = checker and checker.check_reading(reading)
        print_json(reading.to_dict() | tests | {k: v.to_dict() for k, v in more.items() if v})
        return
    _print_answer(reading)
    if checker:
        # After the answer, which need not wait for the checker's download.
        _print_check(checker.check_reading(reading))
    if each := _ask_each(reader, reading, checker):
        typer.echo(f"\n{each.summary}\n")
        print_table(["Document", "Its own answer", ""], each.rows())
    if moved:
        typer.echo(f"\n{moved}")
    for judged in tests.get("verdicts", ()):
        typer.echo("\n  ".join([f"\n{in_words(judged['map'])}:", *judged["sentences"]]))
    if found:
        typer.echo(f"\n{found}")
    if grid:
        _print_heads(grid)
    if worked:
        typer.echo(f"\nRow {worked.row} of {in_words(worked.map)}, for “{worked.word}”:\n")
        print_table(*worked.table())


def _ask_each(reader: Reader, reading: Reading, checker: Checker | None) -> DocumentAnswers | None:
    passage, asking = reading.inquiry.passage, reading.inquiry.arguments()
    if len(passage.documents) == 1:
        return None
    return document_answers(reader, passage, reading.question, checker=checker or False, **asking)


def _work_out(reader: Reader, reading: Reading, typed: str) -> WorkedRow:
    name, _, row = (part.strip() for part in typed.partition(":"))
    if not re.fullmatch("[0-9]{0,9}", row):
        raise InputError("--work-out takes a map and a row, such as context_to_question:3.")
    asked = reading.inquiry.passage, reading.question, name.replace("-", "_"), int(row or 0)
    return explain.work_out(reader, *asked, **reading.inquiry.arguments())


def _test_maps(reader: Reader, reading: Reading, progress: Progress) -> dict[str, Any]:
    directions = [each for each in reader.can.directions if each in reader.can.verdict]
    if not directions:
        raise InputError(f"{reader.name} passes no attention through its tap, so has no verdict.")
    asked = reader, reading.inquiry.passage, reading.question
    asking: dict[str, Any] = reading.inquiry.arguments() | {"progress": progress}
    measured = explain.saliency(*asked, **asking)
    verdicts = (explain.verdict(*asked, each, saliency=measured, **asking) for each in directions)
    return {"saliency": measured.to_dict(), "verdicts": [each.to_dict() for each in verdicts]}


def _print_answer(reading: Reading) -> None:
    for line in (
        *reading.notices,
        *reading.lacking.values(),
        *(f"Edited: {each}" for each in reading.describe_edits()),
    ):
        tell(line)
    refusal = reading.outcome.refusal
    typer.echo(f"No answer found. {refusal}\n" if refusal else f"{reading.outcome.span.text}\n")
    if reading.answer and reading.answer.place:
        typer.echo(f"From {reading.answer.place}.\n")
    if chosen := reading.chosen:
        typer.echo(f"Explaining “{chosen.text}”, which it gives {chosen.probability:.1%}.\n")
    print_table(
        ["Probability", "Characters", "Candidate"],
        (
            [f"{s.probability:.1%}", "–" if s.start is None else f"{s.start}:{s.end}", s.text]
            for s in reading.candidates
        ),
    )


def _print_check(found: Check) -> None:
    if found.missing:
        tell(f"{found} --no-check skips the check.")
        return
    typer.echo(f"\n{found}")
    for quote in found.quotes:
        typer.echo(f"  {quote.sentence + 1}. {quote.text}")


def _print_heads(grid: explain.Heads) -> None:
    cells = [
        (effect, direction, place)
        for direction, effects in grid.effect.items()
        for place, effect in np.ndenumerate(effects)
    ]
    typer.echo("\nThe heads whose cut would change the answer's log-odds most, by estimate:\n")
    print_table(
        ["Direction", "Layer", "Head", "Share", "Effect"],
        (
            [way, *(str(n + 1) for n in at), f"{grid.share[way][at]:.1%}", f"{effect:+.3f}"]
            for effect, way, at in sorted(cells, key=lambda cell: -abs(cell[0]))[:_LISTED]
        ),
    )
