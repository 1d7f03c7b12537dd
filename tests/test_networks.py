from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.plain_match import plain_loop
from qa_models.attention.rewrites import compile_edits
from qa_models.attention.tap import Rewrite, Tap
from qa_models.data.batch import make_batch
from qa_models.engines.network import allow_cudnn_gradients
from qa_models.explain import Block, Boost, Cut, Flatten, Shuffle
from qa_models.networks.base import Targets
from qa_models.networks.presets import PRESETS, build_network
from qa_models.support.devices import full_precision
from qa_models.text.vectors import bundled_vectors

from .transcriptions import C2Q, Q2C, TRANSCRIPTIONS, bidaf_plus

CPU = torch.device("cpu")
PAIRS = [
    (
        ["the", "owl", "left", "Zorvath", "at", "dusk"],
        ["when", "did", "the", "owl", "leave", "Zorvath", "?"],
    ),
    (["rain", "fell", "on", "the", "quiet", "harbour", "for", "nine", "days"], ["what", "fell"]),
    (["NASA", "founded", "Northamptonshire"], ["which", "founder", "of", "nasa"]),
    (["yes"], ["is", "it", "so"]),
]
VARIANTS = {
    "bilinear": replace(PRESETS["bilinear"], encoder_layers=1, decoder_layers=1, tuned_words=0),
    "bilinear, all options": replace(
        PRESETS["bilinear"], tuned_words=2000, encoder_layers=2, decoder_layers=3
    ),
    **{name: PRESETS[name] for name in ("bidaf", "match-lstm", "match-lstm-c", "match-lstm-cb")},
    "bidaf-plus": PRESETS["bidaf-plus"],
    "from the question": replace(PRESETS["match-lstm-cb"], start_from_question=True),
}


def random_network(config):
    """No weight keeps its starting value, so a zero or a symmetry cannot hide a mistake."""
    torch.manual_seed(0)
    network = build_network(replace(config, hidden_size=3)).double().eval()
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.1 if 300 in weights.shape else 0.6)
    return network


def batch_of(pairs):
    batch = make_batch(pairs, bundled_vectors(), CPU)
    return replace(batch, lexicon=replace(batch.lexicon, vectors=batch.lexicon.vectors.double()))


def assert_transcribed(network, pairs, tap, transcribe=None, **options):
    with torch.no_grad():
        scores = network(batch_of(pairs), tap)
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    for row, pair in enumerate(pairs):
        texts = []
        for words in pair:
            spellings = [word.lower() for word in words]
            vectors = bundled_vectors().lookup(spellings).astype(float)
            for position, rank in enumerate(bundled_vectors().rows(spellings)):
                if 0 <= rank < network.config.tuned_words:
                    vectors[position] += weights["word_offsets.weight"][rank]
            texts.append(vectors)
        if network.config.architecture == "bidaf-plus":
            words = [[(word, word.lower() in bundled_vectors()) for word in side] for side in pair]
            start, end, maps, no_answer = bidaf_plus(weights, *texts, words, **options)
            assert float(scores.no_answer[row]) == pytest.approx(no_answer, abs=1e-7)
        else:
            transcribe = transcribe or TRANSCRIPTIONS[network.config.architecture]
            start, end, maps = transcribe(weights, network.config, *texts, **options)
        np.testing.assert_allclose(scores.start[row, : len(start)].exp(), start, atol=1e-7)
        np.testing.assert_allclose(scores.end[row, : len(end)].exp(), end, atol=1e-7)
        assert maps.keys() == tap.maps.keys() == {spec.name for spec in network.maps()}
        for name, expected in maps.items():
            rows, columns = np.shape(expected)
            np.testing.assert_allclose(tap.maps[name][row, :rows, :columns], expected, atol=1e-7)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_padded_batch_follows_the_reports_equations(variant):
    assert_transcribed(random_network(VARIANTS[variant]), PAIRS, Tap(recording=True))


