"""Visitors' files."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Content = TypeVar("Content")
LARGEST_UPLOAD_BYTES = 100_000_000


def consume(upload: str, read: Callable[[Path], Content]) -> Content:
    """Read an upload and delete it, so that no visitor's text stays on disk."""
    try:
        return read(Path(upload))
    finally:
        Path(upload).unlink(missing_ok=True)
