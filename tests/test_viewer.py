"""From a state to its view and its picture, without a browser."""

import json
import pickle
import re
from dataclasses import replace
from unittest import mock
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest

from qa_models import SpanScopeError
from qa_models.explain import Flatten, verdict
from qa_models.figures.layout import layout_of
from qa_models.figures.pane import lone_pane
from qa_models.figures.picture import WINDOW
from qa_models.figures.standalone import linked
from qa_models.support.progress import no_progress
from qa_models.support.wording import percent
from qa_models.viewer.calls import line
from qa_models.viewer.declarations import generated_files
from qa_models.viewer.models import Models
from qa_models.viewer.panes import panes_of
from qa_models.viewer.services import services
from qa_models.viewer.state import Finding, State
from qa_models.viewer.view import view_of

from .kinds import WRITERS, transformer
from .support import ANSWER, FILLER, PASSAGE, QUESTION

C2Q, Q2C = "context_to_question", "question_to_context"
FLATTEN = {"kind": "flatten", "target": C2Q}
STATE = State(passage=PASSAGE, question=QUESTION, model="bidaf")
YEAR = PASSAGE.index("1887"), PASSAGE.index("1887") + 4


@pytest.fixture
def models(load):
    return Models(load)


def serve(name, state, models, /, **fields):
    return services()[name](state.to_dict() | fields, models, no_progress)


def on_show(view, state):
    return view.picture.on_show(view.picture.heatmaps, state)


def test_only_the_impossible_edit_is_dropped(models):
    beyond = {"kind": "block", "target": C2Q, "word": 99}
    view = serve("view", STATE.changed(edits=(beyond, FLATTEN, {"kind": "x"})), models)
    assert view.edits == (FLATTEN,) and view.refusal
    np.testing.assert_allclose(on_show(view, STATE)[0].values, 1 / 8, rtol=1e-5)


def test_candidates_are_different_answers_and_the_old_one_keeps_its_chance(models, load):
    [pane] = serve("view", STATE.changed(edits=(FLATTEN,)), models).panes
    spans = sorted((span.start, span.end) for span in pane.reading.candidates)
    assert len(spans) > 1 and np.all(np.diff(np.ravel(spans)) >= 0)
    every = load("bidaf").ask(PASSAGE, QUESTION, edits=[FLATTEN], top_k=100)
    chances = {span.text: span.probability for span in every.candidates}
    assert pane.effect_of_edits.endswith(f"That answer now has {percent(chances[ANSWER])}.")


def test_an_edit_costs_one_pass_and_a_difference_none(models, load):
    compared = STATE.changed(tab="compare", compared=("bidaf", "bilinear"))
    serve("view", compared, models)
    engine = load("bidaf").engine
    with mock.patch.object(engine, "run", wraps=engine.run) as run:
        paired = compared.changed(pair=compared.compared)
        assert "bidaf minus bilinear" in on_show(serve("view", paired, models), paired)[2].title
        assert serve("view", STATE.changed(edits=(FLATTEN,)), models).panes[0].before
    assert run.call_count == 1


def test_the_page_the_figure_and_every_export_hold_one_picture(models, load, tmp_path):
    reading = load("match-lstm-eval").ask(PASSAGE, QUESTION, edits=[Flatten(C2Q)])
    state = State.of(reading)
    page = [(each.title, each.scale) for each in on_show(serve("view", state, models), state)]
    unedited = load("match-lstm-eval").ask(PASSAGE, QUESTION).map(C2Q).weights.max()
    assert page[0][1] == pytest.approx((0, unedited))

    figure = reading.figure()
    maps = figure.axes[::2]
    assert [(axes.get_title("left"), axes.collections[0].get_clim()) for axes in maps] == page
    assert f"Round {len(reading.rounds)}, marked below" in figure.texts[0].get_text()

    reading.export(tmp_path / "a.html")
    [data] = re.findall(r'id="data"[^>]*>(.*)</script>', (tmp_path / "a.html").read_text("utf-8"))
    sent = json.loads(line(view=serve("view", state, models)))["view"]["picture"]
    assert json.loads(data)["view"]["picture"]["heatmaps"] == sent["heatmaps"]

    reading.export(tmp_path / "a.svg")
    from_page = serve("export", state, models, kind="svg").content
    ours, theirs = (
        [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]
        for svg in ((tmp_path / "a.svg").read_bytes(), from_page)
    )
    assert ours == theirs and page[0][0] in ours
    shown = json.loads(serve("export", state, models, kind="json").content)["shown"]
    assert [(each["title"], tuple(each["scale"])) for each in shown] == page


