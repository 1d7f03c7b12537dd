"""The server under a class's load, on loopback."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from qa_models.data.files import read_questions

from .harness import Visitor
from .server import serving
from .timing import Figure, at_most, typical

_VISITORS, _TURNS, _ROUNDS = 30, 14, 6
_MODELS = ["bidaf-plus", "match-lstm-cb"]


def classroom(dev: Path) -> Iterator[Figure]:
    """Every visitor reloads the page each round. The first round warms the server up."""
    examples = typical(read_questions(dev).questions, _VISITORS)
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server:

        def attend(seat: int, turns: int = _TURNS) -> list[list[float]]:
            visitor, example = Visitor(server.address), examples[seat]
            asked = example.passage, example.question, _MODELS
            return [visitor.visit((seat + turn) % 3, *asked) for turn in range(turns)]

        alone = [attend(seat, 3) for seat in range(_VISITORS)]
        wrong: list[bool] = []
        memory, began = [], time.perf_counter()
        with ThreadPoolExecutor(_VISITORS) as pool:
            for _ in range(_ROUNDS):
                for answers, own in zip(pool.map(attend, range(_VISITORS)), alone, strict=True):
                    wrong += (not np.allclose(each, own[i % 3]) for i, each in enumerate(answers))
                memory.append(server.megabytes())
        rate = len(wrong) / (time.perf_counter() - began)
    label = f"{_VISITORS} visitors: answers that differ from a lone visitor's"
    detail = f"{sum(wrong)} of {len(wrong):,}, at {rate:.0f} a second"
    yield Figure(label, detail, "0", not any(wrong))
    later = len(wrong) - _VISITORS * _TURNS
    detail = f"MB after each round: {', '.join(f'{each:.0f}' for each in memory)}"
    yield at_most(f"Memory over the last {later:,} requests", max(memory) / memory[0], 1.1, detail)
