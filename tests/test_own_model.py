"""A user's own function or network: the manual's examples, and the mistakes that people make."""

import json
import re
import runpy
import shlex

import numpy as np
import pytest
import torch

from qa_models import Reader, SpanScopeError
from qa_models.attention.maps import DIRECTIONS, MapSpec
from qa_models.data.examples import bundled_examples
from qa_models.explain import Block, Cut, audit
from qa_models.networks.spans import TokenSpan
from qa_models.train.settings import Settings
from qa_models.train.start import start_new

from .kinds import SelfAttending, black_box, matcher, network, numpy_pooler
from .support import PASSAGE, QUESTION, ROOT

C2Q, Q2C = DIRECTIONS
MANUAL = (ROOT / "docs" / "own-model.md").read_text("utf-8")
WIDER = """
from dataclasses import dataclass

from torch import nn

from qa_models.networks import MatchLSTM


@dataclass(frozen=True)
class Options(MatchLSTM.config_type):
    width: int = 9


class Wider(MatchLSTM):
    config_type = Options

    def __init__(self, config):
        super().__init__(config)
        self.pointer.score = nn.Linear(2 * config.hidden_size, config.width, bias=False)
"""


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """A folder outside the checkout, with the manual's files in it."""
    for code, name in re.findall(r"```python\n(# (\S+)\n.*?)```", MANUAL, re.DOTALL):
        assert len(code.splitlines()) < 40
        (tmp_path / name).write_text(code)
    for name, numbers in (("train", range(24)), ("dev", range(24, 32)), ("test", range(32, 40))):
        rows = [
            {
                "context": f"Mill {n} was designed by Voss.",
                "question": f"Who {verb} mill {n}?",
                "answers": answers,
            }
            for n in numbers
            for verb, answers in (("designed", ["Voss"]), ("burned", []))
        ]
        (tmp_path / f"{name}.json").write_text(json.dumps(rows))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_block(index, spanscope):
    block = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)[index]
    done = [spanscope(*shlex.split(line)[1:]) for line in block.replace("\\\n", " ").splitlines()]
    assert not any(each.status for each in done), [each.err for each in done]
    return done


def evenly(passage):
    return torch.zeros(len(passage)), torch.zeros(len(passage))


def test_the_manuals_function_answers_and_gets_verdicts(elsewhere, spanscope):
    printed = run_block(1, spanscope)[0].out
    assert printed.startswith("Clara Voss\n")
    assert printed.count("Is it needed?") == 2
    assert Reader.load(f"{elsewhere / 'mine.py'}:reader").can.steer


@pytest.mark.training
def test_the_manuals_project_runs_as_it_is_written(elsewhere, spanscope, capsys, load):
    own, baseline = run_block(0, spanscope)
    assert "New parts: no_answer_head, project, mix." in own.err
    assert "New parts: no_answer_head." in baseline.err
    mine = runpy.run_path("report.py")["mine"]
    assert "always abstaining" in capsys.readouterr().out.lower()
    assert {path.stem for path in elsewhere.glob("*.pdf")} == {"thresholds", "curves", "head"}

    reading = mine.ask(PASSAGE, QUESTION)
    assert reading.candidates[0].text == load("bidaf").ask(PASSAGE, QUESTION).answer.text
    assert [stage.maps for stage in reading.layers][-2] == ("self_attention",)
    assert mine.can.heads == (1, 4)
    cut = mine.ask(PASSAGE, QUESTION, edits=[Cut("self_attention", layer=1, head=2)])
    assert (cut.start_probabilities != reading.start_probabilities).any()
    asking = "--passage", PASSAGE, "--question", QUESTION
    assert "attentive.py" in spanscope("ask", "--model", "runs/attentive", *asking).mistake


def test_a_subclass_has_its_parents_sizes_and_keeps_the_weights_that_fit(tmp_path):
    (tmp_path / "wider.py").write_text(WIDER)
    preset = f"{tmp_path / 'wider.py'}:Wider"
    config = start_new(Settings(preset)).network.config
    assert (config.hidden_size, config.dropout, config.cosine, config.width) == (64, 0.15, False, 9)
    start = start_new(Settings(preset, init="match-lstm-cb"))
    assert start.network.config.bi_attention
    assert start.state.new_parts == ["pointer.score"]
    for settings, cause in (
        ({"init": "bidaf"}, "cannot start"),
        ({"init": "match-lstm", "network": {"hidden_size": 8}}, "keeps the size"),
    ):
        with pytest.raises(SpanScopeError, match=cause):
            start_new(Settings(preset, **settings))


def test_a_function_has_its_own_tokens_and_says_what_it_can_do():
    reader = Reader.wrap(matcher, tokenize=lambda text: [(i, i + 1) for i in range(len(text))])
    assert len(reader.ask("abc def", "abc?").passage_tokens) == 7
    assert reader.can.edit == (C2Q, "context_to_context")
    assert reader.can.steer and not reader.can.gradients
    pooler, opaque = Reader.wrap(numpy_pooler).can, Reader.wrap(black_box).can
    assert (pooler.edit, pooler.verdict, pooler.steer) == ((Q2C,), (Q2C,), False)
    assert pooler.abstain and not opaque.abstain
    assert opaque.edit == opaque.verdict == ()


def test_an_audit_does_what_a_function_allows():
    questions = bundled_examples().questions[:2]
    assert audit(Reader.wrap(black_box), questions)["sample"] == 0
    lacking, used = audit(Reader.wrap(numpy_pooler), questions)["directions"].values()
    assert lacking == {"used_by_model": False, "verdicts": {}}
    assert "f1_cut" in used and "gradient_correlation" not in used


