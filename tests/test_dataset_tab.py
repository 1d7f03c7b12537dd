"""The Dataset tab's services, without a browser."""

import csv
import gc
import io
import json
import time
import weakref
from contextvars import copy_context

import pytest

from qa_models import evaluate
from qa_models.checking.checker import usual_checker
from qa_models.data.examples import bundled_examples
from qa_models.support.progress import no_progress
from qa_models.support.wording import FRONT_END
from qa_models.viewer import studies
from qa_models.viewer.checks import Checks
from qa_models.viewer.models import Models
from qa_models.viewer.services import services

from .support import EXAMPLES_FILE, PASSAGE

CHOICE = {"source": "file", "models": ["bidaf"]}
SHORT = "a.csv", f"passage,question\n{PASSAGE},Who?".encode()


@pytest.fixture
def models(load):
    return Models(load)


@pytest.fixture
def call(models):
    def on_the_page(name, **fields):
        FRONT_END.set("page")
        data = {"choice": CHOICE, "naming": {}} | fields
        return services()[f"dataset_{name}"](data, models, no_progress)

    return lambda name, **fields: copy_context().run(on_the_page, name, **fields)


def test_every_bar_of_a_half_labelled_file_lists_what_it_counts(call):
    table = io.StringIO()
    rows = [
        [each.passage, each.question, each.answers[0].text if number % 2 else ""]
        for number, each in enumerate(q for q in bundled_examples() if q.answers)
    ]
    csv.writer(table).writerows([["passage", "question", "answer"], *rows])
    key = call("open", file=("half.csv", table.getvalue().encode())).key
    call("run", key=key, label="bidaf")
    summary = call("overview", key=key).report["summary"]
    assert summary["scored"] == len(rows) // 2
    bars = [
        ({"trait": trait, "group": each["group"], "scored": True}, each["count"])
        for trait, groups in summary["slices"].items()
        for each in groups
    ]
    counts = summary["distributions"] | {"mistake": summary["models"]["bidaf"]["mistakes"]}
    for trait, groups in counts.items():
        bars += (({"trait": trait, "group": g, "model": "bidaf"}, n) for g, n in groups.items())
    for bar, count in bars:
        choice = CHOICE | {"bar": bar}
        assert call("page", key=key, choice=choice).matches == count
    bar, count = bars[0]
    saved = call("save", key=key, choice=CHOICE | {"bar": bar})
    assert saved.name == "half-examples.csv"
    assert len(list(csv.reader(io.StringIO(saved.content.decode())))) == count + 1


def test_all_visitors_files_share_a_budget_and_the_longest_unused_goes(call, models, monkeypatch):
    content = EXAMPLES_FILE.read_bytes()
    size = studies.Opened(studies.Upload("", content), studies.Study("", bundled_examples())).size()
    monkeypatch.setattr(studies, "_BYTES_KEPT", 2.5 * size)
    models.studies = studies.Studies()
    keys = [call("open", file=("examples.json", content)).key for _ in range(2)]
    call("overview", key=keys[0])
    keys.append(call("open", file=("examples.json", content)).key)
    assert [bool(call("overview", key=key)) for key in keys] == [1, 0, 1]


def test_a_file_goes_though_nobody_calls_again(call, models, monkeypatch):
    monkeypatch.setattr(studies, "_SECONDS_KEPT", 0.5)
    monkeypatch.setattr(studies, "_SECONDS_BETWEEN_SWEEPS", 0.05)
    models.studies = studies.Studies()
    key = call("open", file=SHORT).key
    file, deadline = weakref.ref(models.studies.opened(key).study), time.monotonic() + 30
    while file() and time.monotonic() < deadline:
        time.sleep(0.2)
        gc.collect()
    assert file() is None


def test_the_page_names_its_own_controls_and_no_flag(call):
    table = "id,passage,question,answer,label\n1,In 1931.,Who?,N/A,x\n1,In 1931.,When?,1931,x"
    refusal = call("open", file=("a.csv", table.encode()))
    assert refusal.cause.endswith("set the Id column to none.")
    assert call("overview", key=refusal.key) is None
    key = call("open", key=refusal.key, naming={"columns": {"id": ""}}).key
    call("run", key=key, label="bidaf")
    overview = call("overview", key=key)
    assert overview.problems[0].count("enter it as the text that means no answer") == 1
    assert overview.report["summary"]["notices"][0].endswith("Choose the Answer column.")
    with pytest.raises(ValueError, match="no longer on the server"):
        call("open", key="a guess")


def test_a_bad_file_leaves_the_earlier_one(call):
    key = call("open", file=SHORT).key
    with pytest.raises(ValueError, match="not valid JSON"):
        call("open", key=key, file=("bad.json", b"{"))
    call("run", key=key, label="bidaf")
    assert call("page", key=key).matches == 1


def test_an_edit_is_scored_beside_its_model_as_evaluate_scores_it(call, load):
    choice = {"source": "examples", "models": ["bidaf"], "edit": "context-to-question flattened"}
    for column in call("overview", choice=choice).pending:
        call("run", choice=choice, label=column.label)
    overview = call("overview", choice=choice)
    plain, edited = overview.columns
    assert (plain.model, edited.model, overview.pending) == ("bidaf", "bidaf", [])
    assert edited.label == "bidaf (context-to-question flattened)"
    assert len(overview.edits) == 6
    expected = evaluate(bundled_examples(), load("bidaf"), edits=edited.edits).summary["models"]
    scores = overview.report["summary"]["models"]
    assert scores[edited.label]["f1"] == expected["bidaf"]["f1"] != scores["bidaf"]["f1"]
    unfit = call("overview", choice=choice | {"edit": "answer-to-context cut"})
    assert (unfit.columns, unfit.pending) == ([plain], [])


@pytest.mark.hub
def test_the_check_makes_a_model_abstain_and_judges_a_files_responses(call, models):
    shop = ["The shop opens at nine.", "The owner is Petra Lind. She speaks Finnish."]
    asked = [("When does the shop open?", "at noon", "nine"), ("Who painted the sign?", "Bo", "-")]
    names = "user_input", "response", "reference"
    records = [dict(zip(names, each, strict=True), retrieved_contexts=shop) for each in asked]
    upload = "log.json", json.dumps(records).encode()
    key = call("open", file=upload, naming={"no_answer_text": "-"}).key
    choice = CHOICE | {"check": True}
    unoffered = call("overview", key=key, choice=choice)
    assert not unoffered.can_check
    assert [each.label for each in unoffered.pending] == ["bidaf", "responses"]

    models.checks = Checks(usual_checker("cpu"))
    for column in call("overview", key=key, choice=choice).pending:
        call("run", key=key, choice=choice, label=column.label)
    summary = call("overview", key=key, choice=choice).report["summary"]
    scores = {label: own["exact_match"]["mean"] for label, own in summary["models"].items()}
    assert scores == {"bidaf": 50, "bidaf (checked)": 100, "responses (checked)": 0}
    bar = {"trait": "finding", "group": "disputed", "model": "responses (checked)"}
    [row] = call("page", key=key, choice=choice | {"bar": bar}).rows
    assert "“nine”" in row.example.models["responses (checked)"].remark
    assert [each.text for each in row.documents] == shop
