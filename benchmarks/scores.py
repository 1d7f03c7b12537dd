"""Score bundled models on dev, and store the figures that `spanscope models` and the page show."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from qa_models import Reader
from qa_models.data.files import read_questions
from qa_models.data.questions import Question
from qa_models.evaluation.metrics import score_predictions
from qa_models.evaluation.predictions import Prediction, official_form, predict
from qa_models.evaluation.results import (
    DEV_RESULTS,
    mark_predictions,
    save_results,
    stored_dev_results,
)
from qa_models.evaluation.summary import calibration
from qa_models.evaluation.traits import Columns
from qa_models.model_folders.files import BUNDLED_MODELS, SCORES_FILE, WEIGHTS_FILE, bundled_names
from qa_models.support.storage import sha256_of, write_json

_CROWDED_QUESTIONS, _CROWD = 400, 10
_MISMATCHED_QUESTIONS = 2000
EVERYDAY_ENGLISH = Path(__file__).with_name("everyday_english.json")
EVERYDAY_FILES = EVERYDAY_ENGLISH, EVERYDAY_ENGLISH.with_name("everyday_unanswered.json")


def main(
    dev: Annotated[Path, typer.Argument(help="dev-v1.1.json")],
    unanswerable: Annotated[Path | None, typer.Option(help="A SQuAD 2.0 file.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="All bundled ones by default.")] = None,
) -> None:
    questions = read_questions(dev).questions
    for name in model or bundled_names():
        reader = Reader.load(name)
        predictions = list(predict(reader, questions))
        answers = official_form(questions, predictions)
        results = mark_predictions(dev.name, questions, {name: predictions})
        sample = random.Random(0).sample(questions, _CROWDED_QUESTIONS)
        scores: dict[str, Any] = {
            **score_predictions(questions, answers)._asdict(),
            "calibration_error": _error(results.marks[name]),
            "sample_f1": score_predictions(sample, answers).f1,
            "sample_f1_among_ten_paragraphs": _score(reader, among_others(sample, questions))["f1"],
        }
        if reader.ask(sample[0].passage, sample[0].question).no_answer_probability is not None:
            scores |= {
                "real_pairs": abstaining(questions, predictions),
                "abstains_on_mismatched_pairs": abstaining_on(reader, mismatched(questions))[
                    "abstains"
                ],
            }
            for file in (*EVERYDAY_FILES, *filter(None, [unanswerable])):
                scores[file.stem] = abstaining_on(reader, read_questions(file).questions)
        folder = BUNDLED_MODELS / name
        scores |= {
            "data_sha256": sha256_of(dev),
            "weights_sha256": sha256_of(folder / WEIGHTS_FILE),
        }
        write_json(folder / SCORES_FILE, scores)
        stored_dev_results.cache_clear()
        others = stored_dev_results().marks if DEV_RESULTS.exists() else {}
        save_results(replace(results, marks=others | results.marks), DEV_RESULTS)
        typer.echo(f"{name}: {scores}")


def among_others(sample: Sequence[Question], questions: Sequence[Question]) -> list[Question]:
    """Each question's paragraph at a random place among nine others of its article."""
    rng = random.Random(0)
    crowded = []
    for question in sample:
        article = dict.fromkeys(q.passage for q in questions if q.article == question.article)
        del article[question.passage]
        paragraphs = [question.passage, *rng.sample(list(article), _CROWD - 1)]
        rng.shuffle(paragraphs)
        crowded.append(replace(question, passage="\n\n".join(paragraphs)))
    return crowded


def mismatched(questions: Sequence[Question]) -> list[Question]:
    """Questions, each with a paragraph of another article."""
    rng = random.Random(0)
    return [
        replace(
            q, passage=next(o.passage for o in rng.sample(questions, 50) if o.article != q.article)
        )
        for q in rng.sample(questions, _MISMATCHED_QUESTIONS)
    ]


def abstaining(questions: Sequence[Question], predictions: Sequence[Prediction]) -> dict[str, Any]:
    """Scores, rates in percent, and how honest the two probabilities are."""
    guesses = {q.id: p.text or p.withheld for q, p in zip(questions, predictions, strict=True)}
    silent = np.array([not each.text for each in predictions])
    unanswerable = np.array([not each.answers for each in questions])
    figures: dict[str, Any] = {
        **score_predictions(questions, official_form(questions, predictions))._asdict(),
        "best_guess": score_predictions([q for q in questions if q.answers], guesses)._asdict(),
        "abstains": 100 * silent[~unanswerable].mean(),
    }
    if unanswerable.any():
        doubts = np.array([each.no_answer_probability for each in predictions])
        answers = mark_predictions("", questions, {"": predictions}).marks[""]
        figures |= {
            "abstains_on_unanswerable": 100 * silent[unanswerable].mean(),
            "area_under_roc": (doubts[unanswerable, None] > doubts[~unanswerable]).mean(),
            "calibration_error": _error(answers),
            "no_answer_calibration_error": _error(
                {"probability": doubts, "first_gold_match": unanswerable}
            ),
        }
    return figures


def abstaining_on(reader: Reader, questions: Sequence[Question]) -> dict[str, Any]:
    return abstaining(questions, list(predict(reader, questions)))


def _error(marks: Columns) -> float | None:
    """By the first gold answer, as the model was calibrated on questions that have one."""
    by_first_gold = marks | {"exact_match": 100 * marks["first_gold_match"]}
    return (calibration(by_first_gold) or {}).get("expected_error")


def _score(reader: Reader, questions: Sequence[Question]) -> dict[str, float]:
    answers = official_form(questions, list(predict(reader, questions)))
    return score_predictions(questions, answers)._asdict()


if __name__ == "__main__":
    typer.run(main)
