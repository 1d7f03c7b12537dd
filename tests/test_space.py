"""The manual's `hf upload` command, checked by serving from a copy of the files that it picks."""

import itertools
import re
import shlex
import shutil

import httpx
from huggingface_hub.utils import filter_repo_objects

from benchmarks.server import serving

from .support import ANSWER, PASSAGE, QUESTION, ROOT

MANUAL = (ROOT / "docs" / "serving.md").read_text("utf-8")
# A Space has the requirements, but no installed SpanScope to make up for a missing file.
AS_ON_A_SPACE = """
import runpy, sys
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in finder.__module__]
runpy.run_path("app.py", run_name="__main__")
"""


def test_the_uploaded_files_are_enough_to_serve(tmp_path):
    [command] = re.findall(r"^hf upload [^`]*", MANUAL, re.MULTILINE)
    options = list(itertools.pairwise(shlex.split(command.replace("\\\n", ""))))
    include, exclude = (
        [value for option, value in options if option == name]
        for name in ("--include", "--exclude")
    )
    # Hidden folders, such as the environment, are too large to go through.
    paths = [path for top in ROOT.glob("[!.]*") for path in (top, *top.rglob("*"))]
    names = [path.relative_to(ROOT).as_posix() for path in paths if path.is_file()]
    for name in filter_repo_objects(names, allow_patterns=include, ignore_patterns=exclude):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, tmp_path / name)

    [version] = re.findall(r"sdk_version: (.*)", MANUAL)
    assert f"gradio=={version}" in (tmp_path / "requirements.txt").read_text().split()
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    with serving(tmp_path, program=["-c", AS_ON_A_SPACE], **offline) as (address, _):
        body = {"data": [PASSAGE, QUESTION]}
        reply = httpx.post(f"{address}gradio_api/run/answer", json=body, timeout=60).json()
    assert reply["data"][0]["answer"]["text"] == ANSWER
