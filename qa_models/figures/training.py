"""A training record as curves, for the page and for print."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from ..errors import InputError
from ..model_folders.files import BUNDLED_MODELS, RECORD_FILE, read_record, require_folder
from ..reader import Reader
from .charts import chart_axes, colours_of, with_legend

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Stages = Sequence[Mapping[str, Any]]
Run = str | Path | Reader
_CURVES = {"loss": "Loss", "exact_match": "EM", "f1": "F1"}
_SPLITS = {"validation": ("held out", "o-"), "train": ("trained on", ":")}


class Stretch(Struct):
    """Stages with one architecture and one set of data, whose scores can be joined by a line."""

    data: dict[str, Any]
    points: list[dict[str, Any]]
    """As in the record, but `questions_seen` counts on through the stages."""


def folder_of(run: Run) -> Path:
    folder = run.folder if isinstance(run, Reader) else require_folder(run)
    if folder is None or not (folder / RECORD_FILE).exists():
        raise InputError(f"{folder or run} has no record of its training.")
    return folder


def stages_before(folder: Path, stages: Stages) -> int:
    """How many a user's run inherited from the model that it started from."""
    return 0 if folder.is_relative_to(BUNDLED_MODELS) else len(stages) - 1


def totals(stages: Stages, count: str) -> list[int]:
    """How many steps or questions came before each stage."""
    return list(accumulate((stage[count] for stage in stages[:-1]), initial=0))


def changes(stages: Stages) -> list[str]:
    """For each stage, why its scores cannot be compared with those before it, if so."""
    return ["", *map(_change, stages, stages[1:])]


def _change(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    new = {
        "data": any(
            before["data"][key] != after["data"][key] for key in ("sha256", "validation_questions")
        ),
        "architecture": before["preset"] != after["preset"],
    }
    what = " and ".join(name for name, is_new in new.items() if is_new)
    return what and f"new {what}"


def stretches(stages: Stages) -> list[Stretch]:
    found: list[Stretch] = []
    for stage, change, earlier in zip(
        stages, changes(stages), totals(stages, "questions_seen"), strict=True
    ):
        if change or not found:
            found.append(Stretch(stage["data"], []))
        found[-1].points += (
            point | {"questions_seen": earlier + point["questions_seen"]}
            for point in stage["curve"]
        )
    return [each for each in found if each.points]


def training_figure(
    runs: Run | Iterable[Run] | Mapping[str, Run], *, inherited: bool = False
) -> "Figure":
    """The loss, EM and F1 of models as they were trained, as a Matplotlib figure.

    With `inherited`, a user's run includes the stages of the model that it started from.
    """
    if isinstance(runs, Mapping):
        named = [(str(name), folder_of(run)) for name, run in runs.items()]
    else:
        folders = map(folder_of, [runs] if isinstance(runs, Run) else runs)
        named = [(folder.resolve().name, folder) for folder in folders]
    if not named:
        raise InputError("Choose at least one model.")
    figure, panels = chart_axes("Questions seen", *_CURVES.values())
    colours = colours_of([str(folder) for _, folder in named])
    for name, folder in named:
        stages = read_record(folder)["stages"]
        shown = stretches(stages if inherited else stages[stages_before(folder, stages) :])
        for stretch, (metric, axes), split in product(
            shown, zip(_CURVES, panels, strict=True), _SPLITS
        ):
            seen = [point["questions_seen"] for point in stretch.points]
            values = [point[split][metric] for point in stretch.points]
            source, style = _SPLITS[split]
            label = f"{name}, {source}" * (stretch is shown[0] and axes is panels[0])
            axes.plot(seen, values, style, color=colours[str(folder)], markersize=3, label=label)
    return with_legend(figure)
