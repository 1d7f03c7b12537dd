"""What a `Reading` calls to show itself. Drawing libraries are imported only when they are used."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..reading import Reading
from ..support.storage import write_atomically
from .reading_picture import reading_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FigurePresenter:
    def export(self, reading: Reading, path: Path) -> None:
        from .export import export_bytes

        write_atomically(path, export_bytes(reading, path.suffix.lower().removeprefix(".")))

    def figure(self, reading: Reading, ax: Any, **choices: Any) -> "Figure":
        from .paper import WORDS_IN_LINE, draw_on, picture_figure

        if ax is None:
            return picture_figure(reading_picture(reading, **choices))
        return draw_on(ax, reading_picture(reading, **choices, room=WORDS_IN_LINE))

    def html(self, reading: Reading) -> str:
        from .export import notebook_html

        return notebook_html(reading)
