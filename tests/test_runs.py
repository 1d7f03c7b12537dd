"""A run never loses a model, and never reports more than it did."""

import errno
import json
import shutil

import pytest
import torch

from qa_models import Reader
from qa_models.errors import SpanScopeError, TrainingError
from qa_models.model_folders.files import read_record, read_scores
from qa_models.train import checkpoint, journal, loop
from qa_models.train.hardware import Team
from qa_models.train.monitor import MEASURING_POINTS
from qa_models.train.run_folder import claim

from .support import EXAMPLES_FILE, PASSAGE, QUESTION, after_steps, resume, train_tiny, weights_of

pytestmark = pytest.mark.training
OWN_NETWORK = """
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from qa_models.attention.maps import MapSpec
from qa_models.networks.base import Network, Scores
from qa_models.networks.config import Config
from qa_models.networks.layers import masked_log_softmax

Path(__file__).with_suffix(".ran").touch()


@dataclass(frozen=True)
class Options(Config):
    sharpness: float = 0.5


class Mine(Network):
    config_type = Options

    def __init__(self, config):
        super().__init__(config)
        self.norm = nn.BatchNorm1d(config.word_size)
        self.ends = nn.Linear(config.word_size, 2)

    def read(self, inputs, tap):
        p, q, passage_mask, question_mask = inputs
        a = tap.attend("context_to_question", self.config.sharpness * p @ q.mT, question_mask)
        start, end = self.ends(self.norm((p * (a @ q)).mT).mT).unbind(-1)
        return Scores(*(masked_log_softmax(each, passage_mask) for each in (start, end)))

    def loss(self, scores, targets):
        return super().loss(scores, targets) + 100 * self.ends.weight.square().sum()

    def maps(self):
        return (MapSpec(name="context_to_question", direction="context_to_question"),)
"""


@pytest.fixture
def finished(tmp_path, tiny_run):
    return shutil.copytree(tiny_run, tmp_path / "run")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def fill_the_disk(monkeypatch, after_checkpoints):
    """From then on, nothing can be written."""
    saved, real_save = [], checkpoint.save_checkpoint

    def fsync(descriptor):
        if len(saved) >= after_checkpoints:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(journal, "save_checkpoint", lambda *given: saved.append(real_save(*given)))
    monkeypatch.setattr("os.fsync", fsync)


@pytest.mark.parametrize(("checkpoints", "advice"), [(0, "repeat the command"), (2, "--resume")])
@pytest.mark.parametrize("overwriting", [False, True])
def test_a_full_disk_loses_nothing_and_its_advice_works(
    finished, tiny_run, checkpoints, advice, overwriting
):
    folder = finished if overwriting else finished.with_name("new")
    with pytest.MonkeyPatch.context() as monkeypatch, pytest.raises(TrainingError, match=advice):
        fill_the_disk(monkeypatch, checkpoints)
        train_tiny(folder, "match-lstm-c")
    assert contents(finished) == contents(tiny_run)
    assert not list(folder.rglob("*.partial"))
    assert folder.exists() == (overwriting or checkpoints > 0)
    resume(folder) if checkpoints else train_tiny(folder, "match-lstm-c")
    torch.testing.assert_close(weights_of(folder), weights_of(tiny_run), atol=0, rtol=0)
    assert {path.name for path in folder.iterdir()} == contents(tiny_run).keys()


def test_a_model_is_replaced_only_by_a_finished_one(finished):
    (finished / "scores.json").write_text('{"f1": 50}')
    (finished / "notes.txt").write_text("mine")
    before = contents(finished)
    train_tiny(finished, "bidaf", should_stop=after_steps(2))
    assert contents(finished) == before
    resume(finished)
    assert read_record(finished)["stages"][-1]["preset"] == "bidaf"
    assert {path.name for path in finished.iterdir()} == before.keys()
    assert read_scores(finished)["f1"] is None


@pytest.mark.parametrize(
    ("name", "has_run"),
    [
        ("config.json", False),
        ("model.safetensors", False),
        ("record.json", False),
        ("vectors.safetensors", True),
        ("next-run/config.json", True),
    ],
)
def test_a_file_that_no_run_wrote_is_never_replaced(finished, name, has_run):
    folder = finished if has_run else finished.with_name("mine")
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("{}")
    with pytest.raises(TrainingError, match=f"{name} is not from an earlier run"):
        train_tiny(folder, "bidaf")
    assert (folder / name).read_text() == "{}"


