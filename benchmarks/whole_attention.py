"""What the whole attention of DistilBERT costs, beside a bare pass and, if installed, BertViz."""

import importlib
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from sys import executable
from typing import Any

import torch

from qa_models import Reader, read_questions
from qa_models.support.progress import no_progress
from qa_models.viewer.calls import line
from qa_models.viewer.models import Models
from qa_models.viewer.state import State
from qa_models.viewer.tools.square import square_head, square_overview

from .timing import Figure, at_most, cost_of, race, typical
from .transformer import DISTILBERT

_PIECES = 512
_ONE_HEAD = """
import sys
from qa_models import Reader
from qa_models.explain import self_attention
self_attention(Reader.load(sys.argv[1], "cpu"), open(sys.argv[2]).read()).weights(1, 1)
"""


def whole_attention(dev: Path) -> Iterator[Figure]:
    [example] = typical(read_questions(dev).questions)
    reader = Reader.load(DISTILBERT, "cpu")
    engine: Any = reader.engine

    def overview(state: State, models: Models | None = None) -> bytes:
        models = models or Models(lambda _: reader)
        return line(result=square_overview(state, models, no_progress, name="", around=0))

    def head(state: State, models: Models) -> bytes:
        fields: Any = {"name": "", "around": 0, "layer": 3, "head": 5}
        return line(result=square_head(state, models, no_progress, **fields))

    @torch.inference_mode()
    def bare(*texts: str) -> tuple[Any, list[str]]:
        inputs = engine.tokenizer(*texts, return_tensors="pt")
        return engine.model(**inputs, output_attentions=True).attentions, inputs.tokens()

    state, kept = (
        State(passage=example.passage, question=example.question),
        Models(lambda _: reader),
    )
    rivals: dict[str, Callable[[], object]] = {
        "bare": partial(bare, example.question, example.passage),
        "overview": partial(overview, state),
        "head": partial(head, state, kept),
    }
    seconds = race(rivals, rounds=5)
    for name, most in (("overview", 2), ("head", 0.5)):
        detail = f"{seconds[name]:.3f} s against {seconds['bare']:.3f}"
        ratio = seconds[name] / seconds["bare"]
        yield at_most(f"Whole attention: {name}, against a bare pass", ratio, most, detail)
    for name in ("head_view", "model_view") if find_spec("bertviz") else ():
        view = partial(getattr(importlib.import_module("bertviz"), name), html_action="return")
        size = len(view(*bare(example.question, example.passage)).data)
        theirs = race({name: lambda: view(*bare(example.question, example.passage))}, 1)[name]  # noqa: B023
        ours = len(overview(state, kept)) + len(head(state, kept))
        detail = f"{theirs / seconds['bare']:.0f}× the bare pass, and {size / 1e6:.0f} MB"
        yield Figure(f"BertViz {name}", f"{detail} against our {ours / 1e6:.2f}")

    long = " ".join([example.passage] * 150)
    offsets = engine.tokenizer(long, return_offsets_mapping=True, verbose=False).offset_mapping
    state = State(passage=long[: offsets[_PIECES - 2][1]])
    sent = len(overview(state, kept)) + len(head(state, kept))
    full = len(engine.whole_maps[0].heads) * _PIECES**2 * 4
    detail = f"{sent / 1e6:.1f} MB against {full / 1e6:.0f}"
    yield at_most(
        "Whole attention: sent at 512 pieces, against all heads", sent / full, 0.05, detail
    )

    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for text in (state.passage, long):
            (file := Path(folder, "text.txt")).write_text(text, "utf-8")
            peaks.append(cost_of([executable, "-c", _ONE_HEAD, DISTILBERT, str(file)])[1])
    detail = "{:.0f} to {:.0f} MB".format(*peaks)
    name = "Whole attention: peak memory, 512 to about 20,000 pieces"
    yield at_most(name, peaks[1] / peaks[0], 1.5, detail)
