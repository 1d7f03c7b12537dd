"""Where each field of the page's state shows, and what clears it.

The address, links, lesson steps, exports and `js/state.js` all follow these rules.
"""

from dataclasses import dataclass
from typing import Literal, get_args

Tab = Literal["read", "compare", "dataset", "training"]
EVERY_TAB: tuple[Tab, ...] = get_args(Tab)
READ: tuple[Tab, ...] = ("read",)
COMPARE: tuple[Tab, ...] = ("compare",)
VIEWER = READ + COMPARE

TEXTS = ("passage", "question")
READING = (*TEXTS, "model")


@dataclass(frozen=True)
class Rule:
    """A field is declared as `Annotated[its type, Rule(…)]`. Nothing shared holds it off show."""

    tabs: tuple[Tab, ...]
    """Those on which it shows."""
    tool: str | None = None
    """It shows only while this tool is open."""
    by_model: bool = False
    """It has an entry for each model, which shows only while that model does."""
    cleared_by: tuple[str, ...] = ()
    """The fields whose change makes it meaningless, so that it goes back to its default."""
    sent: Literal["always", "for the view"] | None = None
    """Whether Python needs it for the view and every tool, for the view alone, or for neither."""
    is_step: bool = False
    """Back undoes a change to it."""
