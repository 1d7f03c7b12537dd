"""Importing a Python file that the user has named. A path from anywhere else must not come here."""

import importlib.util
import sys
import traceback
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import ModelError


def split_reference(reference: object) -> tuple[Path, str] | None:
    """The file and the name in `mine.py:reader`; None for anything of another form."""
    file, _, name = str(reference).rpartition(":")
    return (Path(file), name) if file.endswith(".py") and name.isidentifier() else None


def import_named(reference: str) -> Any:
    parts = split_reference(reference)
    if parts is None:
        raise ModelError(f"{reference!r} must be a file and a name in it, such as mine.py:reader.")
    path, name = parts
    module = import_file(path)
    if not hasattr(module, name):
        raise ModelError(f"{path} defines nothing called {name}.")
    return getattr(module, name)


def import_file(path: str | Path) -> ModuleType:
    """Each file runs once. It can import the files beside it, as a script can."""
    file = Path(path).expanduser().resolve()
    if file.suffix != ".py" or not file.is_file():
        raise ModelError(f"There is no Python file {path}.")
    return _run(file)


def describe_failure(error: BaseException, file: str | Path | None) -> str:
    """One line for an exception, with the last line of `file` that led to it."""
    cause = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(file)]
    return f"{cause} ({Path(str(file)).name}, line {lines[-1]})" if lines else cause


@cache
def _run(file: Path) -> ModuleType:
    # Under its own name, a file called `random.py` would replace the standard module.
    name = f"spanscope_user_{sha256(bytes(file)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise ModelError(f"Cannot import {file.name}: {describe_failure(error, file)}") from error
    return module
