"""A second model says whether the passage says what an answer says."""

import json
import pickle

import pytest

from qa_models import Checker, Document, Reader
from qa_models.checking import wording
from qa_models.checking.checker import usual_checker
from qa_models.checking.excerpts import excerpts
from qa_models.errors import ModelError
from qa_models.explain import Flatten, check
from qa_models.support.progress import no_progress
from qa_models.text.passage import Passage
from qa_models.viewer.checks import Checks
from qa_models.viewer.lessons.fields import step_of
from qa_models.viewer.lessons.lesson import read_lesson
from qa_models.viewer.lessons.recording import record
from qa_models.viewer.models import Models
from qa_models.viewer.state import State

from .support import DISTILBERT, KILN, ROBERTA

HOURS, RUNS = "For how many hours is the kiln fired?", "Who runs the pottery?"
CRACKED, UNANSWERED = "Who gets the cracked pots?", "Who built the kiln?"
FILLER = " ".join(f"Shelf {number} holds plain bowls." for number in range(400))


@pytest.fixture(scope="module")
def plain(load):
    return load("bidaf-plus")


@pytest.mark.hub
@pytest.mark.parametrize(
    ("question", "answer", "finding", "cited"),
    [
        (HOURS, None, "supported", [2]),
        (HOURS, "fourteen hours", "supported", [2]),
        (HOURS, "fired for 14 hours", "supported", [2]),
        (HOURS, "40 hours", "disputed", [2]),
        (HOURS, "3 hours", "disputed", [2]),
        (HOURS, "not 14 hours", "disputed", [2]),
        (HOURS, "hours", "disputed", [2]),
        (HOURS, "3 days", "disputed", [2]),
        (HOURS, "14 minutes", "disputed", [2]),
        (HOURS, "It is 3 days.", "disputed", [2]),
        (HOURS, "Sure! Based on the text, the answer is 14. Hope that helps!", "supported", [2]),
        (HOURS, "...", "can't tell", []),
        (RUNS, "Dvorak", "supported", [0]),
        (RUNS, "Hana Novak", "disputed", [0]),
        ("When did Hana Dvorak open the pottery?", "1994", "supported", [1]),
        (CRACKED, "the packing department", "supported", [3]),
        (CRACKED, "the sales team", "disputed", [3]),
        (UNANSWERED, None, "not said", []),
        ("How tall is the kiln?", "60", "not said", []),
        (UNANSWERED, "The passage does not say.", "not said", []),
        (RUNS, "unanswerable", "disputed", [0]),
        (HOURS, "They fire the kiln for fourteen hours.", "supported", [2]),
        (HOURS, "The kiln is not fired for 14 hours.", "disputed", [2]),
        (HOURS, "The kiln is fired for 15 hours.", "disputed", [2]),
        (RUNS, "Hana Dvorak opened the pottery in 1994.", "supported", [0, 1]),
        ("Did the pottery open in 1994?", "yes", "supported", [0, 1]),
        ("May visitors touch the glaze?", "Yes.", "disputed", [4]),
        ("May visitors touch the glaze?", "No", "supported", [4]),
        ("The pottery opened in 1994, didn't it?", "Yes, it did.", "supported", [0, 1]),
        ("Do the cracked pots go to a team? Answer yes or no.", "yes", "supported", [3]),
        ("Is the kiln made of brick?", "no", "not said", []),
        ("Is the kiln made of brick?", None, "can't tell", []),
        ("Wer hat die Töpferei mit der Werkstatt eröffnet?", None, "can't tell", []),
    ],
)
def test_each_kind_of_answer_gets_its_finding(plain, question, answer, finding, cited):
    found = check(plain, KILN, question, answer=answer)
    assert (found.finding, found.cited) == (finding, cited), found
    assert (found.instead is not None) == (finding == "disputed")
    assert finding == "can't tell" or found.checker in found.summary


