"""Small networks in float64, and their comparison with the transcribed equations."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from qa_models.data.batch import make_batch
from qa_models.networks.presets import build_network
from qa_models.text.vectors import bundled_vectors

from .transcriptions import TRANSCRIPTIONS, bidaf_plus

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
                if 0 <= rank < getattr(network.config, "tuned_words", 0):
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
