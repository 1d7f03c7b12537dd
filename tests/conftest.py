import json
import os
import shutil
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import settings

from benchmarks.server import free_port, serving
from qa_models import Reader
from qa_models.networks.presets import PRESETS
from qa_models.support import hub
from qa_models.train.monitor import MEASURING_POINTS
from spanscope_app.cli import main

from .prepare import HUB_MODELS
from .support import BUNDLED, WITH_ENCODER, capped, train_tiny

pytest_plugins = ["pytester", "tests.marks"]

# No result may depend on the machine, in this process or in those that it starts.
os.environ["SPANSCOPE_DEVICE"] = "cpu"
# Only the check's own tests wait for a second model.
os.environ["SPANSCOPE_CHECK"] = "0"
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def load():
    """`Reader.load`, once for each model."""
    load_once = cache(Reader.load)

    def load(model, *arguments):
        if model in (*HUB_MODELS, *WITH_ENCODER):
            assert hub.cached(HUB_MODELS[0]), "Mark this test hub, and run python -m tests.prepare."
        return load_once(model, *arguments)

    return load


@pytest.fixture(scope="session", params=["bidaf-plus", "match-lstm-cb"])
def reader(request, load):
    """A bundled model of each family, for what does not depend on the architecture."""
    return load(request.param)


@pytest.fixture(scope="session", params=BUNDLED)
def bundled(request, load):
    """Every bundled model, for a quick check."""
    return load(request.param)


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "tiny"
    train_tiny(folder, "match-lstm-c", points=MEASURING_POINTS)
    return folder


@pytest.fixture
def spanscope(capsys, monkeypatch):
    """Runs the command line in this process, leaving its signals and allocator alone."""
    monkeypatch.setattr("qa_models.train.hardware.tune_process", lambda threads: None)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)

    class Outcome:
        def __init__(self, *arguments):
            with pytest.raises(SystemExit) as ending:
                main([str(argument) for argument in arguments])
            self.status = ending.value.code or 0
            self.out, self.err = capsys.readouterr()

        @property
        def json(self):
            assert self.status == 0, self.err
            return json.loads(self.out)

        @property
        def mistake(self):
            assert self.status == 2
            assert self.out == ""
            assert "Traceback" not in self.err
            return self.err.splitlines()[-1]

    return Outcome


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    from .kinds import save_encoder  # It imports transformers, which most tests can do without.

    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def tiny_network(request, preset):
    """The options that make `preset` small, with a random encoder in place of the hub's."""
    if PRESETS[preset].architecture != "bidaf-context":
        return {"hidden_size": 4}
    folder = str(request.getfixturevalue("encoder_folder"))
    return {"hidden_size": 4, "encoder": folder, "encoder_layers": 2}


@pytest.fixture(scope="session")
def server(tmp_path_factory, tiny_run):
    """One server for all tests, with a user's run beside the bundled models."""
    folder = tmp_path_factory.mktemp("server")
    run = shutil.copytree(tiny_run, folder / "mine")
    offline = {
        "SPANSCOPE_SQUAD_URL": f"http://127.0.0.1:{free_port()}",
        "SPANSCOPE_CACHE": str(folder),
        # With no encoder to be had, it opens on bidaf-plus on every machine.
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(folder / "hub"),
    }
    with serving(folder, "--model", run, "--model", folder / "absent", **offline) as server:
        yield SimpleNamespace(**server._asdict(), folder=folder, run=run)


@pytest.fixture
def capped_server(server):
    with capped(server.pid):
        yield server
