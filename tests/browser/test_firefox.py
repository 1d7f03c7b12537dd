"""One pass in the Firefox on `PATH`, which Playwright drives over WebDriver BiDi."""

import numpy as np
from playwright.sync_api import expect

from qa_models.explain import Block

from ..support import ANSWER, PASSAGE, QUESTION
from .actions import C2Q, address_state, ask, cell, drawn, open_tab, open_tool, press, word


def test_asking_editing_comparing_and_an_export(firefox, server, load, tmp_path):
    page = firefox
    page.goto(server.address)
    view = ask(page)
    expect(view.locator("mark")).to_have_text(ANSWER)
    score, place = cell(page, 0, 1, 8)
    score.hover(position=place)
    expect(view.locator(".ss-tip:visible")).to_contain_text("“Clara” → “designed”")
    open_tool(page, "Edit")
    word(view, "question", 0).click()
    press(view, "Block")
    reading = load("bidaf").ask(PASSAGE, QUESTION, edits=[Block(C2Q, 0)])
    np.testing.assert_allclose(drawn(page)[0].cells.T, reading.map(C2Q).weights, atol=1e-3)
    assert len(address_state(page).edits) == 1
    open_tab(page, "Compare")
    expect(view.locator(".ss-agreement")).to_be_visible()
    page.reload()
    expect(view.locator(".ss-agreement")).to_be_visible()
    page.evaluate("history.back()")
    expect(view.locator(".ss-edits li")).to_have_count(1)

    reading.export(tmp_path / "reading.html")
    page.goto((tmp_path / "reading.html").as_uri())
    np.testing.assert_allclose(drawn(page)[0].cells.T, reading.map(C2Q).weights, atol=1e-5)
