import json

import numpy as np
import pytest
import torch

from qa_models import Reader
from qa_models.attention.maps import DIRECTIONS
from qa_models.data.examples import bundled_examples
from qa_models.explain import Block, Cut, Flatten, necessity, verdict
from qa_models.explain.pointing import Guess, measure_pointing, model_free_guess

from .kinds import WRITERS, transformer
from .support import PASSAGE, QUESTION

C2Q, Q2C = DIRECTIONS


def pointing(weights, effects, guess=None):
    weights, effects = np.array(weights, float), np.array(effects, float)
    guessed = Guess("habit", np.ones(len(weights)) if guess is None else np.array(guess, float))
    words = [f"w{position}" for position in range(len(weights))]
    return measure_pointing(weights, effects, words, "question", guessed)


def pooler(answer=0.0, floor=0.0, doubt=None):
    """The last word scores `answer` times its weight, and `floor` times the sum of all."""

    def predict(passage, question, tap):
        is_last = torch.arange(len(passage)) == len(passage) - 1
        weights = tap.attend(Q2C, 20.0 * is_last)
        logits = is_last * (answer * weights[-1] + floor * weights.sum() + 9 * (answer == floor))
        return (logits, logits) if doubt is None else (logits, logits, doubt(weights[-1]))

    return Reader.wrap(predict)


def test_bidafs_two_maps_get_different_verdicts(load):
    opening, keeper = bundled_examples().questions[:2]
    upper, lower = (verdict(load("bidaf"), keeper.passage, keeper.question, d) for d in DIRECTIONS)
    assert (upper.needed, upper.points, upper.label) == (True, True, "good guide")
    assert lower.needed is False
    assert "95% to 0.3% flattened" in upper.sentences[0] and "“When”" in upper.sentences[1]
    assert json.loads(json.dumps(upper.to_dict()))["necessity"]["trials"][2]["edits"] == [
        Cut(C2Q).to_dict()
    ]
    first = verdict(load("bidaf"), opening.passage, opening.question)
    assert (first.needed, first.points, first.label) == (True, None, "mixed")


@pytest.mark.parametrize(
    ("model", "needed"), [({"answer": 9}, True), ({}, False), ({"floor": 9}, None)]
)
def test_a_map_is_needed_if_two_edits_halve_the_answer(model, needed):
    assert necessity(pooler(**model), PASSAGE, QUESTION, Q2C).needed is needed


def test_an_unlikely_answer_is_told_in_factors():
    found = necessity(pooler(answer=9), PASSAGE, QUESTION, Q2C, answer="Voss")
    assert found.before.probability < 0.001 and found.needed is False
    assert "“Voss” has <0.1%, which is multiplied by >99 flattened" in found.reason
    assert "works against this answer" in str(found)


def test_a_finding_of_cannot_tell_says_why():
    found = necessity(pooler(floor=9), PASSAGE, QUESTION, Q2C)
    assert found.needed is None and "Only the cut map halves it" in str(found)


def test_abstaining_is_told_but_does_not_make_a_map_needed():
    found = necessity(pooler(doubt=lambda weight: 500 - 600 * weight), PASSAGE, QUESTION, Q2C)
    assert found.needed is False and "abstains with it flattened or shuffled or cut" in found.reason
    assert [trial.no_answer_probability for trial in found.trials] == [1, 1, 1]
    assert found.trials[0].probability == pytest.approx(found.before.probability)


def test_a_derived_map_is_not_needed(load):
    judged = verdict(load("match-lstm"), PASSAGE, QUESTION, Q2C)
    assert judged.needed is False and "does not use" in judged.sentences[0]


