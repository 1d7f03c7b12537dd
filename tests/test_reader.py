from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from benchmarks.scores import EVERYDAY_ENGLISH, abstaining_on
from qa_models import Reader, SpanScopeError
from qa_models.attention.maps import DIRECTIONS
from qa_models.data.examples import bundled_examples
from qa_models.data.files import read_questions
from qa_models.explain import Flatten, saliency
from qa_models.model_folders.files import bundled_names
from qa_models.support import limits

from .support import ANSWER, FILLER, PASSAGE, QUESTION, assert_same, assert_well_formed


def test_the_released_models_keep_their_names_and_the_default_is_first():
    names = ["bidaf-plus", "bidaf", "match-lstm-cb", "match-lstm-c", "match-lstm", "bilinear"]
    assert bundled_names()[:6] == names
    assert Reader.load().name == names[0]


def test_every_bundled_model_answers_whatever_the_length(bundled):
    reading = bundled.ask(passage=PASSAGE, question=QUESTION)
    assert (reading.answer.text, reading.notices) == (ANSWER, ())
    assert_well_formed(reading)
    assert bundled.ask(FILLER * 24 + PASSAGE, QUESTION).answer.text == ANSWER
    assert bundled.can.edit and bundled.can.verdict and bundled.can.steer and bundled.can.gradients


@pytest.mark.parametrize(
    ("passage", "question"),
    [
        ("It is.", "Is it?"),
        ("Paris", "Where is it?"),
        (PASSAGE, "Who"),
        ("a", "a"),
        ("the cat saw the dog", "the the the"),
        ("1901 1901 1902 1901 1903", "when"),
    ],
)
def test_tiny_and_repetitive_inputs(bundled, passage, question):
    assert_well_formed(bundled.ask(passage, question))


def test_three_tokens_have_six_spans(reader):
    assert len(reader.ask("It is.", "Is it?", top_k=10).candidates) == 6


def test_batch_mates_change_nothing(bundled):
    long = f"{FILLER * 3} Pseudopseudohypoparathyroidism is rare."
    pairs = [
        (long, "What is said to be rare in this long passage?"),
        (PASSAGE, QUESTION),
        ("a", "b"),
    ]
    for reading, pair in zip(bundled.ask_many(pairs), pairs, strict=True):
        assert_same(reading, bundled.ask(*pair))
    assert bundled.ask_many([]) == []


def test_threads_share_a_reader(reader):
    pairs = [(each.passage, each.question) for each in bundled_examples().questions[::6]]
    with ThreadPoolExecutor(8) as pool:
        for reading, pair in zip(pool.map(lambda p: reader.ask(*p), pairs), pairs, strict=True):
            assert_same(reading, reader.ask(*pair))


def test_offsets_survive_odd_spaces_and_emoji(reader):
    reading = reader.ask(f"\r\n\r\n\tZürich 🙂\u00a0is\u200b far.\r\n\r\n{PASSAGE}\n", QUESTION)
    assert reading.candidates[0].text == ANSWER
    assert_well_formed(reading)


def test_the_questions_case_and_mark_do_not_matter(reader):
    assert_same(reader.ask(PASSAGE, QUESTION.upper()), reader.ask(PASSAGE, QUESTION), 0)
    assert reader.ask(PASSAGE, QUESTION.rstrip("?")).answer.text == ANSWER


def test_rare_names_are_marked_and_matched(bundled):
    reading = bundled.ask("The QVHB met Zorvathi and Ombreluk.", "Who met Ombreluk?")
    unknown = [token.text for token in reading.passage_tokens if not token.known]
    assert unknown == ["QVHB", "Zorvathi", "Ombreluk"]
    to_ombreluk = reading.map("context_to_question").weights[:, 2]
    assert to_ombreluk[5] > to_ombreluk[3]


@pytest.mark.parametrize("text", ["北京是中国的首都。", "القاهرة عاصمة مصر", "Москва — столица."])
def test_other_scripts_get_a_notice(reader, text):
    reading = reader.ask(text, text)
    assert "English" in reading.notices[0]
    assert_well_formed(reading)


