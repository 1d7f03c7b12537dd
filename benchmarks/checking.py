"""What the check costs, on a usual passage and on a very long one."""

from collections.abc import Iterator
from pathlib import Path

from qa_models import Reader, read_questions
from qa_models.checking.checker import Checker
from qa_models.data.questions import Question
from qa_models.text.tokens import Span

from .timing import Figure, at_most, race, typical
from .transformer import DISTILBERT

_ROUNDS, _LONG_WORDS = 15, 20_000


def checking(dev: Path) -> Iterator[Figure]:
    questions = read_questions(dev).questions
    distilbert, checker = Reader.load(DISTILBERT, "cpu"), Checker(device="cpu")
    checker.load(checker.answers)
    words = " ".join(dict.fromkeys(each.passage for each in questions)).split()[:_LONG_WORDS]
    half = len(words) // 2
    before, after = " ".join(words[:half]) + ". ", " " + " ".join(words[half:])

    def check(example: Question, question: str, before: str = "", after: str = "") -> None:
        start, end = (len(before) + at for at in example.span or (0, 0))
        passage = before + example.passage + after
        checker.check(passage, question, Span(passage[start:end], start, end, 1))

    def ask(example: Question) -> None:
        distilbert.ask(example.passage, example.question)

    # The checker keeps its passes, so every call has a question that it has not seen.
    asked, usual, long = (iter(typical(questions, _ROUNDS + 1)) for _ in range(3))
    seconds = race(
        {
            "asked": lambda: ask(next(asked)),
            "usual": lambda: check(each := next(usual), each.question),
            "long": lambda: check(each := next(long), each.question + " ", before, after),
        },
        _ROUNDS,
    )
    for name, rival, against, target in (
        ("Check: against a DistilBERT question", "usual", "asked", 1),
        ("Check at 20,000 words: against a median passage", "long", "usual", 3),
    ):
        detail = f"{1000 * seconds[rival]:.0f} ms against {1000 * seconds[against]:.0f}"
        yield at_most(name, seconds[rival] / seconds[against], target, detail)
