"""What Compare makes of several readings, without a browser."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.tiny_writers import writer
from qa_models import Span, Token
from qa_models.errors import SpanScopeError
from qa_models.figures.agreement import coloured
from qa_models.figures.compose import picture_of
from qa_models.figures.drawing import draw_figure
from qa_models.figures.layout import layout_of
from qa_models.figures.likeness import correlations, on_words
from qa_models.figures.pane import Pane
from qa_models.reading import Outcome
from qa_models.text.tokens import telling_words
from qa_models.viewer.models import Models
from qa_models.viewer.panes import panes_of
from qa_models.viewer.state import State
from qa_models.viewer.tools.share import export_bytes

from .browser.own_models import wrapped
from .support import FILLER, PASSAGE, QUESTION

C2Q, Q2C = "context_to_question", "question_to_context"
TWICE = "Ann left Paris in May, and Bo came to Paris by train."
STATE = State(passage=PASSAGE, question=QUESTION, tab="compare")
THREE = STATE.changed(compared=("bidaf", "match-lstm", "bilinear"))


@pytest.fixture(scope="module")
def says(load):
    """A reading that answers `text`, from the place where it is found for the `nth` time."""
    reading = load("bidaf").ask(TWICE, "Where did Bo go?")

    def says(text, nth=1, *, abstains=False, writes=False):
        start = len(text.join(TWICE.split(text)[:nth])) if text in TWICE else None
        span = Span(text, start, None if start is None else start + len(text), 0.5)
        return replace(
            reading,
            outcome=Outcome(span, writes, "It abstains." if abstains else None),
            candidates=(span,),
            answer_tokens=(Token(text, 0, len(text)),) * writes,
        )

    return says


def panes_for(*readings):
    models = (replace(reading, model=f"m{at}") for at, reading in enumerate(readings))
    return coloured([Pane(each.model, each.model, each) for each in models])


def compared(*readings, **state):
    return picture_of(panes_for(*readings), STATE.changed(**state))


def marked(picture):
    words = picture.texts[0].words
    return [words[mark.first : mark.last + 1] for mark in picture.marks if mark.first <= mark.last]


def test_each_answer_is_one_group_with_one_mark_and_the_largest_leads(says):
    picture = compared(says("May"), says("Bo"), says("train", abstains=True), says("Bo"))
    groups = [(group.text, group.panes) for group in picture.comparison.groups]
    assert groups == [("Bo", (1, 3)), ("May", (0,)), (None, (2,))]
    assert picture.comparison.agreement == "They disagree: 3 different answers."
    assert marked(picture) == [("Bo",), ("May",)]
    [strips] = picture.heatmaps_on_show(STATE)
    assert strips.across == ("m1", "m3", "m0", "m2")
    assert [strip.last + 1 - strip.first for strip in strips.strips] == [1, 1, 1, 0]
    assert len({strip.colour for strip in strips.strips}) == 3


def test_a_guess_is_never_marked_as_an_answer(says):
    guess = says("May", abstains=True)
    picture = compared(guess, says("Bo", abstains=True))
    assert (picture.comparison.agreement, marked(picture)) == ("They agree: no answer.", [])
    challenge = picture_of(panes_for(says("Bo"), guess), STATE.changed(tab="read"))
    assert [mark.kind for mark in challenge.marks] == ["bar", "guess"]


def test_the_same_words_in_two_places_are_not_called_a_disagreement(says):
    comparison = compared(says("Paris"), says("Paris", 2)).comparison
    assert comparison.agreement == "They give the same words, “Paris”, from different places."
    remarks = [group.remark for group in comparison.groups]
    assert remarks == ["At “Ann left Paris in May…”", "At “…came to Paris by train…”"]
    mixed = compared(says("Paris"), says("Paris", 2), says("Bo")).comparison.agreement
    assert mixed == "They disagree: 2 different answers, and “Paris” is from different places."
    overlapping = compared(says("to Paris"), says("Paris by train"))
    assert overlapping.comparison.agreement == "They overlap on “Paris”."


def test_a_written_answer_joins_a_group_by_its_words_or_has_no_mark(says):
    written = [says(text, writes=True) for text in ("Paris", "paris.", "to France")]
    picture = compared(*written, says("Paris", 2))
    paris, france = picture.comparison.groups
    assert (paris.panes, france.remark) == ((3, 0, 1), "In the model’s own words.")
    assert [mark.first for mark in picture.marks] == [10]
    assert [strip.first for strip in picture.heatmaps_on_show(STATE)[0].strips[:3]] == [10] * 3
    split = compared(says("Paris", 2), says("Paris", 2), says("Paris"), written[0])
    assert [group.panes for group in split.comparison.groups] == [(0, 1), (2, 3)]


def test_two_wordings_are_judged_apart_and_differ_in_colour(load):
    state = STATE.changed(compared=("bidaf", "match-lstm-cb"), second_passage=f"{PASSAGE} Hm.")
    panes = panes_of(state, Models(load))
    picture = picture_of(panes, state)
    agreement = "They agree: “Clara Voss”. After the change they agree: “Clara Voss”."
    assert picture.comparison.agreement == agreement
    assert [pane.colour for pane in panes] == ["#0072b2", "#e69f00"] * 2
    first, changed = picture.heatmaps_on_show(state)
    assert (first.along, first.scale) == (changed.along, changed.scale)
    assert changed.values.shape[1] == first.values.shape[1] + 2


def test_the_maps_on_show_share_a_scale_in_the_picture_and_in_print(load):
    state = THREE.changed(opened={"bidaf": True, "match-lstm": True})
    panes = panes_of(state, Models(load))
    upper, lower = ([pane.reading.map(d).weights.max() for pane in panes[:2]] for d in (C2Q, Q2C))
    assert abs(lower[0] - lower[1]) > 0.01
    for own_scales, tops in ((False, [max(upper)] * 2 + [max(lower)] * 2), (True, upper + lower)):
        figure = draw_figure(layout_of(panes, state.changed(own_scales=own_scales)))
        printed = [axes.collections[0].get_clim()[1] for axes in figure.axes[:8:2]]
        assert printed == pytest.approx(tops)


def test_every_export_holds_the_groups_and_the_likeness(load):
    panes = panes_of(THREE, Models(load))
    comparison = picture_of(panes, THREE).comparison
    record = json.loads(export_bytes(THREE, panes, "json"))
    assert record["groups"] == [[panes[at].name for at in g.panes] for g in comparison.groups]
    table, [strips] = record["likeness"]["Where they look in the passage"], record["shown"]
    assert table["names"] == [name.rstrip("*") for name in strips["rows"]]
    assert "match-lstm*" in strips["rows"] and "not used by the model" in strips["title"]
    np.testing.assert_allclose(table["values"], np.corrcoef(strips["values"]), atol=1e-5)
    svg = ElementTree.fromstring(export_bytes(THREE, panes, "svg"))
    text = " ".join("".join(each.itertext()) for each in svg.findall(".//{*}text"))
    for part in (comparison.agreement, "“Clara Voss”: bidaf (0.", "correlation of each pair"):
        assert part in text


def test_any_kind_of_model_is_set_on_the_same_words(load):
    bidaf = load("bidaf").ask(PASSAGE, QUESTION)
    blind = replace(bidaf, attention=(), lacking={Q2C: "It has none."})
    others = [reader.ask(PASSAGE, QUESTION) for reader in (wrapped, writer("t5"))]
    picture = compared(*others, bidaf, blind, pair=("m0", "m1"))
    strips, difference = picture.heatmaps_on_show(STATE)
    assert strips.values.shape == (3, len(bidaf.passage_tokens))
    np.testing.assert_allclose(strips.values.sum(axis=1), 1, atol=1e-4)
    rows = {strip.pane: row for strip, row in zip(strips.strips, strips.values, strict=True)}
    np.testing.assert_allclose(difference.values[0], rows[0] - rows[1], atol=1e-6)
    assert difference.along == strips.along
    assert "m3: It has none." in [note.reason for note in picture.on_show(picture.notes, STATE)]
    assert not compared(blind, blind).heatmaps


def test_likeness_leaves_out_what_cannot_be_compared(load):
    ask = load("bidaf").ask
    flat = ask(PASSAGE, QUESTION, edits=[{"kind": "flatten", "target": d} for d in (C2Q, Q2C)])
    readings = [ask(PASSAGE, QUESTION), ask(PASSAGE, "When?"), ask(FILLER, QUESTION), flat]
    assert np.isfinite(correlations(readings, Q2C)[0]).tolist() == [True, True, False, False]
    assert np.isfinite(correlations(readings, C2Q)[0]).tolist() == [True, False, False, False]


@given(*[st.sets(st.integers(1, 19))] * 2)
def test_weights_move_to_other_tokens_letter_by_letter(cuts, other_cuts):
    tokens, words = (
        [Token("x", *ends) for ends in zip([0, *sorted(at)], [*sorted(at), 20], strict=True)]
        for at in (cuts, other_cuts)
    )
    weights = np.random.default_rng(0).random((1, len(tokens)))
    lengths = [token.end - token.start for token in tokens]
    letters = np.repeat(weights[0] / lengths, lengths)
    expected = [letters[word.start : word.end].sum() for word in words]
    np.testing.assert_allclose(on_words(weights, tokens, words)[0], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("first", "second", "are_same"),
    [
        ("$50", "€50", False),
        ("C++", "C#", False),
        ("-5 degrees", "5 degrees", False),
        (".5%", "5%", False),
        ("“Well-made Paris.”", "well made paris", True),
        ("−5, Ann’s", "-5 Ann's", True),
    ],
)
def test_a_symbol_tells_answers_apart_and_a_writers_punctuation_does_not(first, second, are_same):
    assert (telling_words(first) == telling_words(second)) == are_same


def test_a_model_that_cannot_answer_is_left_out_and_the_page_and_its_files_say_so(load):
    state, models = (
        STATE.changed(compared=("absent", "bidaf"), second_question="Who?"),
        Models(load),
    )
    panes = panes_of(state, models)
    assert [pane.name for pane in panes] == ["bidaf", "bidaf (changed)"]
    for kind in ("svg", "json"):
        assert b"absent is left out." in export_bytes(state, panes, kind)
    with pytest.raises(SpanScopeError, match="absent"):
        panes_of(state.changed(compared=("absent",)), models)
