import html

import pytest
from playwright.sync_api import expect

from ..support import PASSAGE, QUESTION
from . import own_models
from .actions import address_state, ask, box, download, link, open_tool, press, viewer, word

_ENDS = "(paths) => paths.map(({ dataset }) => [Number(dataset.head), Number(dataset.position)])"


def assert_round_shown(page, reading, number):
    view, guess = viewer(page), reading.rounds[number - 1]
    pressed = view.locator(".ss-rounds [aria-pressed=true]")
    expect(pressed.locator("b")).to_have_text(str(number))
    shown = float(pressed.locator(".ss-muted").text_content().strip("<%"))
    assert shown == pytest.approx(100 * guess.confidence, abs=0.51)
    expect(view.locator("mark")).to_have_text(guess.text)
    masked = [
        token.text
        for token in reading.passage_tokens
        if any(start <= token.start < end for start, end in guess.masked)
    ]
    for words in (".ss-passage [role=button]", ".ss-maps .ss-word"):
        expect(view.locator(f"{words}.ss-in-masked")).to_have_text(masked)


def test_a_round_is_shown_kept_and_exported(visit, address, tmp_path):
    page, reading = (
        visit(address + link(model="doubter")),
        own_models.doubter.ask(PASSAGE, QUESTION),
    )
    assert [bool(guess.masked) for guess in reading.rounds] == [False, True, True]
    assert_round_shown(page, reading, 3)
    for number in (1, 2):
        page.locator(".ss-rounds button").nth(number - 1).click()
        assert_round_shown(page, reading, number)
    assert address_state(page).round == 2
    page.reload()
    assert_round_shown(page, reading, 2)

    open_tool(page, "Share")
    assert "Round 2, marked below" in download(page, "SVG").path().read_text("utf-8")
    download(page, "HTML").save_as(tmp_path / "rounds.html")
    assert_round_shown(visit((tmp_path / "rounds.html").as_uri()), reading, 2)

    ask(page)
    expect(page.locator(".ss-rounds, .ss-arcs").locator("visible=true")).to_have_count(0)


def test_the_answers_sentence_has_its_arcs_at_any_width(visit, address, load):
    question = "When did a fire destroy the roof?"
    page = visit(address + link(question=question, model="bidaf-parse"))
    reading, card = load("bidaf-parse").ask(PASSAGE, question), page.locator(".ss-arcs")
    for width, is_wrapped in ((1440, False), (390, True)):
        page.set_viewport_size({"width": width, "height": 900})
        expect(card.locator("svg").nth(1)).to_have_count(int(is_wrapped))
        ends = {tuple(pair) for pair in card.locator("path").evaluate_all(_ENDS)}
        assert ends == {arc[:2] for arc in reading.arcs} != set()
    for _, dependent, label in reading.arcs:
        expect(card.locator(f"div[data-position='{dependent}'] small")).to_have_text(label)

    head, dependent, label = reading.arcs[0]
    word(viewer(page), "passage", dependent).hover()
    assert [head, dependent] in card.locator("path.ss-lit").evaluate_all(_ENDS)
    open_tool(page, "Share")
    printed = html.unescape(download(page, "SVG").path().read_text("utf-8"))
    assert f"{label} · {reading.passage_tokens[dependent].text}" in printed

    box(page, "Question").fill(QUESTION)
    press(page, "Ask")
    expect(card).to_contain_text("Clara")
