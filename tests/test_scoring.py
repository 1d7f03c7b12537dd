"""`evaluate` in Python and on the command line."""

import json
import random
import shutil

import pytest

from qa_models import Reader, SpanScopeError, evaluate, explain, read_questions
from qa_models.data.questions import GoldAnswer, Question
from qa_models.evaluation.abstention import best_thresholds
from qa_models.evaluation.metrics import score_predictions
from qa_models.evaluation.predictions import Prediction
from qa_models.evaluation.tables import Filter, select_rows
from qa_models.text.language import is_foreign

from .kinds import black_box
from .support import ANSWER, PASSAGE, QUESTION

RECORDS = [
    {"id": 1, "context": PASSAGE, "question": QUESTION, "answer": ANSWER},
    {"id": 2, "context": PASSAGE, "question": "How deep is the sea?", "answer": "CANNOTANSWER"},
]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "q.json").write_text(json.dumps(RECORDS))
    return tmp_path / "q.json"


def test_a_frame_has_a_row_for_each_question_and_model(load):
    reader, stages = load("bidaf"), []
    unlabelled = {"id": 3, "context": PASSAGE, "question": "When?"}
    results = evaluate(
        [*RECORDS, unlabelled], [reader, reader], progress=lambda *told: stages.append(told)
    )
    frame = results.to_frame().set_index(["id", "model"])
    assert frame.loc["1", "bidaf-2"][["answer", "exact_match", "f1"]].tolist() == [ANSWER, 100, 100]
    assert frame.loc["2", "bidaf"]["kind"] == "answered the unanswerable"
    assert frame["f1"].isna().tolist() == [False] * 4 + [True] * 2
    assert frame["f1"].mean() == results.summary["models"]["bidaf"]["f1"]["mean"] == 50
    assert [share for _, share in stages] == [0, 0.5, 1]
    assert reader.name == "bidaf"
    assert "row 3 (id '3'): It has no answer" in results.notices[-1]


def test_results_display_as_a_table_of_text(load):
    results = evaluate(RECORDS, {"<b>": load("bidaf")})
    assert "50.0 (0.0 to 100.0)" in repr(results)
    assert "&lt;b&gt;" in results._repr_html_()
    assert "<b>" not in results._repr_html_()


@pytest.mark.parametrize("models", [[], [3], 3])
def test_models_that_are_none_are_refused(models):
    with pytest.raises(SpanScopeError, match="model"):
        evaluate(RECORDS, models)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"1": ANSWER, "2": "CANNOTANSWER"}),
        json.dumps({"1": [{"text": ANSWER}, {"text": "mill"}], "2": None}),
        json.dumps([{"id": 1, "prediction_text": ANSWER}, {"id": "2", "prediction_text": ""}]),
        f'{{"id": 1, "answer": ["{ANSWER}"]}}\r\n{{"id": 2.0, "answer": []}}\r\n',
    ],
)
def test_predictions_are_read_as_tools_write_them(data, content):
    (path := data.with_name("p.json")).write_text(content)
    assert evaluate(data, predictions=path).to_frame()["exact_match"].tolist() == [100, 100]


def test_predictions_follow_questions_that_have_no_ids(spanscope, tmp_path):
    data, saved = tmp_path / "q.csv", tmp_path / "p.json"
    rows = [f"{PASSAGE},{QUESTION},{ANSWER}", "Ann left at noon.,Who left at noon?,Ann"]

    def scored(rows):
        data.write_text("\n".join(["passage,question,answer", *rows]))
        return spanscope("evaluate", data, "--predictions", saved, "--json")

    data.write_text("\n".join(["passage,question,answer", *rows]))
    spanscope("predict", data, "--model", "bidaf", "--output", saved)
    for order in (rows, rows[::-1], rows[1:]):
        assert (scored(order).json["exact_match"], scored(order).json["notices"]) == (100, [])
    assert "other questions" in scored(["Bo stayed.,Who stayed?,Bo"]).mistake

    saved.write_text(json.dumps({"1": ANSWER, "2": "Ann"}))
    assert scored(rows).json["exact_match"] == 100
    assert "2 of 2 answers are not in their row's passage" in scored(rows[::-1]).err


