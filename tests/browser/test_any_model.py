"""DistilBERT and a host's own functions, served beside the bundled models."""

import numpy as np
import pytest
from playwright.sync_api import expect

from qa_models.explain import Cut, Flatten, head_effect, heads, verdict

from ..support import ANSWER, DISTILBERT, PASSAGE, QUESTION
from . import own_models
from .actions import (
    C2Q,
    Q2C,
    address_state,
    ask,
    box,
    cell,
    drawn,
    expect_findings,
    exported,
    link,
    open_tool,
    press,
    viewer,
)

SHORT = "The old mill was designed by Clara Voss in the year 1887."


def test_it_opens_on_the_best_reader_with_both_maps_in_view(visit, address, load):
    page = visit(address, 1280, height=720)
    expect(box(page, "Model")).to_have_value("bidaf-context")
    expect(page.locator(".ss-advice")).to_be_hidden()
    for part in (".ss-answer", ".ss-legend", ".ss-maps .ss-panel"):
        expect(viewer(page).locator(part)).to_be_in_viewport(ratio=1)
    recipe = "Heat the oven to 180 degrees and butter a tin. Bake the loaf for 55 minutes."
    question = "How hot should the oven be?"
    expect(ask(page, recipe, question, model=None).locator("mark")).to_contain_text("180")
    upper, lower = drawn(page)
    reading = load("bidaf-context").ask(recipe, question)
    np.testing.assert_allclose(upper.cells.T, reading.map(C2Q).weights, atol=1e-3)
    np.testing.assert_allclose(lower.cells, reading.map(Q2C).weights, atol=1e-3)


def test_each_kind_has_a_direction_cut_and_gets_a_verdict(visit, address, load):
    page = visit(address + link(SHORT))
    readers = {"bidaf": load("bidaf"), DISTILBERT: load(DISTILBERT), "wrapped": own_models.wrapped}
    for name, reader in readers.items():
        view = ask(page, SHORT, model=name)
        press(open_tool(page, "Edit"), "Cut context-to-question")
        assert not drawn(page)[0].cells.any()
        best = reader.ask(SHORT, QUESTION, edits=[Cut(C2Q)]).candidates[0]
        shown = exported(page)["candidates"][0]
        assert (shown["text"], shown["probability"]) == (
            best.text,
            pytest.approx(best.probability, abs=1e-3),
        )
        expect(view.locator("mark")).to_have_text(best.text)
        press(open_tool(page, "Test attention"), "Test this attention")
        asked = reader, SHORT, QUESTION
        expect_findings(view, [verdict(*asked, d, edits=[Cut(C2Q)]) for d in reader.can.verdict])


def test_a_model_is_offered_only_what_it_can_do(visit, address):
    page = visit(address + link(model="opaque"))
    tools = viewer(page).locator(".ss-toolbar button")
    assert not {"Edit", "Heads"} & set(tools.all_text_contents())
    expect(page.locator(".ss-entry .ss-derived")).to_have_count(2)
    expect(open_tool(page, "Challenge").get_by_role("button")).to_have_count(2)
    expect(box(page, "Layer")).to_have_count(0)


