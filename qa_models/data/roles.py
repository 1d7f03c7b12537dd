"""Which column of a table, or field of a record, holds what."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..errors import DataError

ROLES = ("passage", "question", "answer", "answer_start", "is_impossible", "id", "title")
Chosen = Mapping[str, str | Sequence[str]]
Layout = dict[str, list[str]]
"""The columns of each role. Only answers and their offsets may have several."""

# SQuAD's own names, then other usual ones; all singular, in lower case and without separators.
_NAMES = {
    "passage": (
        "passage context",
        "paragraph story document article text content passagetext contexttext paragraphtext "
        "storytext documenttext documentplaintext articletext readingpassage",
    ),
    "question": ("question", "query q questiontext querytext"),
    "answer": (
        "answer answertext detectedanswer",
        "ans gold goldanswer goldenanswer goldtext goldspan goldanswertext correctanswer "
        "rightanswer trueanswer expectedanswer referenceanswer groundtruth groundtruthanswer "
        "answerspan annotation consensus",
    ),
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
_NEEDED = ("passage", "question")
_CONTAINERS = re.compile(r"(?:(?:data|paragraphs|qas) )*")
_NOT_GOLD = re.compile(r"plausible|predict|model")
_ANSWER_LIKE = re.compile(r"\b(?:answer|ans|gold|truth|span|label|target|solution|reference)s?\b")
_ABOUT_ANSWERS = re.compile(
    r"^is | (?:id|type|category|count|length|len|score|level|start|end|index|indice|token)s?$"
)
_RECORDS_SAMPLED, _COLUMNS_LISTED = 50, 40


class Fit(NamedTuple):
    """Of the columns that fit a role, the lowest rank is read."""

    role: str
    rank: float


_CHOSEN_RANK = -2
_FITS = {
    name: Fit(role, rank)
    for role, ranks in _NAMES.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}


class ColumnError(DataError):
    """The user has to name a column. `roles` holds those that could be guessed."""

    def __init__(
        self, cause: str, columns: Sequence[str] = (), roles: Mapping[str, str] | None = None
    ) -> None:
        self.cause, self.columns, self.roles = cause, tuple(columns), dict(roles or {})

    def __str__(self) -> str:
        role = next((role for role in _NEEDED if role not in self.roles), "ROLE")
        found = _listed(self.columns[:_COLUMNS_LISTED]) or "none"
        found += ", …" * (len(self.columns) > _COLUMNS_LISTED)
        return (
            f"{self.cause} Columns found: {found}. "
            f"Name one with --column {role}=NAME, or columns= in Python."
        )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return " ".join(re.findall(r"[^\W\d_]+", spaced)).lower()


@lru_cache(maxsize=1024)
def _guess(name: str) -> Fit | None:
    """`data.paragraphs.0.qas.1.Question` fits as `question` does."""
    words = _words(name)
    own = _CONTAINERS.sub("", words, count=1).split()
    singular = [word.removesuffix("s") if len(word) > 3 else word for word in own]
    if fit := _FITS.get("".join(own)) or _FITS.get("".join(singular)):
        if fit.role == "id" and "qas" in words:
            return Fit("id", -1)
        numbered = fit.role not in _SEVERAL and re.search(r"(?<!#)\d$", name.strip())
        return Fit(fit.role, fit.rank + 0.5) if numbered else fit
    inner = name[:200].partition(".")[2]
    if inner and not _NOT_GOLD.search(words) and (fit := _guess(inner)):
        return Fit(fit.role, 2) if fit.rank == 0 and fit.role not in ("id", "title") else None
    return None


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
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._used: set[str] = set()
        self._sampled = 0
        self._quoting: Counter[str] = Counter()

    def fit(self, name: str) -> Fit | None:
        if self._chosen and (role := self._chosen.get(name.strip().lower())):
            return Fit(role, _CHOSEN_RANK)
        fit = _guess(name)
        return None if fit and fit.role in self._chosen_roles else fit

    def role(self, name: str) -> str | None:
        fit = self.fit(name)
        return fit.role if fit else None

    def see(self, names: Iterable[str]) -> None:
        self.seen.update(dict.fromkeys(filter(None, names)))

    def layout(self, names: tuple[str, ...], nested: bool = False) -> Layout:
        """In `nested` records, `context` and `answers` outrank `passage` and `answer`."""
        if names not in self._layouts:
            self.see(names)
            self._layouts[names] = self._assign(names, nested)
        return self._layouts[names]

    def _assign(self, names: Sequence[str], nested: bool) -> Layout:
        ranks: dict[str, dict[str, float]] = {}
        for name in names:
            if fit := self.fit(name):
                outranked = {"passage": "context", "answer": "answers"}.get(name) in names
                ranks.setdefault(fit.role, {})[name] = fit.rank + 0.5 * (nested and outranked)
        # Flattened, SQuAD calls an answer `text`.
        passages = ranks.get("passage", {})
        text = next((name for name in passages if _words(name) == "text"), None)
        like_squad = len(passages) > 1 and ("answer_start" in ranks or min(passages.values()) <= 0)
        if text and like_squad and "answer" not in {*ranks, *self._chosen_roles}:
            ranks["answer"] = {text: passages.pop(text)}
        layout = {}
        for role, its in ranks.items():
            best = min(its.values())
            layout[role] = [name for name in its if its[name] == best]
        for role, its_names in layout.items():
            if len(its_names) == 1 or role not in _NEEDED:
                self.read.setdefault(role, its_names[0])
                self._used.update(its_names)
        for role in _NEEDED:
            if len(layout.get(role, ())) > 1:
                raise self.error(f"it has two {role} columns: {_listed(layout[role][:2])}.")
        return layout

    def error(self, cause: str) -> ColumnError:
        return ColumnError(cause, list(self.seen), self.read)

    def check_complete(self) -> None:
        seen = {name.strip().lower() for name in self.seen}
        if absent := [name for name in self._chosen if name not in seen]:
            raise self.error(f"it has no column {absent[0]!r}.")
        if missing := [role for role in _NEEDED if role not in self.read]:
            raise self.error(f"no column is known to hold the {' or the '.join(missing)}.")

    def sample(self, fields: Mapping[str, Any], passage: Any) -> None:
        """Notes which unread columns quote the passage, as answers do whatever they are called."""
        if self._sampled < _RECORDS_SAMPLED and isinstance(passage, str):
            self._sampled += 1
            for name, value in fields.items():
                value = value[0] if isinstance(value, list) and value else value
                if isinstance(value, str) and 2 < len(value) < len(passage) and value in passage:
                    self._quoting[name] += 1

    def notices(self) -> list[str]:
        notices = []
        # `outputs.answer` has also been seen as `answer`, inside its own object.
        inner = {name.rpartition(".")[2] for name in self._used}
        used = self._used | inner.difference(*self._layouts)
        for name in self.seen:
            fit, words = _guess(name), _words(name)
            if name in used or "plausible" in words or _ABOUT_ANSWERS.search(words):
                continue
            role = fit.role if fit else "answer"
            named_so = fit or _ANSWER_LIKE.search(words)
            quotes = "title" not in words and self._quoting[name] > self._sampled / 3
            if role == "answer" and (named_so or quotes):
                notices.append(
                    f"The column {name!r} looks like answers, but is not read. "
                    "To score against it, name it as the answer column (--column answer=NAME)."
                )
            elif role in _NEEDED and role not in self._chosen_roles:
                notices.append(f"The {role} is read from {self.read[role]!r}, not from {name!r}.")
        return notices[:_COLUMNS_LISTED]
