import json
import os
import shutil
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import settings

from benchmarks.server import free_port, serving
from qa_models import Reader
from qa_models.errors import ModelError
from qa_models.model_folders.files import bundled_names
from qa_models.networks.config import ContextConfig
from qa_models.support import hub
from qa_models.text.encoder import fetch_encoder
from qa_models.text.parser import parser_is_ready
from qa_models.train.monitor import MEASURING_POINTS
from spanscope_app.cli import main

from .support import capped, train_tiny

pytest_plugins = ["pytester", "tests.needs"]

# No result may depend on the machine, in this process or in those that it starts.
os.environ["SPANSCOPE_DEVICE"] = "cpu"
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def require_parts(missing):
    """Two bundled models need something that is not bundled."""

    def require(model):
        if model == "bidaf-parse" and not parser_is_ready():
            missing("spaCy's English model is not installed")
        if model == "bidaf-context":
            try:
                fetch_encoder(ContextConfig.encoder)
            except ModelError as error:
                missing(str(error))

    return require


@pytest.fixture(scope="session")
def load(require_parts):
    @cache
    def load_once(model, *arguments):
        require_parts(model)
        return Reader.load(model, *arguments)

    return load_once


@pytest.fixture(scope="session", params=bundled_names())
def reader(request, load):
    """Each bundled model in turn."""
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
def missing():
    """What a developer's machine may lack, CI must have."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def load_from_hub(load, missing):
    def load_if_reachable(name):
        try:
            hub.fetch(name)
        except hub.HubError as error:
            missing(str(error))
        return load(name)

    return load_if_reachable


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
