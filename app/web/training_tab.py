"""The Training tab: curves, and attention being learned. It reads runs and never starts one."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from qa_models.figures.training_charts import playback_frames, training_charts
from qa_models.networks.model_folder import RECORD_FILE, read_record, read_snapshots

from .bridge import Data, listen, reply, view
from .shelf import Shelf

_SECONDS_BETWEEN_LOOKS = 3


def curves_data(shelf: Shelf, runs: Sequence[str]) -> Data:
    records = {run: read_record(shelf.runs[run]) for run in runs}
    stages = {
        run: [{key: stage[key] for key in stage.keys() - {"curve"}} for stage in record["stages"]]
        for run, record in records.items()
    }
    return {"charts": training_charts(records), "stages": stages}


def playback_data(shelf: Shelf, run: str) -> Data:
    folder = shelf.runs[run]
    return {"run": run, "frames": playback_frames(read_record(folder), read_snapshots(folder))}


class TrainingTab:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        names = list(shelf.runs)
        chosen = [name for name in shelf.first_choices if name in names] or names[:1]
        runs = gr.CheckboxGroup(names, value=chosen, label="Curves of", elem_id="training-runs")
        curves = view("CurvesView", self._curves(chosen))
        played = gr.Radio(
            names,
            value=chosen[-1],
            label="Watch attention being learned by",
            elem_id="training-played",
        )
        playback = view("PlaybackView", self._playback(chosen[-1]))
        listen([runs.input], self._curves, [runs], [curves])
        listen([played.select], self._playback, [played], [playback])
        if set(shelf.extras) & set(names):
            seen = gr.State(None)
            tick = gr.Timer(_SECONDS_BETWEEN_LOOKS).tick
            listen([tick], self._follow, [seen, runs, played], [seen, curves, playback])

    def _curves(self, runs: Sequence[str]) -> str:
        return reply(lambda: curves_data(self.shelf, runs))

    def _playback(self, run: str) -> str:
        return reply(lambda: playback_data(self.shelf, run))

    def _follow(self, seen: list[int] | None, runs: Sequence[str], played: str) -> Any:
        records = [folder / RECORD_FILE for folder in self.shelf.runs.values()]
        written = [record.stat().st_mtime_ns for record in records if record.exists()]
        if written == seen:
            return gr.skip()
        return written, self._curves(runs), self._playback(played)
