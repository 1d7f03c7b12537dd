"""What a `Reading` calls to show itself. Drawing libraries are imported only when they are used."""

import json
import math
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..figures.export import notebook_html
from ..figures.layout import Tokens, layout_of
from ..figures.pane import Pane, lone_pane
from ..figures.picture import WINDOW
from ..figures.square import SquareChoice
from ..reading import Reading
from ..support.storage import write_atomically
from .calls import converted
from .state import State, passage_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..explain import SelfAttention
    from .notebook import NotebookViewer, SquareViewer


class ViewerPresenter:
    def export(self, reading: Reading, path: Path) -> None:
        from .tools.share import export_bytes

        if (kind := path.suffix.lower().removeprefix(".")) == "json":
            content = json.dumps(reading.to_dict(), ensure_ascii=False).encode()
        else:
            content = export_bytes(State.of(reading), [lone_pane(reading)], kind)
        write_atomically(path, content)

    def figure(
        self,
        reading: Reading,
        ax: Any,
        maps: str | Sequence[str] | None = None,
        tokens: Tokens | None = None,
        scale: float | None = None,
    ) -> "Figure":
        from ..figures.drawing import WORDS_IN_LINE, draw_figure, draw_on

        if maps is not None and not maps:
            raise InputError("Name at least one map.")
        if scale is not None and not (isinstance(scale, Real) and 0 < scale < math.inf):
            raise InputError("scale is the top of the colour bar: a number above 0, such as 1.")
        layout = layout_of(
            [lone_pane(reading)],
            State.of(reading),
            maps=[maps] if isinstance(maps, str) else maps,
            tokens=tokens,
            top=scale,
            room=WINDOW if ax is None else WORDS_IN_LINE,
        )
        return draw_figure(layout) if ax is None else draw_on(ax, layout)

    def html(self, reading: Reading) -> str:
        return notebook_html(reading, layout_of([lone_pane(reading)], State.of(reading)))

    def view(self, reading: Reading) -> "NotebookViewer":
        from .notebook import NotebookViewer

        return NotebookViewer(reading)

    def square_figure(self, whole: "SelfAttention", **choices: Any) -> "Figure":
        from ..figures.square_drawing import square_figure
        from .tools.square import shown

        return square_figure(*shown(whole, _choice(whole, choices)))

    def export_square(self, whole: "SelfAttention", path: Path, **choices: Any) -> None:
        from .tools.share import export_bytes

        (state, panes), kind = _state_of(whole, choices), path.suffix.lower().removeprefix(".")
        write_atomically(path, export_bytes(state, panes, kind, whole=whole))

    def view_square(self, whole: "SelfAttention") -> "SquareViewer":
        from .notebook import SquareViewer

        return SquareViewer(whole, _state_of(whole, {})[0])

    def display(self, reading: Reading) -> None:
        self.view(reading)._ipython_display_()


def _choice(whole: "SelfAttention", choices: dict[str, Any]) -> SquareChoice:
    if unknown := choices.keys() - {*SquareChoice.__struct_fields__}:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    name = "" if whole.name == next(iter(whole.squares)) else whole.name
    plain = {key: each.item() if hasattr(each, "item") else each for key, each in choices.items()}
    return converted({"name": name, "centre": whole.around} | plain, SquareChoice)


def _state_of(whole: "SelfAttention", choices: dict[str, Any]) -> tuple[State, list[Pane]]:
    reader, inquiry, square = whole.reader, whole.inquiry, _choice(whole, choices)
    if reader.can.answer and inquiry.question.strip():
        reading = reader.read(inquiry)
        return State.of(reading).changed(square=square), [lone_pane(reading)]
    edits = tuple(edit.to_dict() for edit in inquiry.options.edits)
    texts = passage_fields(inquiry.passage) | {"question": inquiry.question}
    return State().changed(**texts, model=reader.name, edits=edits, square=square), []