def test_answerable_and_unanswerable_are_scored_apart(spanscope, data):
    stated = [
        {"id": 1, "prediction_text": ANSWER, "no_answer_probability": 0.2},
        {"id": 2, "prediction_text": "mill", "no_answer_probability": 0.4},
    ]
    (path := data.with_name("p.json")).write_text(json.dumps(stated))
    scores = spanscope("evaluate", data, "--predictions", path, "--json").json
    names = ("f1", "HasAns_f1", "NoAns_f1", "NoAns_total", "best_f1", "best_exact_thresh")
    assert [scores[name] for name in names] == [50, 100, 0, 1, 100, 0.2]
    assert "100.000 at 0.2" in spanscope("evaluate", data, "--predictions", path).out
    run = "evaluate", data, "--predictions", path, "--json", "--no-answer-threshold"
    assert [spanscope(*run, each).json["f1"] for each in ("0.2", "p=0.2", "0.1")] == [100, 100, 50]
    path.write_text(json.dumps({"1": ANSWER}))
    assert "predictions with a no_answer_probability" in spanscope(*run, "0.2").mistake


def test_a_gold_that_reads_like_no_answer_is_pointed_out():
    record = {"user_input": "Who?", "retrieved_contexts": [PASSAGE], "reference": "Unanswerable"}
    [notice] = evaluate([record | {"response": "Ann"}], responses=True).notices
    assert "One gold answer is 'Unanswerable'. If it means that there is none" in notice


@pytest.mark.parametrize("seed", range(5))
def test_no_threshold_beats_the_best_one(seed):
    draw = random.Random(seed)
    questions = [
        Question(str(n), "red fox", "Q?", draw.choice([(), (GoldAnswer("red fox", 0),)]))
        for n in range(30)
    ]
    spans = [
        (draw.choice(["red fox", "fox", "hen"]), 0.47 + draw.random() / 100) for _ in questions
    ]
    predictions = [
        Prediction("" if doubt > 0.5 else text, None, None, doubt, text) for text, doubt in spans
    ]

    def score_at(threshold):
        texts = {str(n): text * (doubt <= threshold) for n, (text, doubt) in enumerate(spans)}
        return score_predictions(questions, texts)._asdict()

    for metric, best in best_thresholds(questions, predictions).items():
        for threshold in (best["threshold"], float(str(best["rounded"]))):
            assert best["score"] == pytest.approx(score_at(threshold)[metric])
        assert len(str(best["rounded"])) < 10
        scores = [score_at(doubt)[metric] for _, doubt in [*spans, ("", 0)]]
        assert best["score"] == pytest.approx(max(scores))


def test_always_abstaining_stands_in_every_table(spanscope, data):
    (path := data.with_name("p.json")).write_text(json.dumps({"1": ANSWER, "2": ""}))
    folder = data.with_name("report")
    printed = spanscope("evaluate", data, "--predictions", path, "--report", folder).out
    assert "always abstaining 50.000" in " ".join(printed.split())
    assert '"who",1,"always abstaining",0.0,0.0' in (folder / "slices.csv").read_text("utf-8")
    assert "always abstaining" not in repr(evaluate(RECORDS[:1], predictions={"1": ""}))
    for audit in (explain.audit, explain.audit_challenges):
        assert "Always abstaining has F1 50.0" in str(audit(Reader.wrap(black_box), RECORDS, 2))
        assert "abstaining" not in str(audit(Reader.wrap(black_box), RECORDS[:1], 1))