def test_a_missing_direction_is_the_other_turned_around():
    reading = Reader.wrap(matcher).ask(PASSAGE, QUESTION)
    columns = reading.map(C2Q).weights.T
    expected = columns / columns.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(reading.map(Q2C).weights, expected, atol=1e-6)


def test_maps_by_deletion_find_the_words_that_a_function_matches():
    def matches(passage, question):
        return [[float(word in question) for word in passage]] * 2

    reading = Reader.wrap(matches).ask("red green blue pink", "blue red")
    assert reading.map(Q2C).weights.argmax(axis=1).tolist() == [2, 0]
    assert reading.map(C2Q).weights.argmax(axis=1)[[0, 2]].tolist() == [1, 0]


def test_a_name_used_again_is_a_later_step_with_edits_of_its_own():
    def hops(passage, question, tap):
        for _ in range(2):
            tap.attend("hop", torch.zeros(1, len(question), len(passage)))
        return evenly(passage)

    reading = Reader.wrap(hops).ask(PASSAGE, QUESTION, edits=[Block("hop_2", 20)])
    first, second, _ = reading.attention
    assert (second.name, second.direction, second.step) == ("hop_2", Q2C, 2)
    assert first.weights[0, 20] > 0 == second.weights[0, 20]
    assert reading.describe_edits() == ["Block “until” in hop 2"]


def test_a_functions_own_mask_survives_an_edit():
    def masked(passage, question, tap):
        scores = torch.zeros(len(passage), len(question))
        scores[:, 0] = -torch.inf
        tap.attend(C2Q, scores)
        return evenly(passage)

    weights = Reader.wrap(masked).ask("a b", "c d e", edits=[Block(C2Q, 1)]).map(C2Q).weights
    assert weights.tolist() == [[0, 0, 1]] * 2


def test_dropout_left_on_gets_a_notice():
    reader = Reader.wrap(lambda passage, question: torch.randn(2, len(passage)))
    assert "dropout" in reader.ask(PASSAGE, QUESTION).notices[-1]


@pytest.mark.parametrize(
    ("predict", "cause"),
    [
        (
            lambda p, q, tap: tap.attend(C2Q, torch.zeros(len(p), len(p))),
            "11 × 11, where .* 11 × 5",
        ),
        (lambda p, q, tap: tap.attend("x", torch.zeros(2, 3, len(p), len(q))), "wrong shape"),
        (lambda p, q: None, "must return start logits"),
        (lambda p, q: evenly([*p, "[SEP]"]), "one logit for each of the passage's 11 tokens"),
        (lambda p, q: torch.full((2, len(p)), torch.nan), "not finite"),
        (lambda p, q: {}[p[0]], r"KeyError: 'The' \(test_own_model.py, line \d+\).*example="),
    ],
)
def test_a_faulty_function_is_told_its_fault(predict, cause):
    with pytest.raises(SpanScopeError, match=cause):
        Reader.wrap(predict).ask(PASSAGE, QUESTION)


@pytest.mark.parametrize(
    ("tokenize", "cause"),
    [
        (str.split, "pair for each token"),
        (lambda _: [(0, 3), (2, 4)], "overlap"),
        (lambda _: [], "no token"),
    ],
)
def test_a_faulty_tokenizer_is_told_its_fault(tokenize, cause):
    with pytest.raises(SpanScopeError, match=cause):
        Reader.wrap(black_box, tokenize=tokenize).ask(PASSAGE, QUESTION)


def test_an_edit_that_never_reaches_its_map_is_an_error():
    def sometimes(passage, question, tap):
        if len(passage) > 3:
            tap.attend(C2Q, torch.zeros(len(passage), len(question)))
        return evenly(passage)

    class Forgetful(SelfAttending):
        def maps(self):
            return *super().maps(), MapSpec(name=Q2C, direction=Q2C)

    for reader, target in ((Reader.wrap(sometimes), C2Q), (network(Forgetful), Q2C)):
        with pytest.raises(SpanScopeError, match="never reached"):
            reader.ask("a b", "c", edits=[Cut(target)])
        with pytest.raises(SpanScopeError, match="did not give it"):
            reader.ask("a b", "c")


def test_a_networks_map_of_the_wrong_shape_is_not_cropped():
    class Mislabelled(SelfAttending):
        def maps(self):
            return super().maps()[0], MapSpec(name="within", direction=C2Q)

    with pytest.raises(SpanScopeError, match=r"1 × 14 × 14, where .* 1 × 14 × 5"):
        network(Mislabelled).ask("word " * 14, "why " * 5)


def test_a_passage_too_long_for_self_attention_is_refused():
    with pytest.raises(SpanScopeError, match="limit is 16,000,000"):
        network().ask("word " * 4001, "Why?")


def test_a_network_may_guess_in_rounds_and_decode_for_itself():
    class FirstWord(SelfAttending):
        def decode(self, start, end, search):
            return [TokenSpan(0, 0, 1.0)]

    reading = network().ask(PASSAGE, QUESTION)
    assert len(reading.to_dict()["rounds"]) == 2
    assert vars(reading.answer).items() <= vars(reading.rounds[-1]).items()
    assert network(FirstWord).ask(PASSAGE, QUESTION).answer.text == "The"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (None, "no Python file"),
        ("other = 1", "nothing called reader"),
        ("reader = print", "not a Reader"),
        ("\n1 / 0", r"ZeroDivisionError.*mine.py, line 2"),
        ("raise SystemExit(3)", "SystemExit"),
        ("from qa_models import Reader\nreader = Reader.wrap(lambda p, q: 1)", "must return"),
    ],
)
def test_a_file_without_a_working_reader_fails_to_load(tmp_path, code, cause):
    if code is not None:
        (tmp_path / "mine.py").write_text(code)
    with pytest.raises(SpanScopeError, match=cause):
        Reader.load(f"{tmp_path / 'mine.py'}:reader")
