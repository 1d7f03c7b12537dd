import json
import shutil

import pytest

from qa_models import Reader, SpanScopeError
from qa_models.model_folders.files import (
    Calibration,
    StoredModel,
    describe_model,
    load_model,
    read_record,
    read_snapshots,
    require_folder,
    save_model,
)
from qa_models.networks.config import MatchConfig, NetworkConfig
from qa_models.networks.presets import build_network
from qa_models.support.storage import ASSETS
from qa_models.text.vectors import bundled_vectors
from qa_models.viewer.replay import recorded_reading
from spanscope_app.web.served_models import ServedModels

from .support import FIXTURES, PASSAGE, QUESTION, resume

# A run stopped part-way, in format 1. Every later version must open it: never regenerate it.
FORMAT_1 = FIXTURES / "format-1" / "run"
FORMAT_2 = FIXTURES / "format-2" / "eight-bit"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "run")


def change_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def test_a_format_1_folder_opens_whole_and_resumes(folder):
    expected = json.loads((FORMAT_1.parent / "answer.json").read_text())
    answer = Reader.load(folder).ask(PASSAGE, QUESTION).to_dict()["answer"]
    assert answer == pytest.approx(expected, abs=1e-4)
    example = read_snapshots(folder)[0]["examples"][0]
    assert read_record(folder)["stages"] and recorded_reading("run", example, ()).attention
    assert resume(folder, FORMAT_1.parent / "questions.csv", epochs=3)["finished"]


def test_a_format_2_folder_opens():
    expected = json.loads((FORMAT_2.parent / "answer.json").read_text())
    answer = Reader.load(FORMAT_2).ask(PASSAGE, QUESTION).to_dict()["answer"]
    assert answer == pytest.approx(expected, abs=1e-4)


def test_eight_bit_weights_take_half_the_room_and_keep_the_answers(tmp_path, load):
    save_model(tmp_path, load_model(require_folder("bidaf")), eight_bit=True)
    sizes = [(f / "model.safetensors").stat().st_size for f in (tmp_path, require_folder("bidaf"))]
    assert sizes[0] < 0.52 * sizes[1]
    small, whole = (each.ask(PASSAGE, QUESTION) for each in (Reader.load(tmp_path), load("bidaf")))
    assert small.start_probabilities == pytest.approx(whole.start_probabilities, abs=0.005)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "vectors.safetensors"])
@pytest.mark.parametrize("fault", ["truncated", "empty", "swapped"])
def test_a_damaged_file_is_named(folder, name, fault):
    other = "record.json" if name == "config.json" else "checkpoint.safetensors"
    content = {"truncated": (folder / name).read_bytes()[:-40], "empty": b""}
    (folder / name).write_bytes(content.get(fault, (folder / other).read_bytes()))
    with pytest.raises(SpanScopeError, match=name):
        Reader.load(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda config: config.update(format_version=99), "newer SpanScope"),
        (lambda config: config.update(vectors_sha256="0"), "vectors.safetensors is not the file"),
        (lambda config: config["network"].update(hidden_size=7), "model.safetensors does not fit"),
    ],
)
def test_a_mismatch_is_named(folder, change, cause):
    change_config(folder, change)
    with pytest.raises(SpanScopeError, match=cause):
        Reader.load(folder)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("config.json", '"temperature": 1.0', '"temperature": 0'),
        ("config.json", '"ceiling": 1.0', '"ceiling": NaN'),
        ("config.json", '"hidden_size": 2', '"hidden_size": "2"'),
        ("config.json", '"hidden_size": 2', '"hidden_size": 2000000000'),
        ("config.json", '"cosine"', '"sine"'),
        ("config.json", '"calibration"', '"other"'),
        ("record.json", '"command"', '"other"'),
        ("record.json", '"f1": 0.0', '"f1": NaN'),
        ("record.json", '"f1": 0.0', '"f1": null'),
        ("record.json", '"stages": [', '"stages": [], "other": ['),
        ("snapshots.json", '"weights"', '"other"'),
    ],
)
def test_a_damaged_record_gives_one_line(folder, name, good, bad):
    text = (folder / name).read_text()
    assert good in text
    (folder / name).write_text(text.replace(good, bad))
    with pytest.raises(SpanScopeError, match=name) as error:
        describe_model(folder), read_snapshots(folder)
    assert "\n" not in str(error.value)


def test_a_program_may_still_give_every_option_in_one_config(tmp_path):
    config = NetworkConfig("match-lstm", 3, 0.1, 300, 0, 1, 1, True)
    save_model(tmp_path, StoredModel(build_network(config), bundled_vectors(), Calibration()))
    assert load_model(tmp_path).network.config == MatchConfig("match-lstm", 3, 0.1, cosine=True)


def test_models_prints_the_commands_that_made_a_model(spanscope):
    commands = [stage["command"] for stage in read_record(require_folder("bidaf"))["stages"]]
    lines = spanscope("models", "--commands", "bidaf").out.splitlines()
    assert lines[1::2] == commands
    assert lines[0].startswith("# 10,782 steps, 344,161 questions, 51 minutes")


def test_other_models_still_serve_and_names_never_clash(folder, tmp_path):
    namesake = shutil.copytree(folder, tmp_path / "bidaf")
    (folder / "model.safetensors").unlink()
    served = ServedModels.load([str(folder), str(namesake)], "cpu")
    assert "model.safetensors" in served.failures[0]
    assert served.extras == ["bidaf-2"]
    assert served.reader("bidaf").ask(PASSAGE, QUESTION).answer


def test_the_assets_fit_in_55_megabytes():
    assert sum(path.stat().st_size for path in ASSETS.rglob("*") if path.is_file()) <= 55e6
