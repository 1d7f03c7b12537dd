"""The speed of answering, of verdicts and challenges, and of training."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from unittest import mock

import torch

from qa_models import Reader
from qa_models.data.batch import make_batch
from qa_models.data.files import read_questions
from qa_models.explain import distract, necessity, reduce_question, rival_attention, verdict
from qa_models.model_folders.files import bundled_names
from qa_models.networks.config import ContextConfig
from qa_models.networks.presets import PRESETS, build_network
from qa_models.text.encoder import load_encoder
from qa_models.text.tokens import split_words
from qa_models.text.vectors import bundled_vectors
from qa_models.train.hardware import Team

from .plain_match import plain_loop
from .timing import Figure, at_least, at_most, race, seconds_of, typical
from .transformer import DISTILBERT

_TARGETS = {"bidaf": 10, "bidaf-plus": 8, "match-lstm-cb": 6, "bidaf-context": 2}
_SAME_PASSAGE_TARGET = 4.5


def answering(dev: Path) -> Iterator[Figure]:
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(DISTILBERT)
    model = AutoModelForQuestionAnswering.from_pretrained(DISTILBERT).eval()
    questions = random.Random(0).sample(read_questions(dev).questions, 300)
    pairs = [(each.passage, each.question) for each in questions]
    few = pairs[:30]

    @torch.inference_mode()
    def distilbert() -> None:
        for passage, question in few:
            model(**tokenizer(question, passage, truncation=True, return_tensors="pt"))

    def one_at_a_time(reader: Reader) -> None:
        encoder.forget()
        for pair in few:
            reader.ask(*pair)

    def another_question() -> float:
        """Only the asking is timed; each passage has been read before, and no question has."""
        encoder.forget()
        encoder.states([split_words(passage) for passage, _ in few])
        return seconds_of(lambda: [readers["bidaf-context"].ask(*pair) for pair in few])

    readers = {name: Reader.load(name, "cpu") for name in bundled_names()}
    encoder = load_encoder(ContextConfig.encoder, ContextConfig.encoder_layers, torch.device("cpu"))
    rivals = {name: partial(one_at_a_time, reader) for name, reader in readers.items()}
    seconds = race({DISTILBERT: distilbert, **rivals}, rounds=3)
    baseline = 1000 * seconds[DISTILBERT] / len(few)
    for name, reader in readers.items():
        milliseconds = 1000 * seconds[name] / len(few)
        label, ratio = f"{name}: faster than DistilBERT", baseline / milliseconds
        detail = f"{milliseconds:.1f} ms against {baseline:.0f}"
        if name in _TARGETS:
            yield at_least(label, ratio, _TARGETS[name], detail)
        else:
            yield Figure(label, f"{ratio:.1f}× ({detail})")
        encoder.forget()
        rate = len(pairs) / seconds_of(partial(reader.ask_many, pairs, attention=False))
        yield Figure(f"{name}: batched questions a second", f"{rate:.0f}")

    rounds = [(seconds_of(distilbert), another_question()) for _ in range(3)]
    baseline, milliseconds = (1000 * median(each) / len(few) for each in zip(*rounds, strict=True))
    yield at_least(
        "bidaf-context, another question on a passage: faster than DistilBERT",
        baseline / milliseconds,
        _SAME_PASSAGE_TARGET,
        f"{milliseconds:.1f} ms against {baseline:.0f}",
    )


def verdicts(dev: Path) -> Iterator[Figure]:
    [example] = typical(read_questions(dev).questions)
    asked = Reader.load("bidaf", "cpu"), example.passage, example.question, "question_to_context"

    def one_pass_at_a_time() -> None:
        with mock.patch("qa_models.data.batch.TOKENS_PER_BATCH", 1):
            verdict(*asked)

    seconds = race({"batched": partial(verdict, *asked), "single": one_pass_at_a_time}, rounds=3)
    detail = "{batched:.2f} s against {single:.2f}".format_map(seconds)
    yield at_least("Verdict: batching's gain", seconds["single"] / seconds["batched"], 2, detail)
    seconds = race(
        {"needed": partial(necessity, *asked), "ask": partial(Reader.ask, *asked[:3])}, 9
    )
    detail = "{needed:.3f} s against {ask:.3f}".format_map(seconds)
    yield at_most("Is it needed? In questions", seconds["needed"] / seconds["ask"], 5, detail)


def quasi_recurrence(dev: Path) -> Iterator[Figure]:
    examples = typical(read_questions(dev).questions, 32)
    pairs = [(split_words(each.passage), split_words(each.question)) for each in examples]
    batch = make_batch(pairs, bundled_vectors(), torch.device("cpu"))
    names = ("bidaf", "bidaf-qrnn")
    networks = {name: build_network(PRESETS[name]).train() for name in names}
    readers = {name: Reader.load(name, "cpu") for name in names}

    def step(name: str) -> None:
        scores = networks[name](batch)
        (scores.start[:, 0] + scores.end[:, 0]).sum().backward()

    def ask(name: str) -> None:
        for each in examples:
            readers[name].ask(each.passage, each.question)

    for label, work, count in (("a training step", step, 1), ("a question", ask, len(examples))):
        lstm, qrnn = race({name: partial(work, name) for name in names}, rounds=7).values()
        detail = f"{1000 * qrnn / count:.1f} ms against {1000 * lstm / count:.1f}"
        yield Figure(f"bidaf-qrnn, {label}: faster than bidaf", f"{lstm / qrnn:.2f}× ({detail})")


def challenges(dev: Path) -> Iterator[Figure]:
    """Each is timed on five questions whose passages are of the median length."""
    reader = Reader.load("bidaf", "cpu")
    pairs = [(each.passage, each.question) for each in typical(read_questions(dev).questions, 5)]
    works: dict[str, Callable[..., object]] = {
        "plain": Reader.ask,
        "Reduce the question": reduce_question,
        "Add a distractor": distract,
        "Find rival attention": rival_attention,
    }

    def on_each(work: Callable[..., object]) -> None:
        for pair in pairs:
            work(reader, *pair)

    seconds = race({name: partial(on_each, work) for name, work in works.items()}, rounds=3)
    plain = seconds.pop("plain")
    for name, taken in seconds.items():
        detail = f"{taken / len(pairs):.2f} s against {plain / len(pairs):.4f}"
        yield at_most(f"{name}: time against a plain question", taken / plain, 300, detail)


def training(dev: Path) -> Iterator[Figure]:
    examples = typical(read_questions(dev).questions, 32)
    pairs = [(split_words(each.passage), split_words(each.question)) for each in examples]
    team = Team(torch.device("cpu"))
    batch = make_batch(pairs, bundled_vectors(), team.device)
    network = build_network(PRESETS["match-lstm-cb"]).train()

    def step(mixed: bool = False) -> None:
        with team.precision(mixed):
            scores = network(batch)
        (scores.start[:, 0] + scores.end[:, 0]).sum().backward()

    def plain_step() -> None:
        with plain_loop():
            step()

    mixed = {"mixed": partial(step, mixed=True)} if team.has_bfloat16 else {}
    seconds = race({"plain": plain_step, "float32": step, **mixed}, rounds=7)
    label = "match-lstm-cb: training against the plain float32 loop"
    yield Figure(f"{label}, in float32", f"{seconds['plain'] / seconds['float32']:.1f}×")
    if not team.has_bfloat16:
        yield Figure(f"{label}, with --bfloat16", "this processor lacks it")
        return
    detail = "{mixed:.2f} s a batch against {plain:.2f}".format_map(seconds)
    yield at_least(f"{label}, with --bfloat16", seconds["plain"] / seconds["mixed"], 2, detail)
