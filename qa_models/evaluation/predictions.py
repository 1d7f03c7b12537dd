"""A model's answers to a file of questions, and the official file that holds them."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..attention.edits import Edit
from ..data.files import read_text
from ..data.questions import Question
from ..engines.base import Options
from ..errors import DataError
from ..reader import Reader


class Prediction(NamedTuple):
    """`text` is empty for an abstention. A predictions file gives nothing but the text."""

    text: str
    start: int | None = None
    probability: float | None = None


def predict(
    reader: Reader, questions: Sequence[Question], edits: Sequence[Edit] = ()
) -> Iterator[Prediction]:
    """In the questions' order, holding only a chunk of readings at a time."""
    pairs = ((question.passage, question.question) for question in questions)
    for reading in reader.read_each(pairs, Options(attention=False, edits=tuple(edits))):
        span = reading.answer
        yield Prediction(span.text, span.start, span.probability) if span else Prediction("")


def official_form(
    questions: Sequence[Question], predictions: Sequence[Prediction | None]
) -> dict[str, str]:
    pairs = zip(questions, predictions, strict=True)
    return {question.id: prediction.text for question, prediction in pairs if prediction}


def read_predictions(path: Path, questions: Sequence[Question]) -> list[Prediction | None]:
    """None stands for a question that the file leaves out."""
    text = read_text(path)
    try:
        texts = json.loads(text)
    except (RecursionError, ValueError) as error:
        raise DataError(f"{path.name} is not valid JSON: {error}") from error
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise DataError(f"{path.name} must map each question's id to its answer's text.")
    return [Prediction(texts[q.id]) if q.id in texts else None for q in questions]
