"""One question as a file states it, and the checks that turn it into a `Question`."""

import re
import sys
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from ..errors import DataError, InputError
from ..support import limits
from ..text.checks import check_pair
from ..text.passage import Document, Passage
from .answers import YES_OR_NO, Stated, find_answer, stated_answers
from .cells import as_text, flag, is_blank
from .formats.base import Fields, Problem, Record
from .listed_documents import passage_in
from .questions import GoldAnswer, Question
from .remedies import mark_no_answer
from .roles import Columns, Roles

# QuAC and SubjQA end every passage with these, and give them as the answer where there is none.
NO_ANSWER_MARKS = ("CANNOTANSWER", "ANSWERNOTFOUND")
NOT_SCORED = "The row is predicted, not scored or trained on."
_SAYS_NO_ANSWER = re.compile(
    r"(?i)\W*(#?n/?a|nan|none|null|unknown|impossible|unanswerable|no.?answer|"
    r"not (given|stated|found|mentioned|specified|known|available|applicable|answerable))?\W*"
)
_LONGEST_MARK = 60
_ASKS_YES_OR_NO = re.compile(
    r"(?i)\W*(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|may|must)\b"
)


class Row(NamedTuple):
    """Unchecked values. `answers` pairs each text with its stated offset, if it has one."""

    position: str
    passage: Any
    question: Any
    answers: Sequence[Stated] | None
    id: str = ""
    article: str = ""
    impossible: bool = False
    doubt: str = ""
    written_answers: bool = False
    documents: tuple[Document, ...] = ()
    response: str | None = None

    def problem(self, cause: str) -> Problem:
        """Named so that a search finds the row."""
        question = " ".join(self.question[:200].split()) if isinstance(self.question, str) else ""
        if self.id:
            return Problem(f"{self.position} (id {self.id[:60]!r})", cause)
        return Problem(f"{self.position} ({question[:60]!r})" if question else self.position, cause)


def make_row(record: Record, roles: Roles) -> Row | Problem:
    position, fields, layout, fault = record
    gold, is_sole = (layout.gold, layout.is_sole_gold(fields)) if layout else ("", False)
    columns = roles.assign(tuple(fields), gold, is_sole)
    values = {role: fields[names[0]] for role, names in columns.items() if names}
    try:
        passage, documents = _passage(fields, columns, layout.separator if layout else "")
    except InputError as error:
        passage, documents, fault = None, (), fault or str(error)
    roles.sample(fields, passage)
    impossible, doubt = False, ""
    for role, meaning in (("is_impossible", True), ("is_answerable", False)):
        try:
            impossible |= role in values and flag(values[role]) is meaning
        except ValueError as error:
            doubt = f"Its {columns[role][0]} is {str(error)[:20]!r}, neither yes nor no."
    is_usable = isinstance(passage, str) and not fault
    row = Row(
        position,
        passage,
        _scalar(values.get("question")),
        _answers(fields, columns, passage, roles) if is_usable else None,
        as_text(values.get("id")),
        "" if is_blank(title := values.get("title")) else str(_scalar(title)),
        impossible,
        doubt,
        bool(layout and layout.written_answers),
        documents,
        _response(values.get("response")),
    )
    return row.problem(f"{fault} The row is skipped.") if fault else row


def _passage(fields: Fields, columns: Columns, separator: str) -> tuple[Any, tuple[Document, ...]]:
    """Its text, and its documents if it is a list. A passage that rows repeat is kept once."""
    value = passage_in(fields[columns["passage"][0]], separator) if "passage" in columns else None
    if not isinstance(value, list) or not all(isinstance(each, Document) for each in value):
        return sys.intern(value) if type(value) is str else _scalar(value), ()
    for name in columns.get("more_documents", ()):
        value += more if isinstance(more := passage_in(fields[name]), list) else ()
    if not value:
        return None, ()
    passage = Passage.of(value)
    return sys.intern(passage.text), passage.documents


def _response(value: Any) -> str | None:
    """Of several, the first counts."""
    value = value[0] if isinstance(value, list) and value else value
    return None if is_blank(value) or isinstance(value, list | dict) else as_text(value)


