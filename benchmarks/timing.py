"""Timing rivals in turns, so that a change in the machine's speed hits all of them alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from qa_models.data.questions import Question

_REPORT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Figure(NamedTuple):
    """`met` is None for a figure that has no target."""

    name: str
    value: str
    target: str = ""
    met: bool | None = None


def at_least(name: str, ratio: float, target: float, detail: str) -> Figure:
    return Figure(name, f"{ratio:.1f}× ({detail})", f"≥ {target:g}×", ratio >= target)


def at_most(name: str, ratio: float, target: float, detail: str) -> Figure:
    return Figure(name, f"{ratio:.2f}× ({detail})", f"≤ {target:g}×", ratio <= target)


def print_figures(figures: Iterable[Figure]) -> bool:
    """As a Markdown table, each as it comes. Returns whether all targets were met."""
    print("| Figure | Measured | Target |\n|---|---|---|")
    all_met = True
    for name, value, target, met in figures:
        print(f"| {name} | {value} | {target}{', missed' if met is False else ''} |", flush=True)
        all_met &= met is not False
    return all_met


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def race(rivals: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each rival's median seconds, after one round to warm up."""
    times = [{name: seconds_of(work) for name, work in rivals.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(each[name] for each in times[1:]) for name in rivals}


def typical(questions: Sequence[Question], count: int = 1) -> list[Question]:
    """Questions of ordinary length whose passages are nearest to the median length."""
    passage = statistics.median(len(each.passage.split()) for each in questions)
    question = statistics.median(len(each.question.split()) for each in questions)

    def distance(each: Question) -> float:
        return abs(len(each.passage.split()) - passage) + abs(len(each.question.split()) - question)

    return sorted(questions, key=distance)[:count]


def spanscope(*arguments: object) -> list[str]:
    program = "from spanscope_app.cli import main; main()"
    return [sys.executable, "-Pc", program, *map(str, arguments)]


def cost_of(command: list[str]) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB (on Linux), with no checker beside it."""
    began = time.perf_counter()
    # A child's peak starts from its parent's size, so a small process must start the command.
    measuring = [sys.executable, "-c", _REPORT_PEAK, *command]
    kilobytes = subprocess.check_output(measuring, env=os.environ | {"SPANSCOPE_CHECK": "0"})
    return time.perf_counter() - began, int(kilobytes) / 1024
