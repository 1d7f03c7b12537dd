import itertools
import json
import random
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from benchmarks.server import free_port
from qa_models import Reader
from qa_models.data.batch import make_batch, stem
from qa_models.data.examples import bundled_examples
from qa_models.data.questions import GoldAnswer
from qa_models.errors import TrainingError
from qa_models.model_folders.files import load_model, read_record, read_snapshots, require_folder
from qa_models.networks.base import NO_ANSWER, Scores, answer_loss
from qa_models.networks.presets import PRESETS
from qa_models.text.glove import convert_glove
from qa_models.text.tokens import split_words
from qa_models.text.vectors import bundled_vectors
from qa_models.train.calibrate import fit_calibration, mismatches
from qa_models.train.optimizers import DEFAULT_LEARNING_RATES
from qa_models.train.rewording import Reworder
from qa_models.train.sampling import Sample, Sampler, cut_window, prepare_examples
from qa_models.train.settings import Settings
from qa_models.train.split import split_by_article
from qa_models.train.step import Teachers, gold_targets, taught_losses

from .support import (
    CPU,
    EXAMPLES_FILE,
    PASSAGE,
    QUESTION,
    ROOT,
    after_steps,
    resume,
    train_tiny,
    weights_of,
)

pytestmark = pytest.mark.training
TINY = ["--train", str(EXAMPLES_FILE), "--hidden-size", "4", "--batch-size", "6"]


@pytest.mark.parametrize(
    ("preset", "optimizer"), list(zip(PRESETS, itertools.cycle(DEFAULT_LEARNING_RATES)))
)
def test_each_preset_and_optimizer_learns_and_loads(
    tmp_path, monkeypatch, tiny_network, preset, optimizer
):
    # An untrained judge masks right guesses too, which would hide what the pointer has learned.
    monkeypatch.setattr("qa_models.networks.match_lstm_eval.LEAST_CONFIDENCE", 0)
    settings = {"optimizer": optimizer, "epochs": 4, "network": tiny_network}
    curve = train_tiny(tmp_path, preset, **settings)["curve"]
    assert curve[-1]["train"]["loss"] < curve[0]["train"]["loss"]
    assert Reader.load(tmp_path).ask(PASSAGE, QUESTION).candidates


@pytest.mark.hardware
@pytest.mark.skipif(not CPU.has_bfloat16, reason="needs a CPU with AVX-512 bfloat16")
@pytest.mark.parametrize("preset", PRESETS)
def test_mixed_precision_follows_float32(tmp_path, tiny_network, preset):
    curves = [
        train_tiny(tmp_path / str(mixed), preset, bfloat16=mixed, epochs=1, network=tiny_network)[
            "curve"
        ]
        for mixed in (False, True)
    ]
    plain, mixed = (curve[0]["train"]["loss"] - curve[-1]["train"]["loss"] for curve in curves)
    assert mixed == pytest.approx(plain, rel=0.2, abs=0.002)
    exact, rounded = (weights_of(tmp_path / str(mixed)) for mixed in (False, True))
    assert not all(torch.equal(exact[name], rounded[name]) for name in exact)


def test_a_run_records_curves_and_snapshots_from_step_zero(tiny_run):
    [stage] = read_record(tiny_run)["stages"]
    steps = [point["step"] for point in stage["curve"]]
    assert (steps[0], steps[-1]) == (0, stage["steps"])
    assert stage["questions_seen"] == 2 * stage["data"]["train_questions"]
    assert stage["curve"][0]["validation"].keys() == {"loss", "exact_match", "f1"}
    snapshots = read_snapshots(tiny_run)
    assert [snapshot["step"] for snapshot in snapshots] == steps
    last = snapshots[-1]["examples"][0]
    reading = Reader.load(tiny_run).ask(last["passage"], last["question"])
    assert last["answer"]["text"] == reading.answer.text
    np.testing.assert_allclose(
        last["attention"][0]["weights"], reading.attention[0].weights, atol=1e-3
    )


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, tiny_run):
    assert not train_tiny(tmp_path, "match-lstm-c", should_stop=after_steps(3))["finished"]
    with pytest.raises(TrainingError, match="cannot change"):
        resume(tmp_path, seed=5)
    assert resume(tmp_path)["finished"]
    torch.testing.assert_close(weights_of(tmp_path), weights_of(tiny_run), atol=0, rtol=0)
    with pytest.raises(TrainingError, match="use --init"):
        resume(tmp_path)


