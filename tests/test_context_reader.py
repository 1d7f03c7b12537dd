"""What `bidaf-context` has that the other networks lack: a frozen encoder, and a cache."""

import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from qa_models import Reader, SpanScopeError
from qa_models.attention.tap import Tap
from qa_models.data.batch import make_batch
from qa_models.data.examples import bundled_examples
from qa_models.explain import Flatten
from qa_models.networks.base import NO_ANSWER, answer_loss
from qa_models.networks.presets import PRESETS, build_network
from qa_models.text import encoder as encoders
from qa_models.text.encoder import Encoder, encoder_is_ready
from qa_models.text.piece_states import read_end_to_end, read_padded
from qa_models.text.tokens import split_words
from qa_models.text.vectors import bundled_vectors
from qa_models.train.sampling import Excerpt, Sample
from qa_models.train.step import gold_targets
from qa_models.train.stored_states import FreshStates, StoredStates

from .support import CPU, EXAMPLES_FILE, PASSAGE, QUESTION, train_tiny

WORDS, ASKED = split_words(PASSAGE), split_words(QUESTION)


@pytest.fixture
def encoder(encoder_folder):
    return Encoder(str(encoder_folder), 2, CPU.device)


@pytest.fixture
def encoded(monkeypatch):
    """How often each text has been through an encoder."""
    counts, real = Counter(), Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, t: counts.update(t) or real(self, t))
    return counts


@pytest.fixture
def network(encoder_folder):
    torch.manual_seed(0)
    options = {"encoder": str(encoder_folder), "encoder_layers": 2, "encoder_size": 8}
    return (
        build_network(replace(PRESETS["bidaf-context"], hidden_size=3, **options)).double().eval()
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory, encoder_folder):
    folder = tmp_path_factory.mktemp("context")
    options = {"hidden_size": 4, "encoder": str(encoder_folder)}
    train_tiny(folder, "bidaf-context", network=options, epochs=0.4)
    return folder


def batch_of(*pairs):
    batch = make_batch(pairs, bundled_vectors(), CPU.device)
    lexicon = batch.lexicon
    return replace(batch, lexicon=replace(lexicon, vectors=lexicon.vectors.double()))


def test_a_words_state_is_the_normalised_mean_of_its_pieces(encoder, encoder_folder):
    from transformers import AutoModel, AutoTokenizer

    pieces = AutoTokenizer.from_pretrained(encoder_folder)("An old mill", return_tensors="pt")
    layers = AutoModel.from_pretrained(encoder_folder)(**pieces, output_hidden_states=True)
    mill = torch.cat(layers.hidden_states[1:3])[:, 6:10].mean(dim=1).detach()
    [states] = encoder.states([["An", "old", "mill"]])
    expected = torch.nn.functional.layer_norm(mill, (8,))
    torch.testing.assert_close(states[2].float(), expected, atol=4e-3, rtol=0)


def test_every_word_of_a_long_text_is_read_in_windows_of_bounded_size(encoder):
    [states], [changed] = encoder.states([WORDS * 3]), encoder.states([["Her", *(WORDS * 3)[1:]]])
    np.testing.assert_allclose(states.float().std(dim=-1, correction=0), 1, atol=0.01)
    assert not torch.equal(states[1], changed[1])
    torch.testing.assert_close(states[20:], changed[20:], atol=4e-3, rtol=0)
    assert encoder.states([["\u200d"]])[0].isfinite().all()


def test_the_cache_is_bounded_shared_by_threads_and_changes_nothing(encoder_folder, monkeypatch):
    monkeypatch.setattr(encoders, "_CACHE_BYTES", 12_000)
    encoder = Encoder(str(encoder_folder), 2, CPU.device)
    texts = [WORDS[:count] for count in range(1, 20)] * 2 + [WORDS * 4]
    expected = [encoder.encode([encoder.spell(text)])[0] for text in texts]
    with ThreadPoolExecutor(4) as pool:
        for got in pool.map(encoder.states, [texts] * 4):
            torch.testing.assert_close(got, expected, atol=4e-3, rtol=0)
    assert 0 < sum(states.nbytes for states in encoder._cache.values()) <= 12_000


@pytest.mark.parametrize("read", [read_end_to_end, read_padded])
@pytest.mark.parametrize("lengths", [(3,), (8, 8), (30, 2, 11)])
def test_texts_in_a_batch_get_the_states_that_they_have_alone(encoder_folder, read, lengths):
    from transformers import AutoModel

    model = AutoModel.from_pretrained(encoder_folder).double()
    texts = [list(range(length, 2 * length)) for length in lengths]
    for ids, states in zip(texts, read(model, texts), strict=True):
        alone = model(torch.tensor([ids]), output_hidden_states=True).hidden_states[1:]
        torch.testing.assert_close(states[: len(ids)], torch.stack(alone, dim=2)[0])


