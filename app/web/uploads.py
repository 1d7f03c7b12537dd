"""Visitors' files."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from qa_models.errors import DataError

Content = TypeVar("Content")
# Gradio files an upload under its hash, so a class that opens one handout shares one path.
SECONDS_KEPT = 60


def consume(upload: str, read: Callable[[Path], Content]) -> Content:
    """Read an upload and soon delete it, so that no visitor's text stays on disk."""
    path = Path(upload)
    try:
        written = path.stat().st_mtime_ns
    except OSError as error:
        raise DataError(f"{path.name} is no longer on the server; open it again.") from error

    def delete_unless_uploaded_again() -> None:
        with suppress(OSError):
            if path.stat().st_mtime_ns == written:
                path.unlink()

    timer = threading.Timer(SECONDS_KEPT, delete_unless_uploaded_again)
    timer.daemon = True
    timer.start()
    return read(path)