def test_a_flattened_map_is_pale_even_with_no_model_to_give_the_unedited_one(load):
    flat = pickle.loads(pickle.dumps(load("bidaf").ask(PASSAGE, QUESTION, edits=[FLATTEN])))
    assert flat.figure(C2Q).axes[0].collections[0].get_clim() == (0, 4 / 8)


@pytest.mark.parametrize(("centre", "is_in_view"), [(None, True), (0, False), (10**6, True)])
def test_a_layout_has_the_window_on_screen(models, centre, is_in_view):
    state = STATE.changed(passage=FILLER * 20 + PASSAGE, centre=centre)
    layout = layout_of(panes_of(state, models), state)
    [panel] = layout.runs
    assert len(panel.words) == WINDOW and "of 596" in layout.heading[-1]
    assert [panel.words[i] for i in sorted(panel.marked)] == (ANSWER.split() if is_in_view else [])


def test_a_written_answer_is_drawn_over_named_texts(tmp_path):
    reading = WRITERS["decoder"]().ask(PASSAGE, QUESTION, answer="Nobody")
    written = reading.axes["answer"].labels
    panels = layout_of([lone_pane(reading)], State.of(reading)).runs
    assert [(p.axis, p.cells[0].heatmap.kind, p.cells[0].rows) for p in panels] == [
        ("Passage", "Answer-to-context", written),
        ("Question", "Answer-to-question", written),
    ]
    assert not any(panel.marked for panel in panels)
    reading.export(tmp_path / "a.html")
    assert "<mark></mark>" in reading._repr_html_()


def test_a_direction_that_a_model_lacks_has_its_reason_in_its_place(load):
    read = load("bidaf").ask(PASSAGE, QUESTION)
    reading = replace(read, attention=(read.map(C2Q),), lacking={Q2C: "It cannot look ahead."})
    state = State.of(reading)
    view = view_of(state, [lone_pane(reading)])
    assert [each.place for each in on_show(view, state)] == ["above"]
    assert [(note.place, note.reason) for note in view.picture.notes] == [
        ("below", "It cannot look ahead.")
    ]
    assert "Question-to-context: It cannot look ahead." in reading.figure().texts[0].get_text()


@pytest.mark.parametrize(
    "options", [{"max_answer_tokens": 1}, {"answer": "1887"}, {"edits": [FLATTEN]}], ids=str
)
def test_a_notebooks_tools_explain_the_answer_on_show(load, options):
    reading = load("bidaf").ask(PASSAGE, QUESTION, **options)
    viewer = reading.view()
    state = msgspec.to_builtins(viewer.serve("open", {}, no_progress)["state"])
    [pane] = viewer.serve("view", state, no_progress).panes
    assert pane.reading.explained.text == reading.explained.text
    assert pane.reading.explained.probability == pytest.approx(reading.explained.probability)
    assert viewer.serve("verify", state, no_progress).span == reading.explained.text
    reduced = viewer.serve("challenge", state | {"kind": "reduce"}, no_progress)
    assert f"“{reading.explained.text}”" in reduced.summary


def test_what_a_notebooks_viewer_shows_can_be_read_back(load):
    reading = load("bidaf").ask(PASSAGE, QUESTION)
    viewer = reading.view()
    assert (viewer.reading, viewer.verdicts, viewer.challenge) == (reading, [], None)

    def show(**changes):
        viewer.serve("state", STATE.changed(**changes).to_dict(), no_progress)

    show(edits=(FLATTEN,), answer=YEAR)
    assert viewer.reading.edits == (Flatten(C2Q),) and viewer.reading.explained.text == "1887"
    show(edits=(FLATTEN,), version="before")
    assert viewer.reading.edits == ()
    show(verified=True)
    assert viewer.verdicts[0].sentences == verdict(load("bidaf"), PASSAGE, QUESTION, C2Q).sentences
    found = viewer.serve("challenge", STATE.to_dict() | {"kind": "reduce"}, no_progress)
    show(challenge=found)
    assert viewer.challenge == found and viewer.reading.question == found.question != QUESTION


