import base64
import zlib
from contextlib import suppress

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import inspect

from qa_models import Document, SpanScopeError
from qa_models.attention.edits import edit_from_dict
from qa_models.explain import Block, Boost, Flatten, Shuffle
from qa_models.figures.field_rules import EVERY_TAB, VIEWER
from qa_models.figures.square import SquareChoice
from qa_models.options import AskOptions
from qa_models.support.progress import no_progress
from qa_models.viewer.links import fields_in, link_of
from qa_models.viewer.models import Models
from qa_models.viewer.services import services
from qa_models.viewer.state import RULES, SHARED_OPTIONS, Expected, Finding, State
from qa_models.viewer.tools.share import EXPORT_FORMATS

from .kinds import transformer
from .support import FIXTURES

POSITIONS = st.integers(0, 10**6)
EDITS = st.one_of(
    st.builds(Flatten, st.text()),
    st.builds(Shuffle, st.text(), POSITIONS),
    st.builds(Block, st.text(), POSITIONS, st.none() | POSITIONS),
    st.builds(Boost, st.text(), POSITIONS, st.none(), st.floats(0.01, 100)),
)
STATES = st.builds(
    State,
    passage=st.text(),
    question=st.text(),
    model=st.text(),
    expected=st.none() | st.builds(Expected, st.none() | st.text(), POSITIONS),
    edits=st.lists(EDITS.map(lambda edit: edit.to_dict()), max_size=3).map(tuple),
    options=st.builds(AskOptions, max_answer_tokens=st.none() | st.integers(1, 99)),
    tab=st.sampled_from(EVERY_TAB),
    compared=st.just(("a", "b")),
    heads=st.dictionaries(st.sampled_from("abc"), st.tuples(POSITIONS, st.none())),
    pair=st.none() | st.tuples(st.text(), st.text()),
)


def packed(prefix, content):
    return prefix + base64.urlsafe_b64encode(zlib.compress(content)).decode()


@given(STATES)
def test_a_link_restores_all_that_is_on_show(state):
    assert State.from_link(state.to_link()) == state.shown()
    assert State.from_link(link_of(state.fields())) == state == State.from_dict(state.to_dict())


@given(STATES, st.integers(4, 60), st.text(max_size=2))
def test_a_damaged_link_is_refused_and_never_misread(state, place, noise):
    link = state.to_link()
    for damaged in (link[: 3 - place], link[:place] + noise + link[place + 1 :]):
        with suppress(SpanScopeError):
            assert State.from_link(damaged) == state.shown()


@pytest.mark.parametrize("prefix", ["#v1.", "#v2."])
@pytest.mark.parametrize(
    "content", [b" " * 10**8, b"[" * 10**5, b"null", b'{"models": 1}'], ids=len
)
def test_bombs_and_strangers_are_refused(prefix, content):
    with pytest.raises(SpanScopeError, match="damaged"):
        State.from_link(packed(prefix, content))


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(SpanScopeError, match="cut short"):
        State.from_link("#v2")
    with pytest.raises(SpanScopeError, match="newer SpanScope"):
        State.from_link(packed("#v3.", b"{}"))


def test_a_format_1_link_opens():
    state = State.from_link((FIXTURES / "format-1" / "link.txt").read_text().strip())
    assert (state.passage, state.question) == ("Zürich 🙂 lies on a lake.", "What lies on a lake?")
    assert (state.tab, state.model) == ("read", "bidaf")
    assert [edit_from_dict(edit) for edit in state.edits] == [
        Block("context_to_question", 0),
        Boost("context_to_question", 1, row=2, factor=3),
        Flatten("question_to_context"),
        Shuffle("question_to_context", 7),
    ]


def test_format_1_links_to_a_comparison_and_to_a_head_open():
    texts = b'{"passage": "p", "question": "q", "models": ["a", "b"], '
    state = State.from_link(packed("#v1.", texts + b'"tab": "compare", "second_question": "r"}'))
    assert (state.tab, state.compared, state.second_question) == ("compare", ("a", "b"), "r")
    state = State.from_link(packed("#v1.", texts + b'"layer": 2, "head": null}'))
    assert state.heads == {"a": (2, None)}


