"""Gold answers as files state them, and where the passage says them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from itertools import zip_longest
from typing import Any

import regex

from .cells import as_text, is_blank, structure, whole_number
from .questions import GoldAnswer

Stated = tuple[Any, Any]
"""An answer's text and offset, both unchecked."""

_TEXT_KEYS = ("text", "texts", "answer_text", "span_text", "spans", "answer", "input_text")
_START_KEYS = ("answer_start", "answer_starts", "start", "span_start", "start_char", "s")
_END_KEYS = ("answer_end", "end", "span_end", "end_char", "e")
_WRAPPER_KEYS = ("result", "value", "answers", "sourceranswers")

_SAME_MARKS = str.maketrans(
    dict.fromkeys("’‘‚ʼ`´′", "'") | dict.fromkeys("“”„«»″", '"') | dict.fromkeys("‐‑‒–—―−", "-")
)
_UNSEEN = "[\u00ad\u200b-\u200d\u2060\ufeff]*"
# Scripts that are written without spaces have no edges of words to respect.
_LETTER = r"[[\p{L}\p{N}\p{M}]--[ʼ\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]]"
_IN_NUMBER = regex.compile(r"(?<=\d)(?=[.,]?\d)|(?<=\d[.,])(?=\d)")
_IN_WORD = regex.compile(rf"(?<={_LETTER})(?={_LETTER})", regex.VERSION1)
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?")
_WORDS_IN_A_QUOTATION = 3


def stated_answers(value: Any, start: Any, end: Any, passage: str) -> list[Stated] | None:
    """None means "not labelled", and an empty list that the passage has no answer."""
    if isinstance(value, str) and value not in passage:
        value = structure(value.strip())
        if isinstance(value, str) and "|" in value:
            value = value.split("|")
    if isinstance(start, str):
        start = structure(re.sub(r"^\((.*)\)$", r"[\1]", start.strip()))
    if isinstance(value, dict):
        return _from_fields(value, passage)
    if isinstance(value, list):
        if list(map(type, value)) == [int, int, str]:  # doccano's start, end and label.
            return stated_answers(None, value[0], value[1], passage)
        if not isinstance(start, list):
            start = [start] * len(value)
        pairs = zip_longest(value, start[: len(value)])
        found = [stated_answers(each, its_start, None, passage) for each, its_start in pairs]
        if found and all(each is None for each in found):
            return None
        return [answer for each in found for answer in each or ()]
    start = whole_number(start[0] if isinstance(start, list) and start else start)
    if not is_blank(value):
        return [(value, start)]
    if start == -1:
        return []
    if start is None or (end := whole_number(end)) is None:
        return None
    whole = 0 <= start < end <= len(passage) and not _IN_WORD.match(passage, end)
    return [(passage[start:end] if whole else None, start)]


def _from_fields(fields: Mapping[Any, Any], passage: str) -> list[Stated] | None:
    if fields.keys() != {"text", "answer_start"}:
        fields = {str(name).strip().lower(): value for name, value in fields.items()}
    if fields.get("was_cancelled") is True:
        return None
    if fields.get("noanswer") is True:
        return []
    text, start = _first(fields, _TEXT_KEYS), _first(fields, _START_KEYS)
    if text == []:
        # DROP has no spans where the answer is a number or a date.
        day = fields.get("date")
        parts = [fields.get("number"), *(day.values() if isinstance(day, dict) else ())]
        text = " ".join(filter(None, map(as_text, parts))) or []
    if start is None:
        start = fields.get("char_spans")
        while isinstance(start, list) and start:
            start = start[0]
    if text is None and start is None:
        if (inner := _first(fields, _WRAPPER_KEYS)) is None:
            return [(None, None)] if any(fields.values()) else None
        return stated_answers(inner, None, None, passage) or None
    return stated_answers(text, start, _first(fields, _END_KEYS), passage)


def _first(fields: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    for name in names:
        if name in fields:
            return fields[name]
    return None


def find_answer(passage: str, text: str, start: int | None) -> GoldAnswer | None:
    """At its offset if that is right, or else at the closest place where the passage says it."""
    if start is not None and start >= 0 and passage.startswith(text, start):
        return GoldAnswer(text, start)
    places = occurrences(passage, text)
    return min(places, key=lambda place: abs(place.start - (start or 0)), default=None)


def occurrences(passage: str, text: str) -> list[GoldAnswer]:
    """Where the passage says it in whole words, in the closest spelling that it has."""
    for spans in _spans_by_spelling(passage, text):
        if whole := [span for span in spans if not any(_cuts(passage, at) for at in span)]:
            return [GoldAnswer(passage[start:end], start) for start, end in whole]
    # A long answer that starts or ends inside a word is a slip of the mouse, not a coincidence.
    if len(text.split()) >= _WORDS_IN_A_QUOTATION:
        return [
            GoldAnswer(text, span[0])
            for span in _exact_spans(passage, text)
            if not any(_IN_NUMBER.match(passage, at) for at in span)
        ]
    return []


def _cuts(passage: str, position: int) -> bool:
    return bool(_IN_WORD.match(passage, position) or _IN_NUMBER.match(passage, position))


def _exact_spans(passage: str, text: str) -> Iterator[tuple[int, int]]:
    start = -1
    while (start := passage.find(text, start + 1)) >= 0:
        yield start, start + len(text)


def _spans_by_spelling(passage: str, text: str) -> Iterator[Iterator[tuple[int, int]]]:
    yield _exact_spans(passage, text)
    if len(text) > 2 * len(passage) + 20:
        return
    plain = passage.translate(_SAME_MARKS)
    for spelling in dict.fromkeys(_spellings(text.translate(_SAME_MARKS))):
        joint = "" if passage.isascii() else _UNSEEN
        words = re.sub(_UNSEEN, "", spelling).split()
        pattern = rf"{joint}\s+{joint}".join(joint.join(map(re.escape, word)) for word in words)
        for flags in (re.NOFLAG, re.IGNORECASE) if pattern else ():
            yield (match.span() for match in re.finditer(pattern, plain, flags))
    # A spreadsheet keeps a number's value, and not how it was typed.
    if _NUMBER.fullmatch(text):
        numbers = _NUMBER.finditer(passage)
        yield (match.span() for match in numbers if _value(match[0]) == _value(text))


def _value(number: str) -> float:
    return float(number.replace(",", ""))


def _spellings(text: str) -> Iterator[str]:
    yield from (text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    yield from (text.replace("…", "..."), text.replace("...", "…"))
    if re.fullmatch(r"\d{4}-\d\d-\d\d(?:[ T]00:00:00)?", text):
        with suppress(ValueError):
            day = date.fromisoformat(text[:10])
            yield from (f"{day.day} {day:%B %Y}", f"{day:%B} {day.day}, {day.year}", text[:10])


def answer_text(value: Any) -> str:
    """Empty for what cannot be an answer."""
    return "" if isinstance(value, bool | list | dict) else as_text(value)
