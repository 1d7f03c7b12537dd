"""How it works: every number on the page is held against `work_out`."""

import base64
import json
import zlib

import numpy as np
import pytest
from playwright.sync_api import expect

from qa_models.explain import Block, work_out

from ..support import ANSWER, DISTILBERT, FILLER, HOSTILE, PASSAGE, QUESTION
from . import own_models
from .actions import C2Q, Q2C, address_state, ask, box, download, drawn, link, open_tool, press

NAME = "How it works"
FLAN = "google/flan-t5-small"


def tool_of(page):
    """Once it shows the latest state."""
    tool = page.get_by_role("region", name=NAME)
    expect(tool).to_have_attribute("aria-busy", "false")
    return tool


def numbers(page, sign):
    """A column of the table, without what is struck out."""
    cells = tool_of(page).locator(f"tbody td[data-of~='{sign}']")
    texts = cells.evaluate_all(
        "(all) => all.map((c) => (c.firstChild?.lastChild ?? c).textContent)"
    )
    return [float(text.strip("<%").replace("−", "-").replace("∞", "inf")) for text in texts]


def assert_shows(page, worked):
    tool = tool_of(page)
    if (others := tool.get_by_role("button", name="others")).count():
        others.click()
    expect(tool.locator(".ss-arithmetic tbody th")).to_have_text(list(worked.columns))
    for name, term in {**worked.terms, "score": worked.scores}.items():
        np.testing.assert_allclose(numbers(page, name.replace(" ", "_")), term, atol=0.011)
    np.testing.assert_allclose(numbers(page, "weight"), 100 * worked.weights, atol=0.11)
    if worked.result is not None:
        label = tool.locator(".ss-result canvas").get_attribute("aria-label")
        shown = [float(each) for each in label.replace("−", "-").split(", ")[:3]]
        np.testing.assert_allclose(shown, worked.result[:3], atol=0.011)


def test_a_row_is_picked_edited_and_restored(page, load):
    def worked(*place, **asking):
        return work_out(load("bidaf"), PASSAGE, QUESTION, *place, **asking)

    ask(page)
    open_tool(page, NAME)
    tool = tool_of(page)
    assert tool.bounding_box()["width"] > 0.9 * page.viewport_size["width"]
    assert_shows(page, plain := worked(C2Q, 8))
    expect(tool).to_contain_text(f"“Clara” looks most at “Who”, with {plain.weights.max():.1%}")
    start, end = plain.reading.start_probabilities[8], plain.reading.end_probabilities[9]
    expect(tool.locator(".ss-chosen")).to_have_text(f"{start * end:.1%}")

    tool.locator("thead [data-sign='w₃']").hover()
    lit = tool.locator("tbody .ss-lit")
    assert lit.all_text_contents() == tool.locator("td[data-of~=match]").all_text_contents() != []
    signs = "(all) => all.flatMap((each) => each.dataset.sign.split(' '))"
    used, defined = (tool.locator(each).evaluate_all(signs) for each in ("var", ".ss-definition"))
    assert {"w₃", "ũ", "span"} <= set(used) <= set(defined)

    press(tool, "old, word 2")
    page.keyboard.press("ArrowRight")
    assert_shows(page, worked(C2Q, 2))
    box(tool, "Block a word").select_option(label="mill")
    assert_shows(page, blocked := worked(C2Q, 2, edits=[Block(C2Q, 4)]))
    expect(tool.get_by_role("button", name="Attention flow", exact=True)).to_contain_text("edited")
    expect(tool).to_contain_text(f"Before the edits: “{ANSWER}”")
    assert address_state(page).worked_row == 2
    page.reload()
    assert_shows(page, blocked)

    press(tool, "Undo")
    press(tool, "question → passage: whole question")
    assert_shows(page, worked(Q2C, 0))
    press(tool, "Cut")
    expect(tool).to_contain_text("The whole question looks at nothing")
    press(tool, "Encoder")
    count = len(plain.reading.passage_tokens) + len(plain.reading.question_tokens)
    expect(tool.locator(".ss-word-vectors canvas")).to_have_count(count)

    ask(page, HOSTILE, "Is it <b>$5</b>?", model="match-lstm-cb")
    press(tool_of(page), "It, word 1")
    name = f"{C2Q}_forward"
    assert_shows(page, work_out(load("match-lstm-cb"), HOSTILE, "Is it <b>$5</b>?", name, 0))
    press(tool, "Close")
    expect(tool).to_be_hidden()


