"""Over a dataset: the verdicts, the evidence, and what the scores lose when attention is edited."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ..attention.edits import Edit
from ..attention.maps import SIDES, in_words
from ..data.files import read_questions
from ..data.questions import Question, counted
from ..errors import InputError
from ..evaluation.display import format_interval
from ..evaluation.evaluate import Model, load_readers
from ..evaluation.metrics import score_question
from ..inquiry import Options
from ..reader import Reader
from ..support.defaults import AUDIT_SAMPLE
from ..support.progress import Progress, shown
from .answer_scorer import AnswerScorer
from .audit_result import Means, Part, Row, always_abstaining, beside_abstaining, means, texts_of
from .evidence import GoldSentence
from .faithfulness import judge
from .importance import measure_saliency
from .trials import TRIALS

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_BASELINES = {"even": "an even map", "overlap": "word overlap"}
_PARTS = "share", "first"
_EVIDENCE = [f"{whose}_{part}" for whose in ("evidence", *_BASELINES) for part in _PARTS]
_VERDICT = (
    *("needed", "points", "guess_points"),
    *("occlusion_correlation", "gradient_correlation", "harm_beyond_random"),
)
# A row's scores, each with its name and its label among a direction's figures under a trial.
_UNDER_TRIAL = {
    "f1": ("f1_{}", "F1, {}"),
    "f1_change": ("f1_{}_change", "  change"),
    "best_span_f1": ("best_span_f1_{}", ""),
    "best_span_f1_change": ("best_span_f1_{}_change", "  change in its best span"),
    "abstains": ("abstains_{}", "  abstains, %"),
}


class Audit(Means):
    """One reader's means or, for a list of readers, each one's under `models`."""

    columns = (
        *("model", "direction", "test", "answer", "exact_match", *_UNDER_TRIAL),
        *("label", *_VERDICT, *_EVIDENCE),
    )
    labels: ClassVar[Mapping[str, str]] = {
        "map": "Map",
        "needed": "Needed, %",
        "points": "Points at what matters, %",
        "guess_points": "  a model-free guess, %",
        **{
            name.format(test): label.format(test)
            for test in TRIALS
            for name, label in _UNDER_TRIAL.values()
            if label
        },
        "evidence_share": "On the gold sentence, %",
        "evidence_first": "Gold sentence first, %",
    }

    @property
    def models(self) -> Mapping[str, Mapping[str, Any]]:
        return self["models"] if "models" in self else {self["model"]: self}

    @property
    def summary(self) -> "pd.DataFrame":
        """A row for each direction and measure, and model of a list: the mean and 95% interval."""
        import pandas as pd

        rows = [
            {"model": model, "direction": direction, "measure": measure, **value}
            for model, own in self.models.items()
            for direction, figures in [(None, own), *_with_evidence(own).items()]
            for measure, value in figures.items()
            if isinstance(value, dict) and "mean" in value
        ]
        columns = ["direction", "measure", "mean", "low", "high"]
        return pd.DataFrame(rows, columns=["model", *columns] if "models" in self else columns)

    def figure(self) -> "Figure":
        """A Matplotlib figure, with a row for each model and map."""
        from .audit_figure import audit_figure

        maps = {model: _with_evidence(own) for model, own in self.models.items()}
        return audit_figure(maps, _BASELINES)

    def parts(self) -> Iterator[Part]:
        """A column holds the maps that look at one of the texts."""
        for model, own in self.models.items():
            for direction, figures in _with_evidence(own).items():
                name = in_words(direction) + ", derived" * (not figures["used_by_model"])
                heading = f"Looking at the {SIDES[direction][1]}"
                yield model * (len(self.models) > 1), heading, figures | {"map": name}
        for evidence in [own["evidence"] for own in self.models.values() if own["evidence"]][:1]:
            for whose, name in _BASELINES.items():
                figures = {f"evidence_{part}": evidence[f"{whose}_{part}"] for part in _PARTS}
                yield name, "Looking at the passage", figures

    def headline(self) -> str:
        last = "Ranges are 95% intervals." + beside_abstaining(next(iter(self.models.values())))
        return "\n".join([*map(_headline, self.models.values()), last])


def _with_evidence(own: Mapping[str, Any]) -> dict[str, Row]:
    evidence = own["evidence"] or {}
    return {
        direction: figures | (evidence if evidence.get("direction") == direction else {})
        for direction, figures in own["directions"].items()
    }


def _headline(own: Mapping[str, Any]) -> str:
    line = f"{own['model']}: F1 {format_interval(own['f1'], 1)} on {counted(own['questions'])}"
    if "abstains" in own:
        line += f", abstaining on {own['abstains']['mean']:.0f}%"
    line += f"; verdicts on {own['sample']}."
    if (evidence := own["evidence"]) and evidence["caveat"]:
        line += f" Its {in_words(evidence['direction'])} map was {evidence['caveat']}."
    return line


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
    if not (readers := load_readers(reader, device)):
        raise InputError("Choose at least one model.")
    rows, models = [], {}
    with shown(progress) as report:
        for name, each in readers.items():
            named = _prefixed(report, f"{name}: " * (len(readers) > 1))
            its_rows, figures = _audit(each, questions, judged, named)
            rows += [row | {"model": name} for row in its_rows]
            models[name] = {"model": name} | figures
    result = Audit(*models.values()) if isinstance(reader, Model) else Audit(models=models)
    result.rows = rows
    return result


def _prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda stage, share: progress(prefix + stage, share)


def _audit(
    reader: Reader, questions: Sequence[Question], judged: Sequence[Question], progress: Progress
) -> tuple[list[Row], Row]:
    """One reader's rows and their means."""
    can = reader.can
    tested = [each for each in can.directions if each in can.verdict]
    judged = judged if tested else []
    counted_direction = next((each for each in tested if SIDES[each][1] == "passage"), None)
    answered = [question for question in questions if question.answers is not None]
    rows = list(_verdict_rows(reader, judged, tested, progress))
    rows += (unedited := list(_scored_rows(reader, answered, progress, None, counted_direction)))
    directions = {}
    for direction in can.directions:
        labels = Counter(row["label"] for row in rows if row["direction"] == direction)
        figures = {"used_by_model": direction in can.edit, "verdicts": dict(labels)}
        directions[direction] = figures | means(rows, _VERDICT, direction=direction)
        for test, kind in TRIALS.items() if direction in can.edit else ():
            edited = list(_scored_rows(reader, answered, progress, kind(direction)))
            for row, was in zip(edited, unedited, strict=True):
                scores = [name for name in ("f1", "best_span_f1") if name in was and name in row]
                row |= {f"{name}_change": row[name] - was[name] for name in scores}
                rows.append(row | {"direction": direction, "test": test})
            for name, mean in means(edited, _UNDER_TRIAL).items():
                directions[direction][_UNDER_TRIAL[name][0].format(test)] = mean
    if evidence := means(unedited, _EVIDENCE):
        spec = next(each for each in reader.engine.maps if each.direction == counted_direction)
        count = sum("evidence_share" in row for row in unedited)
        evidence |= {"direction": counted_direction, "caveat": spec.caveat, "questions": count}
    sizes = {"questions": len(questions), "sample": len(judged), "f1": None}
    parts = {"directions": directions, "evidence": evidence or None}
    return rows, sizes | means(unedited, _UNDER_TRIAL) | always_abstaining(answered) | parts


