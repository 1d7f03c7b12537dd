"""Which sentence an answer came from, by attention and by deletion."""

import json
import sys

import numpy as np
import pytest

from benchmarks.tiny_writers import writer
from qa_models import Document, Reader
from qa_models.explain import Cut, source_heads, sources
from qa_models.explain.source_heads import store_name
from qa_models.support.storage import ASSETS
from spanscope_app.web.offered_models import offers

from .kinds import black_box, transformer
from .support import FILLER, PASSAGE, QUESTION

FIRE = "When was the roof destroyed?"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPANSCOPE_CACHE", str(tmp_path))
    return tmp_path / "source-heads"


FLAN = "google/flan-t5-small"
TWICE = f"{PASSAGE} Locals say that the mill was designed by Clara Voss."


def test_a_span_readers_own_sentence_is_no_evidence(load):
    model = load("bidaf")
    found = sources(model, PASSAGE, FIRE)
    frame = found.to_frame()
    assert " ".join(frame.text) == PASSAGE and len(frame) == 3
    assert all(PASSAGE[row.start : row.end] == row.text for row in frame.itertuples())
    assert frame.attention.sum() == pytest.approx(1)
    assert frame.holds_answer.tolist() == frame.effect.isna().tolist() == [False, True, False]
    assert (found.finding, found.cited) == ("one", (1,))
    instead = model.ask(PASSAGE.replace(frame.text[1] + " ", ""), FIRE).answer
    assert f"Without sentence 2, it answers “{instead.text}”" in found.summary
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("model", ["bidaf", pytest.param(FLAN, marks=pytest.mark.hub)])
def test_a_fact_that_is_told_twice_is_found_in_both_places(load, model):
    found = sources(load(model), TWICE, "Who designed the mill?")
    assert (found.finding, found.cited) == ("repeated", (0, 3))


@pytest.mark.hub
@pytest.mark.parametrize(
    ("question", "answer", "finding", "cited"),
    [
        (FIRE, None, "one", (1,)),
        ("In which country is Fenwick?", None, "own words", (0, 2)),
        (QUESTION, "Otto Lind", "unlikely", ()),
    ],
)
def test_a_writer_gets_one_diagnosis(load, question, answer, finding, cited):
    found = sources(load(FLAN), PASSAGE, question, answer=answer)
    assert (found.finding, found.cited) == (finding, cited)


def test_a_refused_guess_is_not_traced(load):
    found = sources(load("bidaf-plus"), PASSAGE, FIRE, no_answer_threshold=0)
    assert (found.finding, found.cited) == ("declined", ())
    assert found.to_frame().effect.isna().all()


def scripted(*needed):
    """It marks "Voss", but only if the passage has all the needed words."""
    read = []

    def predict(passage, question):
        read.append(len(passage))
        sureness = 12.0 * all(word in passage for word in needed)
        logits = [sureness * (word == "Voss") for word in passage]
        return logits, logits

    model = Reader.wrap(predict, example=("Voss won.", "Who?"))
    assert model.can
    return model, read


@pytest.mark.parametrize("place", [0, 9, 38])
def test_a_long_passage_is_searched_from_coarse_to_fine(place):
    sentences = [FILLER[: FILLER.index(".") + 1]] * 39
    sentences[place] = "Nobody mentions the key."
    model, read = scripted("key")
    passage = " ".join([*sentences, "Voss won."])
    read.clear()
    model.ask(passage, "Who won?")
    plain = sum(read)
    found = sources(model, passage, "Who won?")
    assert (found.finding, found.cited) == ("several", (place, 39))
    assert sum(read) - 2 * plain <= 7 * read[0]
    assert "only in groups" in found.notices[-1]


def test_a_tie_is_named():
    model, _ = scripted("key", "lock")
    found = sources(model, "A key fell. Voss won. A lock fell.", "Who won?")
    assert found.cited == (0, 1, 2) and "Sentences 1 and 3 tie" in found.summary


def test_several_documents_are_reported_first(load):
    mill = Document(PASSAGE, "mill.pdf", (0, PASSAGE.index("It ground")))
    found = sources(load("bidaf"), [Document(FILLER, "weather.txt"), mill], FIRE)
    assert found.summary.startswith("The model drew on “mill.pdf” (page 2, sentence ")
    weather, report = found.documents
    assert (weather.document, weather.holds_answer, report.holds_answer) == ("weather.txt", 0, 1)
    assert weather.effect is not None and weather.attention + report.attention == pytest.approx(1)


