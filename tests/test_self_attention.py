"""The whole square against transformers' own, and edits of it."""

import json

import numpy as np
import pytest
import torch
import transformers

from benchmarks.tiny_writers import FAMILIES, random_language_model, writer
from qa_models import Reader, SpanScopeError
from qa_models.attention.axes import Axis
from qa_models.attention.habits import habits_of
from qa_models.attention.maps import MapSpec
from qa_models.attention.square import Square
from qa_models.attention.working import Heads
from qa_models.engines.huggingface.extractive import TransformerEngine
from qa_models.explain import Block, Boost, Cut, Flatten, Shuffle, saliency, self_attention
from qa_models.support.progress import no_progress
from qa_models.viewer.models import Models
from qa_models.viewer.services import services

from .by_hand import SHORT, by_hand
from .kinds import HEADED, piece_tokenizer, random_transformer, saved, transformer
from .support import DISTILBERT, PASSAGE, QUESTION, ROBERTA

ASKED, SELF = (PASSAGE, QUESTION), "self_attention"


def assert_equal(whole, attentions, atol=2e-5):
    assert len(whole.square.layers) == len(attentions)
    for layer in {1, len(attentions)}:
        for head, expected in enumerate(attentions[layer - 1][0], 1):
            np.testing.assert_allclose(whole.weights(layer, head), expected, atol=atol)
    assert not {"Ġ", "▁", "Ċ"} & {*"".join(whole.pieces)}


@torch.no_grad()
def assert_equal_to_eager_writer(reader, eager, atol):
    whole, reading = self_attention(reader, *ASKED), reader.ask(*ASKED)
    prompt = reader.engine.prompter.encode(reader.request(*ASKED)).pieces
    written = [each for each in reading.explained.pieces if each not in reader.engine.runner.ends]
    alone = reader.engine.tokenizer(PASSAGE, return_tensors="pt").input_ids
    if eager.config.is_encoder_decoder:
        ids = {"input_ids": [prompt], "decoder_input_ids": [[0, *written]]}
        output = eager(**{k: torch.tensor(v) for k, v in ids.items()}, output_attentions=True)
        for name in ("encoder", "decoder", "cross"):
            assert_equal(whole[f"{name}_attention"], output[f"{name}_attentions"], atol)
        eager = eager.get_encoder()
    else:
        output = eager(torch.tensor([prompt + written]), output_attentions=True)
        assert_equal(whole, output.attentions, atol)
        assert whole.parts[len(prompt) :] == ["answer"] * len(written)
    assert {"passage", "question", "prompt"} <= {*whole.parts}
    lone = self_attention(reader, PASSAGE)
    assert_equal(lone, eager(alone, output_attentions=True).attentions, atol)
    assert {*lone.parts} <= {"passage", "special"}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_language_models_squares_are_those_of_transformers(family):
    eager = random_language_model(family, attn_implementation="eager")
    assert_equal_to_eager_writer(writer(family), eager, 2e-5)


@pytest.mark.parametrize(
    ("family", "sizes"),
    [
        ("bert", {"intermediate_size": 8}),
        ("albert", {"intermediate_size": 8, "embedding_size": 8}),
        ("xlnet", {"d_head": 8, "d_inner": 8}),
        ("llama", {"intermediate_size": 8, "num_key_value_heads": 1, "head_dim": 8}),
        ("deberta-v2", {"type_vocab_size": 2, "relative_attention": True, "pos_att_type": ["c2p"]}),
    ],
)
@torch.no_grad()
def test_an_encoders_square_is_that_of_transformers(family, sizes):
    model, tokenizer = random_transformer(family, **sizes), piece_tokenizer()
    reader = Reader(family, TransformerEngine(model, tokenizer))
    for texts in (ASKED, ASKED[:1]):
        inputs = tokenizer(*texts[::-1], return_tensors="pt")
        whole = self_attention(reader, *texts)
        assert_equal(whole, model(**inputs, output_attentions=True).attentions)
        assert whole.pieces == inputs.tokens()
    assert "fenwick" in whole.words
    np.testing.assert_allclose(whole.weights(1, 1, words=True).sum(axis=1), 1, atol=1e-5)


@pytest.mark.hub
@pytest.mark.parametrize("name", [DISTILBERT, ROBERTA, "bidaf-context"])
@torch.no_grad()
def test_real_encoders(load, name):
    reader, engine = load(name), load(name).engine
    if name == "bidaf-context":
        folder = engine.encoder.encoder.name
        tokenizer, texts = transformers.AutoTokenizer.from_pretrained(folder), [PASSAGE]
        model = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager")
    else:
        model, tokenizer, texts = engine.model, engine.tokenizer, [QUESTION, PASSAGE]
    whole = self_attention(reader, *ASKED)
    output = model(**tokenizer(*texts, return_tensors="pt"), output_attentions=True)
    assert_equal(whole, output.attentions[: len(whole.square.layers)], 1e-4)
    chances = [
        reader.probability_of(reader.ask(*ASKED, edits=edits), "Clara Voss")
        for edits in ([], [Boost(whole.name, 3, factor=1)], [Flatten(whole.name)], [])
    ]
    assert chances[0] == chances[3] == pytest.approx(chances[1], abs=0.01)
    assert abs(chances[2] - chances[0]) > 0.02


