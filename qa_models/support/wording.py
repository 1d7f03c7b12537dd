"""How figures and controls are named in a sentence, so that it matches what its reader sees."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Literal

FRONT_END: ContextVar[Literal["python", "command line", "page"]]
FRONT_END = ContextVar("front end", default="python")
"""Where the user is, which decides whether a message names an argument, a flag or a control."""


def percent(share: float) -> str:
    """As the viewer writes it: with a decimal near either end."""
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if share < 0.1 or share > 0.99 else f"{share:.0%}"


def listed(items: Sequence[str]) -> str:
    """As in “a, b and c”."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
