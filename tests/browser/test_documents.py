"""Several documents on the page, from opening their files to sharing what was found."""

import json
import random

from playwright.sync_api import expect

from qa_models.viewer.state import State

from ..support import FIXTURES, ROOT
from .actions import (
    address_state,
    box,
    choose_file,
    download,
    open_tab,
    open_tool,
    press,
    viewer,
)

LIBRARY = [ROOT / "examples" / "documents" / name for name in ("rules.md", "news.html", "cafe.txt")]
_DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def ask(page, question):
    box(page, "Question").fill(question)
    press(page, "Ask")
    return viewer(page)


def names(page):
    return [each.name for each in address_state(page).documents]


def test_documents_are_opened_arranged_questioned_and_shared(page, visit, tmp_path):
    expect(page.get_by_label("Documents")).to_be_hidden()
    choose_file(page, "Open files", [*LIBRARY, FIXTURES / "documents" / "locked.pdf"])
    expect(page.locator(".ss-form").get_by_role("alert")).to_contain_text(
        "locked.pdf: it is locked"
    )
    view = ask(page, "For how long may members borrow a book?")
    assert names(page) == ["rules.md", "news.html", "cafe.txt"]
    expect(view.locator(".ss-place")).to_have_text("in news.html")
    own = view.locator(".ss-own-answers")
    expect(own.locator("summary")).to_contain_text("“three weeks” (rules.md)")
    own.locator("summary").click()
    expect(own.locator("dt")).to_have_text(["rules.md", "news.html", "cafe.txt"])

    open_tool(page, "Sources")
    expect(view.locator("summary.ss-source")).to_have_count(3)
    press(open_tool(page, "Challenge"), "Change the order")
    expect(view.locator(".ss-places button")).to_have_count(3)
    view.locator(".ss-places button").last.click()
    open_tool(page, "Share")
    download(page, "HTML").save_as(tmp_path / "shared.html")
    exported = visit((tmp_path / "shared.html").as_uri())
    expect(exported.locator(".ss-own-answers summary")).to_have_text(
        own.locator("summary").inner_text()
    )
    press(open_tool(page, "Challenge"), "Take it into the page")
    expect(page.get_by_label("Name of").last).to_have_value("news.html")
    page.go_back()
    expect(page.get_by_label("Name of").last).to_have_value("cafe.txt")

    # What was typed is kept by a click in the list, and so is a new name.
    box(page, "Passage").fill("Members may borrow a book for two months.")
    box(page, "Name of cafe.txt").fill("menu")
    box(page, "Read news.html").uncheck()
    expect(viewer(page).locator("mark")).to_have_text("two months")
    press(page, "Move menu up")
    press(page, "Move menu up")
    assert names(page) == ["menu", "rules.md"]
    shared = State.from_link(page.evaluate("location.hash"))
    assert "ten days" not in json.dumps(shared.to_dict())
    page.reload()
    box(page, "Read news.html").check()
    press(page, "Remove menu")
    assert names(page) == ["rules.md", "news.html"]

    open_tab(page, "Compare")
    box(page, "Name of news.html").click()
    press(page, "Change the passage")
    box(page, "Changed passage").fill("The reading room is shut.")
    press(page, "Ask")
    changed = viewer(page).locator(".ss-passage").last
    expect(changed).to_contain_text("two months.The reading room is shut.")
    expect(changed.locator(".ss-document-name").last).to_have_attribute("data-name", "news.html")

    # A PDF's pages outlast an edit of its text.
    open_tab(page, "Read")
    box(page, "Example").select_option(index=1)
    choose_file(page, "Open files", FIXTURES / "documents" / "handbook.pdf")
    expect(box(page, "Name of handbook.pdf")).to_be_visible()
    text = box(page, "Passage").input_value()
    box(page, "Passage").fill(
        edited := "🙂 " + text.replace("The Skerrow ferry", "Boats") + " End."
    )
    ask(page, "Who built the ferry?")
    assert address_state(page).documents[0].pages == (0, edited.index("In winter"))


def test_documents_too_large_for_a_link_outlast_a_reload(page):
    noise = random.Random(0).randbytes(145_000).hex(" ", 25)
    page.evaluate(_DROP, ["noise.txt", noise])
    page.evaluate(_DROP, ["rules.txt", "Members may borrow a book for two months."])
    expect(box(page, "Name of rules.txt")).to_be_visible()
    box(page, "Model").select_option("bidaf")
    ask(page, "For how long may members borrow a book?")
    page.reload()
    expect(page.get_by_label("Name of")).to_have_count(2)
    expect(open_tool(page, "Share")).to_contain_text("too large")
    box(page, "Read noise.txt").uncheck()
    expect(open_tool(page, "Share")).to_contain_text("The link itself holds what is on show")
