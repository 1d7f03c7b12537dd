"""The Training tab: attention being learned, and curves. It reads runs and never starts one."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from qa_models.errors import InputError
from qa_models.model_folders.files import (
    RECORD_FILE,
    SNAPSHOTS_FILE,
    read_record,
    read_snapshots,
)
from qa_models.support.jobs import SECONDS
from qa_models.viewer.calls import Data
from qa_models.viewer.replay import Record
from qa_models.viewer.training_charts import changes, playback_frames, training_charts

from .calls import Call, Message
from .served_models import ServedModels


class _Choice(Struct):
    """With `inherited`, the host's own runs include the stages that they were started from.

    `seen` is the `written` of an earlier reply, which need not be sent again.
    """

    runs: Annotated[list[str], Meta(max_length=100)]
    inherited: bool = False
    logarithmic: bool = True
    seen: str = ""


def training_calls(served: ServedModels) -> dict[str, Call]:
    def answer(build: Callable[[ServedModels, _Choice], Data], request: Message) -> Data:
        choice = request.read(_Choice)
        if unknown := set(choice.runs) - served.runs.keys():
            raise InputError(f"This server has no run {unknown.pop()[:60]!r}.")
        folders = [served.runs[run] for run in choice.runs]
        files = [folder / name for folder in folders for name in (RECORD_FILE, SNAPSHOTS_FILE)]
        written = str([file.stat().st_mtime_ns for file in files if file.exists()])
        return {} if written == choice.seen else build(served, choice) | {"written": written}

    return {
        "training.curves": Call(partial(answer, _curves), SECONDS),
        "training.replay": Call(partial(answer, _replay), SECONDS),
    }


def _curves(served: ServedModels, choice: _Choice) -> Data:
    records = {run: read_record(served.runs[run]) for run in choice.runs}
    firsts = {run: _first_shown(served, run, record, choice) for run, record in records.items()}
    shown = {run: {"stages": records[run]["stages"][first:]} for run, first in firsts.items()}
    return {
        "charts": training_charts(shown, colours=served.colours, logarithmic=choice.logarithmic),
        "runs": [_run_data(run, records[run], first) for run, first in firsts.items()],
    }


def _replay(served: ServedModels, choice: _Choice) -> Data:
    if len(choice.runs) != 1:
        raise InputError("Choose one run to replay.")
    [run] = choice.runs
    record, snapshots = read_record(served.runs[run]), read_snapshots(served.runs[run])
    first = _first_shown(served, run, record, choice)
    shown = [
        each | {"stage": each["stage"] - first} for each in snapshots if each["stage"] >= first
    ]
    specs = served.reader(run).engine.maps
    frames = playback_frames({"stages": record["stages"][first:]}, shown, run=run, specs=specs)
    return {"frames": frames, "run": _run_data(run, record, first)}


def _first_shown(served: ServedModels, run: str, record: Record, choice: _Choice) -> int:
    return len(record["stages"]) - 1 if run in served.extras and not choice.inherited else 0


def _run_data(run: str, record: Record, first: int) -> Data:
    stages = [
        {key: value for key, value in stage.items() if key != "curve"} | {"change": change}
        for stage, change in zip(record["stages"], changes(record), strict=True)
    ]
    return {"name": run, "first": first, "stages": stages[first:]}
