"""`Reading.figure`, and pictures for print."""

import itertools

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from qa_models import SpanScopeError
from qa_models.explain import Flatten
from qa_models.figures.drawing import draw_figure, draw_file
from qa_models.figures.layout import layout_of
from qa_models.figures.pane import Pane
from qa_models.figures.picture import Choices

from .support import PASSAGE, QUESTION

C2Q, Q2C = "context_to_question", "question_to_context"


@pytest.fixture(scope="module")
def reading(load):
    return load("bidaf").ask(PASSAGE, QUESTION)


def cells(axes):
    return np.asarray(axes.collections[0].get_array())


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.mark.parametrize("tokens", [range(5, 14), slice(5, 14), (5, 14)], ids=repr)
def test_a_figure_shows_the_chosen_map_and_tokens(reading, tokens):
    heatmap, _ = reading.figure(C2Q, tokens=tokens, scale=0.5).axes
    np.testing.assert_array_equal(cells(heatmap), reading.map(C2Q).weights[5:14].T)
    assert texts(heatmap.get_xticklabels()) == [each.text for each in reading.passage_tokens[5:14]]
    assert texts(heatmap.get_yticklabels()) == [each.text for each in reading.question_tokens]
    assert heatmap.collections[0].get_clim() == (0, 0.5)
    bold = [label for label in heatmap.get_xticklabels() if label.get_weight() == "bold"]
    assert texts(bold) == ["Clara", "Voss"]


def test_a_pair_is_drawn_on_the_callers_axes(load, reading):
    flat = load("bidaf").ask(PASSAGE, QUESTION, edits=[Flatten(C2Q)])
    figure = Figure(figsize=(7, 2))
    left, right = figure.subplots(1, 2)
    assert reading.figure(C2Q, ax=left, scale=1) is flat.figure(C2Q, ax=right, scale=1) is figure
    np.testing.assert_array_equal(cells(left), reading.map(C2Q).weights.T)
    np.testing.assert_allclose(cells(right), 1 / len(flat.question_tokens), rtol=1e-5)
    assert left.collections[0].get_clim() == right.collections[0].get_clim() == (0, 1)
    FigureCanvasAgg(figure).draw()
    boxes = [label.get_window_extent() for label in left.get_xticklabels()]
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


def test_two_maps_take_two_axes_or_share_one(reading):
    upper, lower, shared = Figure().subplots(3)
    reading.figure(ax=[upper, lower])
    reading.figure(ax=shared)
    for pair in ((upper, lower), shared.child_axes):
        np.testing.assert_array_equal(cells(pair[0]), reading.map(C2Q).weights.T)
        np.testing.assert_array_equal(cells(pair[1]), reading.map(Q2C).weights)


def test_a_flattened_map_is_pale(load):
    flat = load("bidaf").ask(PASSAGE, QUESTION, edits=[Flatten(C2Q)])
    heatmap = flat.figure(C2Q).axes[0]
    assert cells(heatmap).max() < 0.3 * heatmap.collections[0].get_clim()[1]


@pytest.mark.parametrize("model", ["bidaf-plus", "match-lstm-cb", "match-lstm-hmn", "bilinear"])
def test_every_kind_of_map_can_be_drawn(load, model):
    reading = load(model).ask(PASSAGE, QUESTION)
    heatmaps = reading.figure([found.name for found in reading.attention]).axes[::2]
    drawn = sorted(cells(axes).sum() for axes in heatmaps)
    assert drawn == pytest.approx(sorted(found.weights.sum() for found in reading.attention))


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"maps": "c2q"}, "no map called"),
        ({"maps": []}, "at least one"),
        ({"tokens": range(500, 600)}, "unbroken stretch"),
        ({"tokens": "Clara"}, "such as range"),
        ({"scale": 0}, "above 0"),
        ({"scale": "log"}, "above 0"),
        ({"ax": "left"}, "Matplotlib Axes"),
    ],
)
def test_a_mistake_is_named(reading, choices, cause):
    with pytest.raises(SpanScopeError, match=cause):
        reading.figure(**choices)


def test_a_long_panel_wraps_with_one_scale_and_holds_no_bitmap(load):
    before, after = (
        load("bidaf").ask(PASSAGE * 3, QUESTION, edits=edits) for edits in ([], [Flatten(C2Q)])
    )
    layout = layout_of([Pane("$a$", "", after, before)], Choices(version="change", contrast=2))
    lines = draw_figure(layout).axes[::4]
    change = (after.map(C2Q).weights - before.map(C2Q).weights).T
    assert len(lines) > 1
    np.testing.assert_array_equal(np.hstack([cells(axes) for axes in lines]), change)
    top = abs(change).max()
    assert {axes.collections[0].get_clim() for axes in lines} == {(-top, top)}
    assert b"/Subtype /Image" not in draw_file(layout, "pdf")
