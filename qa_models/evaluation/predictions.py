"""A model's answers to a file of questions, and the files that hold such answers."""

import hashlib
import json
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..attention.edits import Edit
from ..checking.checker import Checker
from ..checking.wording import is_refusal
from ..data.cells import as_text, is_blank
from ..data.files import QuestionFile
from ..data.questions import Question
from ..data.remedies import name_column
from ..errors import DataError, InputError
from ..findings import Check, Support
from ..inquiry import Options
from ..reader import Reader
from ..reading import Reading

_ID_KEYS = ("id", "qid", "question_id")
_TEXT_KEYS = ("prediction_text", "prediction", "predicted_answer", "answer", "text")
_FINGERPRINTS = "question fingerprints"


class Prediction(NamedTuple):
    """`text` is empty for an abstention. A predictions file may give nothing but the text."""

    text: str
    start: int | None = None
    probability: float | None = None
    no_answer_probability: float | None = None
    withheld: str = ""
    """What a model that abstained would answer under a higher threshold."""
    notices: tuple[str, ...] = ()
    written: bool = False
    document: str | None = None
    finding: Support | None = None
    """The check's, of the answer that was given. If that is "not said", a reader withdrew it."""
    remark: str | None = None
    """The finding in words."""


def predict(
    reader: Reader, questions: Sequence[Question], edits: Sequence[Edit] = (), **choices: Any
) -> Iterator[Prediction]:
    """In the questions' order, a chunk of readings at a time. `choices` are those of `ask`."""
    pairs = ((question.asked, question.question) for question in questions)
    options = Options.of(edits=edits, **choices).changed(attention=False)
    return map(_of_reading, reader.read_each(pairs, options))


def _of_reading(reading: Reading) -> Prediction:
    best, check = reading.outcome.span, reading.check
    doubt, is_written = reading.no_answer_probability, reading.outcome.is_written
    found = Prediction("", None, None, doubt, notices=reading.notices)
    if reading.answer:
        found = found._replace(text=best.text, start=best.start, probability=best.probability)
        found = found._replace(written=is_written, document=best.document)
    if reading.answer or reading.is_overruled:
        return _with_finding(found, check) if check else found
    if check and doubt is not None:
        # So that the best threshold counts only the guesses that the check would let through.
        guess = reading.reader.checker.check(reading.inquiry.passage, reading.question, best)
        if guess.finding == "not said":
            return found
    return found._replace(withheld=best.text)


def _with_finding(prediction: Prediction, check: Check) -> Prediction:
    notices = *prediction.notices, *[check.summary] * check.missing
    return prediction._replace(finding=check.finding, remark=check.remark, notices=notices)


def checked(
    checker: Checker, question: Question, prediction: Prediction | None
) -> Prediction | None:
    """An answer that was made elsewhere gets its finding, and is scored as it stands."""
    if prediction is None or not prediction.text:
        return prediction
    try:
        return _with_finding(
            prediction, checker.check(question.asked, question.question, prediction.text)
        )
    except InputError as error:
        return prediction._replace(finding="can't tell", notices=(str(error),))


def with_threshold(prediction: Prediction | None, threshold: float) -> Prediction | None:
    """A saved answer is withheld as its model would have withheld it."""
    if prediction is None or (prediction.no_answer_probability or 0) <= threshold:
        return prediction
    return prediction._replace(text="", withheld=prediction.text)


def responses_in(file: QuestionFile) -> list[Prediction | None]:
    """Another system's answers. One such as "I don't know" is an abstention."""
    if not any(each.response for each in file):
        raise DataError(f"{file.name} holds no responses. {name_column('response')}")

    def of(text: str) -> Prediction:
        declines = text.strip().lower() in file.no_answer_texts or is_refusal(text)
        return Prediction("" if declines else text, written=True)

    return [None if each.response is None else of(each.response) for each in file]


def official_form(
    questions: Sequence[Question], predictions: Sequence[Prediction | None]
) -> dict[str, str]:
    pairs = zip(questions, predictions, strict=True)
    return {question.id: prediction.text for question, prediction in pairs if prediction}


