"""`spanscope models`, `spanscope vectors` and `spanscope download`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from qa_models.data.download import CHECKSUMS
from qa_models.data.download import download as fetch
from qa_models.errors import ModelError
from qa_models.support.defaults import VECTOR_WORDS

from .terminal import AsJson, Code, print_json, print_table, tell


def models(
    folders: Annotated[list[str] | None, Argument(help="Model folders to list as well.")] = None,
    as_json: AsJson = False,
    *,
    commands: Annotated[
        str | None, Option(help="Print the commands that trained this model.", metavar="MODEL")
    ] = None,
    code: Code = None,
) -> None:
    """List the models, with their sizes and scores."""
    from qa_models.model_folders.files import (
        bundled_names,
        describe_model,
        read_record,
        require_folder,
    )

    if commands is not None:
        _print_commands(read_record(require_folder(commands))["stages"], as_json)
        return
    cards = []
    for model in (*bundled_names(), *(folders or ())):
        try:
            cards.append(describe_model(require_folder(model), code=code or ()))
        except ModelError as error:
            if model not in bundled_names():
                raise
            tell(str(error))
    if as_json:
        print_json(cards)
    else:
        headings = ["Model", "Weights", "MB", "Dev EM", "Dev F1", "Held-out F1"]
        print_table(headings, map(_model_row, cards))


def _print_commands(stages: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json([stage["command"] for stage in stages])
        return
    for stage in stages:
        effort = "{steps:,} steps, {questions_seen:,} questions, {minutes:.0f} minutes"
        typer.echo(f"# {effort.format_map(stage)}, on {stage['hardware']['device']}")
        typer.echo("\n".join([stage["command"], *stage["resumed_with"]]))


def _model_row(card: dict[str, Any]) -> list[str]:
    scores = card["exact_match"], card["f1"], card["validation_f1"]
    size = f"{card['parameters']:,}", f"{card['bytes'] / 1e6:.1f}"
    return [card["name"], *size, *("–" if score is None else f"{score:.1f}" for score in scores)]


def vectors(
    glove_file: Annotated[Path, Argument(help="GloVe as text, commonest words first.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")],
    words: Annotated[int, Option(help="How many words to keep.", min=1)] = VECTOR_WORDS,
) -> None:
    """Turn a GloVe file into a compact table of word vectors."""
    from qa_models.text.glove import convert_glove

    table = convert_glove(glove_file, output, words)
    typer.echo(f"Wrote {len(table):,} words of {table.size} dimensions to {table.path}.")


def download(dataset: Annotated[str, Argument(help=", ".join(CHECKSUMS))]) -> None:
    """Fetch an official SQuAD file into the cache, and print its path."""
    typer.echo(fetch(dataset))
