import re

import numpy as np
import pytest
from playwright.sync_api import expect

from qa_models.explain import Block, Boost, Flatten

from ..support import ANSWER, HOSTILE, PASSAGE, QUESTION
from .actions import (
    C2Q,
    Q2C,
    ask,
    box,
    cell,
    download,
    drawn,
    exported,
    labels,
    open_tool,
    press,
    viewer,
    word,
)


def test_inspecting_by_mouse_and_keyboard(page):
    view = ask(page, f"{PASSAGE} Zorvathi.", model="match-lstm-cb")
    expect(view.locator(".ss-passage .ss-unknown")).to_have_text("Zorvathi")
    word(view, "question", 4).click()
    expect(view.locator(".ss-look")).to_contain_text("“mill” looks most at")
    assert view.locator(".ss-passage [style*=background]").count() > 0
    word(view, "passage", 0).focus()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(view.locator(".ss-look")).to_contain_text("“mill” looks most at “mill”")
    expect(word(view, "question", 4)).to_have_attribute("style", re.compile("background"))
    box(page, "Shade text").select_option("start chance")
    expect(word(view, "passage", 8)).to_have_attribute("style", re.compile("0.7"))

    box(page, "Contrast").fill("2")
    plot = view.locator(".ss-maps .js-plotly-plot")
    assert plot.evaluate("(plot) => plot.data[0].colorscale[2][0]") == 0.25
    box(page, "Upper map").select_option("cosine_similarity")
    assert drawn(page)[0].cells[4, 2] == pytest.approx(1, abs=1e-4)


def test_editing_reruns_the_network_for_this_visitor_only(page, visit, server, load):
    view, unedited = ask(page), drawn(page)[0]
    listed = open_tool(page, "Edit").locator("li")
    word(view, "question", 0).dblclick()
    press(view, "Block")
    expect(listed).to_have_text(["Block “Who” in context-to-question"])
    score, place = cell(page, 0, 3, 8)
    score.click(position=place)
    press(view, "Boost")
    expect(listed).to_have_count(2)
    expected = load("bidaf").ask(PASSAGE, QUESTION, edits=[Block(C2Q, 0), Boost(C2Q, 3, row=8)])
    edited = drawn(page)[0].cells
    np.testing.assert_allclose(edited.T, expected.map(C2Q).weights, atol=1e-3)
    expect(view.locator(".ss-answer")).to_contain_text(expected.answer.text)
    expect(view.locator(".ss-before")).to_contain_text(f"Before the edits: “{ANSWER}”")
    press(view, "Change")
    np.testing.assert_allclose(drawn(page)[0].cells, edited - unedited.cells, atol=1e-4)

    ask(neighbour := visit(server.address))
    np.testing.assert_allclose(drawn(neighbour)[0].cells, unedited.cells, atol=1e-4)

    press(view, "Undo")
    press(view, "Flatten context-to-question")
    word(view, "passage", 8).click()
    expect(view.locator(".ss-look")).to_contain_text("“Clara” gives all 8 words the same weight")
    press(view, "Cut context-to-question")
    expect(view.locator(".ss-look")).to_contain_text("“Clara” looks at nothing")
    press(view, "Reset")
    np.testing.assert_allclose(drawn(page)[0].cells, unedited.cells, atol=1e-4)


def test_an_impossible_edit_says_why_and_is_dropped(page):
    view = ask(page, question="Who", model="match-lstm")
    tool = open_tool(page, "Edit")
    expect(tool.get_by_text("Cannot be edited. It is derived")).to_be_visible()
    word(view, "question", 0).click()
    press(view, "Block")
    expect(view.get_by_role("alert")).to_contain_text("nothing to look at")
    press(view, "Flatten context-to-question")
    expect(tool.locator("li")).to_have_text(["Flatten context-to-question (this changes nothing)"])
    expect(view.get_by_role("alert")).to_have_count(0)


def test_an_edit_waits_for_the_model_that_is_loading(page, load):
    view, held = ask(page), []
    open_tool(page, "Edit")
    page.route("**/component_server/", lambda route: held.append(route), times=1)
    box(page, "Model").select_option("match-lstm-cb")
    expect(view.locator(".ss-body")).to_have_attribute("inert", "")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    press(view, "Flatten context-to-question")
    expected = load("match-lstm-cb").ask(PASSAGE, QUESTION, edits=[Flatten(C2Q)])
    np.testing.assert_allclose(drawn(page)[1].cells, expected.map(Q2C).weights, atol=1e-3)
    expect(box(page, "Model")).to_have_value("match-lstm-cb")


def test_a_question_pooling_map_is_drawn_and_edited(page, load):
    view = ask(page, model="bidaf-plus")
    box(page, "Upper map").select_option("question_pooling")
    reading = load("bidaf-plus").ask(PASSAGE, QUESTION)
    weights = reading.map("question_pooling").weights
    np.testing.assert_allclose(drawn(page)[0].cells, weights, atol=1e-3)
    assert labels(page)[:8] == [token.text for token in reading.question_tokens]
    open_tool(page, "Edit")
    word(view, "question", 0).click()
    press(view, "Block")
    assert drawn(page)[0].cells[0, 0] == 0 < weights[0, 0]


def test_exports_show_what_is_on_screen(page, visit, tmp_path):
    passage = f"{PASSAGE} 🙂 {HOSTILE}"
    view = ask(page, passage, model="match-lstm-cb")
    press(open_tool(page, "Edit"), "Flatten context-to-question")
    record = exported(page)
    assert [edit["kind"] for edit in record["edits"]] == ["flatten"]
    assert record["before"]["edits"] == []
    flat = record["shown"][0]
    assert flat["values"][0][0] == pytest.approx(1 / 8) and flat["scale"][1] > 0.5
    for button, start in (("SVG", b"<?xml"), ("PDF", b"%PDF")):
        assert download(page, button).path().read_bytes().startswith(start)

    pictures = {download(page, "PNG").path().read_bytes()}
    press(view, "Change")
    pictures.add(download(page, "PNG").path().read_bytes())
    box(page, "Upper map").select_option(label="Backward match")
    pictures.add(download(page, "PNG").path().read_bytes())
    assert len(pictures) == 3

    download(page, "HTML").save_as(tmp_path / "reading.html")
    offline = visit((tmp_path / "reading.html").as_uri())
    assert offline.locator(".ss-passage").text_content() == passage
    expect(offline.locator(".ss-before")).to_contain_text("Flatten context-to-question")
    for theirs, ours in zip(drawn(offline), drawn(page), strict=True):
        np.testing.assert_allclose(theirs.cells, ours.cells, atol=1e-5)
    press(offline, "After")
    assert drawn(offline)[0].cells == pytest.approx(1 / 8)
    word(viewer(offline), "question", 4).click()
    expect(offline.locator(".ss-look")).to_contain_text("“mill” looks most at")
