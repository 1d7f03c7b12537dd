"""The Training tab: attention being learned, and curves. It reads runs and never starts one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from ...figures.pane import lone_pane
from ...figures.training import Stretch, changes, folder_of, stages_before, stretches, totals
from ...model_folders.files import RECORD_FILE, SNAPSHOTS_FILE, read_record, read_snapshots
from ...support import jobs
from ...support.progress import Progress
from ..calls import Data
from ..models import Models
from ..replay import recorded_reading
from ..services import service
from ..state import State
from ..view import View, view_of

_Runs = Annotated[list[str], Meta(max_length=100)]


class Run(Struct):
    """`first` stages are left out. Each of `stages` is as in `record.json`, with its `change`."""

    name: str
    first: int
    stages: list[Data]
    stretches: list[Stretch]


class Frame(Struct):
    step: int
    questions_seen: int
    stage: int
    examples: list[View]


class Replay(Struct):
    run: Run
    frames: list[Frame]


@service
def training_written(models: Models, progress: Progress, *, runs: _Runs) -> dict[str, str]:
    """When each run last wrote, so that the page asks again only if it has."""
    files = {
        run: [folder_of(models.reader(run)) / n for n in (RECORD_FILE, SNAPSHOTS_FILE)]
        for run in runs
    }
    return {
        run: str([p.stat().st_mtime_ns for p in its if p.exists()]) for run, its in files.items()
    }


@service
def training_curves(
    models: Models, progress: Progress, *, runs: _Runs, inherited: bool
) -> list[Run]:
    return [_run(run, folder_of(models.reader(run)), inherited) for run in runs]


@service
def training_replay(models: Models, progress: Progress, *, run: str, inherited: bool) -> Replay:
    """Steps and questions count on through the stages on show."""
    jobs.expect(jobs.SECONDS)
    folder, specs = folder_of(models.reader(run)), models.reader(run).engine.maps
    shown, frames = _run(run, folder, inherited), []
    steps, questions = totals(shown.stages, "steps"), totals(shown.stages, "questions_seen")
    for snapshot in read_snapshots(folder):
        # A run writes its snapshots just before its record.
        if 0 <= (stage := snapshot["stage"] - shown.first) < len(steps) and snapshot["examples"]:
            readings = (recorded_reading(run, each, specs) for each in snapshot["examples"])
            # One colour scale for all frames, so that attention is seen to sharpen.
            views = [view_of(State.of(each), [lone_pane(each)], top=1) for each in readings]
            seen = questions[stage] + snapshot["questions_seen"]
            frames.append(Frame(steps[stage] + snapshot["step"], seen, stage, views))
    return Replay(shown, frames)


def _run(name: str, folder: Path, inherited: bool) -> Run:
    stages: Sequence[Data] = read_record(folder)["stages"]
    first = 0 if inherited else stages_before(folder, stages)
    facts = [
        stage | {"curve": None, "change": change}
        for stage, change in zip(stages, changes(stages), strict=True)
    ]
    return Run(name, first, facts[first:], stretches(stages[first:]))
