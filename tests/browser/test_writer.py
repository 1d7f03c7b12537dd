"""A language model on the page: fetched with a click, followed, edited, traced and shared."""

from playwright.sync_api import expect

from ..support import ANSWER
from .actions import address_state, ask, box, drawn, exported, link, open_tool, press, viewer, word

FLAN = "google/flan-t5-small"


def test_a_writer_is_fetched_and_taken_through_the_lab(visit, address):
    page = visit(address)
    ask(page, model="bidaf")
    box(page, "Model").select_option(FLAN)
    view = viewer(page)
    answer = view.locator(".ss-words.ss-answer")
    expect(answer).to_have_text(ANSWER)
    expect(view.locator(".ss-passage mark")).to_have_text(ANSWER)
    assert [len(each.cells) for each in drawn(page)] == [
        answer.locator("[role=button]").count()
    ] * 2

    expect(view.locator(".ss-entry h4")).to_contain_text(["to-context", "to-question"])
    expect(view.locator(".ss-shares")).to_contain_text("Where the answer looks")
    word(view, "answer", 0).click()
    expect(view.locator(".ss-shares")).to_contain_text("Where “Clar” looks")
    expect(view.locator(".ss-look")).to_contain_text("looks most at “Clara”")

    tool = open_tool(page, "Sources")
    expect(tool).to_contain_text("The model used sentence 1.")
    expect(view.locator(".ss-source-text")).to_have_count(3)
    press(open_tool(page, "Heads"), "Source heads")
    expect(view.get_by_text("The maps show the mean of")).to_be_visible()
    assert exported(page)["attention"][0]["title"] == "8 chosen heads"

    press(open_tool(page, "Edit"), "Cut answer-to-context")
    expect(view).to_contain_text("That answer now has <0.1%")
    expect(view).to_contain_text("the model's own words")
    press(view, "Change")
    expect(view.locator(".ss-legend")).to_contain_text("rewrote the answer")
    press(view, "Reset")

    view.get_by_text("Prompt", exact=True).click()
    box(page, "Prompt").fill("{passage}")
    press(view, "Use this prompt")
    expect(view.get_by_role("alert")).to_contain_text("once each")
    box(page, "Prompt").fill("<b>{question}</b> {passage}")
    press(view, "Use this prompt")
    assert address_state(page).prompts == {FLAN: "<b>{question}</b> {passage}"}
    page.reload()
    assert exported(page)["prompt"] == "<b>{question}</b> {passage}"


def test_a_link_downloads_nothing_by_itself_and_a_failure_says_why(visit, server):
    page = visit(server.address + link(model=FLAN))
    press(page, "Get flan-t5-small (312 MB download)")
    expect(page.locator(".ss-download").get_by_role("alert")).to_contain_text("HF_HUB_OFFLINE")
    box(page, "Model").select_option("bidaf")
    expect(viewer(page).locator("mark")).to_have_text(ANSWER)