def test_a_format_2_link_opens():
    state = State.from_link((FIXTURES / "format-2" / "link.txt").read_text().strip())
    assert state == State(
        tab="compare",
        passage="Zürich 🙂 lies on a lake.",
        question="What lies on a lake?",
        expected=Expected("Zürich", 0, "model-labelled"),
        model="bidaf",
        challenge=Finding("reduce", "One word is left.", (("What lies", "?", 0.5),), "What"),
        compared=("bidaf", "match-lstm"),
        second_passage="Bern lies on a river.",
        heads={"distilbert": (2, None)},
        maps={"match-lstm": ("cosine_similarity", None)},
        pair=("bidaf", "bidaf (changed)"),
        contrast=2.5,
        centre=3,
        tool="Share",
    )


def test_a_stored_link_keeps_its_options_and_opens_a_renamed_tool():
    old = b'{"passage": "p", "question": "q", "max_answer_tokens": 2, "tool": "Verify"}'
    state = State.from_link(packed("#v2.", old))
    assert (state.options.max_answer_tokens, state.tool) == (2, "Test attention")
    assert RULES.keys().isdisjoint(SHARED_OPTIONS), "A link has them side by side."


SECRET, SECRET_NUMBER = "Zqxjv", 73737373


def marked(kind):
    """A value of this type with the marker wherever it can go."""
    match kind:
        case inspect.Metadata():
            return marked(kind.type)
        case inspect.StructType() | inspect.DataclassType():
            return {each.encode_name: marked(each.type) for each in kind.fields}
        case inspect.UnionType():
            return marked(kind.types[0])
        case inspect.TupleType():
            return [*map(marked, kind.item_types)]
        case inspect.NamedTupleType():
            return [marked(each.type) for each in kind.fields]
        case inspect.CollectionType():
            return [marked(kind.item_type)]
        case inspect.DictType():
            return {SECRET: marked(kind.value_type)}
        case inspect.LiteralType():
            return kind.values[-1]
        case inspect.IntType() | inspect.FloatType():
            return kind.le or SECRET_NUMBER
        case inspect.BoolType():
            return True
    return SECRET


def all_shared(state, models):
    def serve(name, **fields):
        return services()[name](state.to_dict() | fields, models, no_progress)

    shared = {"link": str(fields_in(state.to_link())), "step": serve("lesson_step").text}
    for kind in EXPORT_FORMATS if state.tab in VIEWER else ():
        shared[kind] = serve("export", kind=kind).content.decode("latin-1")
    return shared


def is_hidden(name, state):
    rule = RULES[name]
    return state.tab not in rule.tabs or rule.tool not in (None, state.tool) or rule.by_model


ASKED = State(passage="Clara Voss built it.", question="Who?", model="bidaf", compared=("bidaf",))
TWO = Document("Clara Voss built it.", name="a"), Document("It fell.", name="b")
# Each with the fields that hold a visitor's own words and that it does not show.
SCREENS = {
    "read": (
        ASKED.changed(documents=TWO),
        "second_passage second_question second_document dataset",
    ),
    "whole attention": (ASKED.changed(model="headed", square=SquareChoice(), tool="Heads"), ""),
    "compare": (ASKED.changed(tab="compare"), "model answer challenge edits square dataset"),
    "dataset": (ASKED.changed(tab="dataset"), "passage documents question expected training"),
    "training": (ASKED.changed(tab="training"), "passage documents question dataset"),
}


def test_the_screens_hide_every_field_between_them():
    hidden = {name for state, _ in SCREENS.values() for name in RULES if is_hidden(name, state)}
    assert RULES.keys() - hidden == {"tab", "lesson"}


@pytest.mark.parametrize(("state", "private"), SCREENS.values(), ids=SCREENS)
def test_a_field_that_is_off_show_changes_nothing_that_is_shared(load, monkeypatch, state, private):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    monkeypatch.setitem(matplotlib.rcParams, "svg.hashsalt", "the same")
    monkeypatch.setattr("qa_models.figures.drawing._DOTS_PER_INCH", 40)
    marks = marked(inspect.type_info(State))
    hidden = {name: marks[name] for name in RULES if is_hidden(name, state)}
    assert {"prompts", "switched_off", *private.split()} <= hidden.keys()
    secretive = State.from_dict(state.to_dict() | hidden)
    assert all(getattr(secretive, name) != getattr(state, name) for name in hidden)
    models = Models({"bidaf": load("bidaf"), "headed": transformer()}.get)
    usual = all_shared(state, models)
    for kind, content in all_shared(secretive, models).items():
        is_same = content == usual[kind]  # Apart, as pytest would take minutes over the difference.
        assert is_same and SECRET not in content and f"{SECRET_NUMBER}" not in content, kind
        assert kind in ("png", "pdf") or ("Who?" in content) == (state.tab in VIEWER), kind