@pytest.mark.hub
def test_an_answer_takes_its_worst_claims_finding(plain):
    found = check(plain, KILN, RUNS, answer="Hana Dvorak runs the pottery. She has won a medal.")
    assert [claim.finding for claim in found.claims] == ["supported", "not said"]
    assert found.remark == "The passage does not say “She has won a medal”."
    for question in (RUNS, UNANSWERED, HOURS):
        found = check(plain, KILN, question, answer="The pottery is run by Hana Dvorak.")
        assert found.finding == "supported"
        assert ("may not answer the question" in found.remark) == (question != RUNS)


@pytest.mark.hub
@pytest.mark.parametrize(
    ("question", "said", "same", "other"),
    [
        ("When does the shop open?", "It opens at 6 am.", "6:00 a.m.", "6 pm"),
        ("When does the shop open?", "It opens at 7:45.", "7:45", "45"),
        ("What does a jug cost?", "A jug costs $400.", "four hundred dollars", "£400"),
        (
            "How long is the shop?",
            "It is 25 metres long.",
            "25 meters",
            "It is a 25 feet long shop.",
        ),
        ("How many jugs has it sold?", "It has sold 1.2 million.", "1,200,000", "1.2"),
        ("How cold is the cellar?", "The cellar is at -12 degrees.", "-12", "12 degrees"),
    ],
)
def test_a_quantity_counts_with_its_sign_scale_and_unit(plain, question, said, same, other):
    passage = f"The shop sells jugs. {said}"
    found = [check(plain, passage, question, answer=each).finding for each in (same, other)]
    assert found == ["supported", "disputed"]


def test_a_language_that_is_not_listed_is_not_taken_for_english(plain):
    passage = (
        "Sillassa on kolme kaarta. Se rakennettiin vuonna 1887, ja sen suunnitteli Aino Virta."
    )
    assert "English only" in check(plain, passage, "Kuka suunnitteli sillan?").remark


@pytest.mark.hub
def test_evidence_is_found_far_into_a_long_passage(plain):
    passage = f"{FILLER} {KILN} {FILLER}"
    found = check(plain, passage, HOURS, answer="40")
    assert (found.finding, found.instead, found.cited) == ("disputed", "14", [402])
    assert "of 805 sentences" in check(plain, passage, UNANSWERED, answer="Hana Dvorak").summary


@pytest.mark.hub
def test_each_document_has_its_own_finding(plain):
    documents = [
        Document("The shop sells tea.", "shop"),
        Document("The kiln is fired for 9 hours.", "old"),
        Document(KILN, "guide", (0, KILN.index("The kiln"))),
    ]
    found = check(plain, documents, HOURS, answer="14")
    assert found.remark == "Supported by guide (page 2). But old says “9”."
    assert [(each.document, each.finding) for each in found.claims[0].evidence] == [
        ("guide", "supported"),
        ("old", "disputed"),
        ("shop", "not said"),
    ]


@pytest.mark.hub
def test_a_checked_reader_abstains_and_keeps_its_guess(plain):
    reader = Reader.load("bidaf-plus", check=True)
    unanswered, answered = reader.ask_many([(KILN, UNANSWERED), (KILN, RUNS)])
    own = plain.ask(KILN, UNANSWERED)
    assert own.answer and own.check is None
    assert unanswered.answer is None and unanswered.outcome.span.text == own.answer.text
    assert (answered.answer.text, answered.check.finding) == ("Hana Dvorak", "supported")
    assert json.loads(json.dumps(unanswered.to_dict()))["check"]["finding"] == "not said"
    assert pickle.loads(pickle.dumps(unanswered)).check == unanswered.check
    assert reader.ask(KILN, RUNS, answer="1994").answer.text == "Hana Dvorak"


