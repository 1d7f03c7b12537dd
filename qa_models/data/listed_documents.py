"""A question's documents, from a field or a cell that lists them."""

import re
from typing import Any

from ..errors import InputError
from ..support import limits
from ..text.passage import Document
from .cells import as_text, is_blank, structure

_TEXT_KEYS = ("text", "content", "page_content", "paragraph_text", "contents", "passage")
_NAME_KEYS = ("title", "name", "file_name", "file_path", "source", "url", "id", "passage_id")
_LIST_START = re.compile(r"""\[\s*(?:['"{]|\w+\()""")
_TEXT_AFTER_A_BRACKET = re.compile(r"""['")]\]\s*[^\s,\]}]""")
_LONGEST_WORD = 30


def passage_in(value: Any, separator: str = "") -> Any:
    """A list of documents if that is what the value holds, and else the value as it is."""
    if isinstance(value, str):
        value = _parsed(value, separator)
    if not isinstance(value, list) or not all(isinstance(x, str | dict | None) for x in value):
        return value
    if len(value) > 1 and all(map(_is_word, value)):
        return " ".join(value)
    return [_document(item) for item in value if not is_blank(item)]


def _parsed(text: str, separator: str) -> Any:
    if text.startswith(("[", "array(")):
        parsed = structure(text, limits.ROW_CHARACTERS)
        if isinstance(parsed, list) and (not parsed or isinstance(parsed[0], str | dict)):
            return parsed
        if _LIST_START.match(text) and not _TEXT_AFTER_A_BRACKET.search(text):
            raise InputError("The passage begins as a list, but is cut short or is not plain data.")
    return [each.strip() for each in text.split(separator)] if separator else text


def _is_word(item: Any) -> bool:
    return isinstance(item, str) and len(item) <= _LONGEST_WORD and len(item.split()) <= 1


def _document(item: str | dict[str, Any]) -> Document:
    if isinstance(item, str):
        return Document(item)
    text = next((item[key] for key in _TEXT_KEYS if isinstance(item.get(key), str)), None)
    if text is None:
        raise InputError(f"A document has no text, only {', '.join(map(repr, item))[:100]}.")
    inner = item.get("meta") or item.get("metadata")
    fields = inner | item if isinstance(inner, dict) else item
    names = (as_text(fields.get(key)) for key in _NAME_KEYS)
    return Document(text, next(filter(None, names), ""))
