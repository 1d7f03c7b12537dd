"""What a language model is asked, where its answer ends, and what is said of that answer."""

from itertools import cycle

import numpy as np
import pytest

from benchmarks.tiny_writers import CHAT, byte_tokenizer, writer
from qa_models import SpanScopeError
from qa_models.explain import head_effect
from qa_models.explain.answer_scorer import AnswerScorer

from .support import PASSAGE, QUESTION

ASKED = PASSAGE, QUESTION
FLAN = "google/flan-t5-small"


def made_to_write(text, family="llama"):
    """The reading of a tiny model whose next piece is always that of the text."""
    model = writer(family)
    script = cycle([*byte_tokenizer()(text).input_ids, 2])

    def steer(module, given, logits):
        logits[:, -1, next(script)] += 1000

    model.engine.model.lm_head.register_forward_hook(steer)
    return model.ask(*ASKED, max_answer_tokens=60)


def prompt_read(model, prompt):
    request = model.request("P", "Q")._replace(prompt=prompt)
    return byte_tokenizer().decode(model.engine.prompter.encode(request).pieces)


@pytest.mark.parametrize("start", [" ", "\n\n"])
def test_only_a_model_with_no_chat_template_stops_at_the_lines_end(start):
    text = f"{start}Clara Voss\n\nPassage: The"
    reading = made_to_write(text, "gpt2")
    assert PASSAGE[reading.answer.start : reading.answer.end] == reading.answer.text == "Clara Voss"
    assert not any("cap" in notice for notice in reading.notices)
    assert made_to_write(text).answer.text == text.strip()


def test_an_answer_given_to_a_plain_model_ends_its_line_too():
    given = writer("gpt2").ask(*ASKED, answer="Clara Voss").explained
    assert byte_tokenizer().decode(given.pieces) == " Clara Voss\n"


@pytest.mark.parametrize("ending", ["", "\n", " \n\n"])
def test_a_prompt_is_wrapped_in_the_chat_template_once(ending):
    model, wrapped = writer(), "<|im_start|>user\n{passage} {question}<|im_end|>\n"
    expected = "<|im_start|>user\nP Q<|im_end|>\n<|im_start|>assistant\n"
    assert prompt_read(model, "{passage} {question}") == expected
    assert prompt_read(model, f"{wrapped}<|im_start|>assistant{ending}") == expected
    assert prompt_read(model, f"{wrapped}<|im_start|>assistant\nIt is") == f"{expected}It is"


def test_reasoning_is_never_explained_as_the_answer(monkeypatch):
    with pytest.raises(SpanScopeError, match="reasons before it answers"):
        made_to_write("<think>\nOkay, the user")
    assert made_to_write("It says <think>").answer.text == "It says <think>"

    thinking = CHAT.replace("assistant\n", "assistant\n<think>\n")
    monkeypatch.setattr(byte_tokenizer(True), "chat_template", thinking)
    model = writer()
    with pytest.raises(SpanScopeError, match="reasons before it answers"):
        model.ask(*ASKED)
    closed = "<|im_start|>user\n{passage} {question}<|im_end|>\n<|im_start|>assistant\n"
    assert model.ask(*ASKED, prompt=f"{closed}<think>\n</think>\n").answer.pieces


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("The ferry leaves at noon.", "copied from the prompt"),
        ("A famous architect.", "own words"),
        ("Voss designed the mill at noon", "own words"),
    ],
)
def test_words_from_the_prompt_are_not_called_the_models_own(text, notice):
    assert notice in made_to_write(text).notices[0]


@pytest.mark.hub
@pytest.mark.parametrize(
    ("passage", "question", "marked", "unread"),
    [
        ("The novel was written by José Muñoz.", "Who wrote the novel?", "José Muñoz", "“ñ”"),
        ("The play is by Zoë\nMun\u0303oz.", "Who is the play by?", "Zoë\nMun\u0303oz", "“ë”, “ñ”"),
        ("The safe level of lead is <5 ppb.", "What is the safe level of lead?", "5 ppb", "“<”"),
        ("Its mill grinds ﬁne ﬂour.", "What does the mill grind?", "ﬂour", None),
    ],
)
def test_an_answer_is_found_as_the_tokenizer_sees_it(load, passage, question, marked, unread):
    reading = load(FLAN).ask(passage, question)
    assert reading.answer.start and passage[reading.answer.start : reading.answer.end].endswith(
        marked
    )
    said = " ".join(reading.notices)
    assert f"cannot read {unread}." in said if unread else "cannot read" not in said
    assert "own words" not in said


def test_only_a_model_known_to_read_english_alone_is_said_to(load):
    spanish = "El molino fue construido por Clara en el valle.", "¿Quién construyó el molino?"
    assert "English only" in load("bidaf").ask(*spanish).notices[0]
    assert "English" not in " ".join(writer().ask(*spanish).notices)


def test_in_half_precision_rounding_is_no_effect():
    model, asked = writer(dtype="bfloat16"), ("The old mill is now a library.", "What?")
    short = {"prompt": "{passage} {question}"}
    scorer = AnswerScorer(model, *asked, **short)
    target = scorer.target
    assert float(target.log_probabilities(scorer.read())) == pytest.approx(target.log_probability)
    harms = np.ravel(scorer.harm("passage", [[], [], range(6)], ""))
    assert harms[:2].tolist() == [0, 0] and abs(harms[2]) > target.rounding
    assert AnswerScorer(writer(), *asked).target.rounding < 1e-3 < target.rounding
    cuts = [head_effect(model, *asked, "answer_to_question", 2, n, **short) for n in (1, 2, 3, 4)]
    assert 0 in cuts and all(not cut or abs(cut) >= target.rounding for cut in cuts)
