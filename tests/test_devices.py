"""The GPU's path, on the stand-in device. None of this is a result from a GPU."""

import json
import os
import sys
import threading
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
import transformers
from torch import nn

from qa_models import Reader, SpanScopeError, evaluate, explain
from qa_models.checking.models import AnswerModel, EntailmentModel
from qa_models.data.batch import TOKENS_PER_BATCH, group_by_length
from qa_models.engines.protocol import Engine
from qa_models.explain import Assign, Block, Boost, Cut, Flatten, Shuffle
from qa_models.explain.answer_scorer import AnswerScorer
from qa_models.support import devices
from qa_models.support.devices import choose_device, using
from qa_models.text.encoder import Encoder
from qa_models.train.hardware import Team
from qa_models.train.run import train
from qa_models.train.sampling import Excerpt
from qa_models.train.settings import Settings
from qa_models.train.start import start_again, start_new
from qa_models.train.stored_states import FreshStates, StoredStates

from . import kinds
from .stand_in import DEVICE, MixUp, OnDevice, stand_in
from .support import ARCHITECTURES, CPU, after_steps, marked, measured_at, weights_of

# Every operation goes through Python twice, so the texts are short.
PASSAGE = "Clara Voss built the mill. It fell in 1931."
QUESTION = "Who built the mill that fell?"
UNBUNDLED = kinds.KINDS | kinds.WRITERS
ASKED = PASSAGE, QUESTION
ROWS = [
    {"context": PASSAGE, "question": QUESTION, "answer": "Clara Voss"},
    {"context": "It fell in 1931.", "question": "When did it fall?", "answer": "1931"},
]


def edited(reader):
    plain, edits = reader.ask(*ASKED), []
    for target in reader.can.edit:
        shown = plain.map(target)
        edits += [Flatten(target), Assign(shown.name, shown.weights), Shuffle(target)]
        edits += [Boost(target, 1), Block(target, 2)]
    cuts = [Cut(target) for target in reader.can.edit[:1]]
    return [reader.ask(*ASKED, edits=each) for each in (edits, cuts)]


def one_head(reader):
    return {"layer": 1, "head": 2} if reader.can.heads else {}


def worked_out(reader):
    maps = reader.ask(*ASKED, **one_head(reader)).attention
    names = [each.name for each in maps if each.scores is not None]
    return [explain.work_out(reader, *ASKED, name, 0, **one_head(reader)) for name in names[:1]]


def gradients(reader):
    """Of the answer's log-probability, to the input vectors and to the weights of each map."""
    scorer = AnswerScorer(reader, *ASKED)
    maps = [each for each in scorer.reading.attention if each.editable and reader.can.steer]
    with using(reader.device):
        weights = {m.name: torch.tensor(m.weights[None], requires_grad=True) for m in maps}
        features = [each.detach().requires_grad_() for each in scorer.embedded.features()]
        if not (inputs := [*weights.values(), *features]):
            return []
        score = scorer.target.log_probabilities(scorer.read(weights, features=features or None))
        return [each.tolist() for each in torch.autograd.grad(score.sum(), inputs)]


def searched_heads(reader):
    """In a cache of its own, or the second search would read the first's result."""
    module = sys.modules[explain.source_heads.__module__]
    with (
        TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, SPANSCOPE_CACHE=cache),
        mock.patch.object(module, "_QUESTIONS", 1),
    ):
        return explain.source_heads(reader)


def if_it_has_heads(tool):
    return lambda reader: reader.can.heads and tool(reader)


