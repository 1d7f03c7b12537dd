"""Where the bundled files are, and writing a file so that a crash cannot leave half of it."""

import hashlib
import json
import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the assets inside the package; a checkout holds them beside it.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("SPANSCOPE_CACHE") or pooch.os_cache("spanscope"))


def write_atomically(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # A pipe or a device must be written to, not replaced.
        return
    target = path.resolve()
    partial = target.with_name(target.name + ".spanscope.partial")  # A user may have a `.partial`.
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: object, indent: int | None = 1) -> None:
    separators = None if indent else (",", ":")
    write_atomically(
        path, (json.dumps(value, indent=indent, separators=separators) + "\n").encode()
    )


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
