"""Look-alikes, distractors and the no-answer choice, from the questions made to the run."""

import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest
import torch

from qa_models import Reader, evaluate
from qa_models.data.batch import make_batch
from qa_models.data.examples import bundled_examples
from qa_models.errors import TrainingError
from qa_models.explain.challenges.sentences import holds
from qa_models.model_folders.files import read_record
from qa_models.networks.base import NO_ANSWER
from qa_models.networks.presets import PRESETS, build_network
from qa_models.text.tokens import split_words
from qa_models.text.vectors import bundled_vectors
from qa_models.train.alterations import CUT, DISTRACTOR, TRUE_ECHO, altered
from qa_models.train.calibrate import fit_calibration
from qa_models.train.changes import Changer
from qa_models.train.sampling import cut_window, prepare_examples
from qa_models.train.split import some_passages
from qa_models.train.step import Teachers, gold_targets

from .support import (
    CPU,
    EXAMPLES_FILE,
    PASSAGE,
    QUESTION,
    after_steps,
    resume,
    train_tiny,
    weights_of,
)

REAL = {each.id: each for each in bundled_examples().questions if each.span}


@pytest.fixture(scope="module")
def made():
    return altered(list(REAL.values()), 0, look_alikes=1, distractors=1)


def test_a_distractor_is_one_more_sentence_that_leaves_the_answer_alone(made):
    distracted = [each for each in made if each.kind == DISTRACTOR]
    assert len(distracted) > len(REAL) / 4
    assert (
        len({each.as_read.endswith(each.passage[slice(*each.distractor)]) for each in distracted})
        == 2
    )
    for each in (each for each in made if each.id in REAL):
        real = REAL[each.id]
        assert each.passage[slice(*each.span)] == real.passage[slice(*real.span)]
        sentence = each.passage[slice(*each.distractor)] if each.distractor else ""
        assert not holds(sentence, real.answers[0].text)
        assert each.as_read.replace(sentence, "").split() == real.passage.split()


def test_an_echo_is_sometimes_right(made):
    echoes = [each for each in made if each.kind == TRUE_ECHO]
    assert echoes
    for each in echoes:
        [distracted] = [other for other in made if f"{other.id}+" == each.id]
        assert distracted.distractor[0] <= each.span[0] < distracted.distractor[1]
        assert each.question != distracted.question


def test_a_look_alike_has_lost_its_answer_or_asks_something_else(made):
    look_alikes = [each for each in made if not each.answers]
    assert len(look_alikes) > 0.8 * len(REAL)
    assert len({each.kind for each in look_alikes}) >= 5
    for each in look_alikes:
        real = REAL[each.id.removesuffix("-")]
        assert (each.question == real.question) == (each.kind == CUT)
        assert holds(each.as_read, real.answers[0].text) != (each.kind == CUT)


def test_what_is_made_depends_on_the_seed_and_its_own_share_alone(made):
    questions = list(REAL.values())
    assert altered(questions, 0, distractors=1) == [each for each in made if each.answers]
    assert altered(questions, 1, look_alikes=1, distractors=1) != made
    assert [each.passage for each in altered(questions, 0)] == [each.passage for each in questions]


def test_the_ways_to_change_a_question():
    question, sentence = "When did Clara Voss open the mill?", "Clara Voss opened it in 1887."
    changer = Changer(f"{sentence} Then Hugo Brandt ran the bakery.", [PASSAGE], random.Random(0))
    changed = {changer.of_any_kind(question, sentence).question for _ in range(200)}
    assert changed >= {
        "When did Hugo Brandt open the mill?",
        "When did Clara Voss close the mill?",
        "When did Clara Voss not open the mill?",
        "Why did Clara Voss open the mill?",
    }
    assert question not in changed


@pytest.mark.parametrize("size", [10, 400])
def test_a_window_holds_its_own_distractor_and_no_other(made, size):
    for each, example in zip(made, prepare_examples(made), strict=True):
        sample = cut_window(example, size, random.Random(0))
        words = list(sample.passage)
        if size == 400:
            assert words == split_words(each.as_read)
        if each.distractor:
            shown = words[sample.distractor.start : sample.distractor.stop]
            assert shown == split_words(each.passage[slice(*each.distractor)])
        if each.answers:
            assert words[sample.first : sample.last + 1] == split_words(each.answers[0].text)
            assert sample.first in sample.sentence


def test_a_teacher_cannot_teach_a_distractor_or_an_answer_that_is_not_there(made):
    example = next(each for each in prepare_examples(made) if each.distractor and each.first >= 0)
    sample = cut_window(example, 400, random.Random(0))
    samples = [sample, sample._replace(distractor=range(0)), sample._replace(first=NO_ANSWER)]
    teachers = Teachers(["bidaf"], bundled_vectors(), CPU.device)
    batch = make_batch([each[:2] for each in samples], bundled_vectors(), CPU.device)
    warned, unwarned, unanswered = teachers.disagreement(teachers.networks[0](batch), samples)
    assert warned > 0.01
    assert (unwarned.item(), unanswered.item()) == pytest.approx((0, 0), abs=1e-4)


