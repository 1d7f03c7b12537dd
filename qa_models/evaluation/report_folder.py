"""Writing a report into a folder that may hold its own input, or an earlier report."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from ..support.storage import write_atomically

_PREFIX = "report-"


def predictions_name(number: int) -> str:
    return "predictions.json" if number == 1 else f"predictions-{number}.json"


def fill_folder(folder: Path, files: Mapping[str, bytes], sources: Sequence[Path]) -> None:
    """Never replaces or removes one of the `sources`."""

    def is_source(path: Path) -> bool:
        return path.exists() and any(each.exists() and path.samefile(each) for each in sources)

    held_a_report = (folder / "report.html").exists()
    written = set()
    for name, content in files.items():
        while is_source(folder / name):
            name = _PREFIX + name
        write_atomically(folder / name, content)
        written.add(folder / name)
    # An earlier report numbered its files without a gap, so `predictions-2024.json` is not one.
    for name in map(predictions_name, count(1)) if held_a_report else ():
        present = [path for path in (folder / name, folder / f"{_PREFIX}{name}") if path.is_file()]
        if not present:
            break
        for path in present:
            if path not in written and not is_source(path):
                path.unlink()
