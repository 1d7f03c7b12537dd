import json

import numpy as np
import pytest
import torch

from qa_models import Reader, SpanScopeError, read_questions
from qa_models.attention.edits import edit_from_dict
from qa_models.explain import audit_challenges, distract, reduce_question, rival_attention
from qa_models.explain.challenges.sentences import write_distractors
from qa_models.support.wording import percent

from .kinds import KINDS
from .support import ANSWER, EXAMPLES_FILE, HOSTILE, PASSAGE, QUESTION

SHORT = "The old mill at Fenwick was designed by Clara Voss in 1887."
MODELS = ["bidaf-plus", "match-lstm-eval", *(kind for kind in KINDS if kind != "transformer")]
EDITABLE = [name for name in MODELS if name != "function without attention"]


@pytest.fixture(scope="module", params=MODELS)
def model(request, load):
    return KINDS[request.param]() if request.param in KINDS else load(request.param)


def needs(*words):
    """It answers with the second word if the question has all these, and else with the first."""

    def predict(passage, question):
        logits = [9.0 * (at == (set(words) <= set(question))) for at in range(len(passage))]
        return logits, logits

    return Reader.wrap(predict)


def test_every_step_of_a_reduction_replays_and_keeps_the_span(model):
    reduced = reduce_question(model, SHORT, QUESTION, beam=2)
    assert reduced.found == bool(reduced.steps)
    # A random transformer's answer changes with any word.
    assert reduced.steps or model.name == "transformer"
    for step in reduced.steps:
        answer = model.ask(SHORT, step.question).answer
        assert (answer.start, answer.end) == (
            reduced.before.answer.start,
            reduced.before.answer.end,
        )
        assert answer.probability == pytest.approx(step.probability, abs=1e-3)
    kept = [reduced.before.question_tokens[at].text for at in reduced.kept]
    assert "".join(kept) == reduced.question.replace(" ", "")


def test_a_reduction_finds_just_the_words_that_the_model_needs():
    reduced = reduce_question(needs("old", "Fenwick"), SHORT, QUESTION)
    assert (reduced.question, reduced.share_left) == ("old Fenwick?", 2 / 7)
    stubborn = reduce_question(needs("Who", "left"), SHORT, "Who left?")
    assert not stubborn.found and "No shorter question" in stubborn.summary


def test_a_distractor_is_appended_and_lacks_the_answer(model):
    distracted = distract(model, SHORT, QUESTION, answers=ANSWER)
    assert distracted.passage == f"{SHORT} {distracted.sentence}"
    assert distracted.false_answer in distracted.sentence and distracted.tried > 1
    assert "Voss" not in distracted.sentence and "Fenwick" not in distracted.sentence
    assert model.ask(distracted.passage, QUESTION).answer == distracted.reading.answer


def test_the_worst_sentence_is_kept_and_a_users_own_is_judged(load):
    candidates = write_distractors(PASSAGE, QUESTION, [ANSWER, ANSWER])
    lure = candidates[-1].false_answer.split()[-1]

    def gullible(passage, question):
        logits = [9.0 * (word == lure) + 5.0 * (word == "Voss") for word in passage]
        return logits, logits

    fooled = distract(Reader.wrap(gullible), PASSAGE, QUESTION, answers=ANSWER)
    assert fooled.found and fooled.reading.answer.text == lure

    def greedy(passage, question):
        return [9.0 * (word == "Bo") for word in passage], [*range(len(passage))]

    ran_on = distract(Reader.wrap(greedy), "Ann met Bo.", "Who?", sentence="Cy too", answers="Bo")
    assert "“Bo. Cy too”, runs on from the old text" in ran_on.summary
    harmless = distract(load("bidaf"), PASSAGE, QUESTION, sentence="It rained.")
    assert not harmless.found and "did not fool" in harmless.summary
    unfair = distract(load("bidaf"), PASSAGE, QUESTION, sentence=f"{ANSWER} designed it.")
    assert not unfair.found and "no fair test" in unfair.summary


