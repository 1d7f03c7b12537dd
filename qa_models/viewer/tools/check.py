"""The findings that follow a view which came without them."""

from msgspec import Struct

from ...errors import InputError
from ...findings import Check
from ...support import jobs
from ...support.defaults import ANSWER_CHECKER, STATEMENT_CHECKER
from ...support.progress import Progress
from ..models import Models
from ..panes import panes_of
from ..services import service
from ..state import State
from ..view import View, view_of

_MEGABYTES = {ANSWER_CHECKER: 326, STATEMENT_CHECKER: 283}


class Checked(Struct):
    checks: list[Check | None]
    """For each pane."""
    view: View | None = None
    """Where the finding takes the answer away, and so changes the picture."""
    arriving: tuple[str, float] | None = None
    offer: str | None = None
    """The words of a button that fetches the checker which is missing."""


@service
def check(state: State, models: Models, progress: Progress, *, download: bool = False) -> Checked:
    checks = models.checks
    if arriving := checks.arriving:
        return Checked([], arriving=arriving)
    panes = checks.shown(state, panes_of(state, models))
    missing = next((pane.check.checker for pane in panes if pane.check and pane.check.missing), "")
    if download and missing and checks.checker:
        if not checks.may_download:
            raise InputError("This server does not download that model.")
        jobs.expect(jobs.MINUTES)
        checks.checker.load(missing, progress)
        return check(state, models, progress)
    size = f" ({_MEGABYTES[missing]} MB download)" if missing in _MEGABYTES else ""
    return Checked(
        [pane.check for pane in panes],
        view_of(state, panes) if panes[0].reading.is_overruled else None,
        offer=f"Get the checker{size}" if missing and checks.may_download else None,
    )