def _verdict_rows(
    reader: Reader, questions: Sequence[Question], directions: Sequence[str], progress: Progress
) -> Iterator[Row]:
    for done, question in enumerate(questions):
        progress("Verdicts", done / len(questions))
        scorer = AnswerScorer(reader, question.asked, question.question)
        measured = measure_saliency(scorer)
        for direction in directions:
            judged = judge(scorer, direction, measured)
            attended, at_random = judged.attended_harm, judged.random_harm
            yield texts_of(question) | {
                "direction": direction,
                "answer": scorer.span.text,
                "test": "verdict",
                "label": judged.label,
                "needed": judged.needed,
                "points": judged.points,
                "guess_points": judged.pointing and judged.pointing.guess_points,
                "occlusion_correlation": judged.occlusion_correlation,
                "gradient_correlation": judged.gradient_correlation,
                "harm_beyond_random": None if attended is None else attended - (at_random or 0),
            }


def _scored_rows(
    reader: Reader,
    questions: Sequence[Question],
    progress: Progress,
    edit: Edit | None,
    counted_direction: str | None = None,
) -> Iterator[Row]:
    """With the evidence that the map of `counted_direction` finds."""
    stage = edit.describe() if edit else "Unedited answers"
    options = Options(attention=counted_direction is not None, edits=(edit,) if edit else ())
    if questions:
        progress(stage, 0)
    readings = reader.read_each([(q.asked, q.question) for q in questions], options)
    for done, (question, reading) in enumerate(zip(questions, readings, strict=True), 1):
        answer = reading.answer.text if reading.answer else ""
        row = texts_of(question) | {"direction": None, "test": "unedited", "answer": answer}
        row |= {name: 100.0 * x for name, x in score_question(answer, question)._asdict().items()}
        if reading.no_answer_probability is not None or reading.check:
            row["abstains"] = 100.0 * (reading.answer is None)
            if question.answers:
                row["best_span_f1"] = 100.0 * score_question(reading.outcome.span.text, question).f1
        if counted_direction and question.span:
            gold, weights = GoldSentence(question), reading.map(counted_direction).weights
            own = gold.evidence(weights.mean(axis=0), reading.passage_tokens)
            for whose, evidence in ({"evidence": own} | gold.baselines()).items():
                row |= {f"{whose}_{part}": value for part, value in evidence._asdict().items()}
        yield row
        progress(stage, done / len(questions))
