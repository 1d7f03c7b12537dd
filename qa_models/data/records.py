"""The walk from a file's entries to a record for each question.

A known layout rewrites what it recognises. As a last resort, a question is found by its field's
name, and takes the fields beside and above it.
"""

from collections.abc import Container, Iterator
from itertools import islice
from math import inf
from typing import Any

from ..errors import DataError, InputError
from ..support import limits
from .cells import as_text, is_blank
from .contents import check_row_count
from .formats import LAYOUTS
from .formats.base import Entries, Fields, Layout, Problem, Record
from .roles import Roles

_Found = Iterator[Record | Problem]
_TEXT_KEYS = ("text", "input_text")
_ITEMS_SAMPLED, _LONGEST_PREFIX = 3, 100
_NOUNS = {"paragraphs": "paragraph", "qas": "question", "questions": "question"}


def records_in(entries: Entries, roles: Roles) -> _Found:
    walk = _Walk(roles)
    for number, (position, entry) in enumerate(entries, start=1):
        check_row_count(number)
        is_ready = isinstance(entry, Record | Problem)
        for found in [entry] if is_ready else walk.entry(entry, position, {}, None, number == 1):
            yield from _each_question(found, roles) if isinstance(found, Record) else [found]


def _each_question(record: Record, roles: Roles) -> _Found:
    """A sheet may have several questions in a row, and not use all of their columns."""
    groups = roles.by_question(tuple(record.fields))
    if len(groups[0]) == len(record.fields):
        yield record
        return
    for number, names in enumerate(groups, start=1):
        fields = {name: record.fields[name] for name in names}
        asking = next(name for name in names if roles.role(name) == "question")
        if number == 1 or not is_blank(fields[asking]):
            ids = (n for n in names if roles.role(n) == "id" and all(n in g for g in groups))
            own = {name: f"{as_text(fields[name])}-{number}" for name in ids if fields[name]}
            position = _under(record.position, repr(asking))
            yield record._replace(position=position, fields=fields | own)


def _under(position: str, step: str) -> str:
    return f"{position}, {step}" if position else step


def _layout_of(record: Fields) -> Layout | None:
    for layout in LAYOUTS if len(record) > 1 else ():
        if layout.recognises(record):
            return layout
    return None