def test_a_file_that_no_run_wrote_is_never_deleted(finished):
    (finished / "next-run").mkdir()
    mine = [finished / name for name in ("next-run/plan.txt", "scores.json", ".lock")]
    for path in mine:
        path.write_text("mine")
    train_tiny(finished, "bidaf")
    assert {path.read_text() for path in mine} == {"mine"}


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_second_run_on_a_folder_is_refused(spanscope, finished, flags):
    command = "train", "bidaf", "--train", EXAMPLES_FILE, "--output", finished, *flags
    before = contents(finished)
    with claim(finished):
        assert "Another run is using" in spanscope(*command).mistake
    assert contents(finished) == before


@pytest.mark.parametrize("seconds_a_question", [0.001, 0.1, 0.3])
def test_a_budget_goes_mostly_to_training(tmp_path, monkeypatch, seconds_a_question):
    now, real_step, real_read = [0], loop.take_step, journal.read_all

    def step(*arguments):
        now[0] += 2
        return real_step(*arguments)

    def read(reader, questions):
        now[0] += seconds_a_question * len(questions)
        return real_read(reader, questions)

    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setattr(loop, "take_step", step)
    monkeypatch.setattr(journal, "read_all", read)
    stage = train_tiny(tmp_path, "bidaf", epochs=None, minutes=1, points=MEASURING_POINTS)
    assert stage["finished"]
    assert 2 * stage["steps"] >= 40
    assert 50 < now[0] <= 60


def test_a_model_that_is_unfinished_or_learned_nothing_says_so(tmp_path, capsys, load):
    def notices():
        return " ".join(Reader.load(tmp_path).ask(PASSAGE, QUESTION).notices)

    train_tiny(tmp_path, "bidaf", learning_rate=1e-9, epochs=1, should_stop=after_steps(2))
    assert "unfinished: it was saved at step 2" in notices()
    resume(tmp_path)
    assert "hardly learned" in notices()
    assert "hardly learned" in capsys.readouterr().err
    assert not load("bidaf").ask(PASSAGE, QUESTION).notices


def test_a_run_reads_named_columns_and_resumes_with_them(tmp_path):
    data = tmp_path / "reviews.csv"
    rows = (f"The {thing} was cold.,What was cold?,{thing}\n" for thing in ("tea", "soup", "room"))
    data.write_text("review,question,span\n" + "".join(rows))
    column = ["passage=review", "answer=span"]
    train_tiny(tmp_path / "run", "bidaf", data, after_steps(1), column=column)
    assert resume(tmp_path / "run", data)["data"]["train_questions"] == 2


def test_bfloat16_is_recorded_only_where_it_was_used(tmp_path, monkeypatch, capsys):
    assert not Team(torch.device("cuda")).has_bfloat16
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)
    assert not train_tiny(tmp_path, "bidaf", bfloat16=True, epochs=0.2)["settings"]["bfloat16"]
    assert "this run is in float32" in capsys.readouterr().err


def test_a_users_own_network_trains_resumes_and_runs_only_when_named(spanscope, tmp_path):
    code, folder = tmp_path / "mine.py", tmp_path / "run"
    code.write_text(OWN_NETWORK)
    preset = f"{code}:Mine"
    train_tiny(tmp_path / "whole", preset, network={})
    train_tiny(folder, preset, network={}, should_stop=after_steps(3))
    stored = json.loads((folder / "config.json").read_text())["network"]
    assert (stored["architecture"], stored["sharpness"]) == ("mine.py:Mine", 0.5)

    for unnamed in (lambda: Reader.load(folder), lambda: resume(folder)):
        with pytest.raises(SpanScopeError, match=r"pass --code mine\.py"):
            unnamed()
    options = "--train", EXAMPLES_FILE, "--output", folder, "--resume"
    assert spanscope("train", preset, *options).json["steps"] == 10
    torch.testing.assert_close(weights_of(folder), weights_of(tmp_path / "whole"))
    assert Reader.load(folder, code=[code]).ask(PASSAGE, QUESTION).answer
    assert spanscope("models", folder, "--code", code, "--json").json[-1]["name"] == "run"

    # Its own loss, which pulls these weights to zero, was the one minimised.
    train_tiny(tmp_path / "start", preset, network={}, learning_rate=1e-9, epochs=0.2)
    sizes = [weights_of(tmp_path / name)["ends.weight"].norm() for name in ("run", "start")]
    assert sizes[0] < 0.9 * sizes[1]


def test_a_folder_cannot_name_code_to_run(finished):
    code = finished / "mine.py"
    code.write_text(OWN_NETWORK)
    config = json.loads((finished / "config.json").read_text())
    config["network"]["architecture"] = f"{code}:Mine"
    (finished / "config.json").write_text(json.dumps(config))
    with pytest.raises(SpanScopeError, match="pass --code"):
        Reader.load(finished)
    assert not code.with_suffix(".ran").exists()
