"""Texts, checks and small trainings that many tests share."""

import itertools
import json
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from qa_models.attention.maps import DIRECTIONS
from qa_models.model_folders.files import bundled_names
from qa_models.support.storage import ASSETS
from qa_models.train.hardware import Team
from qa_models.train.run import train
from qa_models.train.settings import Settings
from qa_models.train.start import start_again, start_new

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
EXAMPLES_FILE = ASSETS / "examples.json"
CPU = Team(torch.device("cpu"))
# Measuring and saving at all of a real run's points would take most of a tiny run's time.
FEW_POINTS = (0, 0.5, 1)

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
ROBERTA = "deepset/tinyroberta-squad2"

PASSAGE = (
    "The old mill at Fenwick was designed by Clara Voss in 1887. It ground wheat for the whole "
    "valley until a fire destroyed the roof in 1931. The building is now a library."
)
QUESTION = "Who designed the old mill at Fenwick?"
ANSWER = "Clara Voss"
FILLER = (
    "Clouds drifted over the hills, and the wind moved slowly through the long grass. "
    "Sheep grazed near a stream while rain gathered in the west. "
)
KILN = (
    "The pottery is run by Hana Dvorak. She opened it in 1994. The kiln is fired for 14 hours, "
    "and cools for 3 days. Cracked pots go to the packing team. Visitors may not touch the glaze."
)
HOSTILE = (
    "It cost $5 to $10, x < y, <b>, &amp;, ${7*7}, {{x}}, $$ </script><img src=x onerror=boom()>"
)


WITH_ENCODER = ("bidaf-context", "bidaf-robust")


def marked(names):
    """Parameters, with the mark that a model needs for its encoder."""
    return [pytest.param(n, marks=[pytest.mark.hub] * (n in WITH_ENCODER)) for n in names]


BUNDLED = marked(bundled_names())
# Each of the others runs only code that one of these does.
ARCHITECTURES = [
    name for name in bundled_names() if name not in ("bidaf", "match-lstm-c", "bidaf-robust")
]


def assert_well_formed(reading):
    json.dumps(reading.to_dict(), allow_nan=False)
    for found in reading.attention:
        if found.direction in DIRECTIONS or found.looker == "answer":
            np.testing.assert_allclose(found.weights.sum(axis=1), 1, atol=1e-3)
    for span in (*reading.candidates, *reading.passage_tokens):
        assert span.start is None or reading.passage[span.start : span.end] == span.text
    probabilities = [span.probability for span in reading.candidates]
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0 <= sum(probabilities) <= 1 + 1e-6
    if reading.outcome.is_written:
        return
    passage, question = len(reading.passage_tokens), len(reading.question_tokens)
    places = {(span.start, span.end) for span in reading.candidates} - {(None, None)}
    assert len(places) == len(reading.candidates)
    for side in (reading.start_probabilities, reading.end_probabilities):
        assert side.shape == (passage,)
        assert side.sum() == pytest.approx(1, abs=1e-3)
    assert reading.map(DIRECTIONS[0]).weights.shape == (passage, question)
    assert reading.map(DIRECTIONS[1]).weights.shape in {(question, passage), (1, passage)}


def assert_same(reading, other, tolerance=1e-4):
    assert reading.candidates[0].text == other.candidates[0].text
    probability = pytest.approx(other.candidates[0].probability, abs=tolerance)
    assert reading.candidates[0].probability == probability
    for found, expected in zip(reading.attention, other.attention, strict=True):
        np.testing.assert_allclose(found.weights, expected.weights, atol=tolerance)


def train_tiny(
    folder, preset, data=EXAMPLES_FILE, should_stop=lambda: False, points=FEW_POINTS, **settings
):
    settings = {"epochs": 2, "batch_size": 8, "network": {"hidden_size": 4}} | settings
    start = start_new(Settings(preset, **settings))
    with measured_at(points):
        return train(start, data, folder, CPU, "test", should_stop)


def measured_at(points):
    return mock.patch("qa_models.train.journal.MEASURING_POINTS", points)


def weights_of(folder):
    return load_file(folder / "model.safetensors")


def after_steps(count):
    steps = itertools.count(1)
    return lambda: next(steps) >= count


def resume(folder, data=EXAMPLES_FILE, **changes):
    with measured_at(FEW_POINTS):
        return train(start_again(folder, changes), data, folder, CPU, "test --resume")


@contextmanager
def capped(pid, megabytes=600, seconds=30):
    """Lets a process take only so much more memory and CPU time; past that it fails or dies.

    Only Linux can set another process's limits, so elsewhere the test runs without them.
    """
    if sys.platform != "linux":
        yield
        return
    import resource

    data_pages = int(Path(f"/proc/{pid}/statm").read_text().split()[5])
    # The clock that the kernel holds against the limit. On a busy machine it outruns /proc's.
    spent = time.clock_gettime(~pid << 3)
    caps = {
        resource.RLIMIT_DATA: data_pages * resource.getpagesize() + megabytes * 2**20,
        resource.RLIMIT_CPU: int(spent) + seconds,
    }
    before = {kind: resource.prlimit(pid, kind) for kind in caps}
    for kind, cap in caps.items():
        resource.prlimit(pid, kind, (cap, before[kind][1]))
    try:
        yield
    finally:
        for kind, limits in before.items():
            resource.prlimit(pid, kind, limits)
