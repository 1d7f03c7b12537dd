"""What a `Reading` calls to show itself. Drawing libraries are imported only when they are used."""

from pathlib import Path

from ..reading import Reading
from ..support.storage import write_atomically


class FigurePresenter:
    def export(self, reading: Reading, path: Path) -> None:
        from .export import export_bytes

        write_atomically(path, export_bytes(reading, path.suffix.lower().removeprefix(".")))

    def html(self, reading: Reading) -> str:
        from .export import notebook_html

        return notebook_html(reading)