def test_each_model_has_its_own_threshold_and_its_own_curve(spanscope, data, load):
    readers = {"$shy^": load("bidaf-plus"), "bold": load("bidaf-plus"), "plain": load("bidaf")}
    results = evaluate(RECORDS, readers, no_answer_threshold={"$shy^": 0, "bold": 1})
    answers = results.to_frame().groupby("model")["answer"].agg(lambda texts: sum(texts != ""))
    assert answers.to_dict() == {"$shy^": 0, "bold": 2, "plain": 2}
    figure = results.threshold_figure()
    figure.draw_without_rendering()
    best = results.summary["models"]["bold"]["best_threshold"]["f1"]
    assert max(figure.axes[0].lines[0].get_ydata()) == best["score"] == 100
    assert figure.legends[0].get_texts()[-1].get_text() == "always abstaining: 50.0"

    run = "evaluate", data, *["--model", "bidaf-plus"] * 2, "--json", "--no-answer-threshold"
    scores = spanscope(*run, 1, "--no-answer-threshold", "bidaf-plus-2=0").json["models"]
    assert [each["unanswerable"]["f1"]["mean"] for each in scores.values()] == [0, 100]
    assert "threshold for 'other'" in spanscope(*run, "other=0.5").mistake
    assert "MODEL=0.4" in spanscope(*run, "high").mistake


def test_any_gold_makes_an_answer_right_and_is_found_by_search(load):
    record = RECORDS[0] | {"answer": ["the architect Zed", ANSWER]}
    results = evaluate([record], load("bidaf"))
    error = results.summary["models"]["bidaf"]["calibration"]["expected_error"]
    assert error == pytest.approx(1 - results.to_frame()["probability"][0], abs=1e-6)
    assert select_rows(results, Filter(search="zed")) == [0]


def test_a_gold_that_normalises_to_nothing_does_not_reward_silence():
    record = {"id": "a", "context": "To Paris.", "question": "Where?", "answers": [".", "Paris"]}
    assert evaluate([record], predictions={"a": ""}).to_frame()["exact_match"].tolist() == [0]


@pytest.mark.parametrize(("start", "kind"), [(None, "too long"), (0, "wrong sentence")])
def test_a_gold_without_an_offset_may_be_any_occurrence(start, kind):
    record = {"id": "a", "context": "Leeds is big. Ida went to Leeds by bus.", "question": "Where?"}
    file = read_questions([record | {"answer": "Leeds", "answer_start": start}])
    for questions in (file, file[:1], file.to_frame()):
        rows = evaluate(questions, predictions={"a": "Leeds by bus"}).to_frame()
        assert rows["kind"].tolist() == [kind]


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Das Haus ist alt. Es steht in der Stadt.", True),
        ("La casa es grande y tiene un patio.", True),
        ("Qui a construit le pont?", True),
        ("这座桥是谁建的？", True),
        ("Who built the Arc de la Défense?", False),
        ("Los Angeles, El Paso, Las Vegas", False),
    ],
)
def test_other_languages_are_told_from_english(text, foreign):
    assert is_foreign(text) is foreign


def test_what_a_reading_warns_of_is_said_once_for_the_file(spanscope, tmp_path):
    long = " ".join(["red and"] * 12)
    rows = ["La casa es grande y tiene un patio.,Who?,casa"] * 2 + [f"It is {long}.,What?,{long}"]
    (data := tmp_path / "q.csv").write_text("\n".join(["passage,question,answer", *rows]))
    for command in (["evaluate"], ["predict", "--output", tmp_path / "p.json"]):
        told = spanscope(*command, data, "--model", "bidaf").err
        assert told.count("English") == 1
        assert "2 of 3 questions (such as id '1'): This model reads English" in told
        assert "1 of 3 questions (id '3'): The gold answer is longer than the 20 tokens" in told


def test_columns_are_named_on_the_command_line(spanscope, tmp_path):
    data = tmp_path / "q.csv"
    data.write_text(f"question,review,span\n{QUESTION},{PASSAGE},{ANSWER}\nWhy?,{PASSAGE},n/a")
    run = "evaluate", data, "--model", "bidaf", "--json"
    assert "found: 'question', 'review', 'span'" in spanscope(*run).mistake
    assert "ROLE=NAME" in spanscope(*run, "--column", "review").mistake
    run += "--column", "passage=review"
    assert "'span' looks like answers" in spanscope(*run).err
    run += "--column", "answer=span"
    assert "say so with --no-answer-text" in spanscope(*run).err
    scores = spanscope(*run, "--no-answer-text", "N/A").json
    assert (scores["HasAns_total"], scores["NoAns_total"]) == (1, 1)


