"""Gets what the tests need beyond Python packages, or stops and says what it could not get."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import find_chromium
from qa_models.errors import ModelError
from qa_models.support import hub

HUB_MODELS = (
    "intfloat/e5-small-v2",
    "distilbert/distilbert-base-cased-distilled-squad",
    "deepset/tinyroberta-squad2",
    "cross-encoder/nli-deberta-v3-xsmall",
    "google/flan-t5-small",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
)


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


def get_parser():
    if not importlib.util.find_spec("en_core_web_sm"):
        script = Path(__file__).parents[1] / ".ci" / "install-parser"
        if subprocess.call(script):
            yield "spaCy's English model: .ci/install-parser failed."


def get_browsers():
    for package, find, advice in (
        (
            "chromium-headless-shell",
            find_chromium,
            "Put any Chromium on PATH or in SPANSCOPE_CHROMIUM",
        ),
        ("firefox-esr", find_firefox, "Put it on PATH"),
    ):
        if not find() and shutil.which("apt-get") and os.geteuid() == 0:
            unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            subprocess.call(["apt-get", "update", "-qq"])
            subprocess.call(["apt-get", "install", "-y", "-qq", package], env=unattended)
        if not find():
            yield f"{package}: {advice}. On Debian, run sudo apt-get install {package}."


def get_hub_models():
    for name in HUB_MODELS:
        try:
            hub.fetch(name)
        except ModelError as error:
            yield str(error)


if __name__ == "__main__":
    lacking = [*get_parser()]
    if "--quick" not in sys.argv:
        lacking += [*get_browsers(), *get_hub_models()]
    if lacking:
        sys.exit("\n  ".join(["No test was run, because these could not be had:", *lacking]))