TOOLS = {
    "ask": lambda reader: reader.ask(*ASKED, answer="1931"),
    "ask_many": lambda reader: reader.ask_many([(r["context"], r["question"]) for r in ROWS]),
    "edits": edited,
    "evaluate": lambda reader: evaluate(ROWS, reader).summary,
    "saliency": lambda reader: explain.saliency(reader, *ASKED),
    "gradients": gradients,
    "verdict": lambda reader: [explain.verdict(reader, *ASKED, d) for d in reader.can.verdict[:1]],
    "heads": if_it_has_heads(lambda reader: explain.heads(reader, *ASKED)),
    "head_effect": if_it_has_heads(
        lambda reader: explain.head_effect(reader, *ASKED, reader.can.edit[0], 1, 2)
    ),
    "sources": lambda reader: explain.sources(reader, *ASKED, choose_heads=False),
    "source_heads": if_it_has_heads(searched_heads),
    "self_attention": lambda reader: (
        reader.can.squares and explain.self_attention(reader, *ASKED).rollout()
    ),
    "work_out": worked_out,
    "necessity": lambda reader: [explain.necessity(reader, *ASKED, d) for d in reader.can.edit[:1]],
    "distract": lambda reader: explain.distract(reader, *ASKED, sentence="Ann built the dam."),
    "reduce_question": lambda reader: explain.reduce_question(reader, *ASKED, beam=1),
    "rival_attention": lambda reader: [
        explain.rival_attention(reader, *ASKED, each) for each in reader.can.edit[:1]
    ],
}
# Every tool runs on one model of each engine. What differs between the others is their forward and
# backward pass, which these tools cover.
OF_EACH_ENGINE = "bidaf-qrnn", "transformer in windows", "numpy function", "decoder"
OF_EACH_PASS = "ask_many", "edits", "gradients", "work_out", "self_attention"
# These only call the tools above, for each of many questions.
COMPOSITE = {"audit", "audit_challenges", "audit_order", "document_answers", "reorder"}


def numbers_in(result):
    """Every number in a tool's result, in order."""
    if hasattr(result, "to_dict"):
        result = result.to_dict()
    elif hasattr(result, "__dataclass_fields__"):
        result = vars(result)
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list | tuple | np.ndarray):
        return [number for part in result for number in numbers_in(part)]
    return [float(result)] if isinstance(result, int | float | np.number) else []


def engine_kinds(base=Engine):
    for kind in base.__subclasses__():
        yield kind
        yield from engine_kinds(kind)


@pytest.fixture
def switch_on(monkeypatch):
    """From the call on, every model is made on the stand-in, which has one user at a time."""
    lock = threading.RLock()
    monkeypatch.setitem(devices._ONE_USER_AT_A_TIME, DEVICE.type, lock)

    def check_lock():
        assert lock._is_owned(), "The device was used outside `using`, which MPS cannot bear."

    def on_device(initialise):
        def moved(engine, *parts, **options):
            parts = (part.to(DEVICE) if isinstance(part, nn.Module) else part for part in parts)
            initialise(engine, *parts, **options)

        return moved

    def switch_on():
        monkeypatch.setattr("qa_models.reader.choose_device", lambda name: DEVICE)
        for kind in engine_kinds():
            if "__init__" in vars(kind):
                monkeypatch.setattr(kind, "__init__", on_device(kind.__init__))
        return stack.enter_context(stand_in(check_lock))

    with ExitStack() as stack:
        yield switch_on


@pytest.fixture(params=marked([*ARCHITECTURES, *UNBUNDLED]))
def make(request):
    def make_kind():
        with using(DEVICE):
            reader = UNBUNDLED[request.param]()
        if reader.can.writes:
            reader.engine.longest_answer = 2
            reader = Reader(reader.name, reader.engine)
        return reader

    return make_kind if request.param in UNBUNDLED else lambda: Reader.load(request.param)


def test_every_public_tool_is_tried():
    tried = TOOLS.keys() | COMPOSITE | {"check"}
    assert {name for name in explain.__all__ if name.islower()} <= tried


