"""A user's own function or network: the manual's examples, and the mistakes that people make."""

import re
import shlex
import subprocess

import numpy as np
import pytest
import torch

from benchmarks.timing import spanscope as command_line
from qa_models import Reader, SpanScopeError
from qa_models.attention.maps import DIRECTIONS, MapSpec
from qa_models.data.examples import bundled_examples
from qa_models.explain import Block, Cut, audit
from qa_models.networks.spans import TokenSpan

from .kinds import SelfAttending, black_box, matcher, network, numpy_pooler
from .support import PASSAGE, QUESTION, ROOT

C2Q, Q2C = DIRECTIONS
MANUAL = (ROOT / "docs" / "own-model.md").read_text("utf-8")


@pytest.fixture
def elsewhere(tmp_path):
    """A folder outside the checkout, with the manual's files in it."""
    for code, name in re.findall(r"```python\n(# (\S+)\n.*?)```", MANUAL, re.DOTALL):
        assert len(code.splitlines()) < 40
        (tmp_path / name).write_text(code)
    rows = (f"Mill {n} was designed by Voss.,Who designed mill {n}?,Voss\n" for n in range(24))
    (tmp_path / "questions.csv").write_text("context,question,answer\n" + "".join(rows))
    return tmp_path


def run_block(index, folder):
    block = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)[index]
    for line in block.replace("\\\n", " ").splitlines():
        command = command_line(*shlex.split(line)[1:])
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    return done


def evenly(passage):
    return torch.zeros(len(passage)), torch.zeros(len(passage))


def test_the_manuals_function_answers_and_gets_verdicts(elsewhere):
    printed = run_block(0, elsewhere).stdout
    assert printed.startswith("Clara Voss\n")
    assert printed.count("Is it needed?") == 2
    assert Reader.load(f"{elsewhere / 'mine.py'}:reader").can.steer


@pytest.mark.training
def test_the_manuals_network_trains_and_takes_an_edit(elsewhere, spanscope):
    assert "Edited: Cut self match" in run_block(1, elsewhere).stderr
    asking = "--passage", PASSAGE, "--question", QUESTION
    assert "network.py" in spanscope("ask", "--model", elsewhere / "runs/mine", *asking).mistake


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
