"""Where a run writes: one run to a folder, and never over a model until it has a whole new one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import ModelError, TrainingError
from ..model_folders.files import (
    CONFIG_FILE,
    RECORD_FILE,
    SNAPSHOTS_FILE,
    WEIGHTS_FILE,
    read_record,
)
from ..model_folders.records import StoredConfig, read_json
from ..support.storage import sha256_of
from ..text.vectors import VECTORS_FILE
from .checkpoint import CHECKPOINT_FILE

RUN_FILES = (
    CHECKPOINT_FILE,
    CONFIG_FILE,
    WEIGHTS_FILE,
    RECORD_FILE,
    SNAPSHOTS_FILE,
    VECTORS_FILE,
)
_NEXT_RUN, _LOCK = "next-run", ".spanscope.lock"


@contextmanager
def claim(output: Path) -> Iterator[None]:
    """The lock goes with the process, so a killed run leaves the folder free."""
    is_new = not output.exists()
    output.mkdir(parents=True, exist_ok=True)
    lock = FileLock(output / _LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise TrainingError(
            f"Another run is using {output}. Wait for it, or choose another --output."
        ) from error
    try:
        yield
    finally:
        with suppress(OSError):
            (output / _LOCK).unlink()
        lock.release()
        if is_new and not any(output.iterdir()):
            output.rmdir()


def is_empty(output: Path) -> bool:
    return not output.exists() or all(path.name == _LOCK for path in output.iterdir())


def is_run_file(path: Path, output: Path) -> bool:
    """Whether a run in `output` may replace or remove it."""
    path, output = path.resolve(), output.resolve()
    return path.parent in (output, output / _NEXT_RUN) and path.name in RUN_FILES


def folder_to_resume(output: Path) -> Path:
    waiting = output / _NEXT_RUN
    return waiting if (waiting / CHECKPOINT_FILE).exists() else output


def folder_to_begin(output: Path) -> Path:
    """Emptied of any earlier run's files. While `output` holds a model, the run waits inside it."""
    folder = output / _NEXT_RUN if (output / WEIGHTS_FILE).exists() else output
    for each in (output, output / _NEXT_RUN):
        for path in _files_of_others(each):
            raise TrainingError(
                f"{path} is not from an earlier run, and this run would replace it. "
                "Move it, or choose another --output."
            )
    folder.mkdir(exist_ok=True)
    _clear(folder, output=folder)
    return folder


def _files_of_others(folder: Path) -> list[Path]:
    """Those that have the name of a run's file. A run is known by its record."""
    present = [folder / name for name in RUN_FILES if (folder / name).exists()]
    try:
        read_record(folder)
        used = read_json(folder / CONFIG_FILE, shape=StoredConfig)["vectors_sha256"]
    except ModelError:
        return present
    return [path for path in present if path.name == VECTORS_FILE and sha256_of(path) != used]


def _clear(folder: Path, output: Path) -> None:
    """Of a run's files alone. A folder within `output` goes too, if that leaves it empty."""
    for name in RUN_FILES:
        (folder / name).unlink(missing_ok=True)
    if folder != output and not any(folder.iterdir()):
        folder.rmdir()


def put_in_place(folder: Path, output: Path) -> None:
    """By renaming, which needs no room on the disk."""
    if folder == output:
        return
    for name in RUN_FILES:
        if (folder / name).exists():
            (folder / name).replace(output / name)
        else:
            (output / name).unlink(missing_ok=True)
    _clear(folder, output)


def write_failure(error: OSError, folder: Path | None, output: Path) -> TrainingError:
    """Names the way on that will work, and clears away a run that never got a checkpoint."""
    if folder is not None and (folder / CHECKPOINT_FILE).exists():
        advice = "The last checkpoint is intact, and --resume goes on from it."
    else:
        advice = "There is no checkpoint yet, so make room and repeat the command."
        if folder is not None:
            _clear(folder, output)
    if folder != output and (output / WEIGHTS_FILE).exists():
        advice = f"The model that was there is untouched. {advice}"
    return TrainingError(f"Cannot write to {output}: {error.strerror}. {advice}")
