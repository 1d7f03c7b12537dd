import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from qa_models import Reader, SpanScopeError
from qa_models.engines.huggingface.pieces import Alignment, pool_attention
from qa_models.explain import Cut
from qa_models.text.tokens import tokenize
from qa_models.text.windows import cut_windows

from .support import (
    ANSWER,
    DISTILBERT,
    FILLER,
    HOSTILE,
    PASSAGE,
    QUESTION,
    ROBERTA,
    assert_same,
    assert_well_formed,
)


@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.hub) for name in (DISTILBERT, ROBERTA)]
)
def transformer(request, load):
    return load(request.param)


@given(st.integers(1, 2000), st.integers(20, 380))
def test_windows_own_every_piece_once(count, room):
    windows = cut_windows(count, room)
    owned = [i for each in windows for i in range(count)[each.read][each.owned_within]]
    assert owned == list(range(count))
    assert all(each.read.stop - each.read.start <= room for each in windows)


def test_pieces_pool_to_tokens():
    rows = Alignment([(0, 2), (2, 4)], tokenize("mill"))
    columns = Alignment([(0, 1), (1, 3), (3, 5)], tokenize("who?!"))
    pooled = pool_attention(np.array([[0.1, 0.1, 0.2], [0.3, 0.1, 0]]), rows, columns)
    np.testing.assert_allclose(pooled, [[0.75, 0.125, 0.125]], atol=1e-6)


def test_it_gives_the_same_kind_of_reading(transformer):
    reading = transformer.ask(PASSAGE, QUESTION)
    assert reading.answer.text == ANSWER
    assert all(found.editable and found.partial for found in reading.attention)
    pairs = [(f"Zürich 🙂\r\n\u200b{HOSTILE}", "What?"), ("a", "b"), (PASSAGE, QUESTION)]
    readings = transformer.ask_many(pairs)
    for each in readings:
        assert_well_formed(each)
    assert_same(readings[-1], reading)


def test_windows_are_stitched(transformer):
    reading = transformer.ask(FILLER * 24 + PASSAGE, QUESTION)
    assert reading.answer.text == ANSWER
    assert len(reading.candidates) == 5
    assert_well_formed(reading)


@pytest.mark.hub
def test_a_chosen_head_is_that_heads_block(load):
    reader = load(DISTILBERT)
    passage, question = "the old man left", "who left"
    with torch.no_grad():
        inputs = reader.engine.tokenizer(question, passage, return_tensors="pt").to(reader.device)
        attentions = reader.engine.model(**inputs, output_attentions=True).attentions
    block = attentions[1][0, 2, 4:8, 1:3].cpu().numpy()
    weights = reader.ask(passage, question, layer=2, head=3).map("context_to_question").weights
    np.testing.assert_allclose(weights, block / block.sum(axis=1, keepdims=True), atol=1e-5)
    with pytest.raises(SpanScopeError, match="from 1 to 6"):
        reader.ask(passage, question, layer=7)


def test_only_the_squad_2_model_abstains(transformer):
    reading = transformer.ask(PASSAGE, "How many moons does Jupiter have?")
    assert (reading.answer is None) == (transformer.name == ROBERTA)
    assert (reading.no_answer_probability is None) == (transformer.name == DISTILBERT)


@pytest.mark.hub
def test_a_saved_folder_loads(load, tmp_path):
    engine = load(DISTILBERT).engine
    engine.model.save_pretrained(tmp_path)
    engine.tokenizer.save_pretrained(tmp_path)
    assert Reader.load(tmp_path).ask(PASSAGE, QUESTION).answer.text == ANSWER


def test_a_folders_own_code_is_never_run(tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = '{"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}'
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(SpanScopeError, match="Cannot load"):
        Reader.load(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(SpanScopeError, match=r"pip install '\.\[transformers\]'"):
        Reader.load(DISTILBERT)


@pytest.mark.hub
def test_a_long_answer_is_whole_unless_it_is_capped(load):
    reader = load(DISTILBERT)
    kit = (
        "a small tent, two wool blankets, a gas stove, dried beans, a sharp knife, thick rope, "
        "spare socks, and a paper map"
    )
    asked = f"The kit contains {kit}. It weighs little.", "What does the kit contain?"
    assert reader.ask(*asked).answer.text == kit
    assert "cap of 20" in reader.ask(*asked, max_answer_tokens=20).notices[0]


def test_it_needs_the_passage_to_look_at_the_question(transformer):
    def chance(*edits):
        reading = transformer.ask(PASSAGE, QUESTION, edits=edits)
        return reading.start_probabilities[8] * reading.end_probabilities[9]

    assert chance(Cut("context_to_question")) < chance() / 2
