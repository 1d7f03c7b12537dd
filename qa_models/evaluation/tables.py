"""Picking examples out of `Results`, and writing tables that a spreadsheet shows as text."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from ..data.cells import guarded
from ..errors import InputError
from .abstention import ALWAYS_ABSTAINING
from .mistakes import KINDS
from .predictions import Prediction
from .results import Results
from .slices import SLICINGS, groups
from .summary import METRICS
from .traits import QUESTION_TYPES

MISTAKE, FINDING = "mistake", "finding"


class Bar(Struct, frozen=True):
    """The examples that a bar of a chart counts. `model` says whose mistakes or findings."""

    trait: str
    group: str
    model: str = ""
    scored: bool = False
    """Whether it counts only those with a gold answer."""


class Filter(Struct, frozen=True):
    """`right` and `wrong` name models. One that has no results filters nothing."""

    search: str = ""
    bar: Bar | None = None
    right: str = ""
    wrong: str = ""


class MarkedAnswer(Struct):
    answer: str
    probability: float | None
    exact_match: float | None
    f1: float | None
    kind: str | None
    finding: str | None
    remark: str | None


class ExampleRow(Struct):
    id: str
    question: str
    type: str
    gold: list[str] | None
    models: dict[str, MarkedAnswer]


def select_rows(results: Results, wanted: Filter) -> list[int]:
    chosen, bar = np.ones(len(results), bool), wanted.bar
    try:
        if bar and bar.trait == FINDING:
            if answers := results.predictions.get(bar.model):
                chosen &= [bool(each and each.finding == bar.group) for each in answers]
        elif bar and bar.trait != MISTAKE:
            chosen &= groups(results.traits, bar.trait)[bar.group] & (
                results.scored | (not bar.scored)
            )
        elif bar and bar.model in results.marks:
            chosen &= results.marks[bar.model]["kind"] == KINDS.index(bar.group)
    except (KeyError, ValueError) as error:
        raise InputError("The filter names a group that this table lacks.") from error
    for model, score in ((wanted.right, 100), (wanted.wrong, 0)):
        if model in results.marks:
            chosen &= results.marks[model]["exact_match"] == score
    rows: list[int] = np.flatnonzero(chosen).tolist()
    if results.questions and (search := wanted.search.strip().casefold()):
        rows = [row for row in rows if any(search in t.casefold() for t in _texts(results, row))]
    return rows


def _texts(results: Results, row: int) -> Iterator[str]:
    question = results.questions[row]
    yield from (question.id, question.question, question.passage)
    yield from (document.name for document in question.documents)
    yield from (gold.text for gold in question.answers or ())
    for predictions in results.predictions.values():
        if prediction := predictions[row]:
            yield prediction.text


def example_row(results: Results, row: int) -> ExampleRow:
    question = results.questions[row]
    golds, answers = question.answers, {}
    for model, marks in results.marks.items():
        prediction = results.predictions[model][row] or Prediction("")
        figures = {name: _number(marks[name][row]) for name in ("probability", *METRICS)}
        kind = None if golds is None else KINDS[int(marks["kind"][row])]
        answers[model] = MarkedAnswer(
            prediction.text,
            **figures,
            kind=kind,
            finding=prediction.finding,
            remark=prediction.remark,
        )
    return ExampleRow(
        question.id,
        question.question,
        QUESTION_TYPES[int(results.traits["question_type"][row])],
        None if golds is None else list(dict.fromkeys(gold.text for gold in golds)),
        answers,
    )


def long_rows(results: Results) -> Iterator[dict[str, Any]]:
    """A row for each question and model."""
    for row, question in enumerate(results.questions):
        example = example_row(results, row)
        traits = {name: float(results.traits[name][row]) for name in results.traits}
        del traits["question_type"]
        for model, marks in results.marks.items():
            prediction = results.predictions[model][row] or Prediction("")
            yield {
                "id": question.id,
                "model": model,
                "question": question.question,
                "answer": prediction.text,
                "gold": example.gold,
                **{metric: float(marks[metric][row]) for metric in METRICS},
                "contains_gold": float(marks["contains_gold"][row]),
                "kind": example.models[model].kind,
                "probability": prediction.probability,
                "no_answer_probability": prediction.no_answer_probability,
                "start": prediction.start,
                "document": prediction.document,
                "finding": prediction.finding,
                "remark": prediction.remark,
                "answerable": None if question.answers is None else bool(question.answers),
                "question_type": example.type,
                **traits,
                "title": question.article,
                "passage": question.passage,
            }


def _number(value: np.floating[Any]) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None


def examples_csv(results: Results, rows: Iterable[int]) -> bytes:
    is_checked = any(each and each.finding for own in results.predictions.values() for each in own)
    fields = ["answer", "probability", *METRICS, "kind", *["finding", "remark"] * is_checked]
    header = ["id", "question", "type", "gold"]
    header += [f"{model} {field}" for model in results.marks for field in fields]

    def cells(row: int) -> list[Any]:
        example = example_row(results, row)
        about = [example.id, example.question, example.type, " | ".join(example.gold or ())]
        answers = [getattr(each, field) for each in example.models.values() for field in fields]
        question = results.questions[row]
        documents = [{"title": each.name, "text": each.text} for each in question.documents]
        passage = json.dumps(documents, ensure_ascii=False) if documents else question.passage
        return [*about, *answers, passage]

    return to_csv([*header, "passage"], map(cells, rows))


def slices_csv(summary: dict[str, Any]) -> bytes:
    rows = (
        [SLICINGS[trait].title, each["group"], each["count"], model, *map(scores.get, METRICS)]
        for trait, its_groups in summary["slices"].items()
        for each in its_groups
        for model, scores in [
            *each["models"].items(),
            (ALWAYS_ABSTAINING, dict.fromkeys(METRICS, each["always_abstaining"])),
        ]
        if scores["f1"] is not None
    )
    return to_csv(["slice", "group", "count", "model", *METRICS], rows)


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(guarded, header))
    writer.writerows(map(guarded, row) for row in rows)
    return table.getvalue().encode("utf-8-sig", errors="replace")
