"""Edits and the head grid of a transformer, against its own attention, on small random models."""

import numpy as np
import pytest
import torch

from qa_models import Reader, SpanScopeError
from qa_models.attention.maps import DIRECTIONS
from qa_models.attention.tap import HeadGauge
from qa_models.engines.huggingface.extractive import TransformerEngine
from qa_models.explain import (
    Assign,
    Block,
    Boost,
    Cut,
    Flatten,
    Shuffle,
    head_effect,
    head_grid,
    heads,
)
from qa_models.inquiry import Options

from .by_hand import ASKED, READ, SHORT, by_hand
from .kinds import piece_tokenizer, random_transformer, saved, transformer
from .support import PASSAGE, QUESTION, assert_same, assert_well_formed

C2Q, Q2C = DIRECTIONS


@pytest.fixture(scope="module")
def bert():
    return transformer()


@pytest.fixture(scope="module")
def windowed():
    return transformer(max_position_embeddings=66)


def test_edits_are_what_the_rest_of_the_model_uses(bert):
    def change(layer, weights):
        if layer == 1:
            block = weights[1, READ, ASKED]
            block[:] = block.mean(dim=-1, keepdim=True)
        else:
            weights[:, ASKED, READ] = 0
            weights /= weights.sum(dim=-1, keepdim=True)
            block = weights[2, READ, ASKED]
            share = block.sum(dim=-1, keepdim=True)
            block[:, 0] = 0
            block[3, 2] *= 5
            block *= share / block.sum(dim=-1, keepdim=True)

    edits = [Flatten(C2Q, layer=1, head=2), Cut(Q2C, layer=2), Block(C2Q, 0, layer=2, head=3)]
    edits.append(Boost(C2Q, 2, row=3, factor=5, layer=2, head=3))
    edited, expected = bert.ask(*SHORT, edits=edits), by_hand(bert, change)
    np.testing.assert_allclose(edited.start_probabilities, expected, atol=1e-6)
    assert abs(bert.ask(*SHORT).start_probabilities - expected.numpy()).max() > 1e-3


def test_a_maps_share_is_what_its_block_holds(bert):
    seen = {}
    by_hand(bert, seen.__setitem__)
    reading = bert.ask(*SHORT, layer=2, head=1)
    for direction, block in ((C2Q, seen[2][0, READ, ASKED]), (Q2C, seen[2][0, ASKED, READ])):
        found = reading.map(direction)
        assert (found.layer, found.head) == (2, 1)
        np.testing.assert_allclose(found.weights * found.share[:, None], block, atol=1e-6)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_an_edit_of_one_head_keeps_its_share_and_spares_the_others(windowed, direction):
    def view(head, *edits):
        return windowed.ask(PASSAGE, QUESTION, edits=edits, layer=1, head=head).map(direction)

    edit = Shuffle(direction, layer=1, head=2)
    np.testing.assert_allclose(view(2, edit).share, view(2).share, atol=1e-5)
    assert abs(view(2, edit).weights - view(2).weights).max() > 0.01
    np.testing.assert_allclose(view(1, edit).weights, view(1).weights, atol=1e-6)


def test_an_edit_finds_its_word_in_a_later_window(windowed):
    assert len(windowed.engine.embed([windowed.request(PASSAGE, QUESTION)]).texts[0].windows) > 2
    reading = windowed.ask(PASSAGE, QUESTION, edits=[Block(Q2C, 31), Block(C2Q, 2, row=32)])
    assert np.flatnonzero(reading.map(Q2C).weights.max(axis=0) < 1e-9).tolist() == [31]
    assert np.argwhere(reading.map(C2Q).weights < 1e-9).tolist() == [[32, 2]]


def test_a_heads_own_weights_change_nothing(bert):
    plain = bert.ask(*SHORT, layer=1, head=3)
    same = Assign(Q2C, plain.map(Q2C).weights, layer=1, head=3)
    assert_same(bert.ask(*SHORT, edits=[same], layer=1, head=3), plain, 1e-6)


def test_the_grid_agrees_with_each_head_measured_alone(bert):
    grid = heads(bert, PASSAGE, QUESTION)
    assert grid.span.text == bert.ask(PASSAGE, QUESTION).candidates[0].text
    frame = grid.to_frame()
    assert list(frame.columns) == ["layer", "head", "direction", "share", "effect"]
    exact = []
    for layer, head, direction, share, _ in frame.itertuples(index=False):
        exact.append(head_effect(bert, PASSAGE, QUESTION, direction, layer, head))
        found = bert.ask(PASSAGE, QUESTION, layer=layer, head=head).map(direction)
        assert share == pytest.approx(found.share.mean(), abs=1e-5)
    assert len(exact) == 12
    assert np.corrcoef(exact, frame["effect"])[0, 1] > 0.95
    assert grid._repr_html_().count("<table>") == 2


