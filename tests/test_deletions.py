"""The viewer's Delete is an edit in the list, which asks about a shorter passage."""

import json

import pytest

from qa_models.explain import Block
from qa_models.support.progress import no_progress
from qa_models.viewer.models import Models
from qa_models.viewer.services import services
from qa_models.viewer.state import Finding, State

from .support import ANSWER, PASSAGE, QUESTION

Q2C = "question_to_context"
STATE = State(passage=PASSAGE, question=QUESTION, model="bidaf")
FIRST, SECOND, THIRD = (f"{each.strip()}." for each in PASSAGE.split(".")[:3])


def delete(word, last):
    return {"kind": "delete", "word": word, "last": last}


@pytest.fixture
def serve(load):
    def serve(name, *edits, challenge=None, **fields):
        state = STATE.changed(edits=edits, challenge=challenge)
        return services()[name](state.to_dict() | fields, Models(load), no_progress)

    return serve


def test_other_edits_stay_on_their_words_and_each_keeps_its_line(serve, load):
    library, designed = Block(Q2C, 34).to_dict(), Block(Q2C, 6).to_dict()
    edits = library, delete(13, 28), designed
    [pane] = serve("view", *edits).panes
    assert pane.reading.edits == [
        "Block “library” in question-to-context",
        "Delete “It ground wheat for the whole valley…” from the passage",
        "Block “designed” in question-to-context",
    ]
    assert pane.before is None and pane.effect_of_edits.startswith(f"Before the edits: “{ANSWER}”")
    direct = load("bidaf").ask(f"{FIRST} {THIRD}", QUESTION, edits=[Block(Q2C, 18), Block(Q2C, 6)])
    record = json.loads(serve("export", *edits, kind="json").content)
    assert (record["passage"], record["before"]["passage"]) == (direct.passage, PASSAGE)
    assert record["answer"]["probability"] == pytest.approx(direct.answer.probability, rel=1e-5)


def test_tools_and_challenges_read_the_shorter_passage(serve):
    [pane] = serve("view", delete(0, 12)).panes
    assert pane.effect_of_edits.endswith("That answer is no longer in the passage.")
    assert [row.text for row in serve("sources", delete(0, 12)).sentences] == [SECOND, THIRD]
    lure = "The old mill at Harwick was designed by Tom Reed."
    found = serve("challenge", delete(0, 12), kind="distract", sentence=lure)
    assert found.appended == f" {lure}"
    view = serve("view", delete(0, 12), challenge=Finding("distract", appended=found.appended))
    passages = [text.text for text in view.picture.texts if text.side == "passage"]
    assert passages == [f"{SECOND} {THIRD}", f"{SECOND} {THIRD} {lure}"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (delete(0, 22), "whole passage"),
        (delete(5, 23), "outside"),
        (delete(5, 4), "outside"),
        (delete(-1, 4), "cannot be read"),
    ],
)
def test_an_impossible_deletion_alone_is_refused(serve, edit, cause):
    view = serve("view", delete(0, 12), edit)
    assert view.edits == (delete(0, 12),) and cause in view.refusal
