"""The questions of one file, and what their reader should be told about it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING, overload

from ..errors import DataError
from ..support import limits
from ..support.progress import Progress
from ..support.wording import listed
from .contents import check_row_count, check_unpacked_size
from .formats.base import FileFormat, Layout, Problem, Source
from .formats.json_text import NOT_JSON
from .questions import Question, counted
from .records import records_in
from .remedies import drop_ids
from .rows import NO_ANSWER_MARKS, NOT_SCORED, Row, check_row, make_row

if TYPE_CHECKING:
    import pandas as pd

_PROBLEMS_SHOWN = 5
_ROWS_BETWEEN_REPORTS = 2000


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
    format: str = field(default="", kw_only=True)
    header_row: int | None = field(default=None, kw_only=True)
    first_rows: tuple[str, ...] = field(default=(), kw_only=True)
    """Of a table, the beginning of each row that could be chosen as its header."""

    @property
    def description(self) -> str:
        """Which format was read, and which fields were taken as gold, documents and responses."""
        gold = self.roles.get("answer") or self.roles.get("answer_start")
        golds = f"gold answers from {gold!r}" if gold else "no column of gold answers"
        parts = [golds]
        if "passage" in self.roles and any(each.documents for each in self.questions):
            parts.insert(0, f"documents from {self.roles['passage']!r}")
        if "response" in self.roles and any(each.response for each in self.questions):
            parts.append(f"another system's responses from {self.roles['response']!r}")
        return f"Read as {self.format}, with {listed(parts)}." if self.format else ""

    @property
    def answered(self) -> list[Question]:
        """The questions that can be scored or trained on."""
        return [question for question in self.questions if question.answers is not None]

    def remarks(self) -> list[str]:
        """All that a command says about the file."""
        about_rows = [f"{self.name}, {problem}" for problem in self.problems]
        return [
            *about_rows,
            *(f"{self.name}: {each}" for each in (self.description, *self.notices)),
        ]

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
                "passage": list(each.documents) or each.passage,
                "question": each.question,
                "answers": None if each.answers is None else [a.text for a in each.answers],
                "answer_start": [
                    a.start if each.offsets_given else None for a in each.answers or ()
                ],
                "is_impossible": each.answers == (),
                **({} if each.response is None else {"response": each.response}),
            }
            for each in self.questions
        )

    def __repr__(self) -> str:
        lines = [f"{self.name}: {counted(len(self))}, {len(self.answered):,} labelled."]
        lines += [
            *filter(None, [self.description]),
            *self.notices,
            *map(str, self.problems[:_PROBLEMS_SHOWN]),
        ]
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
    source: Source, kind: FileFormat, no_answer_texts: Sequence[str], progress: Progress
) -> QuestionFile:
    roles = source.roles
    rows, layout = _read_rows(source, kind, progress)
    broken = [row for row in rows if isinstance(row, Problem) and row.cause == NOT_JSON]
    if broken and not any(isinstance(row, Row) for row in rows):
        raise DataError(f"no row can be used. {broken[0]}")
    if roles.seen:
        roles.check_complete()
    notices = [*source.notices, *roles.notices(knows_gold=bool(layout and layout.gold))]
    if len(groups := roles.by_question(tuple(roles.seen))) > 1:
        notices.append(
            f"A row holds up to {len(groups)} questions, each with the columns of its own number."
        )
    name = f"{kind.name}, by field name"
    if layout:
        name = f"{kind.name} in the {layout.name} layout"
        notices += filter(None, [layout.notice])
        no_answer_texts = [*no_answer_texts, *layout.no_answer_text]
    marks = frozenset(text.strip().lower() for text in (*NO_ANSWER_MARKS, *no_answer_texts))

    def report(done: int) -> None:
        progress(f"Checking {len(rows):,} rows", done / len(rows))

    try:
        questions, problems = _check_rows(_with_plain_ids(rows), marks, report)
    except DataError as error:
        # A column that was only guessed to hold ids may well number each passage's questions.
        fit = roles.fit(roles.read["id"])
        if not fit or fit.rank <= 0:
            raise roles.error(str(error), drop_ids()) from None
        notices.append(f"The questions are numbered from 1, as {roles.read['id']!r} has a {error}")
        unnamed = [row._replace(id="") if isinstance(row, Row) else row for row in rows]
        questions, problems = _check_rows(unnamed, marks, report)
    if not questions:
        cause = f"no row can be used. {problems[0]}" if problems else "it has no questions."
        raise roles.error(cause) if roles.seen else DataError(cause)
    return QuestionFile(
        source.name,
        questions,
        problems,
        notices=tuple(notices),
        columns=tuple(roles.seen),
        roles=roles.read,
        no_answer_texts=marks,
        format=name,
        header_row=source.header_row if source.first_rows else None,
        first_rows=source.first_rows,
    )


def _read_rows(
    source: Source, kind: FileFormat, progress: Progress
) -> tuple[list[Row | Problem], Layout | None]:
    """All are read before any is checked, so that a file past a limit is refused soon."""
    rows: list[Row | Problem] = []
    layout, answers, characters = None, 0, 0
    for record in records_in(kind.entries(source), source.roles):
        if len(rows) % _ROWS_BETWEEN_REPORTS == 0:
            progress(f"Reading {source.name}: {len(rows):,} rows", 0)
        check_row_count(len(rows) + 1)
        row = record if isinstance(record, Problem) else make_row(record, source.roles)
        rows.append(row)
        layout = layout or getattr(record, "layout", None)
        # Offsets can name far more text than the file holds.
        stated = row.answers if isinstance(row, Row) and row.answers else ()
        answers += len(stated)
        characters += len(row.position) + sum(len(text) for text, _ in stated)
        check_unpacked_size(characters)
        if answers > limits.FILE_VALUES:
            raise DataError(f"it has more than the limit of {limits.FILE_VALUES:,} answers.")
    return rows, layout


def _with_plain_ids(rows: list[Row | Problem]) -> list[Row | Problem]:
    """pandas writes 7 as `7.0` in a column with a gap."""
    ids = {row.id for row in rows if isinstance(row, Row)} - {""}
    if not ids or not all(re.fullmatch(r"\d+\.0", each) for each in ids):
        return rows
    return [row._replace(id=row.id[:-2]) if isinstance(row, Row) else row for row in rows]


def _check_rows(
    rows: list[Row | Problem], marks: frozenset[str], report: Callable[[int], None]
) -> tuple[list[Question], list[Problem]]:
    stated_ids = {row.id for row in rows if isinstance(row, Row)}
    questions: dict[str, Question] = {}
    first_rows: dict[str, tuple[int, Row]] = {}
    problems: list[tuple[int, Problem]] = []
    says_impossible = False
    for number, row in enumerate(rows, start=1):
        if number % _ROWS_BETWEEN_REPORTS == 0:
            report(number)
        if isinstance(row, Problem):
            problems.append((number, row))
            continue
        default_id = f"row-{number}" if str(number) in stated_ids else str(number)
        question, problem = check_row(row, default_id, no_answer_texts=marks)
        if problem:
            problems.append((number, problem))
        if question is None:
            continue
        says_impossible |= question.answers == () and (row.impossible or row.answers != [])
        if earlier := questions.get(question.id):
            question, problem = _join(earlier, first_rows[question.id][1].position, question, row)
            problems.append((number, problem))
        questions[question.id] = question
        first_rows.setdefault(question.id, (number, row))
    found = list(questions.values())
    if says_impossible or any(question.answers for question in found):
        reported = {number for number, _ in problems}
        problems += [
            (number, row.problem(f"It has no answer. {NOT_SCORED}"))
            for key, (number, row) in first_rows.items()
            if questions[key].answers is None and number not in reported
        ]
    else:
        # A test set in SQuAD's layout has empty answer lists; they do not mean "unanswerable".
        found = [replace(question, answers=None) for question in found]
    return found, [problem for _, problem in sorted(problems, key=lambda pair: pair[0])]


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
