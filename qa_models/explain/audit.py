"""Over a dataset: the verdicts, the evidence, and what the scores lose when attention is edited."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..attention.edits import Edit
from ..attention.maps import SIDES
from ..data.files import read_questions
from ..data.questions import Question
from ..errors import InputError
from ..evaluation.evaluate import Model, load_readers
from ..evaluation.intervals import bootstrap, wilson
from ..evaluation.metrics import score_question
from ..inquiry import Options
from ..reader import Reader
from ..reading import Reading
from ..support.defaults import AUDIT_SAMPLE
from ..support.progress import Progress, shown
from .answer_scorer import AnswerScorer
from .audit_result import BASELINES, Audit, Row, texts_of
from .evidence import Evidence, GoldSentence
from .faithfulness import Verdict, judge
from .importance import measure_saliency
from .trials import TRIALS

_FINDINGS = "needed", "points", "guess_points"
_RATES = *_FINDINGS, "abstains", "evidence_first", "even_first", "overlap_first"
_VERDICT_FIGURES = "occlusion_correlation", "gradient_correlation", "harm_beyond_random"


def audit(
    reader: Model | Iterable[Model] | Mapping[str, Model],
    questions: Any,
    sample: int = AUDIT_SAMPLE,
    limit: int | None = None,
    progress: Progress | None = None,
    *,
    device: str = "auto",
) -> Audit:
    """Test one reader or several, given as to `evaluate`, on anything that `read_questions` takes.

    F1 and evidence cover all questions or a seeded `limit` of them; verdicts cost more, so a
    `sample`. Every reader gets the same questions.
    """
    if isinstance(questions, Iterator):
        questions = list(questions)
    if not (isinstance(questions, Sequence) and all(isinstance(q, Question) for q in questions)):
        questions = read_questions(questions)
    if sample < 0 or (limit is not None and limit < 0):
        raise InputError("An audit's sample and limit cannot be negative.")
    if limit is not None and limit < len(questions):
        questions = random.Random(0).sample(questions, limit)
    judged = random.Random(0).sample(questions, min(sample, len(questions)))
    readers = load_readers(reader, device)
    if not readers:
        raise InputError("Choose at least one model.")
    with shown(progress) as report:
        audits = {
            name: _Auditor(name, each, report, is_alone=len(readers) == 1).run(questions, judged)
            for name, each in readers.items()
        }
    if isinstance(reader, Model):
        return next(iter(audits.values()))
    result = Audit(models={name: dict(each) for name, each in audits.items()})
    result.rows = [row for each in audits.values() for row in each.rows]
    return result


@dataclass(frozen=True)
class _Auditor:
    name: str
    reader: Reader
    progress: Progress
    is_alone: bool

    @property
    def _judged_directions(self) -> list[str]:
        return [each for each in self.reader.can.directions if each in self.reader.can.verdict]

    @property
    def _passage_direction(self) -> str | None:
        """The one whose evidence is counted."""
        can = self.reader.can
        looking = (each for each in can.directions if SIDES[each][1] == "passage")
        return next((each for each in looking if each in can.verdict), None)

    def run(self, questions: Sequence[Question], judged: Sequence[Question]) -> Audit:
        can = self.reader.can
        judged = judged if self._judged_directions else []
        answered = [question for question in questions if question.answers is not None]
        rows = list(self._verdict_rows(judged))
        unedited = list(self._scored_rows(answered, None))
        rows += unedited
        for direction in (each for each in can.directions if each in can.edit):
            for test, kind in TRIALS.items():
                edited = self._scored_rows(answered, kind(direction))
                rows += (
                    row | {"direction": direction, "test": test} | _changes(was, row)
                    for row, was in zip(edited, unedited, strict=True)
                )
        result = Audit(
            model=self.name,
            questions=len(questions),
            sample=len(judged),
            f1=_mean(unedited, "f1"),
            **_means(unedited, ["abstains", "best_span_f1"]),
            directions={
                direction: {"used_by_model": direction in can.edit}
                | _summarise([row for row in rows if row["direction"] == direction])
                for direction in can.directions
            },
            evidence=self._summarise_evidence(unedited),
        )
        result.rows = [row | {"model": self.name} for row in rows]
        return result

    def _report(self, stage: str, share: float) -> None:
        self.progress(stage if self.is_alone else f"{self.name}: {stage}", share)

    def _verdict_rows(self, questions: Sequence[Question]) -> Iterator[Row]:
        for done, question in enumerate(questions):
            self._report("Verdicts", done / len(questions))
            scorer = AnswerScorer(self.reader, question.passage, question.question)
            measured = measure_saliency(scorer)
            for direction in self._judged_directions:
                place = texts_of(question) | {"direction": direction, "answer": scorer.span.text}
                yield place | _verdict_figures(judge(scorer, direction, measured))

    def _scored_rows(self, questions: Sequence[Question], edit: Edit | None) -> Iterator[Row]:
        stage = edit.describe() if edit else "Unedited answers"
        direction = None if edit else self._passage_direction
        options = Options(attention=direction is not None, edits=(edit,) if edit else ())
        if questions:
            self._report(stage, 0)
        readings = self.reader.read_each([(q.passage, q.question) for q in questions], options)
        for done, (question, reading) in enumerate(zip(questions, readings, strict=True), 1):
            row = texts_of(question) | {"direction": None, "test": "unedited"}
            if direction and question.span:
                row |= _evidence(question, reading, direction)
            yield row | _scores(question, reading)
            self._report(stage, done / len(questions))

    def _summarise_evidence(self, rows: Sequence[Row]) -> dict[str, Any] | None:
        rows = [row for row in rows if "evidence_share" in row]
        if not rows:
            return None
        direction = self._passage_direction
        spec = next(each for each in self.reader.engine.maps if each.direction == direction)
        return {"direction": direction, "caveat": spec.caveat, "questions": len(rows)} | _means(
            rows,
            [f"{whose}_{part}" for whose in ("evidence", *BASELINES) for part in Evidence._fields],
        )


def _scores(question: Question, reading: Reading) -> Row:
    answer = reading.answer.text if reading.answer else ""
    score = score_question(answer, question)
    row = {"answer": answer, "exact_match": 100.0 * score.exact_match, "f1": 100.0 * score.f1}
    if reading.no_answer_probability is not None:
        row["abstains"] = 100.0 * (reading.answer is None)
        if question.answers:
            row["best_span_f1"] = 100.0 * score_question(reading.candidates[0].text, question).f1
    return row


def _changes(was: Row, now: Row) -> Row:
    scores = (name for name in ("f1", "best_span_f1") if name in was and name in now)
    return {f"{name}_change": now[name] - was[name] for name in scores}


def _evidence(question: Question, reading: Reading, direction: str) -> Row:
    gold = GoldSentence(question)
    own = gold.evidence(reading.map(direction).weights.mean(axis=0), reading.passage_tokens)
    return {
        f"{whose}_{part}": value
        for whose, evidence in ({"evidence": own} | gold.baselines()).items()
        for part, value in evidence._asdict().items()
    }


def _verdict_figures(judged: Verdict) -> Row:
    attended, at_random = judged.attended_harm, judged.random_harm
    return {
        "test": "verdict",
        "label": judged.label,
        "needed": judged.needed,
        "points": judged.points,
        "guess_points": judged.pointing and judged.pointing.guess_points,
        "occlusion_correlation": judged.occlusion_correlation,
        "gradient_correlation": judged.gradient_correlation,
        "harm_beyond_random": None if attended is None else attended - (at_random or 0),
    }


def _summarise(rows: Sequence[Row]) -> dict[str, Any]:
    """One direction's figures. A finding's is the percentage of yes among all its verdicts."""
    verdicts = [row for row in rows if row["test"] == "verdict"]
    said_yes = [{name: 100.0 * (row[name] is True) for name in _FINDINGS} for row in verdicts]
    figures: dict[str, Any] = {"verdicts": dict(Counter(row["label"] for row in verdicts))}
    figures |= _means(said_yes, _FINDINGS) | _means(verdicts, _VERDICT_FIGURES)
    for test in TRIALS:
        edited = [row for row in rows if row["test"] == test]
        for score in ("f1", "abstains", "best_span_f1"):
            for part in ("", "_change"):
                if mean := _mean(edited, score + part):
                    figures[f"{score}_{test}{part}"] = mean
    return figures


def _means(rows: Sequence[Row], columns: Iterable[str]) -> dict[str, dict[str, float]]:
    return {column: mean for column in columns if (mean := _mean(rows, column))}


def _mean(rows: Sequence[Row], column: str) -> dict[str, float] | None:
    values = np.array([row.get(column) for row in rows], float)
    values = values[np.isfinite(values)]
    interval = wilson if column in _RATES else bootstrap
    return interval(values)._asdict() if len(values) else None