def test_a_batch_of_questions_takes_one_pass_of_the_encoder(run, monkeypatch):
    passes = []
    monkeypatch.setattr(
        encoders,
        "read_end_to_end",
        lambda model, texts: passes.append(len(texts)) or read_end_to_end(model, texts),
    )
    passages = ["A heron stood.", "Two herons stood.", "A heron stood."]
    Reader.load(run).ask_many(zip(passages, ["Who?", "How many?", "How many?"], strict=True))
    assert passes == [4]


@pytest.mark.hub
def test_batch_mates_move_a_probability_by_a_thousandth_at_most(load):
    reader = load("bidaf-context")
    pairs = [(each.passage, each.question) for each in bundled_examples().questions[:24:3]]
    encoder = reader.engine.network.source
    encoder.forget()
    for pair, together in zip(pairs, reader.ask_many(pairs), strict=True):
        encoder.forget()
        alone = reader.ask(*pair)
        for name in ("start_probabilities", "end_probabilities", "no_answer_probability"):
            np.testing.assert_allclose(getattr(together, name), getattr(alone, name), atol=1e-3)


def test_an_edit_or_another_question_does_not_encode_the_passage_again(run, encoded):
    reader = Reader.load(run)
    reader.ask(PASSAGE, QUESTION)
    encoded.clear()
    reader.ask(PASSAGE, QUESTION, edits=[Flatten("question_to_context")])
    assert not encoded
    reader.ask(PASSAGE, "What burned?")
    assert [text.word_count for text in encoded] == [3]


@pytest.mark.training
def test_training_encodes_each_text_once_and_can_keep_them(
    spanscope, tmp_path, encoder_folder, encoded
):
    command = "train", "bidaf-context", "--train", EXAMPLES_FILE, "--encoder", encoder_folder
    options = "--hidden-size", 4, "--epochs", 2, "--states", tmp_path / "states"
    assert spanscope(*command, *options, "--output", tmp_path / "first").status == 0
    assert len(encoded) > len(bundled_examples().questions)
    assert spanscope(*command, *options, "--output", tmp_path / "second").status == 0
    assert set(encoded.values()) == {1}
    assert Reader.load(tmp_path / "first").engine.network.config.encoder_layers == 3


def test_an_excerpt_has_the_states_of_its_whole_passage(encoder):
    excerpt, store = Excerpt(WORDS, [4, 5, 20]), StoredStates(encoder, None)
    [whole] = encoder.states([WORDS])
    # The second time, they come from the disk.
    for source in (store, store, FreshStates(encoder)):
        [states] = source.states([excerpt])
        torch.testing.assert_close(states, whole[[4, 5, 20]].float(), atol=0.07, rtol=0)


