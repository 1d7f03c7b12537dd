"""A map over an axis that the core has never heard of, and maps with a heads axis."""

import numpy as np
import pytest
import torch

from qa_models import Reader, SpanScopeError
from qa_models.explain import Block, Cut, Flatten, head_effect, heads, verdict, work_out
from qa_models.figures.layout import layout_of
from qa_models.figures.pane import lone_pane
from qa_models.viewer.state import State
from qa_models.viewer.view import view_of

from .kinds import HEADED, Headed, letter_reader, network
from .support import PASSAGE, QUESTION, assert_same

ASKED, WITHIN = (PASSAGE, QUESTION), "context_to_context"


def test_a_map_over_a_new_axis_is_read_edited_and_drawn(tmp_path):
    reader = letter_reader()
    plain = reader.ask(PASSAGE, "Who?")
    assert plain.map("spelling").weights.shape == (len(plain.passage_tokens), 4)
    edited = reader.ask(PASSAGE, "Who?", edits=[Block("spelling", 1), Cut("spelling", row=2)])
    weights = edited.map("spelling").weights
    assert not weights[:, 1].any() and not weights[2].any() and weights[3].sum() > 0.999
    assert not np.allclose(edited.start_probabilities, plain.start_probabilities)
    assert edited.describe_edits() == ["Block “h” in spelling", "Cut the row of “mill” in spelling"]

    assert edited.to_dict()["axes"] == {"letters": [*"Who?"]}

    view = view_of(State.of(edited), [lone_pane(edited)])
    drawn = next(each for each in view.picture.heatmaps if each.map == "spelling")
    assert view.picture.texts[drawn.across].words == ("W", "h", "o", "?")
    np.testing.assert_array_equal(drawn.values, weights.T)
    [panel] = layout_of([lone_pane(edited)], State.of(edited), maps=["spelling"]).runs
    assert panel.cells[0].rows == ("W", "h", "o", "?")
    edited.export(tmp_path / "letters.svg")


@pytest.mark.parametrize("kind", HEADED)
def test_a_heads_axis_needs_no_further_code(kind):
    reader = HEADED[kind]()
    assert reader.can.heads == (2, 3)
    each = [reader.ask(*ASKED, layer=1, head=head).map("first") for head in (1, 2, 3)]
    plain = reader.ask(*ASKED)
    mean = np.mean([found.weights for found in each], axis=0)
    np.testing.assert_allclose(plain.map("first").weights, mean, atol=1e-6)
    assert abs(each[0].weights - each[1].weights).max() > 0.01
    assert_same(reader.ask_many([ASKED, ("It is old.", "Is it?")])[0], plain)

    edits = [Flatten("first", head=2)]
    flat, spared = (reader.ask(*ASKED, layer=1, head=n, edits=edits).map("first") for n in (2, 3))
    assert np.ptp(flat.weights) < 1e-7
    np.testing.assert_allclose(spared.weights, each[2].weights, atol=1e-6)
    worked = work_out(reader, *ASKED, "first", 4, layer=1, head=3)
    np.testing.assert_allclose(worked.weights, each[2].weights[4], atol=1e-6)
    with pytest.raises(SpanScopeError, match="from 1 to 3"):
        reader.ask(*ASKED, edits=[Cut(WITHIN, head=4)])

    grid = heads(reader, *ASKED).to_frame()
    exact = [head_effect(reader, *ASKED, WITHIN, row.layer, row.head) for row in grid.itertuples()]
    assert len(exact) == 6 and np.corrcoef(exact, grid.effect)[0, 1] > 0.8


def test_a_chosen_head_leaves_maps_without_heads_to_be_judged():
    reader = network(Headed)
    plain, narrowed = (
        verdict(reader, *ASKED, map="match", **view) for view in ({}, {"layer": 2, "head": 1})
    )
    assert narrowed.to_dict() == plain.to_dict()


def test_a_wrapped_function_must_keep_its_number_of_heads():
    def predict(passage, question, tap):
        weights = tap.attend(WITHIN, torch.ones(len(question), len(passage), len(passage)))
        return weights[0, 0], weights[0, 0]

    with pytest.raises(SpanScopeError, match="wrong shape"):
        Reader.wrap(predict).ask(PASSAGE, "Who was it?")
