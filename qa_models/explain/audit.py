"""The verdict over a dataset, and what the scores lose when attention is destroyed."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..attention.edits import Edit, Flatten, Shuffle
from ..attention.maps import DIRECTIONS
from ..data.questions import Question
from ..evaluation.intervals import bootstrap
from ..evaluation.metrics import score_question
from ..evaluation.predictions import predict
from ..reader import Reader
from .faithfulness import Verdict, verdict
from .importance import saliency
from .probe import Progress, network_engine, no_progress

DEFAULT_SAMPLE = 50


def audit(
    reader: Reader,
    questions: Sequence[Question],
    sample: int = DEFAULT_SAMPLE,
    limit: int | None = None,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """F1 covers all questions or a seeded `limit` of them; verdicts cost more, so a `sample`."""
    if limit is not None and limit < len(questions):
        questions = random.Random(0).sample(list(questions), limit)
    maps = network_engine(reader).maps
    chosen = random.Random(0).sample(list(questions), min(sample, len(questions)))
    verdicts: dict[str, list[Verdict]] = {direction: [] for direction in DIRECTIONS}
    for done, question in enumerate(chosen):
        progress("Verdicts", done / len(chosen))
        texts = question.passage, question.question
        measured = saliency(reader, *texts)
        for direction in DIRECTIONS:
            verdicts[direction].append(verdict(reader, *texts, direction, saliency=measured))

    answered = [question for question in questions if question.answers is not None]
    unedited = _f1_scores(reader, answered, None, progress)
    directions: dict[str, dict[str, Any]] = {}
    for direction in DIRECTIONS:
        used = any(spec.editable for spec in maps if spec.direction == direction)
        directions[direction] = {"used_by_model": used, **_summarise(verdicts[direction])}
        for name, edit in (("flattened", Flatten(direction)), ("shuffled", Shuffle(direction))):
            if used and answered:
                edited = _f1_scores(reader, answered, edit, progress)
                directions[direction][f"f1_{name}"] = bootstrap(edited)._asdict()
                directions[direction][f"f1_{name}_change"] = bootstrap(edited - unedited)._asdict()
    return {
        "model": reader.name,
        "questions": len(questions),
        "sample": len(chosen),
        "f1": bootstrap(unedited)._asdict() if answered else None,
        "directions": directions,
    }


def _f1_scores(
    reader: Reader, questions: Sequence[Question], edit: Edit | None, progress: Progress
) -> np.ndarray:
    stage = edit.describe((), ()) if edit else "Unedited answers"
    scores = np.empty(len(questions))
    for done, prediction in enumerate(predict(reader, questions, [edit] if edit else [])):
        progress(stage, done / len(questions))
        scores[done] = 100 * score_question(prediction.text, questions[done]).f1
    return scores


def _summarise(verdicts: list[Verdict]) -> dict[str, Any]:
    figures: dict[str, Sequence[float | None]] = {
        "occlusion_correlation": [each.occlusion_correlation for each in verdicts],
        "gradient_correlation": [each.gradient_correlation for each in verdicts],
        "harm_beyond_random": [
            each.attended_harm - each.random_harm
            for each in verdicts
            if each.attended_harm is not None and each.random_harm is not None
        ],
    }
    summary: dict[str, Any] = {"verdicts": dict(Counter(each.label for each in verdicts))}
    for name, values in figures.items():
        if defined := [value for value in values if value is not None]:
            summary[name] = bootstrap(defined)._asdict()
    return summary
