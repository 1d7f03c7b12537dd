import copy

import pytest

from qa_models import SpanScopeError, training_figure
from qa_models.figures.training import changes, stretches
from qa_models.model_folders.files import BUNDLED_MODELS, read_record, read_snapshots
from qa_models.viewer.replay import recorded_reading


@pytest.fixture
def record():
    """Its second stage has a new architecture, and is here followed by one with new data."""
    record = read_record(BUNDLED_MODELS / "match-lstm-cb")
    tuning = copy.deepcopy(record["stages"][-1])
    tuning["data"] |= {"name": "<quiz>.csv", "sha256": "0", "validation_questions": 1}
    record["stages"].append(tuning)
    return record


def test_a_line_breaks_where_the_data_or_the_architecture_changes(record):
    assert changes(record["stages"]) == ["", "new architecture", "", "new data"]
    lines = stretches(record["stages"])
    scores = [[point["validation"]["f1"] for point in stage["curve"]] for stage in record["stages"]]
    held_out = [[point["validation"]["f1"] for point in line.points] for line in lines]
    assert held_out == [scores[0], scores[1] + scores[2], scores[3]]
    seen = [point["questions_seen"] for line in lines for point in line.points]
    assert seen == sorted(seen)


def test_a_snapshot_that_does_not_fit_its_text_is_refused():
    example = read_snapshots(BUNDLED_MODELS / "match-lstm-cb")[0]["examples"][0]
    assert recorded_reading("run", example, ()).question == example["question"]
    example["attention"][0]["weights"].pop()
    with pytest.raises(SpanScopeError, match="do not fit"):
        recorded_reading("run", example, ())


def test_a_figure_has_each_runs_recorded_curves(tiny_run, load):
    figure = training_figure({"$mine^": tiny_run, "ours": load("bidaf")})
    figure.draw_without_rendering()
    [stage] = read_record(tiny_run)["stages"]
    held_out, trained_on = figure.axes[-1].lines[:2]
    assert list(held_out.get_ydata()) == [point["validation"]["f1"] for point in stage["curve"]]
    assert list(trained_on.get_ydata()) == [point["train"]["f1"] for point in stage["curve"]]
    assert len(figure.legends[0].get_texts()) == 4
    with pytest.raises(SpanScopeError, match="no record"):
        training_figure(tiny_run.parent)
