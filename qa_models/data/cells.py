"""Numbers, flags and lists, however a tool spells them."""

import ast
import json
import math
import re
import warnings
from typing import Any

_YES = frozenset({"true", "t", "yes", "y", "x", "✓", "✔", "on", "wahr", "vrai", "verdadero", "ja"})
_NO = frozenset({"false", "f", "no", "n", "off", "falsch", "faux", "falso", "nein"})
_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"})
_GROUPED = re.compile(r"\d{1,3}(?:[,.'’\s]\d{3})+(?=(?:[.,]0{1,2})?$)")
_LITERAL_START = re.compile(r"[\[{]|(?:np\.)?array\(")
_LITERAL_PART = re.compile(
    r"""
    dtype=[^)]* | (?:np\.)?\w+\( | [\s,:)]      # what only decorates a value
    | (?P<open>[\[{]) | (?P<close>[\]}])
    | (?P<value>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d+(?:\.\d*)?|True|False|None)
    | (?P<other>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_LONGEST_LITERAL = 100_000
_FORMULA = re.compile(r"'*\s*[-=+@＝＋－＠]")


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_text(value: Any) -> str:
    """A gap in a column turns its whole numbers into floats, so 7.0 is "7"."""
    if is_blank(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def guarded(cell: Any) -> Any:
    """A spreadsheet would run text that begins as a formula does, unless an apostrophe leads."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:].lstrip() if cell.startswith("'") and _FORMULA.match(cell) else cell


def whole_number(value: Any) -> int | None:
    if isinstance(value, int):
        return None if isinstance(value, bool) else value
    text = as_text(value).removeprefix("'")
    if grouped := _GROUPED.match(text):
        text = re.sub(r"\D", "", grouped[0])
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


def flag(value: Any) -> bool | None:
    """None for a gap. Raises ValueError for anything that is neither yes nor no."""
    text = as_text(value).lower()
    if text in _MISSING:
        return None
    if text in _YES or text in _NO:
        return text in _YES
    if (number := whole_number(text)) not in (0, 1):
        raise ValueError(text)
    return number == 1


def structure(text: str, longest: int = _LONGEST_LITERAL) -> Any:
    """The list or dictionary in a cell as JSON, Python or NumPy prints it, or else the text."""
    if not _LITERAL_START.match(text) or len(text) > longest:
        return text
    for parse in (json.loads, _parse_printed):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, IndexError, RecursionError):
            continue
    return text


def _parse_printed(text: str) -> Any:
    """Only strings, numbers and brackets count, as NumPy adds calls and leaves out commas."""
    levels: list[list[Any]] = [[]]
    for part in _LITERAL_PART.finditer(text):
        if part.lastgroup == "open":
            levels.append([])
        elif part.lastgroup == "close":
            items = levels.pop()
            is_list = part[0] == "]"
            levels[-1].append(items if is_list else dict(zip(items[::2], items[1::2], strict=True)))
        elif part.lastgroup == "value":
            with warnings.catch_warnings(action="ignore"):
                levels[-1].append(ast.literal_eval(part[0]))
        elif part.lastgroup == "other":
            raise ValueError(part[0])
    [[value]] = levels
    return value
