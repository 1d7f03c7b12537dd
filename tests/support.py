import itertools
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from qa_models.support.storage import ASSETS
from qa_models.train.hardware import Team
from qa_models.train.run import train
from qa_models.train.settings import Settings
from qa_models.train.start import start_again, start_new

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
EXAMPLES_FILE = ASSETS / "examples.json"
CPU = Team(torch.device("cpu"))

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
ROBERTA = "deepset/roberta-base-squad2"

PASSAGE = (
    "The old mill at Fenwick was designed by Clara Voss in 1887. It ground wheat for the whole "
    "valley until a fire destroyed the roof in 1931. The building is now a library."
)
QUESTION = "Who designed the old mill at Fenwick?"
ANSWER = "Clara Voss"
HOSTILE = (
    "It cost $5 to $10, x < y, <b>, &amp;, ${7*7}, {{x}}, $$ </script><img src=x onerror=boom()>"
)


def train_tiny(folder, preset, data=EXAMPLES_FILE, should_stop=lambda: False, **settings):
    settings = {"epochs": 2, "batch_size": 8, "network": {"hidden_size": 4}} | settings
    return train(start_new(Settings(preset, **settings)), data, folder, CPU, "test", should_stop)


def weights_of(folder):
    return load_file(folder / "model.safetensors")


def after_steps(count):
    steps = itertools.count(1)
    return lambda: next(steps) >= count


def resume(folder, data=EXAMPLES_FILE, **changes):
    return train(start_again(folder, changes), data, folder, CPU, "test --resume")


@contextmanager
def capped(pid, megabytes=600, seconds=30):
    """Lets a process take only so much more memory and CPU time; past that it fails or dies."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's resource limits")
    import resource

    data_pages = int(Path(f"/proc/{pid}/statm").read_text().split()[5])
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    caps = {
        resource.RLIMIT_DATA: data_pages * resource.getpagesize() + megabytes * 2**20,
        resource.RLIMIT_CPU: sum(map(int, ticks)) // os.sysconf("SC_CLK_TCK") + seconds,
    }
    before = {kind: resource.prlimit(pid, kind) for kind in caps}
    for kind, cap in caps.items():
        resource.prlimit(pid, kind, (cap, before[kind][1]))
    try:
        yield
    finally:
        for kind, limits in before.items():
            resource.prlimit(pid, kind, limits)