class _Walk:
    """`shared` holds the fields above a node, and `layout` is the one recognised there."""

    def __init__(self, roles: Roles) -> None:
        self.roles = roles
        self.visits = 0

    def entry(
        self,
        node: Any,
        position: str,
        shared: Fields,
        layout: Layout | None,
        is_first: bool = False,
        noun: str = "entry",
    ) -> _Found:
        place = position or "entry 1"
        if isinstance(node, dict) and not (layout and layout.gold) and (known := _layout_of(node)):
            try:
                node, layout = known.rewrite(node), known
            except InputError as error:
                yield Problem(place, f"{error} The row is skipped.")
                return
            except (AttributeError, LookupError, TypeError, ValueError):
                yield Problem(place, f"It breaks the {known.name} layout. The row is skipped.")
                return
        if not self._holds_questions(node):
            self._see(node)
            if cause := self._fault(node, position, is_first):
                yield Problem(place, f"{cause} The row is skipped.")
        elif isinstance(node, dict):
            yield from self._in_object(node, position, shared, layout)
        else:
            check_row_count(len(node))
            if len(node) > 1 or noun != "entry":
                shared = self._for_several(shared)
            for number, item in enumerate(node, start=1):
                is_article = isinstance(item, dict) and isinstance(item.get("paragraphs"), list)
                step = f"{'article' if is_article else noun} {number}"
                if is_article and not item.get("title"):
                    item["title"] = step
                yield from self.entry(item, _under(position, step), shared, layout, number == 1)

    def _in_object(self, node: Fields, at: str, shared: Fields, layout: Layout | None) -> _Found:
        key = self._question_key(node)
        value = node.get(key) if key else None
        if key and (indices := self._several(node, key)):
            check_row_count(len(indices))
            columns = {name: each for name, each in node.items() if _is_column(each, indices)}
            shared = self._for_several(shared | self._flat(node, without=columns))
            for number, index in enumerate(indices, start=1):
                row = {name: _item(column, index) for name, column in columns.items()}
                yield from self.entry(row, _under(at, f"question {number}"), shared, layout)
            return
        if key and isinstance(value, dict) and not self._question_key(value):
            # A question that is an object may call its own words `text`.
            inner = {key if name in _TEXT_KEYS else name: each for name, each in value.items()}
            node = node | inner if key in inner else node
        # A vaguer name, such as `query`, may belong to the search that found the questions below.
        is_own = key and self._rank(key) <= 0 and isinstance(node[key], str)
        holders = {} if is_own else dict(self._holders(node))
        if not holders:
            if not all(map(is_blank, node.values())):
                yield Record(at or "entry 1", shared | self._flat(node), layout)
            return
        above = {name: each for name, each in node.items() if self.roles.role(name) != "question"}
        shared = shared | self._flat(above, without=holders)
        if len(holders) > 1:
            shared = self._for_several(shared)
        for name, inner in holders.items():
            is_named = isinstance(inner, dict) and name != "data" and len(node) > 1
            place = _under(at, repr(name[:40])) if is_named else at
            yield from self.entry(inner, place, shared, layout, noun=_NOUNS.get(name, "entry"))

    def _question_key(self, node: Fields) -> str | None:
        names = (name for name in node if self.roles.role(name) == "question")
        # A number under such a name is a count or an index.
        asking = (name for name in names if node[name] != [] and not isinstance(node[name], int))
        return min(asking, key=self._rank, default=None)

    def _rank(self, name: str) -> float:
        fit = self.roles.fit(name)
        return fit.rank if fit else inf

    def _holds_questions(self, node: Any) -> bool:
        self.visits += 1
        if self.visits > limits.FILE_VALUES:
            raise DataError(f"it has more than the limit of {limits.FILE_VALUES:,} nested values.")
        if isinstance(node, dict):
            return bool(self._question_key(node) or any(self._holders(node)) or _layout_of(node))
        for each in node if isinstance(node, list) else ():
            if each and isinstance(each, dict | list) and self._holds_questions(each):
                return True
            if each and isinstance(each, list):
                break  # Tokens or offsets, of which there may be millions.
        return False

    def _holders(self, node: Fields) -> Iterator[tuple[str, Any]]:
        for name, value in node.items():
            is_nested = isinstance(value, dict | list) and self.roles.role(name) != "answer"
            if is_nested and self._holds_questions(value):
                yield name, value

    def _see(self, node: Any) -> None:
        """Any field at any depth may be the one that the user has to name."""
        if isinstance(node, dict):
            self.roles.see(node)
            for each in node.values() if "question" not in self.roles.read else ():
                self._see(each)
        elif isinstance(node, list):
            for each in node[:_ITEMS_SAMPLED]:
                self._see(each)

    def _fault(self, node: Any, position: str, is_first: bool) -> str | None:
        """Of an entry without a question, unless it is a header or says that it has none."""
        if not isinstance(node, dict):
            return "It is not a JSON object." if position else None
        is_header = is_first and not any(map(self.roles.fit, node))
        is_empty = any(node.get(name) == [] for name in _NOUNS)
        is_gap = node and all(map(is_blank, node.values()))
        return None if is_header or is_empty or is_gap else "The question is missing."

    def _flat(self, fields: Fields, prefix: str = "", without: Container[str] = ()) -> Fields:
        """`{"document": {"text": …}}` gives `document.text`. Answers keep their structure."""
        flat: Fields = {}
        for name, value in islice(fields.items(), limits.FILE_COLUMNS):
            if name in without or len(flat) >= limits.FILE_COLUMNS:
                continue
            if isinstance(value, dict) and self.roles.role(prefix + name) != "answer":
                flat |= self._flat(value, f"{prefix}{name[:_LONGEST_PREFIX]}.")
            else:
                flat[prefix + name] = value
        return flat

    def _for_several(self, shared: Fields) -> Fields:
        """A passage's id is not its questions', and its answers cannot be told apart."""
        roles = {name: self.roles.role(name) for name in shared}
        return {
            f"{name} of the passage" if role == "answer" else name: shared[name]
            for name, role in roles.items()
            if role != "id"
        }

    def _several(self, node: Fields, key: str) -> Any:
        """The indices of a field that holds a column of questions, not one question's tokens."""
        value = node[key]
        if not isinstance(value, dict | list):
            return ()
        indices = list(value) if isinstance(value, dict) else range(len(value))
        passages = (each for name, each in node.items() if self.roles.role(name) == "passage")
        has_column = bool(value) and any(_is_column(each, indices) for each in passages)
        if isinstance(value, dict):
            return indices if has_column and value.keys().isdisjoint(_TEXT_KEYS) else ()
        are_tokens = isinstance(value[0], str) and " " not in value[0].strip()
        return indices if has_column or key.endswith("s") or not are_tokens else ()


def _is_column(value: Any, indices: range | list[str]) -> bool:
    if isinstance(indices, list):
        return isinstance(value, dict) and all(index in value for index in indices)
    if isinstance(value, dict) and value:
        return all(_is_column(each, indices) for each in value.values())
    return isinstance(value, list) and len(value) == len(indices)


def _item(column: Any, index: Any) -> Any:
    if isinstance(column, dict) and isinstance(index, int):
        return {name: _item(each, index) for name, each in column.items()}
    return column[index]
