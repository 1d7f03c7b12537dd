"""`spanscope lesson`."""

from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qa_models.errors import InputError
from qa_models.support.defaults import checks_by_default
from qa_models.support.progress import shown
from qa_models.support.storage import write_atomically

from .terminal import Code, Device, Dtype, refuse_overwriting, tell


def lesson(
    file: Annotated[Path, Argument(help="A lesson in Markdown, or a bundled lesson's name.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The HTML file to write.", show_default="the lesson's name"),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A folder or FILE.py:READER that the lesson uses."),
    ] = None,
    device: Device = "auto",
    dtype: Dtype = "auto",
    code: Code = None,
) -> None:
    """Write a lesson as one HTML file that needs no install, server or network."""
    from qa_models import Reader
    from qa_models.checking.checker import Checker
    from qa_models.figures.standalone import MODULES, is_page_of
    from qa_models.viewer.checks import Checks
    from qa_models.viewer.lessons.lesson import read_lesson
    from qa_models.viewer.lessons.offline import most_bytes, offline_lesson
    from qa_models.viewer.lessons.readers import load_named
    from qa_models.viewer.lessons.recording import gap_in
    from qa_models.viewer.models import Models

    taught = read_lesson(file)
    for notice in taught.notices:
        tell(notice)
    if output is None:
        output = Path(f"{file.stem}.html")
        if output.exists() and not is_page_of(output, MODULES / "lessons" / "offline.js"):
            raise InputError(f"{output} exists and is not a lesson; name a file with --output.")
    refuse_overwriting(output, file, *(model or ()), *(code or ()))
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output} must be a file in a folder that exists.")
    readers = (Reader.load(source, device, code=code, dtype=dtype) for source in model or ())
    given = {reader.name: reader for reader in readers}
    checks = Checks(Checker(device=device) if checks_by_default() else None)
    models = Models(cache(lambda name: given.get(name) or load_named(name, device)), checks=checks)
    with shown(None) as progress:
        page = offline_lesson(taught, models, progress)
    write_atomically(output, page)
    for step in taught.steps:
        if gap := gap_in(step):
            tell(f"{taught.name}, line {step.line}: {gap}")
    if len(page) >= most_bytes(taught):
        tell("The file is large. Shorter passages and questions, or fewer of them, make it small.")
    tell(f"Wrote {output}: {len(page) / 1e6:.1f} MB.")
