import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import torch

from qa_models.storage import ASSETS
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


def resume(folder, data=EXAMPLES_FILE, **changes):
    return train(start_again(folder, changes), data, folder, CPU, "test --resume")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(folder, *arguments, **environment):
    """`python app.py` on a free loopback port, with its log and its uploads in `folder`."""
    port, log = free_port(), folder / "server.log"
    environment |= {"GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(folder / "uploads")}
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, ROOT / "app.py", *map(str, arguments)],
            cwd=folder,
            env=os.environ | environment,
            stdout=output,
            stderr=output,
        )
    try:
        address = f"http://127.0.0.1:{port}/"
        deadline = time.monotonic() + 180
        while not _answers(address):
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.3)
        yield address
    finally:
        server.kill()
        server.wait()


def _answers(address):
    try:
        urlopen(address, timeout=30).close()
    except OSError:
        return False
    return True