def test_a_file_that_is_no_store_is_left_as_it_was(encoder, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes " * 50)
    with pytest.raises(SpanScopeError, match="--states"):
        StoredStates(encoder, tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "my notes " * 50


def test_another_encoder_than_the_one_trained_on_is_refused(run, encoder_folder, tmp_path):
    other = shutil.copytree(encoder_folder, tmp_path / "other")
    weights = load_file(other / "model.safetensors")
    save_file({name: 2 * value for name, value in weights.items()}, other / "model.safetensors")
    config = (shutil.copytree(run, tmp_path / "run")) / "config.json"
    config.write_text(config.read_text().replace(str(encoder_folder), str(other)))
    with pytest.raises(SpanScopeError, match="not the encoder that this model learned on"):
        Reader.load(tmp_path / "run")


def test_an_encoder_that_is_not_whole_is_named(encoder_folder, tmp_path):
    assert encoder_is_ready(str(encoder_folder))
    with pytest.raises(SpanScopeError, match="only 3 layers"):
        Encoder(str(encoder_folder), 4, CPU.device)
    broken = shutil.copytree(encoder_folder, tmp_path / "broken")
    (broken / "tokenizer.json").unlink()
    assert not encoder_is_ready(str(broken))
    with pytest.raises(SpanScopeError, match="and a tokenizer"):
        Encoder(str(broken), 2, CPU.device)


def test_the_texts_meet_only_in_the_maps(network):
    class Blind(Tap):
        def attend(self, name, scores, mask):
            return torch.zeros_like(scores)

    # The pointer's query is the question's own, so take it out.
    for query in (network.start_query, network.end_query):
        query.weight.data.zero_()
    first, second = (
        network(batch_of((WORDS, split_words(question))), Blind()).start
        for question in ("Who designed the mill?", "What destroyed the roof?")
    )
    torch.testing.assert_close(first, second, atol=1e-12, rtol=0)


def test_the_network_agrees_with_its_equations(network):
    n, batch = network, batch_of((WORDS[:9], ASKED))
    p, q = (features[0] for features in n.embed(batch)[:2])
    cosine = torch.nn.functional.cosine_similarity

    def lstm(layer, rows):
        return layer(rows[None], torch.ones(1, len(rows), dtype=torch.bool))[0]

    def fuse(layer, word, vectors, clues):
        return layer.norm(word + layer.from_vectors(torch.cat(vectors)) + layer.from_clues(clues))

    def likeness(x, y):
        alone = cosine(x[:300], y[:300], dim=0)
        centred = ((each[-8:] - n.likeness_centre) * n.likeness_scale for each in (x, y))
        return torch.stack([alone, (10 * alone - 9).clamp(min=0), cosine(*centred, dim=0)])

    def table(cell):
        return torch.stack([torch.stack([cell(t, j) for j in range(len(q))]) for t in range(9)])

    h, u = (
        n.projection(torch.cat([2 * x[:, :300], 3 * x[:, 300:302], x[:, 302:310]], 1))
        for x in (p, q)
    )
    r, k, w = table(lambda t, j: likeness(p[t], q[j])), 10 * n.likeness_weights, n.appeal.weight
    a = table(lambda t, j: h[t] @ n.first_key(u[j]) / 6 + w[0] @ u[j] + k[0] @ r[t, j]).softmax(1)
    x = [
        fuse(n.first_fusion, h[t], [h[t], a[t] @ u, h[t] * (a[t] @ u)], 3 * a[t] @ r[t])
        for t in range(9)
    ]
    m = torch.stack(x) + lstm(n.first_modeller, torch.stack(x))
    b = (
        table(
            lambda t, j: (
                m[t] @ n.search_query(u[j]) / 6**0.5 + k[1] @ r[t, j] + (a[t, j] + 0.001).log()
            )
        )
        .softmax(0)
        .T
    )
    x = [
        fuse(n.question_fusion, u[j], [u[j], b[j] @ m, u[j] * (b[j] @ m)], 3 * b[j] @ r[:, j])
        for j in range(len(q))
    ]
    reread = lstm(n.question_modeller, torch.stack(x))
    v, summary = torch.stack(x) + reread, torch.cat([reread[-1, :3], reread[0, 3:]])
    c = table(
        lambda t, j: m[t] @ n.second_key(v[j]) / 6**0.5 + w[1] @ u[j] + k[2] @ r[t, j]
    ).softmax(1)
    x, levels = [], torch.tensor([0.03, 0.1, 0.3, 1, 3], dtype=torch.double)
    for t in range(9):
        share = 9 * b[:, t].mean()
        clues = torch.cat([2 * b[:, t] @ r[t], (share - levels) / (share + levels)])
        heard = b[:, t] @ v / (1 + b[:, t].sum())
        x.append(fuse(n.second_fusion, m[t], [heard, c[t] @ v, m[t] * (c[t] @ v)], clues))
    x = torch.stack(x)
    for layer in n.modellers:
        x = x + lstm(layer, x)
    start = (0.3 * x @ n.start_query(summary)).softmax(0)
    end = (0.15 * x @ n.end_query(torch.cat([summary, start @ x]))).softmax(0)
    doubt = n.doubt(torch.cat([summary, start @ x, end @ x, summary * (start @ x)]))[0]

    tap = Tap(recording=True)
    got = n(batch_of((WORDS[:9], ASKED), (WORDS, ASKED * 2)), tap)
    torch.testing.assert_close(
        (got.start[0, :9].exp(), got.end[0, :9].exp(), got.no_answer[0]), (start, end, doubt)
    )
    for spec, expected in zip(n.maps(), (a, b, c), strict=True):
        rows, columns = expected.shape
        torch.testing.assert_close(tap.maps[spec.name][0, :rows, :columns], expected)

    n(batch, tap := Tap(recording=True, detailed=True))
    likenesses = r @ k[0], (r @ k[1]).T, r @ k[2]
    for spec, *expected in zip(n.maps(), (a, b, c), (a @ u, b @ m, c @ v), likenesses, strict=True):
        [working] = tap.workings[spec.name]
        weights = sum(working.terms.values()).softmax(dim=-1)
        got = [weights, weights @ working.values, working.terms["likeness"]]
        torch.testing.assert_close(got, expected)


def test_its_own_loss_draws_the_search_to_the_answers_sentence(network):
    sentence = range(WORDS.index(".") + 1)
    samples = [Sample(WORDS, ASKED[:4], 8, 9, sentence), Sample(WORDS, ASKED, NO_ANSWER, NO_ANSWER)]
    tap, targets = Tap(recording=True), gold_targets(samples, CPU.device)
    scores = network(batch_of(*(sample[:2] for sample in samples)), tap)
    inside = tap.maps["question_to_context"][0, :4, : WORDS.index(".") + 1].sum(dim=1)
    extra = network.loss(scores, targets) - answer_loss(scores, targets)
    assert extra.tolist() == pytest.approx([-0.5 * inside.log().mean().item(), 0], abs=1e-4)
