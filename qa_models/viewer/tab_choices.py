"""What is chosen in Dataset and in Training: their parts of the state."""

from typing import Literal

from msgspec import Struct

from ..evaluation.tables import Filter
from ..figures.picture import Position


class DatasetChoice(Filter, frozen=True):
    """`baseline` and the filter name columns of the table by their labels."""

    source: Literal["dev", "examples", "file"] = "dev"
    models: tuple[str, ...] | None = None
    """None until the visitor ticks some, for the server's usual ones."""
    edit: str = ""
    """One of `studies.edits_for`. Each model that allows it gets a second column."""
    check: bool = False
    """Each model gets a column in which it abstains where the check finds "not said"."""
    metric: Literal["f1", "exact_match"] = "f1"
    baseline: str = ""
    page: Position = 0
    row: Position | None = None
    """The one that was opened last."""


class TrainingChoice(Struct, frozen=True):
    run: str = ""
    """The one that is replayed."""
    example: Position = 0
    frame: Position | None = None
    """None stays at the end, as a run goes on."""
    curves: tuple[str, ...] | None = None
    inherited: bool = False
    """Whether a user's run shows the stages that it was started from."""
    logarithmic: bool = True
