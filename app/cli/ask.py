"""`spanscope ask`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from qa_models import Reader
from qa_models.data.files import read_passage
from qa_models.errors import InputError
from qa_models.reader import DEFAULT_MODEL

from .terminal import AsJson, Device, Model, print_json, print_table, tell


def ask(
    question: Annotated[str, Option(help="The question.")],
    model: Model = DEFAULT_MODEL,
    passage: Annotated[str | None, Option(help="The passage.")] = None,
    passage_file: Annotated[Path | None, Option(help="A UTF-8 file that holds it.")] = None,
    top_k: Annotated[int, Option(help="How many candidates to list.")] = 5,
    as_json: AsJson = False,
    export: Annotated[
        list[Path] | None, Option(help="Also write a .svg, .pdf, .png, .html or .json file.")
    ] = None,
    layer: Annotated[int | None, Option(help="A transformer's layer, from 1.")] = None,
    head: Annotated[int | None, Option(help="A transformer's head, from 1.")] = None,
    device: Device = "auto",
) -> None:
    """Answer one question."""
    if passage_file is not None and passage is None:
        passage = read_passage(passage_file)
    elif passage is None or passage_file is not None:
        raise InputError("Give either --passage or --passage-file.")
    reading = Reader.load(model, device).ask(passage, question, top_k=top_k, layer=layer, head=head)
    for path in export or ():
        reading.export(path)
    if as_json:
        print_json(reading.to_dict())
        return
    for notice in reading.notices:
        tell(notice)
    doubt = f"{reading.no_answer_probability or 0:.0%} likely that the passage has none"
    typer.echo(f"{reading.answer.text}\n" if reading.answer else f"No answer found ({doubt}).\n")
    print_table(
        ["Probability", "Characters", "Candidate"],
        ([f"{s.probability:.1%}", f"{s.start}:{s.end}", s.text] for s in reading.candidates),
    )
