"""Rules for the tests themselves."""

import os
import re
import subprocess
import sys

from .prepare import HUB_MODELS
from .support import ROOT

_IMPORT_OF_A_TEST = re.compile(r"^\s*(?:from|import) .*\b(?:test_\w+|conftest)\b.*", re.MULTILINE)


def test_helpers_come_from_support_modules_and_not_from_other_tests():
    found = {
        path.name: _IMPORT_OF_A_TEST.findall(path.read_text("utf-8"))
        for path in (ROOT / "tests").rglob("*.py")
    }
    assert {name: lines for name, lines in found.items() if lines} == {}


SAMPLE = """
import pytest
from huggingface_hub import constants

def test_skips(): pytest.skip("lacks a model")
@pytest.mark.hardware
def test_needs_a_gpu(): pytest.skip("lacks a GPU")
def test_unmarked(): assert not constants.HF_HUB_OFFLINE
@pytest.mark.hub
def test_marked(): assert not constants.HF_HUB_OFFLINE
"""


def test_only_hardware_excuses_a_skip_and_only_a_mark_opens_the_hub(pytester, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    pytester.makeini("[pytest]\nmarkers = hub\n  hardware")
    pytester.makepyfile(SAMPLE)
    outcomes = pytester.inline_run("-p", "tests.marks").listoutcomes()
    passed, skipped, failed = ([each.head_line for each in some] for some in outcomes)
    assert (passed, skipped) == (["test_marked"], ["test_needs_a_gpu"])
    assert failed == ["test_skips", "test_unmarked"]


def test_the_set_up_stops_and_names_all_that_it_cannot_get(tmp_path):
    command = [sys.executable, "-m", "tests.prepare"]
    bare = os.environ | {"PATH": str(tmp_path), "SPANSCOPE_CHROMIUM": "absent"}
    done = subprocess.run(command, cwd=ROOT, env=bare, capture_output=True, text=True)
    assert done.returncode == 1
    assert all(name in done.stderr for name in ("chromium", "firefox-esr", *HUB_MODELS))
