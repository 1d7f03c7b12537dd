"""Rows from nested records: JSON, JSON Lines, and what Python and Parquet hold."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..errors import DataError
from ..support import limits
from .cells import is_blank
from .roles import Roles
from .rows import Problem, Row, make_row

Fields = dict[str, Any]
NOT_JSON = "It is not valid JSON. The row is skipped."
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_TEXT_KEYS = ("text", "input_text")
_NOUNS = {"paragraphs": "paragraph", "qas": "question", "questions": "question"}
_MOST_SHARED_FIELDS = 100
_TOO_DEEP = "the JSON is nested too deeply, or has an endless number."


class _Record(NamedTuple):
    """One question's fields, with those of everything that it is nested in."""

    position: str
    fields: Fields


_Found = list[_Record | Problem]


def json_rows(
    text: str, *, roles: Roles | None = None, lines: bool = False
) -> Iterator[Row | Problem]:
    """With `lines`, a broken first line is a bad row, not a bad file."""
    roles = roles or Roles()
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        # Hugging Face's `to_json` writes JSON Lines whatever the file is called.
        several = error.msg == "Extra data" and error.lineno > 1
        if (lines or several) and not re.match(r"\s*\[\s*\n", text):
            return record_rows(_lines(text), roles)
        raise DataError(f"line {error.lineno} is not valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise DataError(_TOO_DEEP) from error
    return record_rows([("", content)], roles)


def json_lines_rows(text: str, *, roles: Roles | None = None) -> Iterator[Row | Problem]:
    return json_rows(text, roles=roles, lines=True)


def _lines(text: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(_LINE.finditer(text), start=1):
        if line[0].strip():
            try:
                yield f"line {number}", json.loads(line[0].rstrip().removesuffix(","))
            except (RecursionError, ValueError):
                yield f"line {number}", Problem(f"line {number}", NOT_JSON)


def record_rows(records: Iterable[tuple[str, Any]], roles: Roles) -> Iterator[Row | Problem]:
    """Each record comes with its position, and may hold any number of questions at any depth."""
    search = _Search(roles)
    try:
        for number, (position, record) in enumerate(records):
            found = [record] if isinstance(record, Problem) else search.within(record, position)
            for each in found or search.complaint(record, position, is_first=number == 0):
                if isinstance(each, Problem):
                    yield each
                else:
                    layout = roles.layout(tuple(each.fields), nested=True)
                    yield make_row(each.position or "entry 1", each.fields, layout, roles)
    except RecursionError as error:
        raise DataError(_TOO_DEEP) from error


def _under(position: str, step: str) -> str:
    return f"{position}, {step}" if position else step


class _Search:
    """Finds questions by their field's name. What lies beside and above one belongs to it."""

    def __init__(self, roles: Roles) -> None:
        self.roles = roles
        self.count = 0

    def within(self, node: Any, position: str, noun: str = "entry") -> _Found:
        if isinstance(node, dict):
            return self._in_object(node, position)
        if not isinstance(node, list):
            return []
        found: _Found = []
        empty: list[tuple[int, Any, str]] = []
        for number, item in enumerate(node, start=1):
            is_article = isinstance(item, dict) and isinstance(item.get("paragraphs"), list)
            if is_article and not item.get("title"):
                item["title"] = f"article {number}"
            step = f"{'article' if is_article else noun} {number}"
            inside = isinstance(item, dict | list) and self.within(item, _under(position, step))
            if inside:
                found += inside
            elif len(empty) <= limits.FILE_ROWS:
                empty.append((len(found), item, step))
        if not found or not empty:
            return found
        in_order: _Found = []
        done = 0
        for before, item, step in empty:
            in_order += found[done:before]
            in_order += self.complaint(item, _under(position, step), is_first=item is node[0])
            done = before
        return in_order + found[done:]

    def complaint(self, node: Any, position: str, is_first: bool) -> _Found:
        """About an entry without a question, unless it is a header or says that it has none."""
        if isinstance(node, dict):
            is_header = is_first and not any(map(self.roles.fit, node))
            is_empty = any(node.get(name) == [] for name in _NOUNS)
            if is_header or is_empty or (node and all(map(is_blank, node.values()))):
                return []
            return [Problem(position or "entry 1", "The question is missing. The row is skipped.")]
        return [Problem(position, "It is not a JSON object. The row is skipped.")] * bool(position)

    def _in_object(self, node: Fields, position: str) -> _Found:
        fits = {name: self.roles.fit(name) for name in node}
        asking = {name: fit.rank for name, fit in fits.items() if fit and fit.role == "question"}
        key = min(asking, key=asking.__getitem__, default=None)
        if key is not None:
            value = node[key]
            if indices := self._several(node, key):
                return self._spread(node, key, indices, position)
            if isinstance(value, dict) and any(name in value for name in _TEXT_KEYS):
                return self._record(position, _merged(node, key, value, self.roles))
            if asking[key] <= 0 and not isinstance(value, dict) and key != "questions":
                return self._record(position, node)
        found: _Found = []
        shared = {}
        for name, value in _split_table(node).items():
            fit = fits.get(name)
            inside = None
            if isinstance(value, dict | list) and not (fit and fit.role == "answer"):
                step = _under(position, repr(name[:40])) if len(node) > 1 else position
                by_name = isinstance(value, dict) and name != "data"
                inside = self.within(
                    value, step if by_name else position, _NOUNS.get(name, "entry")
                )
            if inside:
                found += inside
            elif name not in asking:
                shared[name] = value
        if not found:
            if key is not None and isinstance(node[key], str):
                return self._record(position, node)
            self.roles.see(node)
            return []
        shared = self._flat(shared)
        if len(found) > 1 or any(isinstance(node.get(name), list) for name in _NOUNS):
            shared = self._for_several(shared)
        return [
            _Record(each.position, shared | each.fields) if isinstance(each, _Record) else each
            for each in found
        ]

    def _record(self, position: str, fields: Fields) -> _Found:
        self.count += 1
        if self.count > limits.FILE_ROWS:
            raise DataError(f"it has more than the limit of {limits.FILE_ROWS:,} rows.")
        if all(map(is_blank, fields.values())):
            return []
        return [_Record(position, self._flat(fields))]

    def _flat(self, fields: Fields, prefix: str = "") -> Fields:
        """`{"document": {"text": …}}` gives `document.text`. Answers keep their structure."""
        flat: Fields = {}
        for name, value in fields.items():
            if isinstance(value, dict) and self.roles.role(prefix + name) != "answer":
                flat |= self._flat(value, f"{prefix}{name}.")
            else:
                flat[prefix + name] = value
        return flat

    def _for_several(self, shared: Fields) -> Fields:
        """A passage's id is not its questions', and its answers cannot be told apart."""
        kept = {}
        for name, value in shared.items():
            role = self.roles.role(name)
            if role == "answer":
                kept[f"{name} of the passage"] = value
            elif role != "id" and (role or len(kept) < _MOST_SHARED_FIELDS):
                kept[name] = value
        return kept

    def _several(self, node: Fields, key: str) -> list[Any]:
        """The indices of a field that holds a column of questions, not one question's tokens."""
        value = node[key]
        if isinstance(value, dict):
            is_column = any(
                isinstance(other, dict) and other.keys() == value.keys()
                for name, other in node.items()
                if self.roles.role(name) == "passage"
            )
            return list(value) if is_column and value.keys().isdisjoint(_TEXT_KEYS) else []
        if not isinstance(value, list) or not value:
            return []
        is_column = any(
            isinstance(other, list) and len(other) == len(value)
            for name, other in node.items()
            if self.roles.role(name) == "passage"
        )
        first = value[0]
        are_tokens = isinstance(first, str) and " " not in first.strip() and not key.endswith("s")
        return list(range(len(value))) if is_column or not are_tokens else []

    def _spread(self, node: Fields, key: str, indices: list[Any], position: str) -> _Found:
        """A record for each question, with the same item of every field that is as long."""
        columns = {name: value for name, value in node.items() if _is_column(value, indices)}
        shared = self._flat({name: value for name, value in node.items() if name not in columns})
        shared = self._for_several(shared)
        found: _Found = []
        for number, index in enumerate(indices, start=1):
            fields = shared | {name: _item(value, index) for name, value in columns.items()}
            place = _under(position, f"question {number}")
            if isinstance(fields[key], dict):
                fields = _merged(fields, key, fields[key], self.roles)
                found += self._in_object(fields, place) or self.complaint(fields, place, False)
            else:
                found += self._record(place, fields)
        return found


def _merged(outer: Fields, key: str, question: Fields, roles: Roles) -> Fields:
    """A question that is an object may call its own words `text`."""
    fields = {name: value for name, value in outer.items() if name != key}
    if any(roles.role(name) == "question" for name in question):
        return fields | question
    return fields | {key if name in _TEXT_KEYS else name: value for name, value in question.items()}


def _is_column(value: Any, indices: list[Any]) -> bool:
    if isinstance(value, list):
        return len(value) == len(indices) and indices[0] == 0
    if not isinstance(value, dict) or not value:
        return False
    if indices[0] != 0:
        return all(index in value for index in indices)
    return all(_is_column(each, indices) for each in value.values())


def _item(column: Any, index: Any) -> Any:
    if isinstance(column, dict) and isinstance(index, int):
        return {name: _item(each, index) for name, each in column.items()}
    return column[index]


def _split_table(node: Fields) -> Fields:
    """pandas can write a table as `columns` and rows of `data`."""
    names, rows = node.get("columns"), node.get("data")
    if not isinstance(rows, list) or not all(isinstance(each, list) for each in (names, *rows)):
        return node
    return {"data": [dict(zip(map(str, node["columns"]), row, strict=False)) for row in rows]}
