import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.check_gpu import check_writer, compare_readings

from .support import PASSAGE, QUESTION, ROOT

WITHOUT_THE_PAGE_OR_THE_HUB = """
import runpy, sys
absent = "gradio plotly pydantic transformers huggingface_hub matplotlib pooch cachetools pyarrow"
sys.modules.update(dict.fromkeys(absent.split()))
runpy.run_module("benchmarks.check_gpu", run_name="__main__")
"""


@pytest.mark.training
def test_the_check_runs_on_a_bare_machine():
    options = ["--device", "cpu", "--model", "bidaf-plus", "--questions", "2"]
    command = [sys.executable, "-c", WITHOUT_THE_PAGE_OR_THE_HUB, *options]
    table = subprocess.check_output(command, cwd=ROOT, text=True)
    assert "bidaf-plus, edited: other answers | 0 of 4" in table
    assert "resumed run's largest gap in weights | 0.0e+00" in table


def test_the_check_sees_small_errors_and_nan(load):
    reading = load("bidaf").ask(PASSAGE, QUESTION)
    for wrong in (reading.start_probabilities * 0.999, reading.start_probabilities * np.nan):
        figures = compare_readings("", [reading], [replace(reading, start_probabilities=wrong)])
        assert [figure.met for figure in figures] == [True, False, True]


def test_the_check_covers_grouped_keys_in_float32():
    figures = [*check_writer("llama", "cpu", [("The mill is old.", "What is old?")])]
    assert all(each.met for each in figures)
    assert any("grouped keys in float32" in each.name for each in figures)