def test_a_reused_report_folder_keeps_no_stale_predictions(spanscope, data):
    folder = data.with_name("report")
    run = "evaluate", data, "--report", folder
    spanscope(*run, *["--model", "bidaf"] * 3)
    (folder / "predictions-2024.json").write_text("mine")

    def kept():
        return {path.name.replace("predictions", "p") for path in folder.glob("*predictions*")}

    spanscope(*run, "--predictions", folder / "predictions.json")
    assert kept() == {"p.json", "report-p.json", "p-2024.json"}
    spanscope(*run, "--model", "bidaf")
    assert kept() == {"p.json", "p-2024.json"}


def test_predictions_never_replace_the_questions_or_the_model(spanscope, data, tiny_run):
    model = shutil.copytree(tiny_run, data.with_name("model"))
    data.with_name("twin.json").hardlink_to(data)
    for output in (data.with_name("twin.json"), model / "config.json"):
        before = output.read_bytes()
        refused = spanscope("predict", data, "--model", model, "--output", output)
        assert "is read by this command" in refused.mistake
        assert output.read_bytes() == before


SHOP = ["The shop opens at nine. It sells maps.", "The owner is Petra Lind. She speaks Finnish."]


@pytest.mark.hub
def test_another_systems_responses_are_scored_and_checked(spanscope, tmp_path):
    asked = [
        ("Who is the owner?", "Petra Lind", "Petra Lind"),
        ("When does the shop open?", "at noon", "nine"),
        ("Who founded the shop?", "Olaf Berg", "unanswerable"),
        ("Who painted the sign?", "I don't know.", "unanswerable"),
    ]
    names = "user_input", "response", "reference"
    records = [dict(zip(names, each, strict=True), retrieved_contexts=SHOP) for each in asked]
    (data := tmp_path / "run.json").write_text(json.dumps(records))
    run = "evaluate", data, "--no-answer-text", "unanswerable"
    assert spanscope(*run, "--json").json["findings"] == {}
    summary = spanscope(*run, "--check", "--json", "--report", tmp_path / "report").json
    shares = summary["findings"]["responses"]["shares"]
    assert (summary["exact_match"], summary["findings"]["responses"]["answers"]) == (50, 3)
    assert [each["count"] for each in shares.values()] == [1, 1, 1, 0]
    assert '"responses finding"' in (tmp_path / "report" / "examples.csv").read_text("utf-8")
    printed = spanscope(*run, "--check", "--column", "answer=").out
    assert "not said 1 33.3 (6.1 to 79.2)" in " ".join(printed.split())
    with pytest.raises(SpanScopeError, match="holds no responses"):
        evaluate(RECORDS, responses=True)


@pytest.mark.hub
def test_the_check_makes_a_model_abstain_in_every_command(spanscope, tmp_path, load):
    asked = {"Who is the owner?": ["Petra Lind"], "Who painted the sign?": []}
    records = [{"contexts": SHOP, "question": q, "answers": golds} for q, golds in asked.items()]
    (data := tmp_path / "q.json").write_text(json.dumps(records))
    rows = evaluate(data, load("bidaf"), check=True).to_frame()
    assert rows[["answer", "finding"]].values.tolist() == [
        ["Petra Lind", "supported"],
        ["", "not said"],
    ]
    assert rows["document"][0] == "Document 2"
    run = data, "--model", "bidaf", "--check"
    spanscope("predict", *run, "--output", tmp_path / "p.json")
    assert (
        evaluate(data, predictions=tmp_path / "p.json").summary["models"]["p"]["f1"]["mean"] == 100
    )
    audited = spanscope("audit", *run, "--sample", 0, "--json").json
    assert (audited["f1"]["mean"], audited["abstains"]["mean"]) == (100, 50)

    reader = load("bidaf-plus").with_check()
    best = evaluate(data, reader, no_answer_threshold=0).summary["models"]["bidaf-plus"]
    threshold, score = (best["best_threshold"]["f1"][name] for name in ("rounded", "score"))
    assert evaluate(data, reader, no_answer_threshold=threshold).to_frame()["f1"].mean() == score
