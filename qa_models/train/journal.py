"""Measures a run and keeps its folder up to date. Only the leading process has one."""

import random
import time
from dataclasses import asdict
from pathlib import Path

from torch.optim import Optimizer

from ..networks.decoding import Calibration
from ..networks.model_folder import RECORD_FILE, SNAPSHOTS_FILE, StoredModel, save_model
from ..support.storage import write_json
from .calibrate import FEWEST_QUESTIONS, fit_calibration, mismatches
from .checkpoint import CHECKPOINT_FILE, save_checkpoint
from .monitor import MEASURING_POINTS, measure, read_all, reader_of, snapshot
from .split import Split
from .start import Start
from .step import diverged

_SECONDS_BETWEEN_CHECKPOINTS = 120
_CURVE_QUESTIONS_A_MINUTE, _FEWEST_CURVE_QUESTIONS, _MOST_CURVE_QUESTIONS = 12, 100, 400
_SECONDS_TO_CLOSE = 6


class Journal:
    def __init__(self, folder: Path, start: Start, split: Split, optimizer: Optimizer) -> None:
        self.folder = folder
        self.settings, self.network, self.vectors, self.state, _ = start
        self.optimizer = optimizer
        self.validation = split.validation
        self.mismatches = mismatches(split.validation) if self.network.can_abstain else []
        # Curves use fixed samples, sized so that measuring takes a small share of the budget.
        affordable = _CURVE_QUESTIONS_A_MINUTE * (self.settings.minutes or _MOST_CURVE_QUESTIONS)
        size = int(min(max(affordable, _FEWEST_CURVE_QUESTIONS), _MOST_CURVE_QUESTIONS))
        self.samples = {
            name: random.Random(0).sample(questions, min(len(questions), count))
            for name, questions, count in (
                ("train", split.train, size // 2),
                ("validation", split.validation, size),
            )
        }
        self.last_saved = time.monotonic()

    def seconds_owed(self) -> float:
        """How long the measurements still to come will take."""
        stage = self.state.stage
        points = sum(point > self.state.progress for point in MEASURING_POINTS)
        closing = len(self.validation) + len(self.mismatches)
        questions = points * sum(map(len, self.samples.values())) + closing
        return float(questions * stage["seconds_a_question"] + _SECONDS_TO_CLOSE)

    def keep_up(self) -> bool:
        """Measure and save if either is due; say whether the curves gained a point."""
        curve = self.state.stage["curve"]
        measured = curve[-1]["progress"] if curve else -1
        is_due = any(measured < point <= self.state.progress for point in MEASURING_POINTS)
        if is_due:
            self._measure()
        if is_due or time.monotonic() - self.last_saved > _SECONDS_BETWEEN_CHECKPOINTS:
            self.save()
        return is_due

    def finish(self) -> None:
        reader = reader_of(self.network, self.vectors)
        readings = read_all(reader, self.validation)
        if sum(bool(question.answers) for question in self.validation) >= FEWEST_QUESTIONS:
            mismatched = read_all(reader, self.mismatches)
            self.state.calibration = asdict(fit_calibration(readings, self.validation, mismatched))
        self.state.stage.update(validation=measure(readings, self.validation), finished=True)
        self._save_model()
        (self.folder / CHECKPOINT_FILE).unlink()

    def save(self) -> None:
        self._refuse_diverged_weights()
        self._save_model()
        save_checkpoint(self.folder, self.state, self.network, self.optimizer)
        self.last_saved = time.monotonic()

    def _measure(self) -> None:
        self._refuse_diverged_weights()
        began, state = time.monotonic(), self.state
        reader = reader_of(self.network, self.vectors)
        place = {"step": state.step, "questions_seen": state.questions_seen}
        figures = {name: measure(read_all(reader, s), s) for name, s in self.samples.items()}
        timing = {"minutes": round(state.seconds / 60, 2), "progress": state.progress}
        state.stage["curve"].append(place | timing | figures)
        stage_number = len(state.record["stages"]) - 1
        state.snapshots.append({"stage": stage_number, **place, "examples": snapshot(reader)})
        question_count = sum(map(len, self.samples.values()))
        state.stage["seconds_a_question"] = round((time.monotonic() - began) / question_count, 5)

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
