import csv
import io
import json

import numpy as np
import pytest

from qa_models.data.questions import GoldAnswer, Question
from qa_models.evaluation.intervals import bootstrap
from qa_models.evaluation.metrics import score_answer, score_predictions
from qa_models.evaluation.mistakes import mistake_kind
from qa_models.evaluation.predictions import Prediction
from qa_models.evaluation.results import mark_predictions, stored_dev_results
from qa_models.evaluation.summary import calibration, summarise
from qa_models.evaluation.tables import Bar, Filter, examples_csv, select_rows
from qa_models.evaluation.traits import question_type
from qa_models.model_folders.files import BUNDLED_MODELS, bundled_names
from qa_models.support.storage import sha256_of

TEXT = "Old Tom Reed sold red apples. Mia bought pears."
GOLD = (GoldAnswer("Tom Reed", 4),)
QUESTIONS = [
    Question("1", TEXT, "Who sold apples?", GOLD),
    Question("2", TEXT, "What did Mia buy?", (GoldAnswer("pears", 41),)),
    Question("3", TEXT, "Why?", ()),
    Question("4", TEXT, "=Who else?"),
]
RESULTS = mark_predictions(
    "quiz",
    QUESTIONS,
    {
        "a": [Prediction(text) for text in ("Tom Reed", "bought pears", "", "@home")],
        "b": [Prediction("-Mia"), Prediction("+pears"), None, Prediction("\t=1+1")],
    },
)


@pytest.mark.parametrize(
    ("prediction", "golds", "expected"),
    [
        ("The  Red, fox!", ["red fox"], (1, 1)),
        ("red red fox", ["red dog", "a red fox den"], (0, 2 / 3)),
        ("theatre", ["atre"], (0, 0)),
        ("", ["fox"], (0, 0)),
        ("", [], (1, 1)),
        ("fox", [], (0, 0)),
        (None, [], (0, 0)),
    ],
)
def test_scores_follow_squad(prediction, golds, expected):
    assert score_answer(prediction, golds) == pytest.approx(expected)


def test_a_missing_prediction_scores_zero_and_an_extra_one_is_ignored():
    assert score_predictions(QUESTIONS[:2], {"1": "Tom Reed", "9": "pears"}) == (50, 50)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("tom reed.", "right"),
        ("Old Tom Reed", "too long"),
        ("Reed", "too short"),
        ("Reed sold", "overlapping"),
        ("apples", "wrong place in the right sentence"),
        ("Mia", "wrong sentence"),
        ("", "abstained"),
        ("plums", "not in the passage"),
    ],
)
def test_kinds_of_error(text, kind):
    assert mistake_kind(QUESTIONS[0], Prediction(text)) == kind


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("in what year was it built", "what year"),
        ("in which town", "in which"),
        ("when he left who came", "when"),
        ("how does it fly", "how did"),
        ("about how many", "how many"),
        ("it was sold to whom", "who"),
        ("name the other river", "other"),
    ],
)
def test_question_types(question, kind):
    assert question_type(question.split()) == kind


def test_the_bootstrap_matches_the_normal_approximation():
    assert bootstrap([0, 100] * 200) == pytest.approx((50, 45.1, 54.9), abs=0.6)


def test_calibration_error_weighs_bins_by_size_and_skips_abstentions():
    probability, right = np.array([[0.95, 0.95, 1, 0.2, np.nan], [1, 0, 1, 0, 0]])
    error = calibration({"probability": probability, "exact_match": 100 * right})["expected_error"]
    assert error == pytest.approx((0.9 + 0.2) / 4)


def test_a_summary_scores_only_answered_questions():
    summary = summarise(RESULTS)
    assert (summary["questions"], summary["scored"]) == (4, 3)
    assert summary["models"]["a"]["f1"]["mean"] == pytest.approx(800 / 9)
    assert summary["differences"][0]["exact_match"]["mean"] == pytest.approx(100 / 3)
    groups = [(each["group"], each["count"]) for each in summary["slices"]["answer_length"]]
    assert groups == [("1", 1), ("2", 1)]
    assert sum(summary["distributions"]["question_length"].values()) == 4
    json.dumps(summary, allow_nan=False)


@pytest.mark.parametrize(
    ("wanted", "rows"),
    [
        (Filter(right="a", wrong="b"), [0, 2]),
        (Filter(bar=Bar("question_type", "who")), [0, 3]),
        (Filter(bar=Bar("mistake", "too long", "a")), [1]),
        (Filter(bar=Bar("mistake", "too long", "gone"), right="gone", wrong="b"), [0, 2]),
        (Filter(search=" MIA BUY"), [1]),
    ],
)
def test_filters(wanted, rows):
    assert select_rows(RESULTS, wanted) == rows


def test_a_spreadsheet_shows_answers_as_text():
    rows = list(csv.DictReader(io.StringIO(examples_csv(RESULTS, range(4)).decode("utf-8-sig"))))
    assert [row["b answer"] for row in rows] == ["'-Mia", "'+pears", "", "'\t=1+1"]
    assert (rows[3]["question"], rows[3]["a answer"]) == ("'=Who else?", "'@home")


@pytest.mark.parametrize("name", bundled_names())
def test_stored_scores_belong_to_the_shipped_weights(name):
    scores = json.loads((BUNDLED_MODELS / name / "scores.json").read_text())
    assert scores["weights_sha256"] == sha256_of(BUNDLED_MODELS / name / "model.safetensors")
    assert stored_dev_results().marks[name]["f1"].mean() == pytest.approx(scores["f1"], abs=0.01)
