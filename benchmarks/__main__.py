"""Run every benchmark, and print a Markdown table. The exit status is 1 if a target is missed."""

from pathlib import Path
from typing import Annotated

import typer

from qa_models.data.download import download

from . import (
    arithmetic,
    checking,
    controls,
    documents,
    lessons,
    load,
    models,
    page,
    printing,
    scale,
    sources,
    transformer,
    whole_attention,
    writers,
)
from .timing import print_figures

_PARTS = {
    part.__name__: part
    for part in (
        models.answering,
        arithmetic.arithmetic,
        models.verdicts,
        controls.controls,
        models.challenges,
        models.training,
        models.quasi_recurrence,
        transformer.transformer,
        checking.checking,
        whole_attention.whole_attention,
        writers.writing,
        writers.writing_memory,
        sources.long_sources,
        documents.documents,
        documents.disagreements,
        scale.passages,
        scale.files,
        page.lab,
        page.long_passage,
        page.dataset,
        printing.figures,
        lessons.lessons,
        load.classroom,
        load.crowd,
    )
}


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=", ".join(_PARTS))] = None,
    dev: Annotated[Path | None, typer.Option(help="dev-v1.1.json; fetched if not given.")] = None,
) -> None:
    if unknown := set(parts or ()) - _PARTS.keys():
        raise typer.BadParameter(f"no such part: {', '.join(unknown)}")
    dev = dev or download("dev-v1.1")
    all_met = print_figures(figure for part in parts or _PARTS for figure in _PARTS[part](dev))
    raise typer.Exit(int(not all_met))


if __name__ == "__main__":
    typer.run(main)
