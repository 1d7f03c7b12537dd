"""How time and memory grow with the size of a file and of a passage."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import torch

from qa_models import Reader
from qa_models.data.files import read_questions
from qa_models.networks.config import ContextConfig
from qa_models.text.encoder import load_encoder

from .timing import Figure, at_most, cost_of, race, spanscope, typical

_MOST_MEGABYTES = 2000


def files(dev: Path) -> Iterator[Figure]:
    questions = read_questions(dev).questions
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        data, output = Path(folder, "questions.jsonl"), Path(folder, "predictions.json")
        for copies in (1, 10):
            rows = product(range(copies), questions)
            lines = (json.dumps({"context": q.passage, "question": q.question}) for _, q in rows)
            data.write_text("\n".join(lines))
            costs.append(
                cost_of(spanscope("predict", data, "--model", "bidaf", "--output", output))
            )
    (once, small), (tenfold, large) = costs
    detail = f"{tenfold:.0f} s against {once:.0f}"
    yield at_most("predict: time for ten times dev", tenfold / once, 12, detail)
    memory = f"{large:.0f} MB ({small:.0f} for dev once)"
    yield Figure("predict: peak memory for it", memory, "< 2 GB", large < _MOST_MEGABYTES)


def passages(dev: Path) -> Iterator[Figure]:
    [example] = typical(read_questions(dev).questions)
    texts = {str(copies): " ".join([example.passage] * copies) for copies in (1, 10, 180)}
    encoder = load_encoder(ContextConfig.encoder, ContextConfig.encoder_layers, torch.device("cpu"))

    def ask_afresh(reader: Reader, passage: str) -> None:
        encoder.forget()
        reader.ask(passage, example.question)

    for name in ("bidaf-context", "bidaf-plus", "match-lstm-cb"):
        ask = partial(ask_afresh, Reader.load(name, "cpu"))
        seconds = race({copies: partial(ask, text) for copies, text in texts.items()}, rounds=3)
        for copies, limit in (("10", 12), ("180", 220)):
            label = f"{name}: time for {len(texts[copies].split()):,} words ({copies} passages)"
            yield at_most(label, seconds[copies] / seconds["1"], limit, f"{seconds[copies]:.2f} s")
        with tempfile.TemporaryDirectory() as folder:
            file, peaks = Path(folder, "passage.txt"), []
            for text in texts.values():
                file.write_text(text, "utf-8")
                asking = "--passage-file", file, "--question", example.question
                peaks.append(f"{cost_of(spanscope('ask', '--model', name, *asking))[1]:.0f}")
        yield Figure(f"{name}: peak MB for 1, 10 and 180 passages", ", ".join(peaks))
