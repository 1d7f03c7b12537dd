"""The questions of one file, and what their reader should be told about it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, overload

from ..errors import DataError
from ..support import limits
from .cells import as_text
from .json_rows import NOT_JSON
from .questions import Question, counted
from .roles import Roles
from .rows import NO_ANSWER_MARKS, Problem, Row, check_row

if TYPE_CHECKING:
    import pandas as pd

_PROBLEMS_SHOWN = 5


@dataclass(frozen=True, repr=False)
class QuestionFile(Sequence[Question]):
    """`problems` names every row that could not be used in full; `notices` are about the whole."""

    name: str
    questions: list[Question]
    problems: list[Problem]
    notices: tuple[str, ...] = field(default=(), kw_only=True)
    columns: tuple[str, ...] = field(default=(), kw_only=True)
    roles: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    no_answer_texts: frozenset[str] = field(default=frozenset(), kw_only=True)

    @property
    def answered(self) -> list[Question]:
        """The questions that can be scored or trained on."""
        return [question for question in self.questions if question.answers is not None]

    def __len__(self) -> int:
        return len(self.questions)

    @overload
    def __getitem__(self, index: int) -> Question: ...
    @overload
    def __getitem__(self, index: slice) -> list[Question]: ...
    def __getitem__(self, index: int | slice) -> Question | list[Question]:
        return self.questions[index]

    def to_frame(self) -> "pd.DataFrame":
        """`read_questions` reads it back, so it can be filtered in between."""
        import pandas as pd

        return pd.DataFrame(
            {
                "id": each.id,
                "title": each.article,
                "passage": each.passage,
                "question": each.question,
                "answers": None if each.answers is None else [a.text for a in each.answers],
                "answer_start": [
                    a.start if each.offsets_given else None for a in each.answers or ()
                ],
                "is_impossible": each.answers == (),
            }
            for each in self.questions
        )

    def __repr__(self) -> str:
        lines = [f"{self.name}: {counted(len(self))}, {len(self.answered):,} labelled."]
        lines += [*self.notices, *map(str, self.problems[:_PROBLEMS_SHOWN])]
        if len(self.problems) > _PROBLEMS_SHOWN:
            lines.append(f"{len(self.problems) - _PROBLEMS_SHOWN:,} more are in .problems.")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        first = replace(self, questions=self[:_PROBLEMS_SHOWN]).to_frame()
        table = first[["id", "passage", "question", "answers"]]._repr_html_()
        text = f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'
        # These classes keep a notebook from setting a user's $…$ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{text}{table or ""}</div>'


def collect(
    name: str, all_rows: Iterator[Row | Problem], roles: Roles, no_answer_texts: Sequence[str]
) -> QuestionFile:
    rows = list(islice(all_rows, limits.FILE_ROWS + 1))
    if len(rows) > limits.FILE_ROWS:
        raise DataError(f"it has more than the limit of {limits.FILE_ROWS:,} rows.")
    broken = [row for row in rows if isinstance(row, Problem) and row.cause == NOT_JSON]
    if broken and not any(isinstance(row, Row) for row in rows):
        raise DataError(f"no row can be used. {broken[0]}")
    if roles.seen:
        roles.check_complete()
    marks = frozenset(text.strip().lower() for text in (*NO_ANSWER_MARKS, *no_answer_texts))
    notices = roles.notices()
    try:
        questions, problems = _check_rows(_with_plain_ids(rows), marks)
    except DataError as error:
        # A column that was only guessed to hold ids may well number each passage's questions.
        fit = roles.fit(roles.read.get("id", "id"))
        if not fit or fit.rank <= 0:
            raise
        notices.append(f"The questions are numbered from 1, as {roles.read['id']!r} has a {error}")
        unnamed = [row._replace(id=None) if isinstance(row, Row) else row for row in rows]
        questions, problems = _check_rows(unnamed, marks)
    if not questions:
        raise DataError(
            f"no row can be used. {problems[0]}" if problems else "it has no questions."
        )
    return QuestionFile(
        name,
        questions,
        problems,
        notices=tuple(notices),
        columns=tuple(roles.seen),
        roles=roles.read,
        no_answer_texts=marks,
    )


def _with_plain_ids(rows: list[Row | Problem]) -> list[Row | Problem]:
    """pandas writes 7 as `7.0` in a column with a gap."""
    ids = (as_text(row.id) for row in rows if isinstance(row, Row))
    if not all(re.fullmatch(r"(\d+\.0)?", each) for each in ids):
        return rows
    return [
        row._replace(id=as_text(row.id).removesuffix(".0")) if isinstance(row, Row) else row
        for row in rows
    ]


def _check_rows(
    rows: list[Row | Problem], marks: frozenset[str]
) -> tuple[list[Question], list[Problem]]:
    stated_ids = {as_text(row.id) for row in rows if isinstance(row, Row)}
    questions: dict[str, Question] = {}
    positions: dict[str, str] = {}
    problems, unlabelled = [], {}
    says_impossible = False
    for number, row in enumerate(rows, start=1):
        if isinstance(row, Problem):
            problems.append(row)
            continue
        default_id = f"row-{number}" if str(number) in stated_ids else str(number)
        question, problem = check_row(row, default_id, no_answer_texts=marks)
        if problem:
            problems.append(problem)
        if question is None:
            continue
        says_impossible |= question.answers == () and (row.impossible or row.answers != [])
        if earlier := questions.get(question.id):
            question, problem = _join(earlier, positions[question.id], question, row)
            problems.append(problem)
        elif question.answers is None and not problem:
            unlabelled[question.id] = row
        questions[question.id] = question
        positions.setdefault(question.id, row.position)
    if not says_impossible and not any(question.answers for question in questions.values()):
        # A test set in SQuAD's layout has empty answer lists; they do not mean "unanswerable".
        return [replace(question, answers=None) for question in questions.values()], problems
    cause = "It has no answer. The row is predicted, not scored or trained on."
    problems += [
        row.problem(cause) for key, row in unlabelled.items() if questions[key].answers is None
    ]
    return list(questions.values()), problems


def _join(earlier: Question, position: str, later: Question, row: Row) -> tuple[Question, Problem]:
    """Some tools repeat a question, and a flattened file has a row for each of its answers."""
    same_texts = (earlier.passage, earlier.question) == (later.passage, later.question)
    labels = {bool(each.answers) for each in (earlier, later) if each.answers is not None}
    if not same_texts or len(labels) > 1:
        raise DataError(f"duplicate id {later.id!r}, at {position} and {row.position}.")
    known = earlier.answers or ()
    added = tuple(gold for gold in later.answers or () if gold not in known)
    outcome = "Its answer is added there." if added else "It is counted once."
    joined = replace(earlier, answers=known + added if labels else None)
    return joined, row.problem(f"It repeats the question of {position}. {outcome}")
