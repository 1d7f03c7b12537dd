"""One question as a file states it, and the checks that turn it into a `Question`."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..errors import InputError
from ..text.checks import check_pair
from .questions import GoldAnswer, Question


class Row(NamedTuple):
    """Unchecked values. `answers` pairs each text with its stated offset, if it has one."""

    position: str
    passage: Any
    question: Any
    answers: Sequence[tuple[Any, Any]] | None
    id: Any = None
    article: Any = None
    impossible: bool = False


class Problem(NamedTuple):
    position: str
    cause: str

    def __str__(self) -> str:
        return f"{self.position}: {self.cause}"


def check_row(row: Row, default_id: str) -> tuple[Question | None, Problem | None]:
    """A row whose answer alone is at fault is kept without it, so it still gets a prediction."""
    try:
        for field, value in (("passage", row.passage), ("question", row.question)):
            if value is None:
                raise InputError(f"The {field} is missing.")
        check_pair(row.passage, row.question)
    except InputError as error:
        return None, Problem(row.position, f"{error} The row is skipped.")
    answers: tuple[GoldAnswer, ...] | None = () if row.impossible else None
    problem = None
    try:
        if row.answers is not None and not row.impossible:
            answers = tuple(_find_answer(row.passage, *answer) for answer in row.answers)
    except InputError as error:
        problem = Problem(row.position, f"{error} The row is predicted, not scored or trained on.")
    stated_id = "" if row.id is None else str(row.id).strip()
    article = str(row.article or "")
    return Question(stated_id or default_id, row.passage, row.question, answers, article), problem


def _find_answer(passage: str, text: Any, stated_start: Any) -> GoldAnswer:
    """At its offset if that is right, or else at the closest place where the passage says it."""
    if isinstance(text, bool) or not isinstance(text, str | int | float) or not str(text).strip():
        raise InputError("An answer has no text.")
    text = str(text).strip()
    near = stated_start if isinstance(stated_start, int) and stated_start >= 0 else None
    if near is not None and passage.startswith(text, near):
        return GoldAnswer(text, near)
    spaced = r"\s+".join(map(re.escape, text.split()))
    whole_words = rf"(?<!\w){spaced}(?!\w)"
    for pattern in (whole_words, f"(?i){whole_words}", spaced):
        if matches := list(re.finditer(pattern, passage)):
            closest = min(matches, key=lambda match: abs(match.start() - (near or 0)))
            return GoldAnswer(closest[0], closest.start())
    raise InputError(f"The answer {text[:60]!r} is not in the passage.")
