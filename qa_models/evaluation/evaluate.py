"""From questions and models to scores, in one call."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..attention.edits import Edit
from ..checking.checker import Checker, usual_checker
from ..data.files import QuestionFile, read_questions
from ..data.formats.json_text import read_json
from ..errors import InputError
from ..options import checked_options
from ..reader import Reader, add_reader
from ..support.defaults import DEFAULT_MODEL
from ..support.devices import choose_device
from ..support.progress import Progress, shown
from .abstention import sweep
from .display import as_html, as_plain_text, summary_tables
from .notices import (
    long_gold_notices,
    merge_notices,
    missing_notices,
    out_of_reach_notices,
    reading_notices,
)
from .predictions import (
    Prediction,
    checked,
    match_predictions,
    predict,
    responses_in,
    with_threshold,
)
from .results import Results, mark_predictions
from .summary import summarise
from .tables import long_rows

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Model = str | Path | Reader
RESPONSES = "responses"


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

    def _notes(self) -> list[str]:
        return [*filter(None, [self.read_as]), *self.notices]

    def __repr__(self) -> str:
        return as_plain_text(summary_tables(self.summary, digits=1), self._notes())

    def _repr_html_(self) -> str:
        return as_html(summary_tables(self.summary, digits=1), self._notes())


def evaluate(
    questions: Any,
    models: Model | Iterable[Model] | Mapping[str, Model] | None = None,
    *,
    predictions: Any = None,
    responses: bool = False,
    check: bool | Checker = False,
    edits: Sequence[Edit] = (),
    max_answer_tokens: int | None = None,
    no_answer_threshold: float | Mapping[str, float] | None = None,
    prompt: str | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> Evaluation:
    """Score models, and `predictions` made elsewhere, on anything that `read_questions` takes.

    With `responses`, it scores another system's answers that the file holds. With `check`, every
    answer gets a finding, and a model abstains where that is "not said".
    `no_answer_threshold` may be a dictionary that gives models their own, by name.
    """
    file = read_questions(questions)
    answers, notices = _made_elsewhere(file, predictions, responses)
    if models is None:
        models = () if answers else DEFAULT_MODEL
    readers = load_readers(models, device)
    if not readers and not answers:
        raise InputError("Choose at least one model.")
    if taken := answers.keys() & readers.keys():
        raise InputError(f"The predictions and a model are both called {taken.pop()!r}.")
    doubting = [name for name, its in answers.items() if sweep(file.questions, its)]
    thresholds = _by_model(no_answer_threshold, [*doubting, *readers])
    for name in doubting:
        if (threshold := thresholds.get(name)) is not None:
            answers[name] = [with_threshold(each, threshold) for each in answers[name]]
    choices: dict[str, Any] = {"max_answer_tokens": max_answer_tokens, "prompt": prompt}
    if not readers and (edits or (max_answer_tokens, prompt) != (None, None)):
        raise InputError("Edits, a cap and a prompt apply to a model, not to stored predictions.")
    coming: dict[str, Iterator[Prediction | None]] = {}
    if check:
        checker = usual_checker(str(choose_device(device))) if check is True else check
        checker.load(checker.answers)
        readers = {name: reader.with_check(checker) for name, reader in readers.items()}
        coming = {name: map(partial(checked, checker), file, its) for name, its in answers.items()}
    for name, reader in readers.items():
        coming[name] = predict(
            reader, file, edits, no_answer_threshold=thresholds.get(name), **choices
        )
    with shown(progress) as report:
        for earlier, (name, its) in enumerate(coming.items()):
            step = _questions_between_reports(readers.get(name))
            found = []
            for done in range(len(file)):
                if done % step == 0:
                    share = (earlier + done / len(file)) / len(coming)
                    report(f"{name}: {done:,} of {len(file):,} questions", share)
                found.append(next(its))
            answers[name] = found
            notices[name] = [*notices.get(name, ()), *reading_notices(file, found)]
        for name, reader in readers.items():
            longest = max_answer_tokens or reader.can.longest_answer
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


def _questions_between_reports(reader: Reader | None) -> int:
    return max(1, 64 // reader.engine.cost_per_token) if reader and not reader.checker else 1


def _made_elsewhere(
    file: QuestionFile, predictions: Any, responses: bool
) -> tuple[dict[str, list[Prediction | None]], dict[str, list[str]]]:
    """Each set of answers, and its notices."""
    answers, notices = {}, {}
    if predictions is not None:
        name = label = "predictions"
        said_of_file: list[str] = []
        if isinstance(predictions, str | os.PathLike):
            name, label = Path(predictions).stem, Path(predictions).name
            predictions, said_of_file = read_json(Path(predictions))
        if responses and name == RESPONSES:
            name = label
        answers[name], said = match_predictions(label, predictions, file, file.no_answer_texts)
        notices[name] = said + [f"{label}: {notice}" for notice in said_of_file]
    if responses:
        answers[RESPONSES], notices[RESPONSES] = responses_in(file), []
    return answers, {name: notices[name] + missing_notices(file, answers[name]) for name in answers}


def _by_model(
    threshold: float | Mapping[str, float] | None, models: Sequence[str]
) -> Mapping[str, float | None]:
    """All are checked before the first model runs."""
    if threshold is not None and not models:
        raise InputError(
            "A threshold applies to a model, or to predictions with a no_answer_probability."
        )
    thresholds = threshold if isinstance(threshold, Mapping) else dict.fromkeys(models, threshold)
    for name, own in thresholds.items():
        if name not in models:
            known = ", ".join(models)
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
