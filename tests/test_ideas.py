"""The four ideas from the reports' last sections, each against a float64 transcription."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch

from qa_models import Reader, SpanScopeError
from qa_models.attention.tap import Tap
from qa_models.engines.network import NetworkEngine
from qa_models.explain.answer_scorer import AnswerScorer
from qa_models.model_folders.files import Calibration
from qa_models.networks import match_lstm_eval, match_lstm_hmn
from qa_models.networks.base import Targets, span_loss
from qa_models.networks.bidaf_qrnn import scan
from qa_models.networks.presets import PRESETS, build_network
from qa_models.text import parser
from qa_models.text.tokens import split_words
from qa_models.text.vectors import bundled_vectors

from .browser.own_models import doubter
from .float64 import PAIRS, assert_transcribed, batch_of, random_network
from .support import ANSWER, PASSAGE, QUESTION, train_tiny, weights_of
from .transcriptions import bidaf, bilstm, lstm_step, match_lstm, qrnn, sigmoid, softmax

MORE_PAIRS = [*PAIRS, *((passage[::-1], question) for passage, question in PAIRS[:3])]


def linear(w, name, *parts):
    return w[f"{name}.weight"] @ np.hstack(parts) + w.get(f"{name}.bias", 0)


def best_span(start, end):
    spans = [(s, e) for s in range(len(start)) for e in range(s, len(end))]
    return max(spans, key=lambda span: start[span[0]] * end[span[1]])


def highway_maxout(w, name, u, h, at_start, at_end):
    def maxout(pooled):
        return pooled.reshape(4, -1).max(axis=0)

    r = np.tanh(linear(w, f"{name}.situation", h, at_start, at_end))
    m1 = maxout(linear(w, f"{name}.from_word", u) + linear(w, f"{name}.from_situation", r))
    m2 = maxout(linear(w, f"{name}.second", m1))
    return maxout(linear(w, f"{name}.third", m1, m2))[0]


def revised(w, counts, point, hx, question_end):
    first_start, first_end = start, end = point()
    spans = [best_span(start, end)]
    h = c = np.zeros(w["history.weight_hh"].shape[1])
    while len(spans) < match_lstm_hmn.MOST_ROUNDS and spans[-2:-1] != spans[-1:]:
        s, e = spans[-1]
        h, c = lstm_step(w, "history", "", np.hstack([hx[s], hx[e]]), h, c)
        alpha = [highway_maxout(w, "start_reviser", u, h, hx[s], hx[e]) for u in hx]
        start = softmax(np.log(first_start) + alpha)
        beta = [highway_maxout(w, "end_reviser", u, h, hx[start.argmax()], hx[e]) for u in hx]
        end = softmax(np.log(first_end) + beta)
        spans.append(best_span(start, end))
    counts.append(len(spans))
    return start, end


def judged(w, counts, point, hx, question_end):
    (first_start, first_end), masked, tries = point(), np.zeros(len(hx)), 0
    q = np.tanh(linear(w, "judge.of_question", question_end))
    while tries < match_lstm_eval.MOST_ROUNDS:
        start, end = point(-match_lstm_eval.MASK_PENALTY * masked)
        (s, e), tries = best_span(start, end), tries + 1
        a = np.tanh(linear(w, "judge.of_span", hx[s], hx[e], hx[s : e + 1].mean(axis=0)))
        belief = np.log(first_start[s] * first_end[e])
        if (
            sigmoid(linear(w, "judge.unit", a, q, a * q, belief))
            >= match_lstm_eval.LEAST_CONFIDENCE
        ):
            break
        masked[s : e + 1] = 1
    counts.append(tries)
    return start, end


def with_parse(w, heads, relations, m):
    labels, rows = w["relation.weight"][relations], []
    for t, head in enumerate(heads):
        dependents = [m[k] for k in range(len(m)) if heads[k] == t != k] or [0 * m[t]]
        parts = m[t], m[head], np.mean(dependents, axis=0), labels[t], labels[head]
        rows.append(linear(w, "joiner", *parts))
    lower, _ = bilstm(w, "syntax_modeller.0", rows)
    upper, _ = bilstm(w, "syntax_modeller.1", lower)
    return m + np.hstack([lower, upper]) @ w["correction.weight"].T


def test_the_qrnn_follows_its_equations():
    network = random_network(PRESETS["bidaf-qrnn"])
    assert_transcribed(network, PAIRS, Tap(True), bidaf, recur=qrnn)


@pytest.mark.parametrize("length", [1, 2, 3, 6, 7, 20_000])
def test_the_scan_agrees_with_a_float64_loop(length):
    random = torch.Generator().manual_seed(length)
    forget = (torch.randn(1, length, 6, generator=random) + torch.arange(6) * 2).sigmoid()
    added = (1 - forget) * torch.randn(1, length, 6, generator=random)
    cell, cells = 0, []
    for kept, new in zip(forget[0].double().numpy(), added[0].double().numpy(), strict=True):
        cells.append(cell := kept * cell + new)
    np.testing.assert_allclose(scan(forget, added)[0], cells, atol=1e-5)


def test_the_scan_has_true_gradients():
    random = torch.Generator().manual_seed(0)
    parts = [torch.rand(2, 11, 3, generator=random).double().requires_grad_() for _ in range(2)]
    assert torch.autograd.gradcheck(scan, parts)


@pytest.mark.parametrize(("preset", "rounds"), [("hmn", revised), ("eval", judged)])
def test_a_decoder_follows_its_equations_and_each_example_settles_for_itself(preset, rounds):
    network, tap, counts = random_network(PRESETS[f"match-lstm-{preset}"]), Tap(True), []
    if preset == "eval":
        # So that the judge doubts some first guesses and not others.
        logits = network(batch_of(MORE_PAIRS)).rounds[0].logit.detach()
        threshold = torch.tensor(match_lstm_eval.LEAST_CONFIDENCE).logit()
        network.judge.unit.bias.data += threshold - logits.mean()

    def transcribe(w, *texts):
        return match_lstm(w, *texts, decode=partial(rounds, w, counts))

    assert_transcribed(network, MORE_PAIRS, tap, transcribe)
    assert len(set(counts)) > 1
    made = [torch.ones(len(counts)) if each.made is None else each.made for each in tap.guesses]
    assert sum(each.int() for each in made).tolist() == counts


def test_the_parse_network_follows_its_equations():
    network = random_network(PRESETS["bidaf-parse"])
    parses = iter(network.parse([passage for passage, _ in PAIRS]))

    def transcribe(w, *texts):
        return bidaf(w, *texts, revise=partial(with_parse, w, *next(parses)))

    assert_transcribed(network, PAIRS, Tap(True), transcribe)


def test_a_doubted_guess_is_masked_and_the_reading_says_so():
    torch.manual_seed(0)
    network = build_network(PRESETS["match-lstm-eval"])
    network.judge.unit.bias.data.fill_(-20)
    reader = Reader("", NetworkEngine(network, bundled_vectors(), Calibration()))
    reading = reader.ask(PASSAGE, QUESTION)
    first, second, third = reading.rounds
    assert (first.masked, second.masked) == ((), ((first.start, first.end),))
    assert first.confidence < 1e-6 and second.text != first.text
    assert (third.text, third.probability) == (reading.answer.text, reading.answer.probability)
    assert reading.to_dict()["rounds"][1]["masked"] == second.masked


def test_gradients_hold_the_mask_of_the_last_round():
    scorer = AnswerScorer(doubter, PASSAGE, QUESTION)
    assert scorer.reading.rounds[-1].masked
    held = scorer.read(features=scorer.embedded.features())
    np.testing.assert_allclose(held.start[0].exp(), scorer.reading.start_probabilities, atol=1e-5)
    np.testing.assert_allclose(held.end[0].exp(), scorer.reading.end_probabilities, atol=1e-5)

    # Left to judge these other inputs, the decoder would doubt and mask other words.
    elsewhere = scorer.read(features=[side.flip(1) for side in scorer.embedded.features()])
    masked_here, masked_there = (
        scores.start[0] < scores.start[0].max() - match_lstm_eval.MASK_PENALTY / 2
        for scores in (held, elsewhere)
    )
    assert masked_here.any() and torch.equal(masked_here, masked_there)


def test_the_judge_learns_whether_each_guess_overlaps_the_answer():
    network, batch = random_network(PRESETS["match-lstm-eval"]).train(), batch_of(PAIRS[1:2])
    scores = network(batch)
    gold = int(scores.rounds[0].span[0].nonzero()[0])
    targets = Targets(torch.tensor([gold]), torch.tensor([gold]), batch.passage_mask)
    chances = [
        (each.logit if each.span[0, gold] else -each.logit).sigmoid() for each in scores.rounds
    ]
    expected = span_loss(scores, targets) - torch.stack(chances).log().mean()
    torch.testing.assert_close(network.loss(scores, targets), expected)


def test_a_reading_has_the_arcs_of_its_answers_sentence(load):
    reading = load("bidaf-parse").ask(f"Nobody came. {PASSAGE}", QUESTION)
    words = [token.text for token in reading.passage_tokens]
    arcs = {(words[arc.head], arc.label, words[arc.dependent]) for arc in reading.arcs}
    assert reading.answer.text == ANSWER
    assert {("designed", "nsubjpass", "mill"), ("by", "pobj", "Voss")} <= arcs
    assert {arc.dependent for arc in reading.arcs} == set(range(3, 16)) - {words.index("designed")}


def test_a_sentence_is_parsed_once_and_alike_by_any_thread():
    texts = [split_words(PASSAGE), split_words(f"It rained. {PASSAGE}"), ["word"] * 450]
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda words: parser.Parser(250).parse([words])[0], texts))
    remembering = parser.Parser(10_000)
    np.testing.assert_equal(remembering.parse(texts), alone)
    remembering._pipeline = type("Idle", (), {"memory_zone": remembering._pipeline.memory_zone})()
    remembering._pipeline.pipe = lambda docs, batch_size: [pytest.fail("parsed") for _ in docs]
    np.testing.assert_equal(remembering.parse(texts), alone)


def test_without_the_parser_the_model_says_how_to_get_it(monkeypatch, spanscope):
    monkeypatch.setattr(parser, "PIPELINE", "en_core_web_absent")
    monkeypatch.setattr(parser, "_load_pipeline", parser._load_pipeline.__wrapped__)
    with pytest.raises(SpanScopeError, match="spacy download en_core_web_sm"):
        Reader.load("bidaf-parse")
    assert "bidaf-parse" in spanscope("models").out


@pytest.mark.training
def test_a_decoder_starts_from_its_parents_weights(tiny_run, tmp_path):
    options = {"init": str(tiny_run), "network": {}, "epochs": 0.1, "learning_rate": 1e-9}
    train_tiny(tmp_path / "hmn", "match-lstm-hmn", **options)
    parent, child = weights_of(tiny_run), weights_of(tmp_path / "hmn")
    assert child.keys() > parent.keys()
    torch.testing.assert_close({name: child[name] for name in parent}, parent)
    with pytest.raises(SpanScopeError, match="cannot start a bidaf-parse"):
        train_tiny(tmp_path / "parse", "bidaf-parse", **options)


def test_rounds_show_the_guesses_that_were_judged_whatever_the_longest_answer(load):
    asked = "The kiln was run by Ada van der Meer until it closed.", "Who ran the kiln?"
    usual, capped = (load("match-lstm-eval").ask(*asked, max_answer_tokens=n) for n in (None, 1))
    assert capped.rounds == usual.rounds and capped.answer.text != usual.rounds[-1].text
