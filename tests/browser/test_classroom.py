"""Drafts, Back and copying in both browsers, over plain HTTP as on a classroom's network."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from qa_models.viewer.links import fields_in

from ..support import PASSAGE, QUESTION
from .actions import CLASSROOM, address_state, box, link, open_tab, open_tool, press, viewer

NAMED = f"{PASSAGE} Ines Tarrow owns it."


@pytest.fixture(params=["chromium", "firefox"])
def page(request, visit, server):
    address = server.address.replace("127.0.0.1", CLASSROOM)
    address += link(NAMED, compared=("bidaf", "elsewhere"), tab="compare")
    if request.param == "chromium":
        return visit(address)
    page = request.getfixturevalue("firefox")
    page.set_default_timeout(120_000)
    page.goto(address)
    return page


def pasted(page):
    """What is on the clipboard, which a script may not read here."""
    page.evaluate("document.body.append(window.spare = document.createElement('textarea'))")
    page.evaluate("spare.focus()")
    page.keyboard.press("ControlOrMeta+V")
    return page.evaluate("spare.remove(), spare.value")


def test_nothing_typed_is_lost_and_only_what_is_on_show_is_copied(page):
    view, passage = viewer(page), box(page, "Passage")
    assert page.evaluate("[isSecureContext, !!navigator.clipboard]") == [False, False]
    expect(view.locator(".ss-summary")).to_contain_text("elsewhere is left out")
    expect(view.locator(".ss-group")).to_have_count(1)

    press(page, "Change the passage")
    press(page, "Ask")
    open_tab(page, "Read")
    passage.fill(PASSAGE)
    share = open_tool(page, "Share")
    expect(unasked := share.get_by_text("you have not asked")).to_be_visible()
    press(page, "Ask")
    expect(unasked).to_be_hidden()
    viewer(page)
    press(share, "Copy link")
    expect(share.get_by_role("button", name="Copied")).to_be_visible()
    shown = {"passage": PASSAGE, "question": QUESTION, "model": "bidaf"}
    assert fields_in(f"#{urlsplit(pasted(page)).fragment}") == shown
    press(share, "Copy as a lesson step")
    expect(share.get_by_role("button", name="Copied")).to_have_count(2)
    assert PASSAGE in (step := pasted(page)) and "Tarrow" not in step

    open_tool(page, "How it works")
    page.locator(".ss-arithmetic tbody").select_text()
    page.keyboard.press("ControlOrMeta+C")
    rows = [line.split("\t") for line in pasted(page).splitlines()]
    assert [cells[0] for cells in rows][:2] == QUESTION.split()[:2]
    numbers = [float(cell.rstrip("%")) for cells in rows for cell in cells[1:] if cell]
    assert min(numbers) < 0 < max(numbers)

    passage.fill("Half a thought")
    page.reload()
    expect(passage).to_have_value("Half a thought")
    page.evaluate("history.back()")
    expect(passage).to_have_value(NAMED)
    page.evaluate("history.forward()")
    expect(passage).to_have_value("Half a thought")
    expect(put_back := page.get_by_text("Put back what you typed")).to_be_hidden()
    page.evaluate("history.back()")
    expect(passage).to_have_value(NAMED)
    assert address_state(page).second_passage == NAMED
    box(page, "Example").select_option(index=2)
    put_back.click()
    expect(passage).to_have_value("Half a thought")
    expect(put_back).to_be_hidden()
