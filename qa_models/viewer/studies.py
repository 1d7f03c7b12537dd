"""The sets of questions that Dataset can show, each with the results that it has so far."""

import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from cachetools import TTLCache
from msgspec import Struct

from ..attention.maps import in_words
from ..checking.checker import Checker
from ..data.download import downloaded
from ..data.examples import bundled_examples
from ..data.files import QuestionFile, read_questions
from ..errors import InputError
from ..evaluation.evaluate import evaluate
from ..evaluation.notices import merge_notices
from ..evaluation.results import Results, stored_dev_results
from ..explain.trials import TRIALS
from ..reader import Reader
from ..support import jobs, limits
from ..support.devices import batch_scale
from ..support.progress import Progress
from .calls import Data, Upload

DEV = "dev-v1.1"
# For all visitors' files together. The one that was used longest ago makes room.
_BYTES_KEPT, _SECONDS_KEPT, _SECONDS_BETWEEN_SWEEPS = 500_000_000, 3600, 30
# Roughly what a question takes besides its text, with a few models' answers.
_BYTES_FOR_A_QUESTION = 2000
_CHARACTERS_IN_TOKEN, _COST_OF_A_CHECK = 5, 1000


class Column(Struct, frozen=True):
    """One set of answers. With no `model`, they are the responses that the file holds."""

    label: str
    model: str
    edits: tuple[Data, ...] = ()
    is_checked: bool = False


def edits_for(reader: Reader) -> dict[str, Data]:
    """Those that fit every text, by their names on the page."""
    return {
        f"{in_words(direction)} {name}": kind(direction).to_dict()
        for direction in reader.can.edit
        for name, kind in TRIALS.items()
    }


@dataclass
class Study:
    """`results` go by a column's label. Stored ones have marks alone, and may lack their `file`."""

    name: str
    file: QuestionFile | None
    results: dict[str, Results] = field(default_factory=dict)

    @property
    def questions(self) -> QuestionFile:
        if self.file is None:
            raise InputError("The stored results come without text; fetch SQuAD dev first.")
        return self.file

    def run(
        self, column: Column, reader: Reader | None, checker: Checker | None, progress: Progress
    ) -> None:
        """Does nothing if the column has its answers."""
        if column.label in self.results and self.results[column.label].predictions:
            return
        file, check = self.questions, column.is_checked and checker
        tokens = sum(len(each.passage) + len(each.question) for each in file) / _CHARACTERS_IN_TOKEN
        cost = tokens * reader.engine.cost_per_token if reader else 0
        cost += column.is_checked * _COST_OF_A_CHECK * len(file)
        runner = reader or check
        if runner and cost > (limit := limits.FILE_COST * batch_scale(runner.device)):
            raise InputError(
                f"This would take too long here: {column.label} would read {len(file):,} "
                f"questions, and the limit is {int(len(file) * limit / cost):,} of this "
                "length. Open fewer, choose a smaller model, or run spanscope evaluate."
            )
        jobs.expect(cost)
        edits: Any = column.edits
        found = evaluate(
            file,
            {column.label: reader} if reader else (),
            responses=not reader,
            check=check or False,
            edits=edits,
            progress=progress,
        )
        [marks], [answers] = found.marks.values(), found.predictions.values()
        named = replace(found, marks={column.label: marks}, predictions={column.label: answers})
        self.results[column.label] = named

    def part(self, rows: Sequence[int]) -> "Study":
        """Some of the questions, with no results yet."""
        questions = [self.questions[row] for row in rows]
        return Study(self.name, replace(self.questions, questions=questions))

    def joined(self, columns: Sequence[Column]) -> Results:
        parts = {column.label: self.results[column.label] for column in columns}
        run = {label: part for label, part in parts.items() if part.predictions}
        return Results(
            self.name,
            parts[columns[0].label].traits,
            {label: part.marks[label] for label, part in parts.items()},
            self.file or (),
            {label: part.predictions[label] for label, part in run.items()},
            tuple(merge_notices({label: part.notices for label, part in run.items()})),
        )


class Opened(NamedTuple):
    """The bytes are kept, so that other columns can be chosen after a reload."""

    upload: Upload
    study: Study | None

    def size(self) -> int:
        questions = (self.study and self.study.file) or ()
        texts = {text for each in questions for text in (each.passage, each.question)}
        size = len(self.upload.content) + sum(map(len, texts))
        return min(_BYTES_KEPT, size + _BYTES_FOR_A_QUESTION * (1 + len(questions)))


class Studies:
    """Results on the public questions are shared. A file is in memory, under a secret key."""

    def __init__(self) -> None:
        self._files: TTLCache[str, Opened] = TTLCache(
            _BYTES_KEPT, _SECONDS_KEPT, getsizeof=Opened.size
        )
        self._lock, self._is_sweeping = threading.RLock(), False

    @cached_property
    def _public(self) -> Mapping[str, Study]:
        stored = stored_dev_results()
        return {
            "dev": Study(stored.name, None, dict.fromkeys(stored.marks, stored)),
            "examples": Study("Bundled examples", bundled_examples()),
        }

    def find(self, source: str, key: str) -> Study | None:
        if source == "file":
            opened = self.opened(key)
            return opened.study if opened else None
        study = self._public[source]
        if study.file is None and (path := downloaded(DEV)):
            study.file = read_questions(path)
        return study

    def keep(self, opened: Opened) -> str:
        """Each reading of a file has its own key, so no result can pass for another's."""
        with self._lock:
            self._files[key := secrets.token_urlsafe()] = opened
            if not self._is_sweeping:
                self._sweep()
        return key

    def opened(self, key: str) -> Opened | None:
        with self._lock:
            if opened := self._files.get(key):
                self._files[key] = opened  # Its hour starts again.
            return opened

    def _sweep(self) -> None:
        """The cache drops a file only when it is next used, which on an idle server is never."""
        with self._lock:
            self._files.expire()
            self._is_sweeping = bool(self._files)
            if self._is_sweeping:
                timer = threading.Timer(_SECONDS_BETWEEN_SWEEPS, self._sweep)
                timer.daemon = True
                timer.start()
