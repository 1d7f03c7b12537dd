"""Imports run one way."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import qa_models

PACKAGE = Path(qa_models.__file__).parent
# A part may import only those before it.
ORDER = (
    "errors support options text data attention networks model_folders inquiry findings reading "
    "engines checking reader figures evaluation explain viewer train"
).split()


def imported_by(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    backwards = []
    exports = {PACKAGE / "__init__.py"}
    for path in set(PACKAGE.rglob("*.py")) - exports:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        allowed = ORDER[: ORDER.index(part) + 1]
        for name in imported_by(path):
            top, _, rest = name.partition(".")
            ours = top in ("qa_models", "app", "spanscope_app")
            if ours and (top != "qa_models" or rest.partition(".")[0] not in allowed):
                backwards.append(f"{path.relative_to(PACKAGE)} imports {name}")
    # A reading shows itself, by an import that waits until it is asked to.
    assert set(backwards) == {"reading.py imports qa_models.viewer.presenter.ViewerPresenter"}


def test_inference_and_training_need_no_page_or_hub_libraries():
    script = """
import sys
sys.modules.update(dict.fromkeys("app gradio plotly matplotlib pydantic transformers".split()))
from qa_models import *
import qa_models.explain
Reader.load().ask("It is.", "Is it?")
assert not any(name.startswith("qa_models.train") for name in sys.modules)
import qa_models.train.command, qa_models.train.run
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=PACKAGE.parent)