def test_both_checkers_give_what_they_give_on_the_cpu(switch_on, tmp_path):
    labels = dict(enumerate(["entailment", "neutral", "contradiction"]))
    finder = kinds.random_transformer(intermediate_size=32)
    config = kinds.random_transformer(intermediate_size=8, id2label=labels).config
    judge = transformers.BertForSequenceClassification(config)
    # A checker must be able to abstain, so this one points at its first piece.
    first = finder.base_model(**kinds.piece_tokenizer()(*ASKED, return_tensors="pt"))[0][0, 0]
    finder.qa_outputs.weight.data.copy_(first.detach() / 3)
    kinds.saved(tmp_path / "finder", finder)
    kinds.saved(tmp_path / "judge", judge)

    def checked(device):
        find = AnswerModel("finder", str(tmp_path / "finder"), device).find
        entail = EntailmentModel("judge", str(tmp_path / "judge"), device).judge
        return numbers_in([find(*ASKED), entail((PASSAGE, "It fell."), "The mill is old.")])

    expected, waits = checked(CPU.device), switch_on()
    with using(DEVICE):
        np.testing.assert_allclose(checked(DEVICE), expected, atol=1e-3)
    assert waits and len(expected) > 10


def test_every_tool_gives_what_it_gives_on_the_cpu(make, switch_on, monkeypatch, request):
    is_first = request.node.callspec.params["make"] in OF_EACH_ENGINE
    tools = TOOLS if is_first else {name: TOOLS[name] for name in OF_EACH_PASS}
    monkeypatch.setattr("qa_models.explain.challenges.rival._STEPS", 2)
    monkeypatch.setattr("qa_models.explain.importance._PATH_POINTS", (4,))
    reader = make()
    expected = {name: numbers_in(tool(reader)) for name, tool in tools.items()}
    switch_on()
    reader = make()
    # A user's function keeps its own tensors where it likes.
    assert reader.device == DEVICE or hasattr(reader.engine, "predict")
    for name, tool in tools.items():
        got = numbers_in(result := tool(reader))
        assert got or not result, name
        np.testing.assert_allclose(got, expected[name], rtol=1e-3, atol=1e-3, err_msg=name)


def test_a_question_waits_for_the_device_at_most_five_times_a_guess(make, switch_on):
    waits = switch_on()
    reader = make()
    waits.clear()
    reading = reader.ask("The dam opened in 1902.", "When did it open?", **one_head(reader))
    # A writer guesses once for each piece, and once more where it stops.
    guesses = reader.can.longest_answer + 1 if reader.can.prompt else len(reading.rounds) or 1
    assert len(waits) <= 5 * guesses, waits


def test_a_users_function_may_work_on_the_device():
    def on_device(passage, question, tap):
        p, q = (torch.from_numpy(kinds.vectors_of(w)).to(place) for w in (passage, question))
        matched = tap.attend("context_to_question", p @ q.T / 3) @ q * p
        return matched[:, :4].sum(1), matched[:, 4:].sum(1)

    results = []
    for place in (CPU.device, DEVICE):  # noqa: B007
        with stand_in():
            reader = Reader.wrap(on_device)
            results.append([numbers_in(tool(reader)) for tool in TOOLS.values()])
    for expected, got in zip(*results, strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-4)


@pytest.mark.parametrize(
    "mix_up",
    [
        lambda x: x + torch.zeros(x.shape[-1]),
        lambda x: torch.cat([x, torch.zeros(x.shape)])[:1],
        lambda x: torch.zeros(x.shape).add_(x),
        lambda x: torch.ones(3)[x.argmax().clamp(max=2)[None]] * x,
        lambda x: x.new_tensor(x.detach().numpy()),
        lambda x: nn.LSTM(300, 300, batch_first=True)(x)[0],
    ],
)
def test_a_planted_mix_up_passes_on_the_cpu_and_is_caught_on_the_stand_in(switch_on, mix_up):
    class Planted(kinds.SelfAttending):
        def read(self, inputs, tap):
            return super().read(inputs._replace(passage=mix_up(inputs.passage)), tap)

    assert kinds.network(Planted).ask(*ASKED).answer
    switch_on()
    with using(DEVICE), pytest.raises(MixUp):
        kinds.network(Planted).ask(*ASKED)


def test_the_stand_in_counts_each_kind_of_wait():
    with stand_in() as waits:
        values = torch.tensor([1.0, 0.0], device=DEVICE)
        (values[[1, 0]] * torch.tensor(2.0)).sum()
        assert waits == []
        assert values.tolist() == values.cpu().tolist() == [1, 0]
        assert values.any()
        assert len(values.nonzero()) == len(values[values > 0])
        assert len(waits) == 5


