"""Nothing that a visitor has done is lost, and a link carries all of it."""

import numpy as np
from playwright.sync_api import expect

from ..support import ANSWER, FILLER, FIXTURES, PASSAGE
from .actions import (
    C2Q,
    address_state,
    ask,
    box,
    choose_file,
    drawn,
    link,
    open_tab,
    open_tool,
    press,
    viewer,
    word,
)

FLATTENED = {"edits": ({"kind": "flatten", "target": C2Q},), "version": "change", "tool": "Edit"}


def test_a_change_of_theme_keeps_the_state_and_an_unasked_draft(visit, server):
    page = visit(server.address + link(**FLATTENED))
    cells = drawn(page)[0].cells
    box(page, "Question").fill("Half a quest")
    page.get_by_role("button", name="Settings").click()
    page.get_by_text("Dark").click()
    expect(page.locator("body.dark .ss-edits li")).to_have_count(1)
    np.testing.assert_allclose(drawn(page)[0].cells, cells, atol=1e-5)
    expect(box(page, "Question")).to_have_value("Half a quest")
    assert address_state(page).passage == PASSAGE


def test_back_undoes_steps_and_not_adjustments(page):
    view = ask(page)
    press(open_tool(page, "Edit"), "Flatten context-to-question")
    press(view, "Change")
    open_tab(page, "Compare")
    expect(view.locator(".ss-agreement")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Read")
    expect(view.locator(".ss-switcher [aria-pressed=true]")).to_have_text("Change")
    page.go_back()
    expect(view.locator(".ss-edits")).to_have_count(0)
    page.go_back()
    expect(view.locator("mark")).to_have_text("Marta Okafor")
    page.go_forward()
    expect(box(page, "Passage")).to_have_value(PASSAGE)


def test_an_empty_file_leaves_the_passage(page, tmp_path):
    box(page, "Passage").fill(PASSAGE)
    (tmp_path / "empty.txt").write_text("\n")
    choose_file(page, "Open files", tmp_path / "empty.txt")
    expect(page.get_by_role("alert")).to_contain_text("empty.txt")
    expect(box(page, "Passage")).to_have_value(PASSAGE)


def test_a_long_passage_opens_on_its_answer_and_stays_on_an_edited_word(visit, server):
    passage = FILLER * 30 + PASSAGE + " " + FILLER * 30
    page = visit(server.address + link(passage, tool="Edit"), 1280, height=720)
    view = viewer(page)
    answer = view.locator(".ss-maps .ss-word.ss-in-answer").first
    expect(answer).to_be_in_viewport()
    page.get_by_role("slider", name="Part of the passage").press("Home")
    word(view, "passage", 150).click()
    press(view, "Block")
    expect(view.locator(".ss-edits li")).to_have_count(1)
    expect(view.locator(".ss-maps [data-position='150']")).to_be_in_viewport()
    expect(view.locator(".ss-legend")).to_be_in_viewport(ratio=1)
    view.locator(".ss-answer strong").click()
    expect(answer).to_be_in_viewport()
    # Short enough to be shown whole, and too long for the first screen.
    expect(ask(page, FILLER * 5 + PASSAGE).locator(".ss-overview")).to_be_hidden()
    page.evaluate("scrollTo(0, 0)")
    expect(answer).to_be_in_viewport()
    press(open_tool(page, "Challenge"), "Add a distractor")
    expect(view.locator(".ss-maps .ss-in-added").first).to_be_in_viewport()


def test_a_notice_names_the_control_that_mends_it(visit, server):
    page = visit(server.address + link(max_answer_tokens=1))
    expect(page.locator(".ss-notices")).to_contain_text("“Longest answer” (under Options) sets")
    press(page, "Options (1 set)")
    box(page, "Longest answer").fill("")
    box(page, "Longest answer").press("Enter")
    expect(viewer(page).locator("mark")).to_have_text(ANSWER)
    assert address_state(page).options.max_answer_tokens is None


def test_a_dropped_connection_is_said_and_made_good(page):
    view, share = viewer(page), open_tool(page, "Share")
    page.context.set_offline(True)
    press(share, "JSON")
    expect(share.get_by_role("alert")).to_contain_text("cannot be reached")
    box(page, "Passage").fill(PASSAGE)
    press(page, "Ask")
    expect(view.get_by_role("status").first).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    expect(view.locator("mark")).to_have_text(ANSWER)
    expect(view.get_by_text("cannot be reached")).to_have_count(0)


def test_old_damaged_and_foreign_links(visit, server):
    page = visit(server.address + (FIXTURES / "format-1" / "link.txt").read_text().strip())
    expect(box(page, "Passage")).to_have_value("Zürich 🙂 lies on a lake.")
    expect(open_tool(page, "Edit").locator("li")).to_have_count(4)
    for cut_short in ("#v2", link()[:-20]):
        page.goto(server.address + cut_short)
        expect(page.get_by_role("alert")).to_contain_text("damaged")
    expect(box(page, "Passage")).to_have_value("Zürich 🙂 lies on a lake.")
    page.goto(server.address + link(model="elsewhere"))
    expect(page.get_by_role("alert")).to_contain_text("no model 'elsewhere'")
    box(page, "Model").select_option("bidaf")
    expect(page.locator("mark")).to_have_text(ANSWER)