@pytest.mark.hub
def test_the_viewer_of_a_checked_reader_shows_its_edited_answer(plain):
    viewer = plain.with_check().ask(KILN, UNANSWERED).view()
    state = viewer.serve("open", {}, no_progress)["state"]
    panes = [
        viewer.serve("view", state.changed(edits=edits).to_dict(), no_progress).panes[0]
        for edits in ((), (Flatten("question_to_context").to_dict(),))
    ]
    assert [(each.check.finding, each.reading.abstained) for each in panes] == [
        ("not said", True),
        ("not said", False),
    ]


@pytest.mark.hub
def test_an_offline_lesson_has_a_finding_for_each_edited_answer(load, tmp_path):
    state = State(passage="Ann fires pots. Bo sells them.", question="Who paints?", model="bidaf")
    (file := tmp_path / "lesson.md").write_text(step_of(state), "utf-8")
    models = Models(load, checks=Checks(usual_checker("cpu")))
    calls = record(read_lesson(file), models, no_progress)
    panes = [call.reply.panes[0] for call in calls if call.service == "view"]
    assert len({pane.reading.explained.text for pane in panes}) > 1
    assert all(pane.check for pane in panes)


@pytest.mark.hub
def test_the_checker_is_no_second_opinion_of_itself(load):
    found = check(load(ROBERTA), KILN, RUNS)
    assert not found.is_second_opinion and "no second opinion" in found.summary
    assert check(load(ROBERTA), KILN, RUNS, answer="Hana Novak").is_second_opinion


@pytest.mark.hub
def test_a_model_that_cannot_check_is_refused(plain):
    with pytest.raises(ModelError, match="never says that there is none"):
        plain.with_check(Checker(DISTILBERT))


def test_with_no_checker_an_answer_is_unchecked_and_a_checked_reader_is_refused(plain):
    checker = Checker()
    found = check(plain, KILN, RUNS, checker=checker)
    assert (found.finding, found.missing) == ("can't tell", True)
    assert "unchecked" in found.summary and "HF_HUB_OFFLINE" in found.summary
    with pytest.raises(ModelError, match="Cannot download"):
        plain.with_check(checker)


@pytest.mark.parametrize("filler", [FILLER, FILLER.replace(".", "")], ids=["stops", "none"])
def test_what_is_read_does_not_grow_with_the_passage(filler):
    text = f"{filler} {KILN} {filler}"
    start = text.index("1994")
    [excerpt] = excerpts(Passage.of(text), "Which shelf holds bowls?", range(start, start + 4))
    assert "Hana Dvorak. She opened it in 1994" in excerpt.text and len(excerpt.text) < 900


def test_an_answers_kind_is_told_from_its_words():
    statements = "Orders ship from York", "the kiln is hot", "She won a prize."
    phrases = "the planks of a boat", "Within thirty days of purchase.", "St Anne's Old Hospital"
    assert all(map(wording.is_statement, statements))
    assert not any(map(wording.is_statement, (*phrases, "her beloved old dog")))
    assert wording.content_words("Twenty-five days, 1,200 or 5%") == {
        "25",
        "day",
        "1200",
        "5",
        "percent",
    }
    assert wording.asked_statement("Is the kiln hot?") == "The kiln is hot."
    assert not any(map(wording.is_polar, ("Is it red or blue?", "Can you tell me who came?")))
    assert wording.yes_or_no("No", "How many were hurt?") == (None, "No")


@pytest.mark.hub
def test_ask_prints_the_finding_and_abstains_only_when_told(spanscope, monkeypatch):
    monkeypatch.delenv("SPANSCOPE_CHECK", raising=False)
    asking = "ask", "-p", KILN, "-q", UNANSWERED
    own = spanscope(*asking, "--no-check").out
    assert "Checked" not in own
    assert spanscope(*asking).out == f"{own}\nThe passage does not say. Checked by {ROBERTA}.\n"
    checked = spanscope(*asking, "--check", "--json").json
    assert (checked["answer"], checked["check"]["finding"]) == (None, "not said")
