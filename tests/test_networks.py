from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.plain_match import plain_loop
from qa_models.attention.rewrites import compile_edits
from qa_models.attention.tap import Rewrite, Tap
from qa_models.engines.network import allow_cudnn_gradients
from qa_models.explain import Block, Boost, Cut, Flatten, Shuffle
from qa_models.networks.base import Targets
from qa_models.networks.presets import PRESETS, build_network
from qa_models.support.devices import full_precision

from .float64 import CPU, PAIRS, assert_transcribed, batch_of, random_network
from .transcriptions import C2Q, Q2C

VARIANTS = {
    "bilinear": replace(PRESETS["bilinear"], encoder_layers=1, decoder_layers=1, tuned_words=0),
    "bilinear, all options": replace(
        PRESETS["bilinear"], tuned_words=2000, encoder_layers=2, decoder_layers=3
    ),
    **{name: PRESETS[name] for name in ("bidaf", "match-lstm", "match-lstm-c", "match-lstm-cb")},
    "bidaf-plus": PRESETS["bidaf-plus"],
    "from the question": replace(PRESETS["match-lstm-cb"], start_from_question=True),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_padded_batch_follows_the_reports_equations(variant):
    assert_transcribed(random_network(VARIANTS[variant]), PAIRS, Tap(recording=True))


@pytest.mark.parametrize("variant", ["bidaf", "match-lstm-cb"])
def test_edited_weights_are_what_the_rest_of_the_network_uses(variant):
    network, pairs = random_network(VARIANTS[variant]), PAIRS[:2]
    edits = [Flatten(Q2C), Boost(Q2C, 2, factor=4), Block(C2Q, 0, row=1), Boost(C2Q, 1, factor=2)]
    lengths = [{"passage": len(p), "question": len(q)} for p, q in pairs]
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
def test_every_weight_gets_a_gradient(preset, tiny_network):
    config = replace(PRESETS[preset], **tiny_network)
    if "encoder" in tiny_network:
        config = replace(config, encoder_size=8)
    network, batch = random_network(config).train(), batch_of(PAIRS[:2])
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
    lengths = [{"passage": len(p), "question": len(q)} for p, q in pairs]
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
