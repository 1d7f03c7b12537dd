"""From questions and models to scores, in one call."""

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..attention.edits import Edit
from ..data.files import read_questions
from ..data.formats.json_text import read_json
from ..errors import InputError
from ..options import checked_options
from ..reader import Reader, add_reader
from ..support.defaults import DEFAULT_MODEL
from ..support.progress import Progress, shown
from .display import Table, as_html, as_plain_text, score_table
from .notices import (
    long_gold_notices,
    merge_notices,
    missing_notices,
    out_of_reach_notices,
    reading_notices,
)
from .predictions import Prediction, match_predictions, predict
from .results import Results, mark_predictions
from .summary import summarise
from .tables import long_rows

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Model = str | Path | Reader
_QUESTIONS_BETWEEN_REPORTS = 64


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Results):
    @cached_property
    def summary(self) -> dict[str, Any]:
        """Scores with their intervals, paired differences, slices and calibration."""
        return summarise(self)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each question and model. Scores run from 0 to 100."""
        import pandas as pd

        frame = pd.DataFrame(long_rows(self))
        numbers = ("exact_match", "f1", "contains_gold", "probability", "no_answer_probability")
        return frame.astype(dict.fromkeys(numbers, float) | {"start": "Int64"})

    def threshold_figure(self, metric: str = "f1") -> "Figure":
        """Each model's score as its no-answer threshold moves, beside always abstaining."""
        from .threshold_figure import threshold_figure

        return threshold_figure(self, metric)

    def _table(self) -> Table:
        return score_table(self.summary, digits=1)

    def _notes(self) -> list[str]:
        return [*filter(None, [self.read_as]), *self.notices]

    def __repr__(self) -> str:
        return as_plain_text(self._table(), self._notes())

    def _repr_html_(self) -> str:
        return as_html(self._table(), self._notes())


def evaluate(
    questions: Any,
    models: Model | Iterable[Model] | Mapping[str, Model] | None = None,
    *,
    predictions: Any = None,
    edits: Sequence[Edit] = (),
    max_answer_tokens: int | None = None,
    no_answer_threshold: float | Mapping[str, float] | None = None,
    prompt: str | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> Evaluation:
    """Score models, and `predictions` made elsewhere, on anything that `read_questions` takes.

    `no_answer_threshold` may be a dictionary that gives models their own, by name.
    """
    file = read_questions(questions)
    answers: dict[str, Sequence[Prediction | None]] = {}
    notices: dict[str, list[str]] = {}
    if predictions is not None:
        name = label = "predictions"
        said_of_file: list[str] = []
        if isinstance(predictions, str | os.PathLike):
            name, label = Path(predictions).stem, Path(predictions).name
            predictions, said_of_file = read_json(Path(predictions))
        answers[name], notices[name] = match_predictions(
            label, predictions, file, file.no_answer_texts
        )
        notices[name] += [f"{label}: {notice}" for notice in said_of_file]
        notices[name] += missing_notices(file, answers[name])
    if models is None:
        models = () if answers else DEFAULT_MODEL
    readers = load_readers(models, device)
    if not readers and not answers:
        raise InputError("Choose at least one model.")
    if taken := answers.keys() & readers.keys():
        raise InputError(f"The predictions and a model are both called {taken.pop()!r}.")
    thresholds = _by_model(no_answer_threshold, readers)
    choices: dict[str, Any] = {"max_answer_tokens": max_answer_tokens, "prompt": prompt}
    if not readers and (edits or (max_answer_tokens, no_answer_threshold, prompt) != (None,) * 3):
        raise InputError(
            "Edits, a cap, a threshold and a prompt apply to a model, not to stored predictions."
        )
    with shown(progress) as report:
        for earlier, (name, reader) in enumerate(readers.items()):
            coming = predict(
                reader, file, edits, no_answer_threshold=thresholds.get(name), **choices
            )
            found = []
            for done in range(len(file)):
                if done % max(1, _QUESTIONS_BETWEEN_REPORTS // reader.engine.cost_per_token) == 0:
                    share = (earlier + done / len(file)) / len(readers)
                    report(f"{name}: {done:,} of {len(file):,} questions", share)
                found.append(next(coming))
            answers[name] = found
            longest = max_answer_tokens or reader.can.longest_answer
            notices[name] = reading_notices(file, found)
            notices[name] += long_gold_notices(file, longest, reader.engine.tokenize)
        report("Scoring", 1)
        results = mark_predictions(file.name, file.questions, answers)
    said = [*file.notices, *out_of_reach_notices(file), *merge_notices(notices)]
    if file.problems and file is not questions:
        said.append(f"{len(file.problems):,} rows were not used in full. {file.problems[0]}")
    return Evaluation(
        file.name,
        results.traits,
        results.marks,
        file.questions,
        answers,
        (*said,),
        read_as=file.description,
    )


def _by_model(
    threshold: float | Mapping[str, float] | None, readers: Mapping[str, Reader]
) -> Mapping[str, float | None]:
    """All are checked before the first model runs."""
    thresholds = threshold if isinstance(threshold, Mapping) else dict.fromkeys(readers, threshold)
    for name, own in thresholds.items():
        if name not in readers:
            known = ", ".join(readers) or "none"
            raise InputError(f"There is a threshold for {name!r}, but the models are: {known}.")
        checked_options({"no_answer_threshold": own})
    return thresholds


def load_readers(
    models: Model | Iterable[Model] | Mapping[str, Model], device: str
) -> dict[str, Reader]:
    def load(model: Model) -> Reader:
        if not isinstance(model, Reader | str | os.PathLike):
            raise InputError(
                f"A model is a name, a folder or a Reader, not {type(model).__name__}."
            )
        # A copy, so that numbering a repeated name leaves the caller's reader alone.
        return copy(model) if isinstance(model, Reader) else Reader.load(model, device)

    if isinstance(models, Mapping):
        return {str(name): load(model) for name, model in models.items()}
    readers: dict[str, Reader] = {}
    for model in (
        [models] if isinstance(models, str) or not isinstance(models, Iterable) else models
    ):
        add_reader(readers, load(model))
    return readers
