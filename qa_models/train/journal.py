"""Measures a run and keeps its folder up to date. Only the leading process has one."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from torch.optim import Optimizer

from ..data.questions import Question
from ..model_folders.files import RECORD_FILE, SNAPSHOTS_FILE, Calibration, StoredModel, save_model
from ..reader import Reader
from ..reading import Reading
from ..support.storage import write_json
from .calibrate import FEWEST_QUESTIONS, fit_calibration, look_alikes, mismatches
from .checkpoint import CHECKPOINT_FILE, save_checkpoint
from .monitor import MEASURING_POINTS, measure, read_all, reader_of, snapshot
from .split import Split
from .start import Start
from .step import diverged

_SECONDS_BETWEEN_CHECKPOINTS = 120
_CURVE_QUESTIONS_A_MINUTE, _FEWEST_CURVE_QUESTIONS, _MOST_CURVE_QUESTIONS = 12, 100, 400
_SECONDS_TO_CLOSE = 6
# Shares of a budget in minutes that measuring may take, however slow the machine is.
_ONE_CURVE_SHARE, _EARLY_SHARE, _LATER_SHARE, _CLOSING_SHARE = 0.015, 0.05, 0.05, 0.15
_HARDLY_LEARNED_F1 = 15


class Journal:
    def __init__(self, folder: Path, start: Start, split: Split, optimizer: Optimizer) -> None:
        self.folder = folder
        self.settings, self.network, self.vectors, self.state, _ = start
        self.optimizer = optimizer
        self.validation = split.validation
        make = look_alikes if self.settings.look_alikes else mismatches
        self.made_up = make(split.validation) if self.network.can_abstain else []
        self.budget = 60 * (self.settings.minutes or math.inf)
        affordable = _CURVE_QUESTIONS_A_MINUTE * (self.settings.minutes or _MOST_CURVE_QUESTIONS)
        size = int(min(max(affordable, _FEWEST_CURVE_QUESTIONS), _MOST_CURVE_QUESTIONS))
        counts = self.state.stage.get("curve_questions", {})
        self.samples = {
            name: random.Random(0).sample(questions, min(len(questions), count))[: counts.get(name)]
            for name, questions, count in (
                ("train", split.train, size // 2),
                ("validation", split.validation, size),
            )
        }
        self.last_saved = time.monotonic()
        self.seconds_measuring = 0.0

    def seconds_owed(self) -> float:
        """How long to leave for the measurements that end the run."""
        questions = sum(map(len, [*self.samples.values(), self.validation, self.made_up]))
        wanted = 1.2 * questions * self.state.stage["seconds_a_question"] + _SECONDS_TO_CLOSE
        return min(wanted, _CLOSING_SHARE * self.budget)

    def keep_up(self) -> bool:
        """Measure and save if either is due; say whether the curves gained a point."""
        began, progress, curve = time.monotonic(), self.state.progress, self.state.stage["curve"]
        measured = curve[-1]["progress"] if curve else -1
        allowance = self.budget * (_EARLY_SHARE + _LATER_SHARE * progress)
        is_due = any(measured < point <= progress for point in MEASURING_POINTS) and (
            self.seconds_measuring < allowance or progress >= 1
        )
        if is_due:
            self._measure()
        if is_due or began - self.last_saved > _SECONDS_BETWEEN_CHECKPOINTS:
            self.save()
            self.seconds_measuring += time.monotonic() - began
        return is_due

    def finish(self) -> None:
        """Score and calibrate on as many held-out questions as the budget has time for."""
        stage, reader = self.state.stage, reader_of(self.network, self.vectors)
        left = self.budget - self.state.seconds - min(_SECONDS_TO_CLOSE, self.budget / 20)
        shuffled = random.Random(0).sample(self.validation, len(self.validation))
        share = len(shuffled) / (len(shuffled) + len(self.made_up))
        readings = _read_for(share * left, reader, shuffled, len(self.samples["validation"]))
        read = shuffled[: len(readings)]
        stage["calibrated"] = sum(bool(question.answers) for question in read) >= FEWEST_QUESTIONS
        if stage["calibrated"]:
            count = math.ceil(len(self.made_up) * len(read) / len(shuffled))
            made_up = read_all(reader, self.made_up[:count])
            fitted = fit_calibration(
                readings, read, made_up, are_alike=self.settings.look_alikes > 0
            )
            self.state.calibration = asdict(fitted)
        scores = measure(readings, read, self.state.calibration["no_answer_shift"])
        stage.update(validation=scores, scored_questions=len(read), finished=True)
        if unanswerable := sum(not question.answers for question in read):
            stage["always_abstaining"] = round(100 * unanswerable / len(read), 3)
        if (f1 := stage["curve"][-1]["train"]["f1"]) < _HARDLY_LEARNED_F1:
            stage["warning"] = (
                f"This model has hardly learned: its run ended at step {self.state.step:,}, with "
                f"{f1:.0f} F1 on its own training questions."
            )
        self._save_model()
        (self.folder / CHECKPOINT_FILE).unlink()

    def save(self) -> None:
        self._refuse_diverged_weights()
        self._save_model()
        save_checkpoint(self.folder, self.state, self.network, self.optimizer)
        self.last_saved = time.monotonic()

    def _measure(self) -> None:
        """The first measurement cuts the curves' samples to what is affordable."""
        self._refuse_diverged_weights()
        began, state = time.monotonic(), self.state
        reader = reader_of(self.network, self.vectors)
        seconds = math.inf if state.stage["curve"] else _ONE_CURVE_SHARE * self.budget
        figures = {}
        for name, sample in self.samples.items():
            readings = _read_for(seconds, reader, sample)
            del sample[len(readings) :]
            figures[name] = measure(readings, sample)
        counts = {name: len(sample) for name, sample in self.samples.items()}
        pace = (time.monotonic() - began) / sum(counts.values())
        state.stage.update(curve_questions=counts, seconds_a_question=round(pace, 5))

        place = {"step": state.step, "questions_seen": state.questions_seen}
        timing = {"minutes": round(state.seconds / 60, 2), "progress": state.progress}
        state.stage["curve"].append(place | timing | figures)
        stage_number = len(state.record["stages"]) - 1
        state.snapshots.append({"stage": stage_number, **place, "examples": snapshot(reader)})

    def _save_model(self) -> None:
        state = self.state
        state.stage.update(
            steps=state.step,
            questions_seen=state.questions_seen,
            minutes=round(state.seconds / 60, 2),
        )
        calibration = Calibration(**state.calibration)
        save_model(self.folder, StoredModel(self.network, self.vectors, calibration))
        write_json(self.folder / SNAPSHOTS_FILE, {"snapshots": state.snapshots}, indent=None)
        write_json(self.folder / RECORD_FILE, state.record)

    def _refuse_diverged_weights(self) -> None:
        if not all(weights.half().isfinite().all() for weights in self.network.parameters()):
            raise diverged(self.state.step)


def _read_for(
    seconds: float, reader: Reader, questions: Sequence[Question], fewest: int = 10
) -> list[Reading]:
    """Read from the start of the questions, in growing helpings, while the time lasts."""
    if seconds == math.inf:
        return read_all(reader, questions)
    began, readings = time.monotonic(), read_all(reader, questions[:fewest])
    while (done := len(readings)) < len(questions):
        taken = max(time.monotonic() - began, 1e-9)
        helping = int(min(2 * done, done * (seconds - taken) / taken))
        if helping < 1:
            break
        readings += read_all(reader, questions[done : done + helping])
    return readings
