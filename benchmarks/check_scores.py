"""How often the check is right: on everyday questions, and on SQuAD 2.0."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from qa_models import Reader, Reading, read_questions
from qa_models.checking.checker import Checker
from qa_models.data.questions import Question
from qa_models.evaluation.intervals import bootstrap, wilson
from qa_models.evaluation.metrics import score_question
from qa_models.model_folders.files import bundled_names

EVERYDAY = Path(__file__).with_name("everyday_unanswered.json")
_BEST, _WRITER = "bidaf-context", "google/flan-t5-small"
# So few that the checker still holds its passes when the next reader comes to them.
_AT_ONCE = 20
_RIGHT_F1 = 0.5


def main(
    squad: Annotated[Path, typer.Argument(help="A SQuAD 2.0 file.")],
    sample: Annotated[int, typer.Option(help="Questions for every model.")] = 300,
    model: Annotated[list[str] | None, typer.Option(help="Ours and flan-t5 by default.")] = None,
) -> None:
    checker = Checker()
    checker.load(checker.answers)
    names = model or [*bundled_names(), _WRITER, checker.answers]
    readers = [Reader.load(name) for name in names]
    questions = list(read_questions(squad).questions)
    random.Random(0).shuffle(questions)
    _everyday([each for each in readers if model or each.name in (_BEST, _WRITER)], checker)
    _squad(readers, checker, questions[:sample])
    _squad([each for each in readers if each.name == _BEST], checker, questions)


def _checked(
    readers: Sequence[Reader], checker: Checker, questions: Sequence[Question]
) -> Iterator[tuple[Question, Reading, Reading]]:
    """Each reader's own reading of each question, and the same after the check."""
    questions = sorted(questions, key=lambda each: each.passage)
    for first in range(0, len(questions), _AT_ONCE):
        batch = questions[first : first + _AT_ONCE]
        pairs = [(each.asked, each.question) for each in batch]
        for reader in readers:
            for question, own in zip(batch, reader.ask_many(pairs, attention=False), strict=True):
                yield question, own, own if own.model == checker.answers else checker.applied(own)


def _f1(reading: Reading, question: Question) -> float:
    return score_question(reading.answer.text if reading.answer else "", question).f1


def _everyday(readers: Sequence[Reader], checker: Checker) -> None:
    """Only "not said" counts as caught, and all but "supported" as doubted."""
    rates: dict[str, list[bool]] = defaultdict(list)
    questions = read_questions(EVERYDAY).questions
    for question, own, checked in _checked(readers, checker, questions):
        finding = checked.check and checked.check.finding
        if not question.answers:
            rates[f"{own.model}: unanswered, and refused by itself"].append(own.answer is None)
            rates[f"{own.model}: unanswered, and caught"].append(finding == "not said")
        elif _f1(own, question) >= _RIGHT_F1:
            rates[f"{own.model}: right, and doubted"].append(finding != "supported")
    for question in questions:
        for gold in question.answers or ():
            finding = checker.check(question.asked, question.question, gold.text).finding
            rates["The gold answer: doubted"].append(finding != "supported")
    for name, cases in sorted(rates.items()):
        rate = "{:.0f}% ({:.0f} to {:.0f})".format(*wilson([100 * case for case in cases]))
        typer.echo(f"{name}: {sum(cases)} of {len(cases)}, {rate}")


def _squad(readers: Sequence[Reader], checker: Checker, questions: Sequence[Question]) -> None:
    scores: dict[str, list[float]] = defaultdict(list)
    scores["Always abstaining"] = [score_question("", each).f1 for each in questions]
    for question, own, checked in _checked(readers, checker, questions):
        scores[own.model].append(_f1(own, question))
        scores[f"{own.model}, checked"].append(_f1(checked, question))
    for name, values in scores.items():
        f1 = "{:.1f} ({:.1f} to {:.1f})".format(*bootstrap([100 * each for each in values]))
        typer.echo(f"{name}: F1 {f1} on {len(values):,} questions")


if __name__ == "__main__":
    typer.run(main)