@torch.no_grad()
def test_across_windows_the_grid_has_the_slope_towards_each_exact_cut(windowed, monkeypatch):
    monkeypatch.setattr(head_grid, "_LEAN", 0.0)
    engine, requests = windowed.engine, [windowed.request(PASSAGE, QUESTION)]

    def scores_at(gates):
        gauge = HeadGauge(DIRECTIONS, gates.view(2, 2, 3))
        tap = engine.tap_for(requests, Options(attention=False), gauge=gauge)
        return engine.read_checked(engine.embed(requests), tap)

    target = windowed.target(windowed.ask(PASSAGE, QUESTION))
    rows = heads(windowed, PASSAGE, QUESTION).to_frame().itertuples(index=False)
    for gate, (layer, head, direction, share, slope) in zip(torch.eye(12), rows, strict=True):
        along = (scores_at(step * gate) for step in (0, 0.01, 1))
        rest, near, cut = (float(target.log_odds(scores)) for scores in along)
        assert slope == pytest.approx((near - rest) / 0.01, abs=0.005)
        exact = head_effect(windowed, PASSAGE, QUESTION, direction, layer, head)
        assert exact == pytest.approx(cut - rest, abs=1e-4)
        found = windowed.ask(PASSAGE, QUESTION, layer=layer, head=head).map(direction)
        assert share == pytest.approx(found.share.mean(), abs=1e-5)


def test_an_exact_effect_is_the_change_in_log_odds(bert):
    plain, cut = (bert.ask(*SHORT, edits=edits) for edits in ([], [Cut(C2Q, layer=1)]))
    chances = np.array([bert.probability_of(each, plain.explained) for each in (plain, cut)])
    before, after = np.log(chances / (1 - chances))
    assert head_effect(bert, *SHORT, C2Q, 1) == pytest.approx(after - before, abs=1e-4)
    assert heads(bert, *SHORT).log_odds == pytest.approx(before, abs=1e-4)
    already = heads(bert, *SHORT, edits=[Cut(C2Q, layer=1)])
    assert not already.share[C2Q][0].any() and not already.effect[C2Q][0].any()
    assert np.isfinite(heads(bert, "mill", "who").effect[C2Q]).all()


def test_a_threshold_overrides_the_guess_about_abstaining():
    reader = transformer()
    reader.engine.can_abstain = False
    assert reader.ask(*SHORT).no_answer_probability is None
    assert reader.ask(*SHORT, no_answer_threshold=0).answer is None


@pytest.mark.parametrize(
    ("model_type", "sizes"),
    [
        ("xlnet", {"d_head": 8, "d_inner": 8}),
        ("deberta-v2", {"intermediate_size": 8, "type_vocab_size": 2}),
        ("albert", {"intermediate_size": 8, "embedding_size": 8}),
    ],
)
def test_other_architectures_are_read_and_edited(tmp_path, model_type, sizes):
    reader = Reader.load(saved(tmp_path, random_transformer(model_type, **sizes)))
    plain, _ = reader.ask_many([SHORT, (PASSAGE, QUESTION)])
    cut = reader.ask(*SHORT, edits=[Cut(C2Q)])
    assert_well_formed(plain)
    assert_same(plain, reader.ask(*SHORT))
    assert reader.can.heads == (2, 3)
    assert not cut.map(C2Q).share.any()
    assert not np.allclose(cut.start_probabilities, plain.start_probabilities)


def test_a_folder_without_its_own_tokenizer_is_refused(tmp_path):
    random_transformer(intermediate_size=8).save_pretrained(tmp_path)
    with pytest.raises(SpanScopeError, match="tokenizer files are missing"):
        Reader.load(tmp_path)
    with pytest.raises(SpanScopeError, match="another model's"):
        Reader.load(saved(tmp_path, random_transformer(intermediate_size=8, vocab_size=50)))


def test_a_folder_named_like_a_publisher_hides_no_hub_id(tmp_path, monkeypatch):
    asked = []

    def read(source, device, dtype):
        asked.append(str(source))
        return TransformerEngine(random_transformer(intermediate_size=8), piece_tokenizer())

    monkeypatch.setattr("qa_models.engines.huggingface.loading._read", read)
    monkeypatch.setattr("qa_models.support.hub.fetch", lambda name: f"copy of {name}")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deepset").mkdir()
    (tmp_path / "runs" / "first").mkdir(parents=True)
    (tmp_path / "runs" / "first" / "record.json").touch()
    assert isinstance(Reader.load("deepset/reader").engine, TransformerEngine)
    with pytest.raises(SpanScopeError, match="nor a folder"):
        Reader.load("runs/frist")
    assert asked == ["copy of deepset/reader"]


def test_tools_work_inside_a_callers_inference_mode(bert):
    with torch.inference_mode():
        inside = heads(bert, *SHORT)
    np.testing.assert_allclose(inside.effect[Q2C], heads(bert, *SHORT).effect[Q2C])
