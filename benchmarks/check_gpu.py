"""Hold a GPU against the CPU: the networks, two tiny language models, and a resumed run.

It needs neither the page's libraries nor the hub. The exit status is 1 if anything disagrees.
"""

import argparse
import importlib.util
import itertools
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from qa_models import Reader, Reading
from qa_models.attention.maps import ANSWER_DIRECTIONS, DIRECTIONS
from qa_models.data.examples import bundled_examples
from qa_models.errors import InputError, ModelError
from qa_models.explain import Block, Cut, Flatten, Shuffle, heads, saliency
from qa_models.explain.challenges.challenge import has_same_answer
from qa_models.model_folders.files import WEIGHTS_FILE, bundled_names
from qa_models.support.devices import choose_device, describe_device, using
from qa_models.support.storage import ASSETS
from qa_models.train.hardware import Team
from qa_models.train.run import train
from qa_models.train.settings import Settings
from qa_models.train.start import start_again, start_new

from .timing import Figure, race, seconds_of
from .tiny_writers import writer

# Most occlusion scores are under 0.001, so a difference must stay well below that.
_TOLERANCES = {"probabilities": 1e-4, "maps": 1e-4, "occlusion": 2e-4, "gradients": 2e-3}
# Sums on a GPU come in no fixed order. Other dropout masks move weights by over ten times this.
_RESUME_TOLERANCE = 1e-3
_LONG_PROMPT = 1700
# The tiny tokenizer has a piece for each of these characters.
_LONG = "q " * (_LONG_PROMPT // 2), "Why?"
_NEED_DOWNLOADS = ("bidaf-context", "bidaf-robust", "bidaf-parse")
_TRAINED = ("bidaf-plus", "match-lstm-cb")


def main() -> int:
    # Not typer, which needs pydantic.
    parser = argparse.ArgumentParser("make check-gpu", description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda, mps, or cpu to try the check")
    parser.add_argument("--model", action="append", choices=bundled_names(), help="all by default")
    parser.add_argument("--questions", type=int, default=32, help="how many examples to ask")
    options = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"
    try:
        device = choose_device(options.device)
    except InputError as error:
        parser.error(str(error))

    print(f"{describe_device(device)} against the CPU, with torch {torch.__version__}\n")
    print("| Check | Measured | Allowed |\n|---|---|---|")
    examples = bundled_examples().questions[: max(1, options.questions)]
    pairs = [(each.passage, each.question) for each in examples]
    names = options.model or bundled_names()
    checks = [_check_reader(name, options.device, pairs) for name in names]
    checks += [check_writer(family, options.device, pairs[:4]) for family in ("llama", "bart")]
    checks += [_check_training(name, device) for name in _TRAINED if name in names]
    failed = False
    for name, value, allowed, met in itertools.chain(*checks):
        print(f"| {name} | {value} | {allowed}{', FAILED' if met is False else ''} |", flush=True)
        failed |= met is False
    return int(failed)


def _check_reader(name: str, device: str, pairs: list[tuple[str, str]]) -> Iterator[Figure]:
    try:
        readers = Reader.load(name, "cpu"), Reader.load(name, device)
    except ModelError as error:
        if name not in _NEED_DOWNLOADS:
            raise
        yield Figure(name, f"not checked: {error}")
        return
    plain = [reader.ask_many(pairs) for reader in readers]
    yield from compare_readings(name, *plain)
    used = {each.direction for each in plain[0][0].attention if each.editable} & {*DIRECTIONS}
    edits = [[Flatten(target)] for target in used] + [[Shuffle(t), Block(t, 1)] for t in used]
    edited = ([reader.ask(*pairs[0], edits=each) for each in edits] for reader in readers)
    yield from compare_readings(f"{name}, edited", *edited)

    measured = [saliency(reader, *pairs[0]) for reader in readers]
    yield _gap(name, "occlusion", *(each.occlusion for each in measured))
    yield _gap(name, "gradients", *(each.integrated_gradients for each in measured))

    for label, asked in (("one question", pairs[:1]), (f"a batch of {len(pairs)}", pairs)):
        rivals = {str(i): partial(reader.ask_many, asked) for i, reader in enumerate(readers)}
        on_cpu, on_device = (1000 * seconds for seconds in race(rivals, rounds=3).values())
        yield Figure(f"{name}: {label}", f"{on_device:.0f} ms; {on_cpu:.0f} on the CPU")


def check_writer(family: str, device: str, pairs: list[tuple[str, str]]) -> Iterator[Figure]:
    name = f"a tiny {family}"
    if importlib.util.find_spec("transformers") is None:
        yield Figure(name, "not checked: transformers is not installed")
        return
    readers = writer(family), writer(family, device)
    edits = [[], *([kind(target)] for kind in (Cut, Shuffle) for target in ANSWER_DIRECTIONS)]
    asked = [(pair, each) for pair in pairs for each in edits]
    readings = ([reader.ask(*pair, edits=each) for pair, each in asked] for reader in readers)
    yield from compare_readings(name, *readings)
    yield _gap(name, "occlusion", *(saliency(reader, *pairs[0]).occlusion for reader in readers))
    effects = ([*heads(reader, *pairs[0]).effect.values()] for reader in readers)
    yield _gap(name, "gradients", *effects)
    if family == "llama":
        long = ([reader.ask(*_LONG)] for reader in readers)
        yield from compare_readings(f"{name}, grouped keys in float32, a long prompt", *long)
        if readers[1].device.type == "cuda":
            yield from _check_memory(name, readers[1])


def _check_memory(name: str, reader: Reader) -> Iterator[Figure]:
    """The model has grouped keys in float32, for which torch's own choice holds a whole square."""
    device, (_, heads_in_a_layer) = reader.device, reader.can.heads or (0, 0)
    ask = partial(reader.ask, *_LONG)
    before = ask().answer
    torch.cuda.reset_peak_memory_stats(device)
    held = torch.cuda.memory_allocated(device)
    ask()
    squares = (torch.cuda.max_memory_allocated(device) - held) / (4 * _LONG_PROMPT**2)
    share = squares / heads_in_a_layer
    yield Figure(f"{name}: peak memory, in squares of weights", f"{share:.2f}", "0.5", share < 0.5)

    is_told = False
    try:
        with using(device):
            torch.empty(2**42, device=device)
    except InputError:
        is_told = True
    works = is_told and ask().answer == before
    yield Figure(f"{name}: a message when memory runs out, then answers", str(works), "True", works)


def compare_readings(name: str, expected: list[Reading], got: list[Reading]) -> Iterator[Figure]:
    others = sum(not has_same_answer(a, b) for a, b in zip(expected, got, strict=True))
    yield Figure(f"{name}: other answers", f"{others} of {len(got)}", "0", others == 0)
    sides = expected, got
    ends = (
        [np.r_[r.start_probabilities, r.end_probabilities, r.explained.probability] for r in side]
        for side in sides
    )
    yield _gap(name, "probabilities", *ends)
    yield _gap(name, "maps", *([m.weights for r in side for m in r.attention] for side in sides))


def _gap(name: str, kind: str, *sides: list[np.ndarray] | tuple[np.ndarray, ...]) -> Figure:
    expected, got = (np.concatenate([part.ravel() for part in side]) for side in sides)
    # A word that was not measured is NaN on both sides; on one side alone, NaN is a failure.
    gap = float(np.abs(expected - got)[~(np.isnan(expected) & np.isnan(got))].max())
    allowed = _TOLERANCES[kind]
    return Figure(f"{name}: largest gap in {kind}", f"{gap:.1e}", f"{allowed:.0e}", gap <= allowed)


def _check_training(preset: str, device: torch.device) -> Iterator[Figure]:
    settings = Settings(preset, epochs=2, batch_size=8, network={"hidden_size": 16})
    run = partial(train, data=ASSETS / "examples.json", team=Team(device), command="check-gpu")
    with tempfile.TemporaryDirectory() as scratch:
        whole, broken = Path(scratch, "whole"), Path(scratch, "broken")
        start = start_new(settings)
        seconds = seconds_of(lambda: run(start, output=whole))
        first, *_, last = (point["train"]["loss"] for point in start.state.stage["curve"])
        detail = f"{first:.2f} to {last:.2f}, in {start.state.step} steps and {seconds:.1f} s"
        yield Figure(f"{preset}: training loss", detail, "a fall", last < first)

        steps = itertools.count(1)
        run(start_new(settings), output=broken, should_stop=lambda: next(steps) >= 3)
        torch.manual_seed(settings.seed + 1)  # As a new process would have other random states.
        run(start_again(broken, {}), output=broken)
        expected, got = (load_file(folder / WEIGHTS_FILE) for folder in (whole, broken))
    gap = max(float((expected[name] - got[name]).abs().max()) for name in expected)
    name = f"{preset}: a resumed run's largest gap in weights"
    yield Figure(name, f"{gap:.1e}", f"{_RESUME_TOLERANCE:.0e}", gap <= _RESUME_TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
