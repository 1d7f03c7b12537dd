"""The viewer of one reading, as a notebook's code sees it."""

import sys
from collections.abc import Callable
from copy import copy
from importlib.util import find_spec

from ..checking.checker import usual_checker
from ..errors import InputError
from ..explain import SelfAttention, Verdict
from ..figures.pane import lone_pane
from ..figures.square import SquareChoice
from ..reader import Reader
from ..reading import Reading
from ..support.defaults import checks_by_default
from ..support.progress import Progress, no_progress
from .calls import Data
from .checks import Checks
from .models import Models
from .panes import panes_of
from .services import services
from .state import Finding, State
from .tools.square import whole_of
from .tools.verify import judged
from .view import view_of


class NotebookViewer:
    """End a cell with it to show it. Later cells can read back what was done in it."""

    def __init__(self, reading: Reading) -> None:
        self._first, self._state = reading, State.of(reading)
        reader, checker = reading.reader, None
        if reader and (reader.checker or checks_by_default()):
            checker = reader.checker or usual_checker(str(reader.device), download=False)
        self._models = Models(self._reader, checks=Checks(checker))

    @property
    def reading(self) -> Reading:
        """The one on show, with the viewer's edits, head and chosen answer, or its challenge."""
        state, reader = self._state, self._first.reader
        if reader is None or (
            state.arguments(reader) == State.of(self._first).arguments(reader)
            and state.version != "before"
            and not state.challenge
        ):
            return self._first
        return panes_of(state, self._models)[-1].at(state.version)

    @property
    def verdicts(self) -> list[Verdict]:
        """Those that Test attention shows. Empty until it has been asked for them."""
        return judged(self._state, self._models, no_progress)[1] if self._state.verified else []

    @property
    def challenge(self) -> Finding | None:
        """What the challenge on show has found."""
        return self._state.challenge

    def serve(self, name: str, data: Data, progress: Progress) -> object:
        """Answers a call from the browser."""
        if name == "open":
            is_fixed = self._first.reader is None
            view = view_of(self._state, [lone_pane(self._first)]) if is_fixed else None
            return {"state": self._state, "view": view}
        if name == "state":
            self._state = State.from_dict(data)
            return {}
        return services()[name](data, self._models, progress)

    def _reader(self, model: str) -> Reader:
        if self._first.reader is None:
            raise InputError("This reading has no model to ask.")
        reader = copy(self._first.reader)
        reader.name = model
        return reader

    def _ipython_display_(self) -> None:
        if not self._first.attention:
            raise NotImplementedError
        _display(self.serve, self.reading)

    def _repr_html_(self) -> str:
        return self.reading._repr_html_()

    def __repr__(self) -> str:
        return f"NotebookViewer({self._first!r})"


class SquareViewer:
    """The viewer, open on a whole attention."""

    def __init__(self, whole: SelfAttention, state: State) -> None:
        self._state, self._models = state, Models(lambda _: whole.reader)
        self._models.kept_pass(state, whole.around, lambda: whole[next(iter(whole.squares))])

    @property
    def attention(self) -> SelfAttention:
        """The one on show, with the viewer's edits."""
        choice = self._state.square or SquareChoice()
        return whole_of(self._state, self._models, choice.name, choice.centre)

    def serve(self, name: str, data: Data, progress: Progress) -> object:
        if name == "state":
            self._state = State.from_dict(data)
        if name in ("open", "state"):
            return {"state": self._state} if name == "open" else {}
        return services()[name](data, self._models, progress)

    def _ipython_display_(self) -> None:
        _display(self.serve, self.attention)

    def _repr_html_(self) -> str:
        return self.attention._repr_html_()


def _display(
    serve: Callable[[str, Data, Progress], object], still: Reading | SelfAttention
) -> None:
    """`NotImplementedError` tells IPython to go on to the HTML, or the text."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not (hasattr(shell, "kernel") and find_spec("anywidget")):
        raise NotImplementedError
    from .widget import display_viewer

    display_viewer(serve, still._repr_html_(), repr(still))
