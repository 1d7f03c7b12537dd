import numpy as np
import pytest

from qa_models import SpanScopeError
from qa_models.attention.edits import edit_from_dict
from qa_models.attention.maps import DIRECTIONS
from qa_models.attention.rewrites import carry_edits
from qa_models.explain import Assign, Block, Boost, Cut, Flatten, Shuffle

from .support import PASSAGE, QUESTION, assert_same, assert_well_formed

C2Q, Q2C = DIRECTIONS


@pytest.fixture
def ask(load):
    return lambda *edits, model="bidaf": load(model).ask(PASSAGE, QUESTION, edits=edits)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_used_map_moves_the_answer_and_a_derived_one_refuses(reader, direction):
    before = reader.ask(PASSAGE, QUESTION)
    if not before.map(direction).used_by_model:
        with pytest.raises(SpanScopeError, match="derived"):
            reader.ask(PASSAGE, QUESTION, edits=[Flatten(direction)])
        return
    for edit in (Flatten(direction), Shuffle(direction), Block(direction, 1), Boost(direction, 1)):
        after = reader.ask(PASSAGE, QUESTION, edits=[edit])
        assert_well_formed(after)
        assert not np.array_equal(after.start_probabilities, before.start_probabilities)
    assert_same(reader.ask(PASSAGE, QUESTION, edits=[Boost(direction, 1, factor=1)]), before, 1e-5)
    assert_same(reader.ask(PASSAGE, QUESTION, edits=[]), before, 0)


def test_blocking_and_boosting_renormalise(ask):
    expected = ask().map(C2Q).weights.astype(float)
    expected[:, 0] = 0
    expected[3, 2] *= 5
    weights = ask(Block(C2Q, 0), Boost(C2Q, 2, row=3, factor=5)).map(C2Q).weights
    np.testing.assert_allclose(weights, expected / expected.sum(axis=1, keepdims=True), atol=1e-5)


def test_a_shuffle_is_seeded_and_stays_within_rows(ask):
    plain, first, again, other = (
        ask(*edits).map(C2Q).weights
        for edits in ([], [Shuffle(C2Q, 1)], [Shuffle(C2Q, 1)], [Shuffle(C2Q, 2)])
    )
    np.testing.assert_allclose(np.sort(first), np.sort(plain), atol=1e-6)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_edits_apply_in_order(ask):
    assert ask(Block(C2Q, 0), Flatten(C2Q)).map(C2Q).weights == pytest.approx(1 / 8)
    assert ask(Flatten(C2Q), Block(C2Q, 0)).map(C2Q).weights[0] == pytest.approx([0] + [1 / 7] * 7)


def test_in_match_lstm_an_edit_reaches_only_later_words_of_its_own_pass(ask):
    before, after = (
        ask(*edits, model="match-lstm-c") for edits in ([], [Block(f"{C2Q}_backward", 0, row=9)])
    )
    change = abs(after.map(f"{C2Q}_backward").weights - before.map(f"{C2Q}_backward").weights)
    assert change[10:].max() < 1e-6 < 1e-3 < change[8].max()
    np.testing.assert_allclose(after.map(C2Q).weights, before.map(C2Q).weights, atol=1e-6)


@pytest.mark.parametrize("model", ["bidaf", "match-lstm-cb"])
def test_batched_edits_equal_single_ones(load, model):
    edits = [Shuffle(C2Q), Flatten(Q2C)]
    pairs = [(PASSAGE, "Who?"), ("It rained in May.", "When did it rain?")]
    for reading, pair in zip(load(model).ask_many(pairs, edits=edits), pairs, strict=True):
        assert_same(reading, load(model).ask(*pair, edits=edits))


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([Block(C2Q, word) for word in range(8)], "nothing to look at"),
        ([Block(C2Q, 8)], "lies outside"),
        ([Block(Q2C, 0, row=1)], "lies outside"),
        ([Flatten("sideways")], "no map called"),
        ([Flatten("cosine_similarity")], "scores that feed"),
        ([Flatten("question_to_context_by_word")], "derived"),
        (["flatten"], "must be a Block"),
        ([Flatten(C2Q)] * 101, "limit is 100"),
    ],
)
def test_impossible_edits_are_refused(ask, edits, cause):
    with pytest.raises(SpanScopeError, match=cause):
        ask(*edits, model="bidaf-plus")


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "block", "target": C2Q, "word": -1},
        {"kind": "block", "target": C2Q, "word": 1.5},
        {"kind": "boost", "target": C2Q, "word": 1, "factor": float("nan")},
        {"kind": "cut", "target": C2Q, "layer": 0},
        {"kind": "assign", "target": C2Q, "weights": [[1, -1]]},
        {"kind": "assign", "target": C2Q, "weights": [[1, 2], [3]]},
        {"kind": "assign", "target": C2Q, "weights": [[1e99]]},
        {"kind": "assign", "target": C2Q, "weights": None},
        {"kind": "melt", "target": C2Q},
        {"kind": "flatten", "target": 3},
        "flatten",
    ],
)
def test_malformed_edits_are_refused(fields):
    with pytest.raises(SpanScopeError):
        edit_from_dict(fields)


def test_a_cut_stands_until_an_edit_replaces_the_weights(ask):
    assert not ask(Cut(C2Q), Block(C2Q, 0), Shuffle(C2Q)).map(C2Q).weights.any()
    assert_same(ask(Cut(C2Q), Flatten(C2Q)), ask(Flatten(C2Q)), 0)
    weights = ask().map(C2Q).weights.copy()
    weights[2] = 0
    assert np.flatnonzero(ask(Assign(C2Q, weights)).map(C2Q).share == 0).tolist() == [2]


def test_an_edit_is_json_as_it_was_released_unless_it_is_narrowed():
    block = Block(C2Q, np.int64(2))
    assert block.to_dict() == {"kind": "block", "target": C2Q, "word": 2, "row": None}
    assert type(block.word) is int
    assert repr(Cut(C2Q, head=2)) == "Cut(target='context_to_question', head=2)"


def test_one_edit_takes_in_a_run_of_words(ask, load):
    run = ask(Block(Q2C, 8, last=11))
    assert_same(run, ask(*(Block(Q2C, word) for word in range(8, 12))))
    assert run.describe_edits() == ["Block “Clara Voss in 1887” in question-to-context"]
    assert edit_from_dict(run.edits[0].to_dict()) == run.edits[0]
    maps = load("bidaf").engine.edit_points
    assert carry_edits(run.edits, maps, "passage", [0, 9, 11, 12]) == (Block(Q2C, 1, last=2),)
    assert carry_edits(run.edits, maps, "passage", [0, 12]) == ()
    for last in (7, 500):
        with pytest.raises(SpanScopeError, match=r"8 or more|outside"):
            ask(Block(Q2C, 8, last=last))
