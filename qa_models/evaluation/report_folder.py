"""Writing a report into a folder that may hold an earlier report, or a user's own files."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from ..figures.standalone import MODULES, is_page_of
from ..support.storage import sha256_of, write_atomically

PAGE, PAGE_MODULE = "report.html", MODULES / "report_view.js"
_PREFIX, _UNFINISHED = "report-", "UNFINISHED-REPORT"
# The page ends with one of these for each of its report's other files.
_LISTED = re.compile(rb"^<!-- report file ([\w.-]+) ([0-9a-f]{64}) -->$", re.MULTILINE)
_SECONDS_TO_WRITE = 5


def predictions_name(number: int) -> str:
    return "predictions.json" if number == 1 else f"predictions-{number}.json"


def fill_folder(
    folder: Path, files: Mapping[str, bytes], sources: Sequence[Path]
) -> dict[str, str]:
    """Replaces an earlier report and nothing else, and returns the name that each file got.

    A name that is taken, by a user's file or by one of the `sources`, gets a prefix. The new files
    wait in a folder whose name says so until the earlier report has gone, so two are never mixed.
    """
    waiting = folder / _UNFINISHED

    def is_source(path: Path) -> bool:
        return path.exists() and any(each.exists() and path.samefile(each) for each in sources)

    earlier = list(_earlier_report(folder))
    replaced = [path for path in earlier if not is_source(path)]
    names = {}
    for wanted in sorted(files, key=lambda name: name != PAGE):
        name = wanted
        while is_source(waiting / name) or (
            (folder / name).exists() and folder / name not in replaced
        ):
            name = _PREFIX + name
        names[wanted] = name
    hashes = {path.name: sha256_of(path) for path in earlier if path not in replaced}
    hashes |= {
        names[name]: hashlib.sha256(files[name]).hexdigest() for name in files if name != PAGE
    }
    listing = "".join(f"\n<!-- report file {name} {digest} -->" for name, digest in hashes.items())

    waiting.mkdir(exist_ok=True)
    for path in list(waiting.iterdir()):
        if not is_source(path):
            path.unlink()
    for wanted, name in names.items():
        write_atomically(waiting / name, files[wanted] + listing.encode() * (wanted == PAGE))
    # The page goes last and comes first, as it is what marks the other files as a report's.
    for path in reversed(replaced):
        path.unlink(missing_ok=True)
    for name in names.values():
        (waiting / name).replace(folder / name)
    with suppress(OSError):  # It may hold a source.
        waiting.rmdir()
    return names


def _earlier_report(folder: Path) -> Iterator[Path]:
    """Its page, and then those of its files that nobody has changed."""
    for page in folder.glob(f"*{PAGE}"):
        if re.fullmatch(f"({_PREFIX})*{PAGE}", page.name) and is_page_of(page, PAGE_MODULE):
            yield page
            listed = _LISTED.findall(page.read_bytes())
            for name, digest in listed:
                path = folder / name.decode()
                if path.is_file() and sha256_of(path) == digest.decode():
                    yield path
            yield from () if listed else _unlisted_files(page)


def _unlisted_files(page: Path) -> Iterator[Path]:
    """An older page lists none, but its files were written along with it.

    Beside a prefixed name, the plain one is not ours.
    """
    folder, tables = page.parent, ("summary.json", "slices.csv", "examples.csv")
    for name in chain(tables, map(predictions_name, count(1))):
        present = [path for path in (folder / f"{_PREFIX}{name}", folder / name) if path.is_file()]
        if not present and name not in tables:
            break
        if present and abs(present[0].stat().st_mtime - page.stat().st_mtime) < _SECONDS_TO_WRITE:
            yield present[0]