def predictions_file(
    questions: Sequence[Question], predictions: Sequence[Prediction | None]
) -> bytes:
    """`{id: text}`. A row's number changes when its file is sorted, so it gets a fingerprint."""
    answers = official_form(questions, predictions)
    numbered = [each for each in questions if each.is_numbered and each.id in answers]
    if numbered:
        answers[_FINGERPRINTS] = " ".join(f"{each.id}={_fingerprint(each)}" for each in numbered)
    return json.dumps(answers, indent=1).encode() + b"\n"


def _fingerprint(question: Question) -> str:
    """Of its words, so that saving the file with other line ends changes nothing."""
    words = unicodedata.normalize("NFC", f"{question.passage} {question.question}").split()
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:12]


def match_predictions(
    name: str, content: Any, questions: Sequence[Question], no_answer_texts: Collection[str] = ()
) -> tuple[list[Prediction | None], list[str]]:
    """From `{id: text}`, or from records with an id and a text as Hugging Face's metric takes.

    It also gives the notices.
    """
    by_id: dict[str, Prediction] = {}
    try:
        for key, value in _entries(content, {question.id for question in questions}):
            prediction = _prediction(value)
            if prediction.text.strip().lower() in no_answer_texts:
                prediction = prediction._replace(text="")
            if by_id.setdefault(as_text(key), prediction).text != prediction.text:
                raise DataError(f"{name} has two different answers for the id {as_text(key)!r}.")
    except TypeError as error:
        raise DataError(
            f"{name} must map each question's id to its answer's text, "
            'or list records with an "id" and a "prediction_text".'
        ) from error
    listed = by_id.pop(_FINGERPRINTS, Prediction("")).text.split()
    by_text = {
        mark: by_id.pop(key, None) for key, _, mark in (each.partition("=") for each in listed)
    }
    matched = [
        (by_text.get(_fingerprint(each)) if by_text else None)
        or by_id.get(each.id)
        or by_id.get(f"{each.id}.0")
        for each in questions
    ]
    if by_text and not any(matched):
        raise DataError(f"{name} answers other questions than these.")
    numbered = [(q, found) for q, found in zip(questions, matched, strict=True) if q.is_numbered]
    if by_text or not numbered:
        return matched, []
    notice = (
        f"{name} is matched by row number, so its scores are wrong if rows have since been "
        "sorted, added or removed."
    )
    if strays := sum(bool(found and found.text not in q.passage) for q, found in numbered):
        notice += f" {strays:,} of {len(numbered):,} answers are not in their row's passage."
    return matched, [notice]


def _entries(content: Any, ids: Collection[str]) -> Iterable[tuple[Any, Any]]:
    if isinstance(content, Mapping):
        if isinstance(content.get("predictions"), Mapping | list):
            content = content["predictions"]
        elif content.keys() == {"answer", "sp"}:  # HotpotQA's, with the supporting facts.
            content = content["answer"]
        elif "id" in content and not content.keys().isdisjoint(_TEXT_KEYS):
            content = [content]
    if isinstance(content, Mapping):
        return content.items()
    return ((_id_of(record, ids), record) for record in content)


def _id_of(record: Any, ids: Collection[str]) -> Any:
    """CoQA names a question by its story and its turn."""
    key = _field(record, _ID_KEYS)
    with_turn = f"{as_text(key)}_{as_text(record.get('turn_id'))}"
    return with_turn if with_turn in ids else key


def _prediction(value: Any) -> Prediction:
    """Of a list of candidates, the first."""
    doubt = value.get("no_answer_probability") if isinstance(value, Mapping) else None
    while isinstance(value, Mapping | list):
        value = _field(value, _TEXT_KEYS) if isinstance(value, Mapping) else next(iter(value), "")
    if not isinstance(value, str | int | float | None):
        raise TypeError
    is_stated = isinstance(doubt, int | float) and not is_blank(doubt)
    text = value if isinstance(value, str) else as_text(value)
    return Prediction(text, no_answer_probability=doubt if is_stated else None)


def _field(record: Any, names: Sequence[str]) -> Any:
    for name in names:
        if isinstance(record, Mapping) and name in record:
            return record[name]
    raise TypeError
