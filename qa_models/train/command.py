"""`spanscope train`, which is also `python -m qa_models.train`."""

import json
import math
import shlex
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..data.options import Columns, HeaderRow, NoAnswerText
from ..errors import TrainingError


def _option(panel: str, text: str, *names: str, **bounds: Any) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, show_default=False, **bounds)


def train(
    preset: Annotated[
        str, Argument(help="A name that `spanscope models` lists, or your file.py:Class.")
    ],
    data: Annotated[Path, Option("--train", help="Questions with answers.")],
    output: Annotated[Path, Option("--output", "-o", help="The model folder to write.")],
    minutes: Annotated[float | None, Option(help="Wall-clock budget of the whole run.")] = None,
    epochs: Annotated[float | None, Option(help="Budget in passes; 3 if none is given.")] = None,
    init: Annotated[str | None, Option(help="Start from this model's weights.")] = None,
    teachers: Annotated[
        list[str] | None, Option("--teacher", help="Also learn from this model; may be repeated.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier run.")] = False,
    vectors: Annotated[str | None, Option(help="A folder from `spanscope vectors`.")] = None,
    device: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    threads: Annotated[int | None, Option(help="CPU threads; all by default.", min=1)] = None,
    optimizer: Annotated[str | None, _option("Recipe", "adamw, adam, adamax or adadelta.")] = None,
    learning_rate: Annotated[float | None, _option("Recipe", "Peak learning rate.")] = None,
    weight_decay: Annotated[float | None, _option("Recipe", "Of adamw.", min=0)] = None,
    clip: Annotated[float | None, _option("Recipe", "Largest gradient norm.")] = None,
    batch_size: Annotated[int | None, _option("Recipe", "Over all processes.")] = None,
    window: Annotated[int | None, _option("Recipe", "Tokens read at first.", min=1)] = None,
    seed: Annotated[int | None, _option("Recipe", "Random seed.", min=0, max=2**32)] = None,
    bfloat16: Annotated[
        bool | None, _option("Recipe", "Mixed precision, if the CPU has it.", "--bfloat16")
    ] = None,
    hidden_size: Annotated[int | None, _option("Network", "d, an LSTM's width.", max=2048)] = None,
    dropout: Annotated[float | None, _option("Network", "Share of inputs dropped.")] = None,
    tuned_words: Annotated[
        int | None, _option("Network", "bilinear: train this many embeddings.", min=0)
    ] = None,
    encoder_layers: Annotated[
        int | None, _option("Network", "bilinear: depth. bidaf-context: layers read.", min=1)
    ] = None,
    decoder_layers: Annotated[int | None, _option("Network", "bilinear: depth.", min=1)] = None,
    start_from_question: Annotated[
        bool | None,
        _option(
            "Network",
            "Match-LSTM: start the passage encoder from the question's last state.",
            "--start-from-question",
        ),
    ] = None,
    *,
    dev: Annotated[
        str | None, Option(help="Validate on this file, and hold out none of --train.")
    ] = None,
    limit: Annotated[int | None, Option(help="Train on only so many questions.", min=1)] = None,
    abstain: Annotated[
        bool | None, _option("Harder questions", "Give it a no-answer choice.", "--abstain")
    ] = None,
    look_alikes: Annotated[
        float | None,
        _option("Harder questions", "Share of questions that also get an unanswerable twin."),
    ] = None,
    distractors: Annotated[
        float | None,
        _option("Harder questions", "Share of questions to write a misleading sentence for."),
    ] = None,
    encoder: Annotated[
        str | None, _option("Network", "bidaf-context: a BERT-like hub id or folder.")
    ] = None,
    states: Annotated[
        Path | None, Option(help="bidaf-context: keep the encoded texts in this file.")
    ] = None,
    column: Columns = None,
    no_answer_text: NoAnswerText = None,
    header_row: HeaderRow = None,
) -> None:
    """Train a reader."""
    network = _named(
        hidden_size=hidden_size,
        dropout=dropout,
        tuned_words=tuned_words,
        encoder=encoder,
        encoder_layers=encoder_layers,
        decoder_layers=decoder_layers,
        start_from_question=start_from_question,
    )
    given = _named(
        preset=preset,
        minutes=minutes,
        epochs=epochs,
        init=init,
        teachers=teachers,
        vectors=vectors,
        optimizer=optimizer,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        clip=clip,
        batch_size=batch_size,
        window=window,
        seed=seed,
        bfloat16=bfloat16,
        network=network or None,
        column=column,
        no_answer_text=no_answer_text,
        header_row=header_row,
        dev=dev,
        limit=limit,
        abstain=abstain,
        look_alikes=look_alikes,
        distractors=distractors,
    )
    _check_numbers(given | network)
    from ..model_folders.files import require_folder
    from .hardware import join_team, tune_process
    from .run import train as run_training
    from .run_folder import claim, is_empty, is_run_file
    from .settings import Settings
    from .start import start_again, start_new

    start = start_again(output, given) if resume else start_new(Settings(**given))
    if not resume and not overwrite and not is_empty(output):
        with claim(output):  # Which has the better message, if a run is still going there.
            raise TrainingError(
                f"{output} is not empty. Use --resume, --overwrite or another --output."
            )

    if not resume:
        models = filter(None, [init, *start.settings.teachers])
        sources = [start.vectors.path.parent, *map(require_folder, models)]
        if output.resolve() in [source.resolve() for source in sources]:
            raise TrainingError(f"This run starts from {output}; give it another --output.")
    for file in (data, *map(Path, filter(None, [start.settings.dev]))):
        if is_run_file(file, output):
            raise TrainingError(f"This run would write over {file}; give it another --output.")
        if states and states.resolve() == file.resolve():
            raise TrainingError("--states names the file of questions; give it a file of its own.")

    tune_process(threads)
    arguments = sys.argv[2:] if sys.argv[1:2] == ["train"] else sys.argv[1:]
    with join_team(device) as team:
        command = shlex.join(["spanscope", "train", *arguments])
        stage = run_training(start, data, output, team, command, _StopSignal(), states=states)
    if not team.leads:
        return
    if not stage["finished"]:
        typer.echo(f"Stopped at step {stage['steps']:,}. Add --resume to go on.", err=True)
        raise typer.Exit(130)
    shown = "steps", "minutes", "validation", "always_abstaining"
    summary = {name: stage[name] for name in shown if name in stage}
    typer.echo(json.dumps({"output": str(output), **summary}))


def _check_numbers(given: dict[str, Any]) -> None:
    if "minutes" in given and "epochs" in given:
        raise TrainingError("Give --minutes or --epochs, not both.")
    for name in ("minutes", "epochs", "learning_rate", "clip", "batch_size", "hidden_size"):
        if not 0 < given.get(name, 1) < math.inf:
            raise TrainingError(f"--{name.replace('_', '-')} must be above 0.")
    for name in ("look_alikes", "distractors"):
        if not 0 <= given.get(name, 0) <= 1:
            raise TrainingError(f"--{name.replace('_', '-')} must be a share, from 0 to 1.")
    if not 0 <= given.get("dropout", 0) < 1:
        raise TrainingError("--dropout must be at least 0 and below 1.")


class _StopSignal:
    """Catches Ctrl-C once steps are under way; before that, Ctrl-C ends the process at once."""

    listening = received = False

    def __call__(self) -> bool:
        if not self.listening:
            self.listening = True
            for interruption in (signal.SIGINT, signal.SIGTERM):
                signal.signal(interruption, lambda *_: setattr(self, "received", True))
        return self.received


def _named(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
