"""One question as a file states it, and the checks that turn it into a `Question`."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from ..errors import InputError
from ..text.checks import check_pair
from .answers import Stated, answer_text, find_answer, stated_answers
from .cells import as_text, flag, is_blank
from .questions import GoldAnswer, Question
from .roles import Layout, Roles

# QuAC and SubjQA end every passage with these, and give them as the answer where there is none.
NO_ANSWER_MARKS = ("CANNOTANSWER", "ANSWERNOTFOUND")
_SAYS_NO_ANSWER = re.compile(
    r"(?i)\W*(n/?a|none|null|unknown|impossible|unanswerable|no.?answer|not? \w+)?\W*"
)
_NOT_SCORED = "The row is predicted, not scored or trained on."


class Row(NamedTuple):
    """Unchecked values. `answers` pairs each text with its stated offset, if it has one."""

    position: str
    passage: Any
    question: Any
    answers: Sequence[Stated] | None
    id: Any = None
    article: Any = None
    impossible: bool = False
    doubt: str = ""

    def problem(self, cause: str) -> "Problem":
        """Named so that a search finds the row."""
        question = " ".join(self.question[:200].split()) if isinstance(self.question, str) else ""
        if stated_id := as_text(self.id):
            return Problem(f"{self.position} (id {stated_id[:60]!r})", cause)
        return Problem(f"{self.position} ({question[:60]!r})" if question else self.position, cause)


class Problem(NamedTuple):
    position: str
    cause: str

    def __str__(self) -> str:
        return f"{self.position}: {self.cause}"


def make_row(position: str, fields: Mapping[str, Any], layout: Layout, roles: Roles) -> Row:
    values = {role: fields.get(names[0]) for role, names in layout.items()}
    passage = _joined(values.get("passage"))
    roles.sample(fields, passage)
    impossible, doubt = False, ""
    for role, meaning in (("is_impossible", True), ("is_answerable", False)):
        try:
            impossible |= role in values and flag(values[role]) is meaning
        except ValueError as error:
            doubt = f"Its {layout[role][0]} is {str(error)[:20]!r}, neither yes nor no."
    answers = _answers(fields, layout, passage) if isinstance(passage, str) else None
    question, stated_id, title = values.get("question"), values.get("id"), values.get("title")
    return Row(position, passage, question, answers, stated_id, title, impossible, doubt)


def _joined(passage: Any) -> Any:
    """Retrieval tools give a list of paragraphs, and others a list of sentences or words."""
    if not (isinstance(passage, list) and all(isinstance(part, str) for part in passage)):
        return passage
    return " ".join(passage)


def _answers(fields: Mapping[str, Any], layout: Layout, passage: str) -> list[Stated] | None:
    columns = (layout.get(role, ()) for role in ("answer", "answer_start", "answer_end"))
    answers: list[Stated] | None = None
    for text, start, end in zip_longest(*columns):
        stated = stated_answers(fields.get(text), fields.get(start), fields.get(end), passage)
        # Label Studio's empty `annotations` is a task that nobody has done yet.
        if stated or (stated is not None and text != "annotations"):
            answers = [*(answers or ()), *stated]
    if answers and len(layout.get("answer", ())) > 1:
        # MRQA gives each answer twice, once with its offset.
        placed = {answer_text(text).lower() for text, start in answers if start is not None}
        return [
            (text, start)
            for text, start in answers
            if start is not None or answer_text(text).lower() not in placed
        ]
    return answers


def check_row(
    row: Row, default_id: str, *, no_answer_texts: Collection[str] = ()
) -> tuple[Question | None, Problem | None]:
    """A row whose answer alone is at fault is kept without it, so it still gets a prediction."""
    try:
        for field, value in (("passage", row.passage), ("question", row.question)):
            if not isinstance(value, str) and is_blank(value):
                raise InputError(f"The {field} is missing.")
        check_pair(row.passage, row.question)
    except InputError as error:
        return None, row.problem(f"{error} The row is skipped.")
    passage = _without_mark(row.passage, no_answer_texts)
    answers, cause = _golds(row, passage, no_answer_texts)
    question = Question(
        as_text(row.id) or default_id,
        passage,
        row.question,
        answers,
        "" if is_blank(row.article) else str(row.article),
        offsets_given=all(start is not None for _, start in row.answers or ()),
    )
    return question, row.problem(cause) if cause else None


def _without_mark(passage: str, no_answer_texts: Collection[str]) -> str:
    """A model should not be offered the mark as an answer."""
    rest, _, last = passage.rstrip().rpartition(" ")
    is_mark = last.isupper() and last.lower() in no_answer_texts
    return rest if is_mark and any(map(str.isalnum, rest)) else passage


def _golds(
    row: Row, passage: str, no_answer_texts: Collection[str]
) -> tuple[tuple[GoldAnswer, ...] | None, str]:
    if row.impossible or (row.answers is None and "" in no_answer_texts):
        return (), ""
    if row.answers is None:
        return None, row.doubt and f"{row.doubt} {_NOT_SCORED}"
    stated = [(answer_text(text), start) for text, start in row.answers]
    spans = [each for each in stated if each[0].lower() not in no_answer_texts]
    # As in QuAC's scorer, there is no answer if at least half of the annotators say so.
    if len(spans) <= len(stated) / 2:
        return (), ""
    found = [find_answer(passage, text, start) if text else None for text, start in spans]
    golds = tuple(gold for gold in found if gold)
    if len(golds) == len(found):
        return golds, row.doubt and f"{row.doubt} Its answer is used."
    lost = spans[found.index(None)][0]
    cause = f"The answer {lost[:60]!r} is not in the passage." if lost else "An answer has no text."
    if lost and _SAYS_NO_ANSWER.fullmatch(lost[:60]):
        cause += " If it means that there is none, say so with --no-answer-text."
    return golds or None, f"{cause} {'The others are used.' if golds else _NOT_SCORED}"