def test_each_sentence_of_a_written_answer_has_its_own_effects():
    model = writer("gpt2")
    target = model.target(model.ask(PASSAGE, QUESTION), "The mill is old. It is a library.")
    assert [text for text, _ in target.parts] == ["The mill is old.", "It is a library."]
    assert sum(each for _, each in target.parts) == pytest.approx(target.log_probability)


@pytest.mark.hub
def test_an_answer_of_two_sentences_has_a_source_for_each(load):
    passage, prompt = "The shop is red. Tom has a big dog.", "{question} {passage}"
    model = load("HuggingFaceTB/SmolLM2-135M-Instruct")
    asked = {"prompt": prompt, "answer": passage, "choose_heads": False, "max_answer_tokens": 14}
    found = sources(model, passage, "Repeat this text exactly:", **asked)
    assert [np.argmax(each.effects) for each in found.answer_sentences] == [0, 1]
    assert (found.finding, found.cited) == ("several", (0, 1))
    # Both have lost all their probability, to the eye, and still differ.
    assert min(each.deletion for each in found.sentences[:2]) > 0.99
    assert found.sentences[0].effect != pytest.approx(found.sentences[1].effect, abs=0.1)


def test_deletion_is_what_asking_without_the_sentence_leaves():
    model = writer("gpt2")
    found = sources(model, PASSAGE, QUESTION, choose_heads=False)
    for sentence in found.sentences:
        shorter = " ".join(PASSAGE.replace(sentence.text, "").split())
        left = model.probability_of(model.ask(shorter, QUESTION), found.span)
        assert sentence.effect == pytest.approx(np.log(found.span.probability / left), abs=2e-3)
        assert sentence.deletion == pytest.approx(1 - np.exp(-sentence.effect))


def test_an_answer_written_without_the_passage_is_said_to_be_from_memory():
    model = writer("bart")
    model.engine.model.model.encoder.layers = model.engine.model.model.encoder.layers[:0]
    edits = [Cut("answer_to_context"), Cut("answer_to_question")]
    found = sources(
        model,
        PASSAGE,
        QUESTION,
        choose_heads=False,
        edits=edits,
        prompt="Read {question} {passage}",
    )
    assert found.finding == "memory"
    assert found.to_frame().attention.isna().all()


def test_what_cannot_be_measured_is_left_empty():
    blind = sources(Reader.wrap(black_box), PASSAGE, QUESTION)
    assert blind.to_frame().attention.isna().all() and "only deletion" in blind.notices[0]
    looked = sources(writer(), PASSAGE, QUESTION, choose_heads=False, delete=False)
    assert looked.finding == "can't tell" and looked.to_frame().deletion.isna().all()


@pytest.mark.parametrize("make", [writer, transformer])
def test_heads_are_found_once_with_progress_and_stored(make, cache):
    stages = []
    chosen = source_heads(make(), progress=lambda stage, share: stages.append(share))
    assert stages and len(chosen) in (1, 2) and len(list(cache.iterdir())) == 1

    again = make()
    assert source_heads(again, progress=lambda *_: pytest.fail("It searched again.")) == chosen
    found = sources(again, PASSAGE, QUESTION, delete=False)
    assert found.heads == chosen and found.to_frame().deletion.isna().all()
    views = [again.ask(PASSAGE, QUESTION, layer=a, head=b).attention[0] for a, b in chosen]
    mean = again.ask(PASSAGE, QUESTION, heads=chosen).attention[0]
    np.testing.assert_allclose(mean.share, np.mean([v.share for v in views], axis=0), atol=1e-5)


@pytest.mark.parametrize("damage", ["", "[[99, 1]]", '{"a": 1}', "[]"])
def test_a_damaged_store_of_heads_is_made_again(cache, monkeypatch, damage):
    monkeypatch.setattr(sys.modules[source_heads.__module__], "_QUESTIONS", 1)
    chosen = source_heads(transformer())
    [stored] = cache.iterdir()
    stored.write_text(damage)
    assert source_heads(transformer()) == chosen


@pytest.mark.hub
def test_the_heads_of_the_models_in_the_menu_are_bundled(load):
    for card in offers("localhost"):
        assert (ASSETS / "source-heads" / store_name(load(card.name))).exists()