def test_gradients_through_an_lstm_need_the_mode_that_cudnn_needs(switch_on, monkeypatch):
    monkeypatch.setattr("qa_models.engines.network.allow_cudnn_gradients", lambda network: None)
    switch_on()
    with pytest.raises(MixUp, match="training mode"):
        explain.saliency(Reader.load("bidaf"), *ASKED)


@pytest.mark.training
@pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")
@pytest.mark.parametrize("preset", ARCHITECTURES)
@measured_at((0, 1))
def test_training_steps_and_a_resumed_run_give_the_cpus_weights(preset, tmp_path, tiny_network):
    network = tiny_network | {"dropout": 0}
    data = tmp_path / "rows.json"
    data.write_text(json.dumps([row | {"title": str(n)} for n, row in enumerate(ROWS * 2)]))
    teachers = ["bidaf-qrnn"] if preset == "bidaf-qrnn" else []
    settings = Settings(preset, epochs=2, batch_size=8, network=network, teachers=teachers)
    train(start_new(settings), data, tmp_path / "cpu", CPU, "test")
    start, folder = start_new(settings), tmp_path / "device"
    with stand_in():
        train(start, data, folder, Team(DEVICE), "test", after_steps(1))
        assert all(isinstance(weights.grad, OnDevice) for weights in start.network.parameters())
        train(start_again(folder, {}), data, folder, Team(DEVICE), "test")
    torch.testing.assert_close(weights_of(folder), weights_of(tmp_path / "cpu"), atol=1e-3, rtol=0)


def test_the_encoders_states_stay_on_the_device(encoder_folder, tmp_path):
    words = PASSAGE.split()
    texts = [words * 3, Excerpt(words, [1, 4]), words[:2]]
    expected = FreshStates(Encoder(str(encoder_folder), 2, CPU.device)).states(texts)
    with stand_in() as waits:
        encoder = Encoder(str(encoder_folder), 2, DEVICE)
        store = StoredStates(encoder, tmp_path / "states")
        # Only a store on disk needs a copy, and only the first time.
        for source, copies in ((FreshStates(encoder), 0), (store, 1), (store, 0)):
            waits.clear()
            states = source.states(texts)
            assert sum("copy" in wait for wait in waits) == copies
            assert all(each.device == DEVICE for each in states)
            torch.testing.assert_close([each.cpu() for each in states], expected, atol=0.13, rtol=0)


def test_auto_takes_cuda_or_the_cpu_and_mps_only_on_request(monkeypatch):
    monkeypatch.delenv("SPANSCOPE_DEVICE")
    monkeypatch.setattr("torch.mps.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert [choose_device(name).type for name in ("auto", "mps")] == ["cpu", "mps"]
    with pytest.raises(SpanScopeError, match="no device 'cuda'"):
        choose_device("cuda")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert choose_device().type == "cuda"


@pytest.mark.parametrize(("kind", "is_shared"), [("cpu", True), ("mps", False)])
def test_mps_has_one_user_at_a_time(kind, is_shared):
    entered = threading.Event()

    def second_user():
        with using(torch.device(kind)):
            entered.set()

    with using(torch.device(kind)):
        threading.Thread(target=second_user).start()
        assert entered.wait(30 if is_shared else 0.2) == is_shared
    assert entered.wait(30)


@pytest.mark.parametrize(("gigabytes", "size"), [(2, 10), (16, 50), (80, 160)])
def test_a_gpus_batches_grow_with_its_memory(monkeypatch, gigabytes, size):
    card = SimpleNamespace(total_memory=gigabytes * 10**9)
    monkeypatch.setattr("torch.cuda.get_device_properties", lambda device: card)
    lengths = [TOKENS_PER_BATCH // 10] * 200
    assert len(next(group_by_length(lengths, device=torch.device("cuda")))) == size
    assert len(next(group_by_length(lengths, device=CPU.device))) == 10