def test_a_summary_opens_with_the_answer_that_was_chosen(load):
    asked = load("bidaf"), PASSAGE, QUESTION
    lured = distract(*asked, sentence="Tom Hale designed the new mill.", answer="Voss")
    for found in (lured, rival_attention(*asked, "question_to_context", answer="Voss")):
        was, now = (percent(each.explained.probability) for each in (found.before, found.reading))
        assert found.summary.startswith(
            f"The answer that you chose, “Voss”, goes from {was} to {now}"
        )
    assert "you chose" not in distract(*asked, sentence="It rained.", answer=ANSWER).summary


@pytest.mark.parametrize("model", EDITABLE, indirect=True)
def test_a_rival_replays_within_its_tolerance(model):
    assert model.can.edit
    before = model.ask(SHORT, QUESTION)
    for direction in model.can.edit:
        rival = rival_attention(model, SHORT, QUESTION, direction, tolerance=0.1)
        assert rival.found == (rival.moved > 0.5) == ("No rival" not in rival.summary)
        sent = json.loads(json.dumps(rival.to_dict(), allow_nan=False))
        after = model.ask(SHORT, QUESTION, edits=[edit_from_dict(sent["edit"])])
        assert (after.answer and after.answer.text) == (before.answer and before.answer.text)
        assert abs(after.start_probabilities - before.start_probabilities).sum() / 2 <= 0.1
        moved = abs(rival.edit.weights - before.map(rival.map).weights).sum(axis=1).mean() / 2
        assert 0 < rival.moved == pytest.approx(moved, abs=1e-4)


def test_a_map_with_one_word_to_look_at_has_no_rival():
    rival = rival_attention(KINDS["torch function"](), SHORT, "Who?")
    assert rival.edit is None and not rival.found and "one word" in rival.summary


def test_bidafs_question_to_context_map_has_a_rival(load):
    rival = rival_attention(load("bidaf"), PASSAGE, QUESTION, "question_to_context")
    assert rival.moved > 0.6 and rival.reading.answer.text == ANSWER
    assert 0.3 < rival.divergence <= np.log(2)


def test_attention_that_is_the_output_has_no_rival():
    def pointer(passage, question, tap):
        weights = tap.attend("question_to_context", torch.arange(float(len(passage))))
        return (weights + 1e-9).log(), (weights + 1e-9).log()

    rival = rival_attention(Reader.wrap(pointer), SHORT, QUESTION, "question_to_context")
    assert not rival.found and rival.moved <= 0.051 and "No rival" in rival.summary


@pytest.mark.parametrize(
    ("challenge", "options", "cause"),
    [
        (reduce_question, {"beam": 0}, "beam"),
        (distract, {"sentence": " "}, "empty"),
        (distract, {"answers": [3]}, "gold answers"),
        (rival_attention, {"tolerance": 0}, "tolerance"),
        (rival_attention, {"map": "question_to_context_by_word"}, "does not use"),
    ],
)
def test_bad_options_are_refused(load, challenge, options, cause):
    with pytest.raises(SpanScopeError, match=cause):
        challenge(load("bidaf"), SHORT, QUESTION, **options)


@pytest.mark.parametrize("challenge", [reduce_question, distract, rival_attention])
def test_a_challenge_can_be_stopped(load, challenge):
    calls = []

    def stop(stage, share):
        calls.append(stage)
        if len(calls) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        challenge(load("bidaf"), SHORT, QUESTION, progress=stop)


def test_a_challenge_shows_text_as_text():
    shown = distract(needs(), SHORT, QUESTION, sentence=HOSTILE)._repr_html_()
    assert "&lt;img" in shown and "<img" not in shown


def test_an_audit_of_challenges_adds_up_and_reaches_the_command_line(load, spanscope, monkeypatch):
    monkeypatch.setattr("qa_models.explain.challenges.rival._STEPS", 3)
    result = audit_challenges(load("bidaf"), read_questions(EXAMPLES_FILE), 2)
    frame = result.to_frame()
    assert frame.test.value_counts().to_dict() == {"rival": 4, "reduction": 2, "distractor": 2}
    assert result["distractor"]["f1_change"]["mean"] == pytest.approx(frame.f1_change.mean())
    options = "--model", "bidaf", "--sample", 0, "--limit", 1, "--challenges", 2, "--json"
    assert spanscope("audit", EXAMPLES_FILE, *options).json["challenges"] == result
