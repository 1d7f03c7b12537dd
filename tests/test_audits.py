import json

import numpy as np
import pytest
import torch

from qa_models import Reader, SpanScopeError, evaluate, explain
from qa_models.attention.maps import DIRECTIONS
from qa_models.data.examples import bundled_examples
from qa_models.data.questions import GoldAnswer, Question
from qa_models.evaluation.intervals import wilson
from qa_models.explain import Cut, audit, audit_challenges

from .kinds import WRITERS, black_box
from .support import EXAMPLES_FILE

C2Q, Q2C = DIRECTIONS
# Sentences of 4, 5 and 7 tokens.
TRIP = "Ann left early. Bo took the ferry. The rest of us stayed home."
ASKED = Question("trip", TRIP, "Who took a ferry?", (GoldAnswer("Bo", TRIP.index("Bo")),))


def looking_at(word):
    """It answers Bo, and abstains if its map strays from `word`."""

    def predict(passage, question, tap):
        is_word = torch.tensor([each == word for each in passage])
        weights = tap.attend(Q2C, 30.0 * is_word)
        logits = torch.tensor([9.0 * (each == "Bo") for each in passage])
        return logits, logits, 40 - 60 * weights[is_word].sum()

    return Reader.wrap(predict, name=word)


def test_an_audit_edits_only_the_directions_that_the_model_uses(load):
    result = audit(load("match-lstm-c"), bundled_examples().questions, sample=3)
    used, derived = result["directions"].values()
    assert used["f1_flattened_change"]["high"] < 0
    change = used["f1_shuffled"]["mean"] - result["f1"]["mean"]
    assert used["f1_shuffled_change"]["mean"] == pytest.approx(change)
    assert "f1_flattened" not in derived
    assert sum(derived["verdicts"].values()) == 3


def test_an_audits_rows_add_up_to_its_summary(load):
    questions, stages = bundled_examples().questions[:6], set()
    result = explain.audit(load("bidaf"), questions, 1, progress=lambda s, _: stages.add(s))
    rows, summary = result.to_frame(), result.summary.set_index(["direction", "measure"])
    counts = {"flattened": 12, "shuffled": 12, "cut": 12, "unedited": 6, "verdict": 2}
    assert rows["test"].value_counts().to_dict() == counts
    cut = rows[(rows["test"] == "cut") & (rows["direction"] == DIRECTIONS[0])]
    assert list(cut["id"]) == [question.id for question in questions]
    mean, low, high = summary.loc[DIRECTIONS[0], "f1_cut_change"]
    assert low <= mean == pytest.approx(cut["f1_change"].mean()) and mean <= high < 0
    assert json.loads(json.dumps(result)) == result
    assert len(stages) == 8


def test_evidence_is_counted_beside_two_maps_that_need_no_model():
    rows = audit([looking_at("ferry"), looking_at("Ann")], [ASKED], 0).to_frame()
    right, wrong = rows[rows["test"] == "unedited"].itertuples()
    assert (right.model, right.evidence_first, wrong.evidence_first) == ("ferry", 100, 0)
    assert (right.evidence_share, wrong.evidence_share) == pytest.approx((100, 0), abs=1e-3)
    assert (wrong.even_share, wrong.even_first) == (100 * 5 / 16, 0)
    assert (wrong.overlap_share, wrong.overlap_first) == (100, 100)
    assert (right.passage, right.question, right.gold) == (TRIP, ASKED.question, ["Bo"])


def test_a_gold_answer_that_is_no_span_is_scored_but_has_no_sentence():
    reworded = Question("boat", TRIP, ASKED.question, (GoldAnswer("the boy Bo", None),))
    result = audit(looking_at("ferry"), [ASKED, reworded], 0)
    assert (result["questions"], result["evidence"]["questions"]) == (2, 1)


def test_abstaining_is_kept_apart_from_losing_the_span():
    flattened = audit(looking_at("ferry"), [ASKED], 0)["directions"][Q2C]
    names = "f1_flattened_change", "best_span_f1_flattened_change", "abstains_flattened"
    assert [flattened[name]["mean"] for name in names] == [-100, 0, 100]


def test_several_readers_give_one_table_and_one_figure(load):
    questions = bundled_examples().questions[:4]
    result = audit(["bilinear", load("bidaf"), Reader.wrap(black_box, name="$x^")], questions, 1)
    assert result.models["bidaf"] == audit(load("bidaf"), questions, 1)
    assert json.loads(json.dumps(result)) == result
    assert [*result.summary["model"].unique()] == ["bilinear", "bidaf", "$x^"]
    edited = evaluate(questions, "bilinear", edits=[Cut(Q2C)]).summary["models"]["bilinear"]
    assert result.models["bilinear"]["directions"][Q2C]["f1_cut"] == pytest.approx(edited["f1"])
    printed = str(result)
    assert "{" not in printed and "word overlap" in printed and printed.count("F1, cut") == 1

    figure = result.figure()
    figure.draw_without_rendering()
    drawn = figure.axes[0].containers[2].lines[0].get_xdata()
    cuts = result.summary.query("measure == 'f1_cut_change'")
    np.testing.assert_allclose(np.array(drawn, float), cuts["mean"])


def test_a_span_reader_and_a_writer_share_a_table():
    writer = WRITERS["encoder-decoder"]()
    result = audit(["bilinear", writer], [ASKED], 1)
    assert result.table()[2][1:] == [writer.name, "answer-to-question", "answer-to-context"]
    assert result.models[writer.name]["evidence"]["direction"] == "answer_to_context"
    assert set(audit_challenges(writer, [ASKED])["rival"]) == set(writer.can.directions)


@pytest.mark.parametrize("readers", [[], [3]])
def test_an_audit_needs_a_model(readers):
    with pytest.raises(SpanScopeError, match="model"):
        audit(readers, [ASKED])


@pytest.mark.hub
def test_a_map_that_was_trained_toward_the_evidence_says_so(load):
    result = audit(load("bidaf-context"), [ASKED], 0)
    labels = [label.get_text() for label in result.figure().axes[0].get_yticklabels()]
    assert "trained toward" in str(result) and "trained toward" in labels[1]


def test_a_rate_of_few_cases_claims_no_certainty():
    assert wilson([0, 0, 0]) == pytest.approx((0, 0, 56.15), abs=0.01)
    assert wilson([100] * 8 + [0] * 2) == pytest.approx((80, 49.02, 94.33), abs=0.01)


def test_an_audit_of_challenges_prints_as_a_table_and_has_its_texts():
    result = audit_challenges(Reader.wrap(black_box), [ASKED])
    found = result["reduction"]["found"]
    assert tuple(found.values()) == wilson([found["mean"]])
    assert "Words left, %" in str(result) and "{" not in str(result)
    assert set(result.to_frame()["question"]) == {ASKED.question}


def test_the_command_line_audits_several_models(spanscope, tmp_path):
    models = "--model", "bilinear", "--model", "bidaf"
    command = "audit", EXAMPLES_FILE, *models, "--sample", 0, "--limit", 3
    found = spanscope(*command, "--json").json["models"]
    expected = audit(["bilinear", "bidaf"], EXAMPLES_FILE, 0, 3).models
    assert {name: own["evidence"] for name, own in found.items()} == {
        name: own["evidence"] for name, own in expected.items()
    }
    assert spanscope(*command, "--figure", tmp_path / "audit.png").out.count("F1, cut") == 1
    assert (tmp_path / "audit.png").read_bytes().startswith(b"\x89PNG")