@pytest.mark.parametrize("variant", ["bidaf", "match-lstm-cb"])
def test_edited_weights_are_what_the_rest_of_the_network_uses(variant):
    network, pairs = random_network(VARIANTS[variant]), PAIRS[:2]
    edits = [Flatten(Q2C), Boost(Q2C, 2, factor=4), Block(C2Q, 0, row=1), Boost(C2Q, 1, factor=2)]
    lengths = [(len(passage), len(question)) for passage, question in pairs]
    rewrites = {
        name: Rewrite(source, kept.double(), bias.double())
        for name, (source, kept, bias) in compile_edits(edits, network.maps(), lengths, CPU).items()
    }

    def edit(name, row, weights):
        if name.startswith(Q2C):
            weights = np.ones_like(weights)
            weights[2] *= 4
        else:
            weights[0] *= row != 1
            weights[1] *= 2
        return weights / weights.sum()

    assert_transcribed(network, pairs, Tap(True, rewrites), edit=edit)


@pytest.mark.parametrize("variant", ["match-lstm", "match-lstm-cb"])
@pytest.mark.parametrize("pairs", [PAIRS, PAIRS[-1:]], ids=["padded", "one step"])
def test_the_fast_loop_has_the_plain_loops_outputs_and_gradients(variant, pairs):
    network = random_network(VARIANTS[variant])

    def run():
        inputs = network.embed(batch_of(pairs))
        texts = [text.requires_grad_() for text in inputs[:2]]
        start, end, _ = network.read(inputs, Tap())
        loss = start[:, 0].sum() + 2 * end[:, 0].sum()
        return start, end, *torch.autograd.grad(loss, [*texts, *network.parameters()])

    fast = run()
    with plain_loop():
        torch.testing.assert_close(fast, run(), atol=1e-10, rtol=1e-8)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_weight_gets_a_gradient(preset, require_parts):
    require_parts(preset)
    network, batch = random_network(PRESETS[preset]).train(), batch_of(PAIRS[:2])
    targets = Targets(torch.tensor([1, 0]), torch.tensor([2, 0]), batch.passage_mask.cumsum(1) < 4)
    network.loss(network(batch), targets).sum().backward()
    for name, weights in network.named_parameters():
        assert weights.grad.isfinite().all(), name
        # The pointer's one step starts from a zero state.
        assert weights.grad.any() or name == "pointer.cell.weight_hh", name


@pytest.mark.parametrize("preset", PRESETS)
def test_the_diagram_places_every_map_once(preset):
    network = build_network(PRESETS[preset])
    placed = [name for layer in network.layers() for name in layer.maps]
    assert sorted(placed) == sorted(spec.name for spec in network.maps())


def test_an_edited_match_lstm_has_true_gradients():
    network, pairs = random_network(VARIANTS["match-lstm-cb"]), PAIRS[:2]
    edits = [Shuffle(C2Q), Block(C2Q, 0, row=1), Cut(f"{Q2C}_forward"), Flatten(f"{Q2C}_backward")]
    lengths = [(len(passage), len(question)) for passage, question in pairs]
    rewrites = compile_edits(edits, network.maps(), lengths, CPU)
    inputs = network.embed(batch_of(pairs))

    def first_scores(passage, question):
        given = inputs._replace(passage=passage, question=question)
        return network.read(given, Tap(rewrites=rewrites)).start[:, :6]

    texts = [text.requires_grad_() for text in inputs[:2]]
    assert torch.autograd.gradcheck(first_scores, texts, atol=1e-9, fast_mode=True)


def test_readying_rnns_for_cudnn_gradients_changes_no_score():
    lstm = torch.nn.LSTM(4, 4, num_layers=2, dropout=0.5).eval()
    sequence = torch.randn(5, 4)
    before, _ = lstm(sequence)
    allow_cudnn_gradients(lstm)
    assert lstm.training
    torch.testing.assert_close(lstm(sequence)[0], before)


def test_tf32_is_off_until_the_last_pass_on_cuda_ends():
    rnn, cuda = torch.backends.cudnn.rnn, torch.device("cuda")
    before = rnn.fp32_precision
    with full_precision(cuda):
        with full_precision(cuda):
            pass
        assert rnn.fp32_precision == "ieee"
    assert rnn.fp32_precision == before != "ieee"