@pytest.mark.parametrize("name", [name for name, each in services().items() if each.takes_state])
def test_every_service_answers_a_sound_request_and_names_a_mistake(name):
    models = Models({"tiny": transformer()}.get)
    state = STATE.changed(model="tiny", heads={"tiny": (1, 1)})
    sound = {"kind": "reduce" if name == "challenge" else "json", "direction": C2Q}
    sound |= {"name": "self_attention", "around": 0, "layer": 1, "head": 1}
    assert isinstance(serve(name, state, models, **sound), services()[name].reply)
    # The heads that track sources depend on the model alone, and a lesson's step asks no model.
    is_asked = name not in ("source_heads", "lesson_step")
    # With no question, these show the passage's whole attention.
    reads_alone = name in ("view", "export", "square_overview", "square_head")
    unread = [("passage" if reads_alone else "question", " ")] * is_asked
    for field, value in [("passage", 7), ("options", {"max_answer_tokens": 0}), *unread]:
        with pytest.raises(SpanScopeError, match=field):
            serve(name, state, models, **sound, **{field: value})


def test_javascripts_types_and_constants_are_current():
    for path, content in generated_files().items():
        assert path.read_text("utf-8") == content, "Run python -m qa_models.viewer.declarations"


@pytest.mark.parametrize(
    "statement",
    ["import { a } from './a.js';", 'import a from "a";', 'const a = await import("./a.js");'],
)
def test_the_linker_fails_on_an_import_that_it_cannot_read(tmp_path, statement):
    (tmp_path / "a.js").write_text("export const a = 'linked';\n")
    (main := tmp_path / "main.js").write_text('import {\n  a,\n} from "./a.js";\n')
    assert "'linked'" in linked(main)
    main.write_text(statement)
    with pytest.raises(ValueError, match="cannot be linked"):
        linked(main)


def test_a_challenge_keeps_each_edit_on_its_own_word(models):
    state = STATE.changed(edits=({"kind": "boost", "target": C2Q, "word": 1},))
    found = Finding(
        "reduce", "", (("designed the old mill at Fenwick?", "Who", 1),), positions=(0,)
    )
    found = msgspec.structs.replace(found, question=found.steps[0][0])
    before, after = panes_of(state.changed(challenge=found), models)
    assert after.reading.describe_edits() == before.reading.describe_edits()
    assert after.reading.edits[0].word == 0


def test_a_figure_quotes_a_distractor_that_lies_outside_its_window(models):
    found = Finding("distract", "It held.", appended=" Bees like flowers.")
    state = STATE.changed(passage=PASSAGE + FILLER * 9, challenge=found)
    assert "“Bees like flowers.”" in serve("export", state, models, kind="svg").content.decode()


def test_an_export_does_not_judge_again(models):
    state = STATE.changed(verified=True)
    shown = serve("verify", state, models)
    assert serve("needs", state, models).needs == shown.needs
    with mock.patch("qa_models.viewer.tools.verify.saliency", side_effect=AssertionError):
        tried = state.changed(edits=(FLATTEN,), trial_edits=1)
        record = json.loads(serve("export", tried, models, kind="json").content)
    assert [each["needed"] for each in record["verdicts"]] == [True, False]
    assert "verdicts" not in json.loads(serve("export", STATE, models, kind="json").content)


@pytest.mark.hub
def test_a_map_that_was_trained_toward_the_answer_says_so_in_its_title(models):
    state = STATE.changed(model="bidaf-context")
    upper, lower = on_show(serve("view", state, models), state)
    assert "trained toward the answer’s sentence" in lower.title and "trained" not in upper.title


@pytest.mark.parametrize(
    ("kinds", "is_idle"),
    [
        (["flatten"], False),
        (["flatten", "flatten"], True),
        (["flatten", "shuffle"], True),
        (["shuffle", "shuffle"], False),
        (["block", "boost"], True),
        (["cut", "flatten"], False),
    ],
    ids=str,
)
def test_an_edit_that_changes_nothing_says_so(load, kinds, is_idle):
    word = {"block": {"word": 1}, "boost": {"word": 1}}
    edits = [{"kind": kind, "target": "context_to_question"} | word.get(kind, {}) for kind in kinds]
    state = State(passage=PASSAGE, question=QUESTION, model="bidaf", edits=tuple(edits))
    [pane] = view_of(state, panes_of(state, Models(load))).panes
    assert pane.reading.edits[-1].endswith("(this changes nothing)") == is_idle


def test_an_edit_names_its_map_by_title(load):
    reader = load("match-lstm-cb")
    found = [each for each in reader.ask(PASSAGE, QUESTION).attention if each.editable][1]
    edited = reader.ask(PASSAGE, QUESTION, edits=[{"kind": "cut", "target": found.name}])
    assert edited.describe_edits() == [f"Cut context-to-question ({found.title.lower()})"]