def test_an_answer_in_the_last_sentence_of_a_long_passage(reader):
    passage = FILLER * 120 + "The old mill at Fenwick was designed by Clara Voss."
    reading = reader.ask(passage, QUESTION)
    assert reading.answer.text == ANSWER
    assert reading.passage_tokens[-1].end == len(passage)
    assert_well_formed(reading)


def test_twenty_thousand_words_are_read(load):
    reading = load("bidaf-plus").ask(FILLER * 800 + PASSAGE, QUESTION)
    assert reading.candidates[0].text == ANSWER
    assert "were read" in reading.notices[0]


def test_the_default_model_abstains_but_keeps_its_best_guess(load):
    reading = load("bidaf-plus").ask(PASSAGE, "How many moons does Jupiter have?")
    assert reading.answer is None
    assert reading.no_answer_probability > 0.5 > reading.candidates[0].probability
    assert load("bidaf").ask(PASSAGE, QUESTION).no_answer_probability is None


@pytest.mark.parametrize(
    ("passage", "question"),
    [
        (
            "lol my cat knocked the router off the shelf again so no wifi til friday",
            "what did the cat knock off",
        ),
        (
            "Great headphones! Battery lasts 30 hours, tho the case feels cheap.",
            "How long does the battery last?",
        ),
        (
            "LONDON - Shares in Orlex fell 8% on Monday after its chief quit.",
            "Why did Orlex shares fall?",
        ),
        ("@sam we moved standup to 10:30, room 4. bring the slides pls", "When is standup?"),
        ("Whisk two eggs with sugar, then bake for 25 minutes.", "How long should I bake it?"),
    ],
)
def test_the_default_model_is_not_timid_on_everyday_english(load, passage, question):
    assert load("bidaf-plus").ask(passage, question).answer is not None


def test_the_default_model_seldom_abstains_on_news_posts_and_reviews(load):
    questions = read_questions(EVERYDAY_ENGLISH).questions
    assert abstaining_on(load("bidaf-plus"), questions)["abstains"] < 5


@pytest.mark.parametrize(
    ("passage", "question", "cause"),
    [
        ("", QUESTION, "passage is empty"),
        (PASSAGE, " \n\u00a0", "question is empty"),
        ("\u200b", QUESTION, "passage has no words"),
        (PASSAGE, "???", "question has no words"),
        (None, QUESTION, "passage must be text"),
        ("a \ud83d b", QUESTION, "broken character at position 2"),
        ("a" * (limits.PASSAGE_CHARACTERS + 1), QUESTION, "limit is 300,000"),
        ("a " * (limits.PASSAGE_TOKENS + 1), QUESTION, "limit is 50,000"),
        (PASSAGE, "why " * 201, "limit is 200"),
        ("a " * 40_000, "why " * 51, "this long the limit is 50"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_unusable_input_names_its_cause(load, passage, question, cause):
    with pytest.raises(ValueError, match=cause):
        load("bidaf").ask(passage, question)


def test_misshapen_arguments_are_named(load):
    with pytest.raises(SpanScopeError, match="pairs"):
        load("bidaf").ask_many((PASSAGE, QUESTION))
    with pytest.raises(SpanScopeError, match="must be a list"):
        load("bidaf").ask(PASSAGE, QUESTION, edits=Flatten(DIRECTIONS[0]))


def test_unknown_models_and_devices_are_named():
    with pytest.raises(SpanScopeError, match=r"'bidaff' is neither .*bidaf-plus"):
        Reader.load("bidaff")
    with pytest.raises(SpanScopeError, match="no device 'tpu'"):
        Reader.load("bidaf", device="tpu")


@pytest.mark.hardware
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_agrees_with_the_cpu_and_its_saliency_repeats(bundled):
    on_cpu, reader = bundled, Reader.load(bundled.name, "cuda")
    assert reader.device.type == "cuda"
    assert_same(reader.ask(PASSAGE, QUESTION), on_cpu.ask(PASSAGE, QUESTION), 5e-3)
    twice = [saliency(reader, PASSAGE, QUESTION).integrated_gradients.passage for _ in range(2)]
    np.testing.assert_allclose(*twice, atol=1e-4)
