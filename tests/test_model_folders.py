import json
import shutil

import pytest

from qa_models import Reader, SpanScopeError
from qa_models.figures.training_charts import playback_frames
from qa_models.networks.model_folder import read_record, read_snapshots
from qa_models.support.storage import ASSETS
from spanscope_app.web.shelf import Shelf

from .support import FIXTURES, PASSAGE, QUESTION, resume

# A run stopped part-way, in format 1. Every later version must open it: never regenerate it.
FORMAT_1 = FIXTURES / "format-1" / "run"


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
    assert playback_frames(read_record(folder), read_snapshots(folder))[0]["step"] == 0
    assert resume(folder, FORMAT_1.parent / "questions.csv", epochs=3)["finished"]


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


def test_other_models_still_serve_and_names_never_clash(folder, tmp_path):
    namesake = shutil.copytree(folder, tmp_path / "bidaf")
    (folder / "model.safetensors").unlink()
    shelf = Shelf.load([str(folder), str(namesake)], "cpu")
    assert "model.safetensors" in shelf.failures[0]
    assert shelf.extras == ["bidaf-2"]
    assert shelf.reader("bidaf").ask(PASSAGE, QUESTION).answer


def test_the_assets_fit_in_50_megabytes():
    assert sum(path.stat().st_size for path in ASSETS.rglob("*") if path.is_file()) <= 50e6
