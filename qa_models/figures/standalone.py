"""The browser viewer's files, and pages that carry all of them inside."""

import html
import json
import re
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

_VIEWER = Path(__file__).parents[1] / "viewer"
_STATIC, MODULES = _VIEWER / "static", _VIEWER / "js"
_IMPORT = re.compile(r'^(?:import|export)\b[\w\s{},*]*"((?:\.\.?|#viewer)/[\w./]+)";$', re.M)
_NAME = "//# sourceURL=spanscope/"
_COMMENT = re.compile(r"/\*\*.*?\*/|^\s*//[^\n]*", re.DOTALL | re.M)
_ANY_IMPORT = re.compile(r"""^\s*import\b.*|\b(?:from |import\s*\()["'`].*""", re.M)
# Each module becomes a blob, in which the names that it imports are those of earlier blobs.
_LINKER = """const addresses = [];
for (const parts of %s) {
  const source = parts.map((part, index) => (index %% 2 ? addresses[part] : part));
  addresses.push(URL.createObjectURL(new Blob(source, { type: "text/javascript" })));
}
export default (await import(addresses.at(-1))).default;
"""


def plotly_script() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def linked(entry: Path) -> str:
    """One ES module with `entry`'s default export, which holds everything that `entry` imports.

    A page opened from disk, or a notebook's widget, has no server from which to import files.
    """
    numbers: dict[Path, int] = {}
    modules: list[list[str | int]] = []

    def add(path: Path) -> int:
        if path not in numbers:
            source, parts, done = path.read_text("utf-8"), list[str | int](), 0
            if unread := _ANY_IMPORT.search(_COMMENT.sub("", _IMPORT.sub("", source))):
                raise ValueError(f"{path.name} has an import that cannot be linked: {unread[0]}")
            for found in _IMPORT.finditer(source):
                imported = path.parent / found[1].replace("#viewer", str(MODULES))
                parts += [source[done : found.start(1)], add(imported.resolve())]
                done = found.end(1)
            numbers[path] = len(modules)
            modules.append([*parts, f"{source[done:]}{_NAME}{path.name}"])
        return numbers[path]

    add(entry)
    return _LINKER % _script_json(modules)


def module_script(entry: Path, then: str) -> str:
    """A script element that runs `then`, in which `main` is `entry`'s default export."""
    source = linked(entry).replace("\nexport default ", "\nconst main = ")
    return f'<script type="module">{source}{then}</script>'


def _script_json(data: Any) -> str:
    """With no `<` in it, no text can close the script element."""
    return json.dumps(data).replace("<", "\\u003c")


def viewer_styles() -> str:
    """The shared styles come first, so that the others may refine them."""
    paths = sorted(_STATIC.glob("*.css"), key=lambda path: (path.name != "viewer.css", path.name))
    return "".join(path.read_text("utf-8") for path in paths)


def standalone_page(
    title: str, module: Path, data: dict[str, Any], *, with_plotly: bool = True
) -> str:
    """One file that works offline. `module`'s default export is given an element and `data`."""
    start = 'main(document.querySelector("main"), JSON.parse(document.getElementById("data").text))'
    return Template((_STATIC / "standalone.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        styles=viewer_styles(),
        plotly=plotly_script().read_text("utf-8") if with_plotly else "",
        script=module_script(module, start),
        data=_script_json(data),
    )


def is_page_of(path: Path, module: Path) -> bool:
    """Whether `standalone_page` made this file from this module, in any release."""
    return path.is_file() and f"{_NAME}{module.name}".encode() in path.read_bytes()