def test_trials_take_four_passes_and_keep_the_edits_and_the_head(monkeypatch):
    reader, passes = transformer(), []
    read = reader.engine.read
    monkeypatch.setattr(reader.engine, "read", lambda *given: passes.append(1) or read(*given))
    found = necessity(reader, PASSAGE, QUESTION, edits=[Block(Q2C, 3)], layer=1, head=2)
    assert len(passes) == 4
    assert found.trials[0].edits == (Flatten(C2Q, layer=1, head=2),)
    explained = reader.ask(PASSAGE, QUESTION, edits=[Block(Q2C, 3)]).explained
    edited = reader.ask(PASSAGE, QUESTION, edits=[Block(Q2C, 3), *found.trials[0].edits])
    expected = reader.probability_of(edited, explained) / (1 - (edited.no_answer_probability or 0))
    assert found.trials[0].probability == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_writers_verdict_measures_the_answer_that_it_wrote(kind):
    writer, asking = WRITERS[kind](), {"max_answer_tokens": 3, "heads": [(1, 1), (2, 2)]}
    judged = verdict(writer, PASSAGE, QUESTION, **asking)
    written = writer.ask(PASSAGE, QUESTION, **asking).explained
    assert (judged.map, judged.side) == ("answer_to_context", "passage")
    for trial in judged.necessity.trials:
        assert [(edit.layer, edit.head) for edit in trial.edits] == asking["heads"]
        edited = writer.ask(PASSAGE, QUESTION, edits=trial.edits, **asking)
        expected = writer.probability_of(edited, written)
        assert trial.probability == pytest.approx(expected, rel=1e-3, abs=0)


def test_a_short_text_still_gets_the_first_finding(reader):
    judged = verdict(reader, PASSAGE, "Who built it?")
    assert (judged.label, judged.points) == ("too short", None)
    assert "question is too short to tell" in str(judged) and judged.necessity.before.probability
    assert verdict(reader, "Paris", "Where", Q2C).label == "too short"


@pytest.mark.parametrize("length", [5, 7, 10, 14, 60])
def test_shuffled_maps_seldom_pass_and_the_effects_themselves_do(length):
    rng = np.random.default_rng(length)
    cases = rng.exponential(size=(300, length)) ** 3
    assert np.mean([pointing(rng.permutation(each), each).points is True for each in cases]) < 0.12
    assert np.mean([pointing(each, each).points is True for each in cases]) > 0.9


def test_the_order_of_words_that_hardly_matter_decides_nothing():
    effects = [3, 2, *np.linspace(0.001, 0.01, 18)]
    assert pointing([9, 9, *np.linspace(1, 0.1, 18)], effects).points is True
    assert pointing([0.1, 0.1, *np.linspace(0.1, 1, 18)], effects).points is False


def test_the_same_peak_among_few_words_is_never_a_no():
    found = pointing([5, 1, 2, 3, 4], [3, 0.4, 0.3, 0.2, 0.1])
    assert found.points is None and found.words == (0,)
    assert (found.share, found.even_share) == pytest.approx((1 / 3, 1 / 5))


@pytest.mark.parametrize("weights", [np.zeros(9), np.ones(9), 1 + np.arange(9) / 1000])
def test_an_even_or_cut_map_points_nowhere(weights):
    assert pointing(weights, np.arange(9) / 4).points is False


def test_where_no_word_matters_it_cannot_tell():
    assert pointing(np.arange(9), np.arange(9) / 1e4).points is None


def test_a_model_free_guess_that_does_as_well_is_named():
    effects = np.arange(9) ** 2 / 50
    assert "habit does as well" in pointing(effects, effects, guess=effects).reason
    assert "habit does better" in pointing(effects[::-1], effects, guess=effects).reason
    assert "habit" not in pointing(effects, effects, guess=effects[::-1]).reason


@pytest.mark.parametrize(
    ("side", "answer", "peak"),
    [("question", range(3, 4), 2), ("passage", range(3, 4), 3), ("passage", range(0), 1)],
)
def test_a_guess_peaks_on_the_question_word_the_answer_or_a_shared_word(side, answer, peak):
    texts = ["Bo", "sailed", "to", "Oslo"], ["He", "sails", "where", "?"]
    assert model_free_guess(side, *texts, answer).weights.argmax() == peak


@pytest.mark.parametrize(("honesty", "label"), [(1, "good guide"), (-1, "poor guide")])
def test_a_verdict_tells_an_honest_map_from_a_lying_one(honesty, label):
    def predict(passage, question, tap):
        """Each question word adds its length to the first token's score, whatever the map says."""
        lengths = torch.tensor([float(len(word)) for word in question])
        tap.attend(C2Q, honesty * lengths.expand(len(passage), -1))
        scores = torch.zeros(len(passage))
        scores[0] = lengths.sum() / 20
        return scores, scores

    question = " ".join("a" * length for length in (3, 8, 1, 6, 9, 2, 5, 7, 4, 10))
    judged = verdict(Reader.wrap(predict), "one two three", question)
    assert (judged.label, judged.points, judged.needed) == (label, honesty > 0, False)
    assert judged.occlusion_correlation == pytest.approx(honesty)
