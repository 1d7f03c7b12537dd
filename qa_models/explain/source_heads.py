"""The few heads of a transformer whose attention tracks deletion, found once for each model."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
import torch

from ..attention.tap import HeadGauge
from ..data.examples import bundled_examples
from ..errors import InputError
from ..reader import Reader
from ..support.devices import using
from ..support.jobs import expect
from ..support.progress import Progress, no_progress
from ..support.storage import ASSETS, cache_folder, write_json
from ..text.passage import totals
from .answer_scorer import AnswerScorer

Chosen = tuple[tuple[int, int], ...]
_HEADS, _QUESTIONS = 8, 24
# Read for one question, in all its passes.
_TOKENS_EACH = 1000
# Raise it when the method or the bundled examples change.
_VERSION = 2
_STAGE = "Finding the heads that track sources, once for this model"
_FOUND: "WeakKeyDictionary[object, Chosen]" = WeakKeyDictionary()
_ONE_SEARCH = threading.Lock()


def source_heads(reader: Reader, *, progress: Progress = no_progress) -> Chosen:
    """Pairs of a layer and a head, best first, as `ask(heads=…)` takes them.

    None are found in a model whose attention never goes onto the passage.
    """
    engine, grid = reader.engine, reader.can.heads
    if grid is None:
        raise InputError(f"{reader.name} has no layers and heads to choose from.")
    if not any(spec.partial and spec.looked_at == "passage" for spec in engine.own_maps):
        return ()
    if engine not in _FOUND:
        name = store_name(reader)
        path = cache_folder() / "source-heads" / name
        if (stored := _stored([ASSETS / "source-heads" / name, path], grid)) is not None:
            return _FOUND.setdefault(engine, stored)
        expect(_QUESTIONS * _TOKENS_EACH * engine.cost_per_token)
        while not _ONE_SEARCH.acquire(timeout=0.5):
            progress(_STAGE, 0)
        try:
            if engine not in _FOUND:
                _FOUND[engine] = _search(reader, grid, progress)
                with suppress(OSError):  # They still serve for as long as this program runs.
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write_json(path, _FOUND[engine])
        finally:
            _ONE_SEARCH.release()
    return _FOUND[engine]


def store_name(reader: Reader) -> str:
    """To bundle a model's heads, copy the file of this name from the cache to `assets/`."""
    return f"{reader.engine.fingerprint()}-{_VERSION}.json"


def _stored(paths: Sequence[Path], grid: tuple[int, int]) -> Chosen | None:
    """Those of the models in the page's menu are bundled. A damaged file counts as none."""
    for path in paths:
        with suppress(OSError, msgspec.DecodeError):
            heads = msgspec.json.decode(path.read_bytes(), type=Chosen)
            if heads and all(0 < layer <= grid[0] and 0 < head <= grid[1] for layer, head in heads):
                return heads
    return None


@torch.inference_mode()
def _search(reader: Reader, grid: tuple[int, int], progress: Progress) -> Chosen:
    """A head scores its attention on the sentence that matters most, less that on the others."""
    engine, scores = reader.engine, np.zeros(grid)
    asked = [each for each in bundled_examples().questions if each.answers][:_QUESTIONS]
    tried = 0
    for done, example in enumerate(asked):
        progress(_STAGE, done / len(asked))
        try:
            scorer = AnswerScorer(reader, example.passage, example.question)
        except InputError:  # It is too long for this model.
            continue
        if len(sentences := scorer.reading.sentences) == 1:
            continue
        with using(engine.device):
            gates = torch.zeros(len(engine.head_directions), *grid, device=engine.device)
            gauge = HeadGauge(engine.head_directions, gates)
            tap = engine.tap_for([scorer.request], scorer.options, gauge=gauge)
            engine.read_checked(scorer.embedded, tap)
        assert gauge.looks is not None
        looks = totals(gauge.looks, sentences)
        needed = looks[..., np.argmax(scorer.harm("passage", sentences, _STAGE))]
        scores += needed - (looks.sum(axis=-1) - needed) / (len(sentences) - 1)
        tried += 1
    best = np.argsort(-scores, axis=None)[: min(_HEADS, max(1, scores.size // 4)) if tried else 0]
    return tuple((int(place // grid[1]) + 1, int(place % grid[1]) + 1) for place in best)