def test_an_old_link_opens_it_and_the_scores_go_into_an_export(visit, server, load, tmp_path):
    old = {"passage": PASSAGE, "question": QUESTION, "model": "bidaf", "tool": "Layers"}
    packed = base64.urlsafe_b64encode(zlib.compress(json.dumps(old).encode())).decode()
    page = visit(f"{server.address}#v2.{packed.rstrip('=')}")
    found = load("bidaf").ask(PASSAGE, QUESTION).map(C2Q)
    press(tool_of(page), "See the whole table of scores")
    expect(page.locator(".ss-legend")).to_contain_text("similarity matrix S. The top score")
    np.testing.assert_allclose(drawn(page)[0].cells, found.scores.T, atol=1e-4)

    open_tool(page, "Share")
    download(page, "HTML").save_as(tmp_path / "scores.html")
    saved = visit((tmp_path / "scores.html").as_uri())
    np.testing.assert_allclose(drawn(saved)[0].cells, found.scores.T, atol=1e-4)
    press(saved, "Show weights")
    expect(saved.get_by_role("button", name="Show scores")).to_be_visible()
    np.testing.assert_allclose(drawn(saved)[0].cells, found.weights.T, atol=1e-4)


def test_a_long_passage_keeps_the_picked_word_and_the_answer_in_view(visit, server, load):
    passage = FILLER * 12 + PASSAGE
    page = visit(server.address + link(passage, tool=NAME))
    tool = tool_of(page)
    picked = tool.locator(".ss-picker [aria-pressed=true]")
    expect(picked).to_have_text("Clara")
    expect(picked).to_be_in_viewport()
    output = tool.get_by_role("button", name="Output")
    card, bar = output.bounding_box(), output.locator("span").last.bounding_box()
    assert bar["x"] < card["x"] + card["width"]

    picked.press("ArrowRight")
    expect(picked).to_have_text("Voss")
    row = address_state(page).worked_row
    assert_shows(page, work_out(load("bidaf"), passage, QUESTION, C2Q, row))
    expect(picked).to_be_in_viewport()
    press(tool, "question → passage: whole question")
    box(tool_of(page), "Block a word").select_option(label="Clara")
    assert address_state(page).edits[-1]["word"] == row - 1


@pytest.mark.parametrize(
    ("model", "name", "row", "last_step"),
    [(DISTILBERT, C2Q, 8, f"“{ANSWER}” is picked"), (FLAN, "answer_to_context", 0, "First comes")],
)
def test_one_head_is_worked_out(visit, address, load, model, name, row, last_step):
    reader, page = load(model), visit(address + link(tool=NAME))
    box(page, "Model").select_option(model)
    page.get_by_role("button", name="Work out layer").click()
    box(tool_of(page), "with head").select_option(label="2")
    layer, head = address_state(page).heads[model]
    assert head == 2
    assert_shows(page, work_out(reader, PASSAGE, QUESTION, name, row, layer=layer, head=head))
    expect(tool_of(page)).to_contain_text(last_step)


def test_a_users_model_shows_what_it_has(visit, address):
    page = visit(address + link(model="wrapped", tool=NAME, worked_row=2))
    assert_shows(page, work_out(own_models.wrapped, PASSAGE, QUESTION, C2Q, 2))
    expect(tool_of(page)).to_contain_text("does not show which vectors")
    expect(tool_of(page).locator(".ss-apart")).to_have_text("Derived maps")

    box(page, "Model").select_option("opaque")
    expect(tool_of(page)).to_contain_text("No one softmax")
    press(tool_of(page), "Your function")
    expect(tool_of(page).locator(".ss-chosen")).to_be_visible()

    box(page, "Model").select_option("doubter")
    first = own_models.doubter.ask(PASSAGE, QUESTION).rounds[0].text
    expect(tool_of(page).locator(".ss-guess")).to_have_text(f"First guess: “{first}”")
    expect(tool_of(page)).to_contain_text("the last of its 3 rounds")
