"""Which column of a table, or field of a record, holds what."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from ..errors import DataError
from ..support import limits
from .remedies import name_column

ROLES = (
    "passage",
    "question",
    "answer",
    "answer_start",
    "is_impossible",
    "id",
    "title",
    "response",
)
Chosen = Mapping[str, str | Sequence[str]]
NEEDED = frozenset({"passage", "question"})
Columns = dict[str, list[str]]
"""The columns of each role. Only answers and their offsets may have several.

Under `other_answer` are those that could be the gold answers as well.
"""

# SQuAD's own names, then other usual ones; all singular, in lower case and without separators.
_NAMES = {
    "passage": (
        "passage context",
        "paragraph story document article text content passagetext contexttext paragraphtext "
        "storytext documenttext documentplaintext articletext readingpassage ctx doc positivectx "
        "referencecontext retrieveddocument retrieveddoc",
    ),
    "more_documents": ("", "negativectx hardnegativectx"),
    "question": ("question", "query q questiontext querytext userinput", "input"),
    "answer": (
        "answer answertext",
        "ans gold goldanswer goldenanswer goldtext goldspan goldanswertext correctanswer "
        "rightanswer trueanswer expectedanswer referenceanswer groundtruth groundtruthanswer "
        "answerspan annotation expectedoutput",
    ),
    "more_answers": ("", "answeraliase"),
    "response": ("", "response actualoutput predictedanswer generatedanswer", "output"),
    "answer_start": (
        "answerstart answeranswerstart",
        "start offset startchar charstart startindex startidx startposition startoffset spanstart "
        "answeroffset answerstartindex answerstartidx answerstartchar goldstart goldanswerstart",
    ),
    "answer_end": ("answerend answeranswerend", "end endchar charend endindex endidx spanend"),
    "is_impossible": ("isimpossible", "impossible unanswerable isunanswerable noanswer"),
    "is_answerable": ("isanswerable", "answerable hasanswer"),
    "id": ("id", "qid questionid queryid qaid turnid exampleid uid"),
    "title": ("title", "articletitle documenttitle"),
}
_SEVERAL = ("answer", "answer_start", "answer_end")
_UNLISTED = ("other_answer", "more_answers", "more_documents")
_CONTAINERS = re.compile(r"(?:(?:data|paragraphs|qas) )*")
_NOT_GOLD = re.compile(r"plausible|predict|model|suggest|generat")
_ANSWER_LIKE = re.compile(r"\b(?:answer|ans|gold|truth|span|label|target|solution|reference)s?\b")
_ABOUT_ANSWERS = re.compile(
    r"^is | (?:id|type|category|count|length|len|score|level|start|end|index|indice|token)s?$"
    r"| (?:relevancy|correctness|similarity)$"
)
_RECORDS_SAMPLED, _COLUMNS_LISTED, _LONGEST_NAME = 50, 40, 200


class Fit(NamedTuple):
    """Of the columns that fit a role, the lowest rank is read."""

    role: str
    rank: float
    is_numbered: bool = False


_CHOSEN_RANK, _LAYOUT_RANK = -3, -2
_FITS = {
    name: Fit(role, rank)
    for role, ranks in _NAMES.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}
# What a system was given to read counts for more than what it should have been given.
_FITS |= dict.fromkeys(("retrievedcontext", "retrievalcontext"), Fit("passage", -1))


class ColumnError(DataError):
    """The user has to name a column, or the header row. `roles` holds what could be guessed."""

    header_row: int | None = None
    first_rows: tuple[str, ...] = ()

    def __init__(
        self, cause: str, columns: Sequence[str] = (), roles: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(cause)
        self.columns, self.roles = tuple(columns), dict(roles or {})
        self.remedy = name_column("ROLE")

    @property
    def cause(self) -> str:
        return self.args[0]

    def __str__(self) -> str:
        return f"{self.cause} Columns found: {_listed(self.columns) or 'none'}. {self.remedy}"


def _listed(names: Sequence[str]) -> str:
    more = ", …" * (len(names) > _COLUMNS_LISTED)
    return ", ".join(repr(name[:40]) for name in names[:_COLUMNS_LISTED]) + more


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:_LONGEST_NAME])
    return " ".join(re.findall(r"[^\W\d_]+", spaced)).lower()


@lru_cache(maxsize=4 * limits.FILE_COLUMNS)
def _guess(name: str) -> Fit | None:
    """`data.paragraphs.0.qas.1.Question` fits as `question` does."""
    words = _words(name)
    own = _CONTAINERS.sub("", words, count=1).split()
    singular = [word.removesuffix("s") if len(word) > 3 else word for word in own]
    if fit := _FITS.get("".join(own)) or _FITS.get("".join(singular)):
        if fit.role == "id" and "qas" in words:
            return Fit("id", -1)
        numbered = fit.role not in _SEVERAL and re.search(r"(?<!#)\d$", name.strip())
        return Fit(fit.role, fit.rank + 0.5, True) if numbered else fit
    inner = name.partition(".")[2]
    if inner and not _NOT_GOLD.search(words) and (fit := _guess(inner)):
        return Fit(fit.role, 2) if fit.rank == 0 and fit.role not in ("id", "title") else None
    return None


def _number(name: str) -> str:
    found = re.search(r"\d+", name)
    return found[0].lstrip("0") if found else ""


def distinct_names(names: Iterable[str]) -> list[str]:
    """A second `answer` becomes `answer #2`."""
    counts: Counter[str] = Counter()
    distinct = []
    for name in map(str.strip, names):
        counts[name] += 1
        distinct.append(f"{name} #{counts[name]}" if name and counts[name] > 1 else name)
    return distinct


class Roles:
    """Assigns the columns of one file, and remembers what it saw, read and passed over."""

    def __init__(self, chosen: Chosen | None = None) -> None:
        self.seen: dict[str, None] = {}
        self.read: dict[str, str] = {}
        self._chosen: dict[str, str] = {}
        self._chosen_roles: set[str] = set()
        for stated, names in (chosen or {}).items():
            fit = _guess(str(stated))
            if fit is None:
                raise DataError(f"There is no role {stated!r}. Choose {', '.join(ROLES)}.")
            self._chosen_roles.add(fit.role)
            for name in map(str, names if isinstance(names, list | tuple) else [names]):
                if name and self._chosen.setdefault(name.strip().lower(), fit.role) != fit.role:
                    raise DataError(f"The column {name!r} is given two roles.")
        self._assigned: dict[tuple[object, ...], Columns] = {}
        self._by_question: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
        self._used: set[str] = set()
        self._layout_golds: dict[str, str] = {}
        self._sampled = 0
        self._quoting: Counter[str] = Counter()

    def fit(self, name: str) -> Fit | None:
        if self._chosen and (role := self._chosen.get(name.strip().lower())):
            return Fit(role, _CHOSEN_RANK)
        fit = _guess(name[:_LONGEST_NAME])
        return None if fit and fit.role in self._chosen_roles else fit

    def role(self, name: str) -> str | None:
        fit = self.fit(name)
        return fit.role if fit else None

    def see(self, names: Iterable[str]) -> None:
        if len(self.seen) < limits.FILE_COLUMNS:
            self.seen.update(dict.fromkeys(islice(filter(None, names), limits.FILE_COLUMNS)))

    def by_question(self, names: tuple[str, ...]) -> list[tuple[str, ...]]:
        """The columns of each question of a row: `Answer 2` belongs to `Question 2`, if any."""
        if names not in self._by_question:
            if len(self._by_question) > limits.FILE_COLUMNS:
                self._by_question.clear()
            self._by_question[names] = self._split(names)
        return self._by_question[names]

    def _split(self, names: tuple[str, ...]) -> list[tuple[str, ...]]:
        guessed = {name: fit.role for name in names if (fit := _guess(name[:_LONGEST_NAME]))}
        questions = [name for name in guessed if guessed[name] == "question"]
        numbers = list(dict.fromkeys(map(_number, questions)))
        if len(numbers) < 2 or self._chosen_roles >= {"question", "answer"}:
            return [names]
        answers = [name for name in names if self.role(name) == "answer"]
        if any(_number(name) not in numbers for name in answers):
            if len(answers) == 1:
                return [names]
            self.see(names)
            cause = f"the numbers of {_listed(answers)} do not match those of {_listed(questions)}."
            raise self.error(cause, name_column("answer"))
        # A lone `passage` or `id` serves every question of its row.
        counts = Counter(guessed.values())
        own = {
            name: _number(name)
            for name, role in guessed.items()
            if role in _SEVERAL or (counts[role] > 1 and _number(name) in numbers)
        }
        groups = [tuple(n for n in names if own.get(n, number) == number) for number in numbers]
        return [group for group in groups if "question" in map(self.role, group)] or [names]

    def assign(self, names: tuple[str, ...], gold: str = "", is_sole: bool = False) -> Columns:
        """`gold` is where a known layout has its answers. If `is_sole`, no other field can."""
        key = names, gold
        if key not in self._assigned:
            if len(self._assigned) > limits.FILE_COLUMNS:
                self._assigned.clear()
            self.see(names)
            self._assigned[key] = self._assign(self._ranks(names, gold, is_sole))
        return self._assigned[key]

    def _ranks(self, names: Sequence[str], gold: str, is_sole: bool) -> dict[str, dict[str, float]]:
        ranks: dict[str, dict[str, float]] = {}
        may_guess = "answer" not in self._chosen_roles
        for name in names:
            fit = self.fit(name)
            if may_guess and gold and re.fullmatch(gold, name):
                fit = Fit("answer", _LAYOUT_RANK)
                self._layout_golds.setdefault(_words(name), name)
            elif may_guess and is_sole and fit and fit.role == "answer":
                continue
            if fit:
                # SQuAD's `answers` has offsets, which an `answer` beside it would lack.
                is_outranked = name == "answer" and "answers" in names
                ranks.setdefault(fit.role, {})[name] = fit.rank + 0.5 * is_outranked
        # Flattened, SQuAD calls an answer `text`.
        passages = ranks.get("passage", {})
        text = next((name for name in passages if _words(name) == "text"), None)
        like_squad = len(passages) > 1 and ("answer_start" in ranks or min(passages.values()) <= 0)
        if text and like_squad and may_guess and not gold and "answer" not in ranks:
            ranks["answer"] = {text: passages.pop(text)}
        if may_guess and not gold:
            self._as_ragas_names(ranks, {_words(name): name for name in names})
        return ranks

    def _as_ragas_names(self, ranks: dict[str, dict[str, float]], names: Mapping[str, str]) -> None:
        """ragas calls the gold `reference`, and at first called a system's response `answer`."""
        is_new = not names.keys().isdisjoint(("user input", "retrieved contexts"))
        if is_new and "reference" in names and not self.fit(names["reference"]):
            ranks.setdefault("answer", {})[names["reference"]] = 1
        is_old = not names.keys().isdisjoint(("ground truth", "ground truths", "faithfulness"))
        if is_old and "contexts" in names and names.get("answer") in ranks.get("answer", ()):
            del ranks["answer"][names["answer"]]
            if "response" not in self._chosen_roles:
                ranks.setdefault("response", {})[names["answer"]] = 0

    def _assign(self, ranks: dict[str, dict[str, float]]) -> Columns:
        columns = {}
        for role, its in filter(itemgetter(1), ranks.items()):
            best = min(its.values())
            columns[role] = [name for name in its if its[name] == best]
        if "answer" in columns and "answer" not in self._chosen_roles:
            # `answer 1` and `answer 2` are one series.
            lead, *tied = columns["answer"]
            series = [name for name in tied if _words(name) == _words(lead)]
            columns["answer"] = [lead, *series]
            columns["other_answer"] = [n for n in ranks["answer"] if n not in columns["answer"]]
        for role, names in columns.items():
            self._used.update(name for name in names if name in self.seen)
            if role not in _UNLISTED and (len(names) == 1 or role not in NEEDED):
                self.read.setdefault(role, names[0])
        for role in sorted(NEEDED):
            if len(columns.get(role, ())) > 1:
                raise self.two_columns(role, *columns[role][:2])
        if len(self._layout_golds) > 1:
            raise self.two_columns("answer", *islice(self._layout_golds.values(), 2))
        return columns

    def error(self, cause: str, remedy: str = "") -> ColumnError:
        error = ColumnError(cause, list(self.seen), self.read)
        error.remedy = remedy or name_column(min(NEEDED - self.read.keys(), default="ROLE"))
        return error

    def two_columns(self, role: str, *names: str) -> ColumnError:
        self.read.pop(role, None)
        return self.error(f"it has two {role} columns: {_listed(names)}.", name_column(role))

    def check_complete(self) -> None:
        seen = {name.strip().lower() for name in self.seen}
        if absent := [name for name in self._chosen if name not in seen]:
            raise self.error(f"it has no column {absent[0]!r}.")
        if missing := sorted(NEEDED - self.read.keys()):
            raise self.error(f"no column is known to hold the {' or the '.join(missing)}.")

    def sample(self, fields: Mapping[str, Any], passage: Any) -> None:
        """Notes which unread columns quote the passage, as answers do whatever they are called."""
        if self._sampled < _RECORDS_SAMPLED and isinstance(passage, str):
            self._sampled += 1
            for name, value in fields.items():
                value = value[0] if isinstance(value, list) and value else value
                if isinstance(value, str) and 2 < len(value) < len(passage) and value in passage:
                    self._quoting[name] += 1

    def notices(self, knows_gold: bool) -> list[str]:
        """About the columns that were passed over."""
        notices, like_answers = [], []
        for name in (name for name in self.seen if name not in self._used):
            fit, words = _guess(name[:_LONGEST_NAME]), _words(name)
            if fit and fit.role in NEEDED - self._chosen_roles:
                read = self.read[fit.role]
                notices.append(f"The {fit.role} is read from {read!r}, not from {name!r}.")
            elif not (fit or _NOT_GOLD.search(words) or _ABOUT_ANSWERS.search(words)):
                quotes = "title" not in words and self._quoting[name] > self._sampled / 3
                if _ANSWER_LIKE.search(words) or (quotes and "answer" not in self.read):
                    like_answers.append(name)
        if like_answers and not knows_gold and "answer" not in self._chosen_roles:
            one = len(like_answers) == 1
            cause = "looks like answers, but is" if one else "look like answers, but are"
            notices.append(f"{_listed(like_answers)} {cause} not read. {name_column('answer')}")
        return notices[:_COLUMNS_LISTED]