def _scalar(value: Any) -> Any:
    """A list or an object is refused by its type alone, so its content need not be kept."""
    return type(value)() if isinstance(value, list | dict) else value


def _answers(fields: Fields, columns: Columns, passage: str, roles: Roles) -> list[Stated] | None:
    answers: list[Stated] | None = None
    parts = (columns.get(role, ()) for role in ("answer", "answer_start", "answer_end"))
    for text, start, end in zip_longest(*parts):
        stated = stated_answers(fields.get(text), fields.get(start), fields.get(end), passage)
        # Empty `annotations` are a task that nobody has done yet.
        if stated or (stated is not None and text != "annotations"):
            answers = [*(answers or ()), *stated]
            if len(answers) > limits.ANSWERS:
                raise DataError(
                    f"a question has more than the limit of {limits.ANSWERS:,} answers."
                )
    for name in columns.get("more_answers", ()) if answers else ():
        answers = [*(answers or ()), *(stated_answers(fields[name], None, None, passage) or ())]
    for name in columns.get("other_answer", ()):
        if _texts(stated_answers(fields[name], None, None, passage)) - _texts(answers):
            raise roles.two_columns("answer", columns["answer"][0], name)
    return answers


def _texts(answers: list[Stated] | None) -> set[str]:
    return {text.lower() for text, _ in answers or ()}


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
    passage = row.passage if row.documents else _without_mark(row.passage, no_answer_texts)
    answers, cause = _golds(row, passage, no_answer_texts)
    question = Question(
        row.id or default_id,
        passage,
        row.question,
        answers,
        row.article,
        offsets_given=all(start is not None for _, start in row.answers or ()),
        is_numbered=not row.id,
        documents=row.documents,
        response=row.response,
    )
    return question, row.problem(cause) if cause else None


def _without_mark(passage: str, no_answer_texts: Collection[str]) -> str:
    """A model should not be offered the mark as an answer."""
    rest, _, last = passage.rstrip().rpartition(" ")
    is_mark = last.isupper() and last.lower() in no_answer_texts
    return sys.intern(rest) if is_mark and any(map(str.isalnum, rest)) else passage


def _golds(
    row: Row, passage: str, no_answer_texts: Collection[str]
) -> tuple[tuple[GoldAnswer, ...] | None, str]:
    if row.impossible or (row.answers is None and "" in no_answer_texts):
        return (), ""
    if row.answers is None:
        return None, row.doubt and f"{row.doubt} {NOT_SCORED}"
    spans = [each for each in row.answers if each[0].lower() not in no_answer_texts]
    # As in QuAC's scorer, there is no answer if at least half of the annotators say so.
    if len(spans) <= len(row.answers) / 2:
        return (), ""
    found = [_gold(row, passage, text, start) for text, start in spans]
    # Spans come first, as the first gold answer is the one that is trained on and shown.
    golds = tuple(sorted(filter(None, found), key=lambda gold: gold.start is None))
    if None in found:
        lost = spans[found.index(None)][0]
        cause = "An answer has no text."
        if 0 < len(lost) <= _LONGEST_MARK:
            cause = f"The answer {lost!r} is not in the passage. {mark_no_answer()}"
        return golds or None, f"{cause} {'The others are used.' if golds else NOT_SCORED}"
    written = [text for text, start in golds if start is None and text.lower() not in YES_OR_NO]
    if written and not row.written_answers:
        return golds, f"The answer {written[0][:60]!r} is not in the passage. It is scored as text."
    return golds, row.doubt and f"{row.doubt} Its answer is used."


def _gold(row: Row, passage: str, text: str, start: int | None) -> GoldAnswer | None:
    """None for what is neither a span nor an answer in other words."""
    is_yes_or_no = start is None and text.lower() in YES_OR_NO
    if is_yes_or_no and (row.written_answers or _ASKS_YES_OR_NO.match(row.question)):
        return GoldAnswer(text, None)
    if span := text and find_answer(passage, text, start):
        return span
    is_doubtful = not row.written_answers and _SAYS_NO_ANSWER.fullmatch(text[:_LONGEST_MARK])
    is_answer = 0 < len(text) <= limits.ANSWER_CHARACTERS and not is_doubtful
    return GoldAnswer(text, None) if is_answer else None
