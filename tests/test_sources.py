"""Which sentence an answer came from, by attention and by deletion."""

import json

import numpy as np
import pytest

from benchmarks.tiny_writers import writer
from qa_models import Reader
from qa_models.explain import Cut, source_heads, sources

from .kinds import black_box, transformer
from .support import PASSAGE, QUESTION

FIRE = "When was the roof destroyed?"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPANSCOPE_CACHE", str(tmp_path))
    return tmp_path / "source-heads"


def test_a_span_readers_answer_rests_on_its_own_sentence(load):
    found = sources(load("bidaf"), PASSAGE, FIRE)
    frame = found.to_frame()
    assert list(frame.columns) == ["start", "end", "text", "attention", "deletion"]
    assert " ".join(frame.text) == PASSAGE and len(frame) == 3
    assert all(PASSAGE[row.start : row.end] == row.text for row in frame.itertuples())
    assert frame.attention.sum() == pytest.approx(1)
    assert frame.deletion[1] == 1 and frame.deletion[[0, 2]].abs().max() < 0.5
    assert "rests most on sentence 2" in found.summary
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.hub
def test_the_summary_does_not_round_a_share_up_to_all(load):
    found = sources(load("bidaf-context"), PASSAGE, FIRE)
    share = found.sentences[1].attention
    assert 0.99 < share < 0.9995
    assert f"with {share:.1%} on it" in found.summary and repr(found).count(f"{share:.1%}") == 2


def test_an_answer_that_is_told_twice_rests_on_no_single_sentence(load):
    twice = f"{PASSAGE} Locals say that the mill was designed by Clara Voss."
    found = sources(load("bidaf"), twice, "Who designed the mill?")
    assert found.summary.startswith("No single sentence matters")


def test_deletion_is_what_asking_without_the_sentence_leaves():
    model = writer("gpt2")
    found = sources(model, PASSAGE, QUESTION, choose_heads=False)
    for sentence in found.sentences:
        shorter = " ".join(PASSAGE.replace(sentence.text, "").split())
        left = model.probability_of(model.ask(shorter, QUESTION), found.span)
        assert np.log(1 - sentence.deletion) == pytest.approx(
            np.log(left / found.span.probability), abs=2e-3
        )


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
    assert "from memory" in found.summary
    assert found.to_frame().attention.isna().all()


def test_messages_and_lists_are_cut_into_sentences(load):
    parts = [
        "Hi Ann,",
        "the van broke down.",
        "we leave at 5 p.m. today",
        "Bring:",
        "Dr. Lee's map",
    ]
    passage = "{}\n\n{} {}\n{}\n{}".format(*parts)
    found = sources(load("bidaf"), passage, "When do we leave?", delete=False)
    assert [sentence.text for sentence in found.sentences] == parts


def test_what_cannot_be_measured_is_left_empty():
    blind = sources(Reader.wrap(black_box), PASSAGE, QUESTION)
    assert blind.to_frame().attention.isna().all() and "only deletion" in blind.notices[0]
    lone = sources(writer(), "Ann left at noon.", "Who left?", choose_heads=False)
    assert lone.sentences[0].deletion is None and "one sentence" in lone.summary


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