@pytest.mark.hub
@pytest.mark.parametrize("name", ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_real_language_models(load, name):
    reader = load(name)
    eager = reader.engine.model.from_pretrained(name, attn_implementation="eager", dtype="float32")
    assert_equal_to_eager_writer(reader, eager, 2e-4)


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_rotated_queries_and_grouped_keys_give_the_weights(family):
    whole = self_attention(writer(family), *ASKED)
    scores = torch.tensor(whole.queries(2, 3) @ whole.keys(2, 3).T / 8**0.5)
    scores = scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -torch.inf)
    np.testing.assert_allclose(scores.softmax(dim=1), whole.weights(2, 3), atol=1e-5)
    assert np.array_equal(whole.keys(2, 3), whole.keys(2, 4)) == (family == "llama")


def test_edits_of_the_square_are_what_the_model_uses():
    seen, reader = {}, transformer()

    def change(layer, weights):
        if layer == 1:
            weights[1, :, 0] = 0
            weights[:, 6, 2] *= 5
            weights /= weights.sum(dim=-1, keepdim=True)
            weights[2, 7] = 0
        else:
            weights[0] = 0
            weights[1, 5] = 1 / weights.shape[-1]
        seen[layer] = weights[None].detach()

    edits = [Block(SELF, 0, layer=1, head=2), Boost(SELF, 2, 6, factor=5, layer=1)]
    edits += [Cut(SELF, row=7, layer=1, head=3), Cut(SELF, layer=2, head=1)]
    edits.append(Flatten(SELF, row=5, layer=2, head=2))
    reading, expected = reader.ask(*SHORT, edits=edits), by_hand(reader, change)
    np.testing.assert_allclose(reading.start_probabilities, expected, atol=1e-6)
    batched = reader.ask_many([ASKED, SHORT], edits=edits)[1]
    np.testing.assert_allclose(batched.start_probabilities, expected, atol=1e-5)
    whole = self_attention(reader, *SHORT, edits=edits)
    assert_equal(whole, [*seen.values()])
    assert whole.to_frame().looks_at[3] == "cut"
    assert reading.describe_edits()[1].startswith("Boost “was” as seen from “old”")

    step = [(each[0].mean(0) + torch.eye(11)).numpy() for each in seen.values()]
    first, second = (each / each.sum(axis=1, keepdims=True) for each in step)
    np.testing.assert_allclose(whole.rollout(), second @ first, atol=1e-5)
    np.testing.assert_allclose(whole.rollout(1), first, atol=1e-5)


@pytest.mark.parametrize("family", ["llama", "gemma3_text", "t5"])
def test_the_question_can_be_kept_from_reading_the_passage(family):
    reader = writer(family)
    name, plain = reader.can.squares[0], reader.ask(*ASKED)
    for edit in (Cut("question_to_context"), Block(name, 20), Flatten(name, layer=1)):
        edited = reader.ask(*ASKED, edits=[edit])
        # Written step by step, and forced in one pass, it has one probability.
        target = reader.target(edited)
        tap = reader.engine.tap_for([target.request], edited.options.changed(attention=False))
        forced = reader.engine.read_checked(reader.engine.embed([target.request]), tap)
        assert target.log_probabilities(forced) == pytest.approx(target.log_probability, abs=1e-3)
        assert edited.explained.probability != plain.explained.probability
    whole = self_attention(reader, *ASKED, edits=[Cut("question_to_context")])
    parts, weights = np.array(whole.parts), whole.weights(2, 1)
    assert not weights[parts == "question"][:, parts == "passage"].any()
    assert weights[parts == "prompt"][:, parts == "passage"].any()
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-5)


def test_a_long_text_has_windows_and_an_edit_finds_its_piece_in_each():
    reader = transformer(max_position_embeddings=66)
    whole = self_attention(reader, *ASKED, around=80, edits=[Block(SELF, 80)])
    assert len(whole.pieces) <= 64 < whole.square.length
    blocked = np.flatnonzero(~whole.weights(1, 1).any(axis=0))
    assert [whole.positions[at] for at in blocked] == [80]
    every = piece_tokenizer()(QUESTION, PASSAGE).tokens()
    assert whole.pieces == [every[at] for at in whole.positions]


@pytest.mark.parametrize("kind", HEADED)
def test_a_users_heads_are_in_the_square(kind):
    reader, edits = HEADED[kind](), [Block("context_to_context", 3, layer=1, head=2)]
    whole = self_attention(reader, *ASKED, edits=edits)
    for layer, name in enumerate(("first", "second"), 1):
        shown = reader.ask(*ASKED, layer=layer, head=2, edits=edits).map(name).weights
        np.testing.assert_allclose(whole.weights(layer, 2), shown, atol=1e-6)
    assert len(whole.to_frame()) == 6
    if kind == "network":
        scores = torch.tensor(whole.queries(2, 3) @ whole.keys(2, 3).T)
        np.testing.assert_allclose(scores.softmax(dim=1), whole.weights(2, 3), atol=1e-5)
    else:
        with pytest.raises(SpanScopeError, match="does not show the vectors"):
            whole.queries(1, 1)


