"""Rows from SQuAD JSON, and from JSON Lines in Hugging Face's SQuAD layout."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from ..errors import DataError
from .rows import Problem, Row

_ARRAY = re.compile(r"\s*\[")


def json_rows(text: str) -> Iterator[Row | Problem]:
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        # Hugging Face's `to_json` writes JSON Lines whatever the file is called.
        if error.msg == "Extra data" and error.lineno > 1 and not _ARRAY.match(text):
            return json_lines_rows(text)
        raise DataError(f"line {error.lineno} is not valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise DataError("the JSON is nested too deeply, or has an endless number.") from error
    if isinstance(content, dict) and "question" in _fields(content):
        return json_lines_rows(json.dumps(content))
    entries = _fields(content).get("data") if isinstance(content, dict) else content
    if not isinstance(entries, list):
        raise DataError('it is not a SQuAD file: it has no "data" list.')
    return _entry_rows(entries)


def json_lines_rows(text: str) -> Iterator[Row | Problem]:
    if _ARRAY.match(text):
        yield from json_rows(text)
        return
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if line.strip():
            try:
                record = json.loads(line)
            except (RecursionError, ValueError):
                yield Problem(f"line {number}", "It is not valid JSON. The row is skipped.")
            else:
                yield _row(f"line {number}", record, {})


def _entry_rows(entries: list[Any]) -> Iterator[Row | Problem]:
    for number, entry in enumerate(entries, start=1):
        article = _fields(entry)
        paragraphs = article.get("paragraphs")
        if not isinstance(paragraphs, list):
            yield _row(f"entry {number}", entry, {})
            continue
        for paragraph_number, paragraph in enumerate(map(_fields, paragraphs), start=1):
            position = f"article {number}, paragraph {paragraph_number}"
            if not isinstance(paragraph.get("qas"), list):
                yield Problem(position, 'It has no "qas" list. The paragraph is skipped.')
                continue
            shared = {"title": article.get("title") or f"article {number}", **paragraph}
            for question_number, record in enumerate(paragraph["qas"], start=1):
                yield _row(f"{position}, question {question_number}", record, shared)


def _row(position: str, record: Any, shared: dict[str, Any]) -> Row | Problem:
    if not isinstance(record, dict):
        return Problem(position, "It is not a JSON object. The row is skipped.")
    fields = shared | _fields(record)
    return Row(
        position,
        passage=fields.get("context", fields.get("passage")),
        question=fields.get("question"),
        answers=_answers(fields),
        impossible=fields.get("is_impossible") is True,
        id=fields.get("id"),
        article=fields.get("title"),
    )


def _answers(fields: dict[str, Any]) -> list[tuple[Any, Any]] | None:
    answers = fields.get("answers", fields.get("answer"))
    if answers is None or answers == "":
        return None
    if isinstance(answers, dict):
        columns = _fields(answers)
        texts = _listed(columns.get("text"))
        return list(zip_longest(texts, _listed(columns.get("answer_start"))[: len(texts)]))
    return [
        (_fields(answer).get("text"), _fields(answer).get("answer_start"))
        if isinstance(answer, dict)
        else (answer, fields.get("answer_start"))
        for answer in _listed(answers)
    ]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _fields(record: Any) -> dict[str, Any]:
    return {k.strip().lower(): v for k, v in record.items()} if isinstance(record, dict) else {}