def test_a_diverging_run_keeps_its_last_good_checkpoint(tmp_path):
    with pytest.raises(TrainingError, match="diverged"):
        train_tiny(tmp_path, "bidaf", learning_rate=1e9)
    assert Reader.load(tmp_path).ask(PASSAGE, QUESTION).answer
    assert resume(tmp_path, learning_rate=1e-3)["finished"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_process_resumes(tmp_path, ending):
    command = [sys.executable, "-m", "qa_models.train", "bidaf", *TINY, "--output", tmp_path]
    # A shell's background job ignores SIGINT, and its children would too.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*command, "--epochs", "500"], cwd=ROOT, preexec_fn=heed) as run:
        while not (tmp_path / "checkpoint.safetensors").exists():
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(ending)
    assert run.returncode == (130 if ending == signal.SIGINT else -ending)
    (tmp_path / "checkpoint.safetensors.partial").write_bytes(b"half a save")
    assert resume(tmp_path, epochs=1)["finished"]


def test_the_learning_rate_warms_up_holds_and_falls_to_zero():
    rate = Settings("bidaf", learning_rate=0.3).learning_rate_at
    places = [(0, 0), (14, 0.01), (29, 0.02), (500, 0.3), (900, 0.65), (2000, 1)]
    assert [rate(*place) for place in places] == pytest.approx([0.01, 0.15, 0.3, 0.3, 0.15, 0])
    assert Settings("bidaf", init="bidaf").learning_rate_at(99, 0.1) == pytest.approx(3e-4)
    for given, for_new_parts in ((None, 3e-3), (1e-5, 1e-4), (1e-3, 3e-3), (0.01, 0.01)):
        rate = Settings("bidaf", init="bidaf", learning_rate=given).learning_rate_at
        assert rate(99, 0.1, is_new=True) == pytest.approx(for_new_parts)


def test_the_loss_of_a_span_of_no_answer_and_with_teachers():
    start, end = torch.tensor([[0.5, 0.25, 0.25]] * 2), torch.tensor([[0.1, 0.8, 0.1]] * 2)
    scores = Scores(start.log(), end.log(), torch.tensor([0.2, 0.9]).logit())
    samples = [Sample("abc", "?", 0, 1), Sample("abc", "?", NO_ANSWER, NO_ANSWER)]
    span, answerable, unanswerable = -np.log([0.5 * 0.8, 1 - 0.2, 0.9])
    targets = gold_targets(samples, torch.device("cpu"))
    losses = answer_loss(scores, targets)
    assert losses.tolist() == pytest.approx([span + answerable, unanswerable])
    taught = taught_losses(losses, torch.tensor([2.0, 0.0]), scores, targets).tolist()
    assert taught == pytest.approx([0.4 * span + 0.6 * 2 + answerable, unanswerable])


def test_init_crosses_variants_and_inherits_the_record(tmp_path, tiny_run):
    train_tiny(tmp_path, "match-lstm-cb", init=str(tiny_run), network={}, seed=9)
    record, source = read_record(tmp_path), read_record(tiny_run)
    assert record["stages"][0] == source["stages"][0]
    assert record["held_out"] == source["held_out"]
    assert record["stages"][1]["curve"][0]["validation"] == source["stages"][0]["validation"]
    assert Reader.load(tmp_path).ask(PASSAGE, QUESTION).map("question_to_context").used_by_model
    with pytest.raises(TrainingError, match="cannot start a bidaf"):
        train_tiny(tmp_path, "bidaf", init=str(tiny_run))


def test_teachers_pull_a_student_towards_their_mean(load):
    vectors, names = bundled_vectors(), ["bidaf", "match-lstm-c"]
    pairs = [(split_words(text), split_words(QUESTION)) for text in (PASSAGE, "Voss built it.")]
    batch, samples = make_batch(pairs, vectors, CPU.device), [Sample(*p, 0, 0) for p in pairs]
    first, second = (load_model(require_folder(name)).network.eval()(batch) for name in names)
    alone = Teachers(names[:1], vectors, CPU.device).disagreement(first, samples)
    np.testing.assert_allclose(alone.detach(), 0, atol=1e-5)

    together = Teachers(names, vectors, CPU.device).disagreement(first, samples)
    for row, (passage, _) in enumerate(pairs):
        expected = 0
        for own, other in zip(first[:2], second[:2], strict=True):
            p, q = ((each[row, : len(passage)] / 2).softmax(-1) for each in (own, other))
            expected += 4 * ((p + q) / 2 * ((p + q) / 2 / p).log()).sum().item()
        assert together[row].item() == pytest.approx(expected, rel=1e-3)


def test_a_taught_run_names_its_teacher_and_resumes_with_it(tmp_path, tiny_run):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    stage = train_tiny(whole, "match-lstm-c", teachers=["bidaf"])
    assert stage["settings"]["teachers"] == ["bidaf"]
    train_tiny(broken, "match-lstm-c", teachers=["bidaf"], should_stop=after_steps(3))
    resume(broken)
    torch.testing.assert_close(weights_of(broken), weights_of(whole))
    name = "pointer.score.weight"
    assert not torch.equal(weights_of(whole)[name], weights_of(tiny_run)[name])


def test_other_vectors_travel_with_the_model(tmp_path):
    (tmp_path / "glove.txt").write_text("the 1 0 2\nmill 0 1 1\nwho 2 2 0\n")
    convert_glove(tmp_path / "glove.txt", tmp_path / "vectors")
    train_tiny(tmp_path / "run", "bidaf-plus", vectors=str(tmp_path / "vectors"))
    (tmp_path / "vectors" / "vectors.safetensors").unlink()
    tokens = Reader.load(tmp_path / "run").ask(PASSAGE, QUESTION).question_tokens
    assert [token.text for token in tokens if token.known] == ["Who", "the", "mill"]
    with pytest.raises(TrainingError, match="was trained on other word vectors"):
        train_tiny(tmp_path / "student", "bidaf", teachers=[str(tmp_path / "run")])


def test_a_run_is_never_overwritten_unasked(spanscope, tmp_path):
    command = "train", "bidaf", *TINY, "--output", tmp_path, "--epochs", 1
    assert spanscope(*command).json["steps"] == 7
    before = (tmp_path / "model.safetensors").read_bytes()
    assert "--overwrite" in spanscope(*command, "--seed", 1).mistake
    assert "starts from" in spanscope(*command, "--init", tmp_path, "--overwrite").mistake
    assert "starts from" in spanscope(*command, "--teacher", tmp_path, "--overwrite").mistake
    (tmp_path / "next-run").mkdir()
    questions = shutil.copy(EXAMPLES_FILE, tmp_path / "next-run" / "record.json")
    assert "write over" in spanscope(*command, "--train", questions, "--overwrite").mistake
    assert (tmp_path / "model.safetensors").read_bytes() == before
    shutil.rmtree(tmp_path / "next-run")
    assert spanscope(*command, "--seed", 1, "--overwrite").status == 0
    assert (tmp_path / "model.safetensors").read_bytes() != before


def test_two_processes_match_one(tmp_path):
    # 37 questions in sixes leave a last batch of one, which gives the second process nothing.
    network = {"hidden_size": 4, "dropout": 0}
    recipe = {"batch_size": 6, "optimizer": "adadelta", "learning_rate": 20, "clip": 1000}
    train_tiny(tmp_path / "one", "match-lstm-cb", network=network, **recipe)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", str(free_port())]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (network | recipe).items()]
    flags += [
        "--train",
        EXAMPLES_FILE,
        "--epochs",
        "2",
        "--device",
        "cpu",
        "--output",
        tmp_path / "two",
    ]
    output = subprocess.check_output(
        [*torchrun, "-m", "qa_models.train", "match-lstm-cb", *flags], cwd=ROOT
    )
    [stage] = read_record(tmp_path / "two")["stages"]
    assert stage["hardware"]["processes"] == 2
    assert json.loads(output)["steps"] == 14
    assert stage["curve"][-1]["train"]["loss"] < stage["curve"][0]["train"]["loss"] - 0.5
    torch.testing.assert_close(
        *(weights_of(tmp_path / n) for n in ("one", "two")), atol=2e-3, rtol=2e-3
    )


def test_whole_articles_are_held_out():
    questions = bundled_examples().questions
    split = split_by_article(questions, [])
    assert not {each.article for each in split.train} & {each.article for each in split.validation}
    assert len(split.train) + len(split.validation) == len(questions)
    grown = [replace(questions[0], passage=f"Passage {i}.", article=f"{i}") for i in range(500)]
    assert len(split_by_article(questions + grown, split.held_out).validation) >= 50
    with pytest.raises(TrainingError, match="two passages"):
        split_by_article(questions[:4], [])


def test_a_window_keeps_the_answer():
    for example in prepare_examples(bundled_examples().questions):
        sample = cut_window(example, 20, random.Random(0))
        answer = example.paragraph.words[example.first : example.last + 1]
        assert sample.passage[sample.first : sample.last + 1] == answer
        assert 0 < len(sample.passage) < 60


def test_mismatched_pairs_are_added_to_the_real_ones():
    examples = prepare_examples([each for each in bundled_examples().questions if each.answers])
    samples = [each for batch in Sampler(examples, 8, 0, 0.5).pool(0, 400) for each in batch]
    mismatched = sum(sample.first == NO_ANSWER for sample in samples)
    assert len(samples) - mismatched == len(examples)
    assert 10 < mismatched < 35


def test_calibration_tames_a_model_that_is_sure_and_often_wrong(load):
    reading = load("bidaf").ask("Ann left", "Who left?")
    sure = np.array([1, 1e-12])
    reading = replace(reading, start_probabilities=sure, end_probabilities=sure)
    golds = [GoldAnswer(reading.answer.text, 0)] * 7 + [GoldAnswer("Bob", 0)] * 3
    questions = [replace(bundled_examples().questions[0], answers=(gold,)) for gold in golds]
    assert fit_calibration([reading] * 10, questions).ceiling == pytest.approx(0.7)


def test_a_model_abstains_no_more_than_it_must_to_catch_most_mismatches(load):
    reading = load("bidaf-plus").ask("Ann left", "Who left?")
    real = [replace(reading, no_answer_probability=0.01)] * 10
    questions = [bundled_examples().questions[0]] * 10
    doubts = 1 / (1 + np.exp(-np.linspace(0, 10, 101)))
    mismatched = [replace(reading, no_answer_probability=doubt) for doubt in doubts]
    assert fit_calibration(real, questions).no_answer_shift == 0
    assert fit_calibration(real, questions, mismatched).no_answer_shift == pytest.approx(-1.2)


def test_a_mismatch_has_another_articles_passage():
    questions = bundled_examples().questions
    article_of = {each.passage: each.article for each in questions}
    assert len(mismatches(questions)) > len(questions) / 2
    assert all(article_of[each.passage] != each.article for each in mismatches(questions))


def test_rewording_touches_only_words_borrowed_from_the_passage():
    reworder, question = Reworder(bundled_vectors()), "When did Voss paint the huge barn ?".split()
    stems = {stem("voss"), stem("huge")}
    versions = [reworder.reword(question, stems, random.Random(seed)) for seed in range(30)]
    assert "When did paint the enormous barn ?".split() in versions
    for words in versions:
        assert [word for word in words if word != "Voss"][:4] == ["When", "did", "paint", "the"]
        assert words[-2:] == ["barn", "?"]