def test_a_model_with_no_qa_head_opens_for_this_view_alone(tmp_path):
    reader = Reader.load(saved(tmp_path, random_transformer(intermediate_size=8).bert))
    assert self_attention(reader, "The old mill.").pieces[1:4] == ["the", "old", "mill"]
    with pytest.raises(SpanScopeError, match=r"not been trained.*self_attention"):
        reader.ask(*ASKED)


def test_each_habit_is_measured_beside_an_even_spread():
    axis = Axis.of("text", "a b c a b .".split(), parts=[*["passage"] * 5, "special"])
    looks = [[0, 0, 1, 2, 3, 4], range(6), [0] * 6, [5] * 6, [3, 4, 2, 0, 1, 5], [0, 1, 2, 1, 2, 3]]
    looks += [[1, 2, 3, 4, 5, 5], [2, 3, 4, 5, 0, 1]]
    scores = torch.cat([30 * torch.eye(6)[torch.tensor(looks)], torch.zeros(1, 6, 6)])
    spec = MapSpec(name="context_to_context", direction="context_to_context")
    heads = habits_of(Square.of(spec, axis, axis, {1: [Heads(scores, scores)]}), range(6))
    np.testing.assert_allclose([each.shares[n] for n, each in enumerate(heads)], 1, atol=1e-5)
    np.testing.assert_allclose(heads[8].shares, [*[1 / 6] * 7, 20 / 36, 1], atol=1e-6)
    np.testing.assert_allclose(heads[0].even, heads[8].shares, atol=1e-6)
    assert [each.words.split(",")[0] for each in (*heads[:5:2], heads[8])] == [
        *("the previous piece", "the first token", "the same word elsewhere", "broad")
    ]
    # Only two rows have an earlier copy.
    assert "after_copy" not in heads[5].names


def test_what_cannot_be_done_is_refused(load):
    reader = transformer()
    whole = self_attention(reader, *SHORT)
    for attempt, cause in [
        (lambda: whole.weights(0, 1), "layer must be"),
        (lambda: whole.keys(1, 4), "from 1 to 3"),
        (lambda: whole["cross_attention"], "Choose self_attention"),
        (lambda: self_attention(reader, " "), "passage is empty"),
        (lambda: self_attention(load("bidaf"), *SHORT), "no heads"),
        (
            lambda: self_attention(reader, PASSAGE, edits=[Cut("context_to_question")]),
            "no question",
        ),
        (lambda: reader.ask(*SHORT, edits=[Block(SELF, 11)]), "outside"),
        (lambda: reader.ask(*SHORT, edits=[Shuffle(SELF)]), "only Block"),
        (lambda: saliency(reader, *SHORT, edits=[Block(SELF, 2)]), "single pieces"),
    ]:
        with pytest.raises(SpanScopeError, match=cause):
            attempt()


def test_the_page_keeps_one_pass_and_exports_what_it_shows(tmp_path):
    reader, passes = writer("t5"), []
    reader.engine.model.register_forward_hook(lambda *_: passes.append(1))
    models, asked = Models(lambda _: reader), {"passage": PASSAGE, "question": QUESTION}
    asked |= {"name": "cross_attention", "around": 0}
    overview = services()["square_overview"](asked, models, no_progress)
    count = len(passes)
    head = services()["square_head"](asked | {"layer": 2, "head": 3}, models, no_progress)
    assert len(passes) == count and len(overview.heads) == 8

    cross = self_attention(reader, *ASKED)["cross_attention"]
    np.testing.assert_allclose(head.weights, cross.weights(2, 3), atol=1e-6)
    cross.export(tmp_path / "a.json", 2, 3, words=True)
    record = json.loads((tmp_path / "a.json").read_bytes())["square"]
    np.testing.assert_allclose(record["values"], cross.weights(2, 3, words=True), atol=1e-6)
    flat = self_attention(reader, PASSAGE, edits=[Flatten("encoder_attention")])
    assert flat.figure(1, 1).axes[0].images[0].norm.vmax == pytest.approx(4 / len(flat.pieces))
    cross.export(tmp_path / "a.svg", 2, 3, words=True)
    assert ">Fenwick<" in (tmp_path / "a.svg").read_text("utf-8")
    assert len(cross.figure().axes[0].images) == 8

    notebook = cross.view()
    state = notebook.serve("open", {}, no_progress)["state"]
    edited = state.changed(edits=(Cut("cross_attention", layer=1).to_dict(),))
    notebook.serve("state", edited.to_dict(), no_progress)
    assert not notebook.attention.weights(1, 2).any()
