"""A host's own file, as `serve --model` takes it."""

import re
import zlib

import torch

from qa_models import Reader
from qa_models.engines.network import NetworkEngine
from qa_models.model_folders.files import Calibration
from qa_models.networks.presets import PRESETS, build_network
from qa_models.text.vectors import bundled_vectors


def vectors_of(words):
    seeds = (torch.Generator().manual_seed(zlib.crc32(word.lower().encode())) for word in words)
    return torch.stack([torch.randn(8, generator=seed) for seed in seeds])


def match(passage, question, tap):
    p, q = vectors_of(passage), vectors_of(question)
    matched = tap.attend("context_to_question", p @ q.T / 3) @ q * p
    matched = matched + tap.attend("context_to_context", p @ p.T / 3) @ matched
    return matched[:, :4].sum(1), matched[:, 4:].sum(1)


def guess(passage, question):
    scores = vectors_of(passage) @ vectors_of(question).sum(0) / 5
    return scores, scores


def by_spaces(text):
    return [found.span() for found in re.finditer(r"\S+", text)]


def doubting_engine():
    """Untrained, with a judge that rejects every guess, so that each reading has three rounds."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = build_network(PRESETS["match-lstm-eval"]).eval()
    network.judge.unit.bias.data.fill_(5.0)
    return NetworkEngine(network, bundled_vectors(), Calibration())


doubter = Reader("doubter", doubting_engine())
wrapped = Reader.wrap(match, tokenize=by_spaces, name="wrapped")
opaque = Reader.wrap(guess, name="opaque")
