"""Sources' Block and Delete, and choosing several words in Edit."""

from playwright.sync_api import expect

from ..support import ANSWER, PASSAGE
from .actions import address_state, link, open_tool, press, viewer, word


def test_a_sentence_is_blocked_or_deleted_as_one_edit(visit, server):
    page = visit(server.address + link(tool="Sources"))
    view, tool = viewer(page), open_tool(page, "Sources")
    sentences, edits = view.locator(".ss-source-text"), tool.locator(".ss-edits li")
    expect(tool).to_contain_text("Sentence 1 holds the model's answer")
    press(view, "Block sentence 3")
    expect(edits).to_have_text(["Block “The building is now a library.” in question-to-context"])
    press(view, "Delete sentence 1")
    expect(sentences).to_have_count(2)
    expect(edits).to_have_count(2)
    expect(view.locator(".ss-passage")).not_to_contain_text(ANSWER)
    expect(view.locator(".ss-before")).to_contain_text("no longer in the passage")
    assert address_state(page).passage == PASSAGE
    page.reload()
    expect(sentences).to_have_count(2)
    press(tool, "Undo")
    expect(view.locator(".ss-passage mark")).to_have_text(ANSWER)
    press(tool, "Reset")

    tool = open_tool(page, "Edit")
    word(viewer(page), "passage", 8).drag_to(word(view, "passage", 11))
    expect(tool).to_contain_text("“Clara … 1887”")
    word(view, "passage", 9).click(modifiers=["Shift"])
    press(tool, "Block")
    expect(tool.locator(".ss-edits li")).to_have_text([f"Block “{ANSWER}” in question-to-context"])