@pytest.mark.parametrize(
    "preset", ["bilinear", "bidaf", "match-lstm-hmn", "match-lstm-eval", "bidaf-plus"]
)
def test_any_network_learns_the_no_answer_choice_whatever_its_batch(made, preset):
    network = build_network(replace(PRESETS[preset], hidden_size=4, abstain=True)).eval()
    samples = [cut_window(each, 30, random.Random(0)) for each in prepare_examples(made)[:6]]
    together, alone = (
        network(make_batch([each[:2] for each in some], bundled_vectors(), CPU.device))
        for some in (samples, [min(samples, key=lambda each: len(each.passage))])
    )
    assert (together.no_answer - alone.no_answer).abs().min() < 1e-5
    network.loss(together, gold_targets(samples, CPU.device)).sum().backward()
    assert all(each.grad.abs().sum() > 0 for each in network.no_answer_head.parameters())


def test_calibration_weighs_look_alikes_evenly_but_refuses_few_real_questions(load):
    reading = load("bidaf-plus").ask("Ann left", "Who left?")

    def shift(real, made_up):
        real, made_up = (
            [replace(reading, no_answer_probability=1 / (1 + np.exp(-x))) for x in logits]
            for logits in (real, made_up)
        )
        questions = [*REAL.values()][:1] * len(real)
        return fit_calibration(real, questions, made_up, are_alike=True).no_answer_shift

    assert shift([-3] * 100, [1] * 10) == pytest.approx(1)
    assert shift(np.linspace(-5, 5, 101), [0] * 10) == pytest.approx(-4.2)


def test_a_limit_takes_whole_passages():
    questions = list(REAL.values())
    drawn = some_passages(questions, 10, seed=0)
    left = {each.passage for each in questions if each not in drawn}
    assert len(drawn) == 10
    assert len({each.passage for each in drawn} & left) <= 1


@pytest.mark.training
def test_a_run_shows_what_it_made_and_resumes_to_the_same_weights(tmp_path, capsys):
    options = {"abstain": True, "look_alikes": 0.5, "distractors": 0.5, "epochs": 1}
    options |= {"init": "bidaf", "network": {}}
    train_tiny(tmp_path / "whole", "bidaf", **options)
    said = capsys.readouterr().err
    assert re.search(r"\d+ with a distractor, such as “.+” \+ “.+” → “.+”", said)
    assert re.search("such as “.+” → no answer", said)
    assert "too small to calibrate" in said
    train_tiny(tmp_path / "broken", "bidaf", should_stop=after_steps(3), **options)
    resume(tmp_path / "broken")
    torch.testing.assert_close(
        *(weights_of(tmp_path / n) for n in ("whole", "broken")), atol=0, rtol=0
    )
    reading = Reader.load(tmp_path / "broken").ask(PASSAGE, QUESTION)
    assert 0 < reading.no_answer_probability < 1
    assert "too small to calibrate" in reading.notices[-1]
    with pytest.raises(TrainingError, match="needs --abstain"):
        train_tiny(tmp_path / "plain", "bidaf", look_alikes=0.5)


@pytest.mark.training
def test_a_dev_file_is_all_that_is_held_out_and_calibrates(tmp_path, spanscope):
    dev, folder = tmp_path / "dev.jsonl", tmp_path / "run"
    rows = (
        {
            "context": f"Voss built mill {n}.",
            "question": "Who built it?",
            "answers": ["Voss"][: n % 9],
        }
        for n in range(230)
    )
    dev.write_text("\n".join(map(json.dumps, rows)))
    options = {"dev": str(dev), "abstain": True, "epochs": 0.5}
    train_tiny(folder, "bidaf", should_stop=after_steps(1), **options)
    text = dev.read_text()
    dev.write_text(text.replace("mill", "barn"))
    with pytest.raises(TrainingError, match=r"dev\.jsonl is not the file"):
        resume(folder)
    dev.write_text(text)
    resume(folder)
    [stage] = read_record(folder)["stages"]
    assert stage["data"]["train_questions"] == len(bundled_examples().questions)
    assert (stage["scored_questions"], stage["calibrated"]) == (230, True)
    assert stage["always_abstaining"] == pytest.approx(100 * 26 / 230, abs=1e-3)
    scored = evaluate(dev, folder).summary["models"]["run"]["f1"]["mean"]
    assert stage["validation"]["f1"] == pytest.approx(scored, abs=1e-3)
    command = "train", "bidaf", "--train", EXAMPLES_FILE, "--output", tmp_path / "other"
    assert "from 0 to 1" in spanscope(*command, "--distractors", 20).mistake
    assert "absent.json" in spanscope(*command, "--dev", tmp_path / "absent.json").mistake