def test_a_click_opens_a_head_and_one_more_cuts_it(visit, address, load):
    page, asked = visit(address + link(model=DISTILBERT)), (load(DISTILBERT), PASSAGE, QUESTION)
    tool, view = open_tool(page, "Heads"), viewer(page)
    expect(tool.locator(".ss-head")).to_have_count(2 * 6 * 12)
    head = box(page, "Context-to-question, layer 2, head 3")
    share = head.evaluate("(cell) => parseFloat(cell.style.getPropertyValue('--share'))")
    assert share == pytest.approx(100 * heads(*asked).share[C2Q][1, 2], abs=0.1)
    head.click()
    own = asked[0].ask(PASSAGE, QUESTION, layer=2, head=3).map(C2Q)
    np.testing.assert_allclose(drawn(page)[0].cells.T, own.weights, atol=1e-3)
    badge = view.locator(".ss-share").first.text_content()
    assert float(badge.removesuffix("% share")) == pytest.approx(100 * own.share.mean(), rel=0.06)
    effect = tool.locator(".ss-effect")
    expect(effect).to_contain_text("log-odds")
    figure = effect.text_content().split()[-1].rstrip(".").replace("−", "-")
    assert float(figure) == pytest.approx(head_effect(*asked, C2Q, 2, 3), abs=2e-3)

    press(tool, "Cut head")
    expect(head).to_have_text("✕")
    assert not drawn(page)[0].cells.any()
    press(tool, "Cut layer")
    press(open_tool(page, "Edit"), "Flatten question-to-context")
    made = Cut(C2Q, layer=2, head=3), Cut(C2Q, layer=2), Flatten(Q2C, layer=2, head=3)
    assert exported(page)["edits"] == [edit.to_dict() for edit in made]


def test_a_head_picked_by_keyboard_is_the_one_cut_after_a_reload(visit, address):
    page = visit(address + link(model=DISTILBERT, tool="Heads"))
    box(page, "Question-to-context, layer 1, head 1").focus()
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert address_state(page).heads == {DISTILBERT: (2, 3)}
    page.reload()
    box(page, "Question-to-context, layer 2, head 3").focus()
    expect(page.locator(".ss-head-key")).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".ss-effect")).to_contain_text("It is cut")
    expect(page.locator(".ss-edits li")).to_have_count(1)
    expect(page.get_by_role("button", name="Cut head")).to_be_focused()
    assert address_state(page).edits == (Cut(Q2C, layer=2, head=3).to_dict(),)


def test_compare_takes_a_head_and_a_model_with_its_own_tokens(visit, address, load):
    models = ("wrapped", "bidaf", DISTILBERT)
    opened = dict.fromkeys(models, True)
    page = visit(address + link(tab="compare", compared=models, opened=opened))
    names = viewer(page).locator(".ss-chip > :first-child")
    expect(names).to_have_text(["bidaf", "distilbert", "wrapped"])
    expect(page.locator(".ss-passage")).to_have_text([PASSAGE])
    expect(page.locator(".ss-passage")).to_contain_text(ANSWER)
    box(page, "Layer of distilbert").select_option(label="4")
    weights = load(DISTILBERT).ask(PASSAGE, QUESTION, layer=4).map(C2Q).weights
    heatmaps = drawn(page)
    np.testing.assert_allclose(heatmaps[1].cells.T, weights, atol=1e-3)
    assert heatmaps[-1].cells.shape[1] == len(PASSAGE.split())
    np.testing.assert_allclose(heatmaps[2].cells.sum(axis=1), [1, 1, 1], atol=1e-3)
    press(page, "Heads of distilbert")
    expect(box(page, "Model")).to_have_value(DISTILBERT)
    expect(page.locator(".ss-effect")).to_contain_text("Layer 4.")
    expect(page.locator(".ss-toolbar :focus")).to_have_text("Heads")


def test_passage_self_attention_is_drawn_and_edited(visit, address):
    page = visit(address + link(model="wrapped", tool="Edit"))
    box(page, "Upper map").select_option("context_to_context")
    weights = own_models.wrapped.ask(PASSAGE, QUESTION).map("context_to_context").weights
    np.testing.assert_allclose(drawn(page)[0].cells, weights, atol=1e-4)
    score, place = cell(page, 0, 8, 2)
    score.click(position=place)
    expect(page.get_by_text("The cell “Clara” → “mill”")).to_be_visible()
    press(page, "Block")
    cells = drawn(page)[0].cells
    assert cells[8, 2] == 0 < cells[7, 2]
    np.testing.assert_allclose(exported(page)["shown"][0]["values"], cells, atol=1e-5)
