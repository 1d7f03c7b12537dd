"""What the page is sent for How it works, and heatmaps of scores, without a browser."""

import json

import numpy as np
import pytest

from qa_models import SpanScopeError
from qa_models.explain import work_out
from qa_models.figures.picture import WINDOW
from qa_models.support.progress import no_progress
from qa_models.viewer.calls import line
from qa_models.viewer.models import Models
from qa_models.viewer.services import services
from qa_models.viewer.state import State

from .kinds import KINDS, WRITERS
from .support import FILLER, PASSAGE, QUESTION
from .transcriptions import C2Q, Q2C

STATE = State(passage=PASSAGE, question=QUESTION, model="model")
BLOCK = {"kind": "block", "target": C2Q, "word": 0}


def serve(reader, name, state=STATE, **fields):
    return services()[name](state.to_dict() | fields, Models(lambda _: reader), no_progress)


def row_of(matrix, at):
    return matrix.values[at if len(matrix.values) > 1 else 0]


def assert_sends_what_work_out_gives(reader, state, sent):
    asking = state.arguments(reader)
    for name, workings in sent.workings.items():
        for working in workings[:1]:
            at = len(working.rows) // 2
            worked = work_out(reader, map=name, row=working.rows[at], **asking)
            assert (working.lookers[at], tuple(working.columns)) == (worked.word, worked.columns)
            assert [term.name for term in working.terms] == list(worked.terms)
            terms = sum(row_of(term.numbers, at) for term in working.terms)
            for scores in (terms, row_of(working.scores, at)):
                np.testing.assert_allclose(scores, worked.scores, atol=1e-3)
            if worked.values is not None:
                mixed = worked.weights @ working.values.values
                np.testing.assert_allclose(mixed, worked.result[: len(mixed)], atol=1e-4)
                assert working.values.size == len(worked.result)


def test_every_map_that_a_bundled_reader_uses_is_sent_with_its_edit(bundled):
    used = [spec for spec in bundled.engine.maps if spec.editable]
    state = STATE.changed(edits=(BLOCK | {"target": used[0].name},))
    sent = serve(bundled, "arithmetic", state)
    assert all(sent.workings[spec.name] for spec in used)
    assert sent.edited == [used[0].name]
    assert sent.workings[used[0].name][0].terms[-1].name == "edit"
    assert_sends_what_work_out_gives(bundled, state, sent)


@pytest.mark.parametrize("kind", sorted({*KINDS, *WRITERS} - {"transformer in windows"}))
def test_every_kind_of_model_is_sent(kind):
    reader = (KINDS | WRITERS)[kind]()
    state = STATE.changed(heads={"model": (2, 1)})
    sent = serve(reader, "arithmetic", state)
    assert any(sent.workings.values()) == (kind != "function without attention")
    assert bool(sent.next_pieces) == (kind in WRITERS)
    assert_sends_what_work_out_gives(reader, state, sent)
    if reader.can.heads:
        assert not any(serve(reader, "arithmetic").workings.values()), "a mean has no one softmax"


def test_a_long_passage_sends_one_row_and_the_stretch_around_it(load):
    reader, state = load("bidaf"), STATE.changed(passage=FILLER * 60 + PASSAGE)
    sent = serve(reader, "arithmetic", state, only=[C2Q, 700])
    assert {name: [w.rows for w in each] for name, each in sent.workings.items() if each} == {
        C2Q: [[700]]
    }
    assert sent.window == (700 - WINDOW // 2, 700 + WINDOW // 2)
    assert len(line(result=sent)) < 150_000
    assert_sends_what_work_out_gives(reader, state, sent)
    for only in ([C2Q, 99_999], ["no such map", 0]):
        assert not any(serve(reader, "arithmetic", state, only=only).workings.values())
    with pytest.raises(SpanScopeError, match="only"):
        serve(reader, "arithmetic", state, only=[C2Q, -1])


def test_scores_take_the_place_of_weights_in_the_picture_and_in_exports(load):
    reader, state = load("bidaf"), STATE.changed(scores=True, edits=(BLOCK,))
    reading = reader.ask(PASSAGE, QUESTION, edits=[BLOCK])
    upper, lower = json.loads(serve(reader, "export", state, kind="json").content)["shown"]
    assert set(upper["values"][0]) == {None}, "a blocked word has no score"
    np.testing.assert_allclose(upper["values"][1:], reading.map(C2Q).scores.T[1:], atol=1e-5)
    np.testing.assert_allclose(lower["values"], reading.map(Q2C).scores, atol=1e-5)
    figure = serve(reader, "export", state, kind="svg").content.decode()
    assert "scores before the softmax" in figure and "sum to 1" not in figure

    picture = serve(reader, "view", state).picture
    [upper, _] = picture.on_show(picture.heatmaps, state)
    assert "similarity matrix S" in upper.remark
    assert f"at {reading.map(C2Q).scores.max():.2f}." in upper.remark
    changes = picture.on_show(picture.heatmaps, state.changed(version="change"))
    assert {each.quantity for each in changes} == {"difference"}
    assert "score" not in {each.quantity for each in serve(reader, "view").picture.heatmaps}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["cut", "flatten"])
def test_scores_can_be_printed_when_they_are_all_gone_or_all_alike(load, kind):
    state = STATE.changed(scores=True, edits=({"kind": kind, "target": C2Q},))
    assert serve(load("bidaf"), "export", state, kind="png").content.startswith(b"\x89PNG")
    picture = serve(load("bidaf"), "view", state).picture
    said = {"cut": "no scores", "flatten": "the same"}[kind]
    assert said in picture.on_show(picture.heatmaps, state)[0].remark
