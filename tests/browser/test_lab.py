import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.server import serving
from qa_models.explain import Block, Boost, verdict

from ..support import ANSWER, DISTILBERT, HOSTILE, PASSAGE, QUESTION
from .actions import ask, cell_position, cells, download, plots, press, word

C2Q = "context_to_question"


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
    view.get_by_label("Shade by").select_option("start probability")
    expect(word(view, "passage", 8)).to_have_attribute("style", re.compile("0.7"))

    plot = plots(view).first
    view.get_by_label("Contrast").fill("2")
    assert plot.evaluate("(plot) => plot.data[0].colorscale[2][0]") == 0.25
    press(view, "Layers")
    view.locator(".ss-layers").get_by_role("button", name="Cosine similarity").click()
    assert cells(plot)[4, 2] == pytest.approx(1, abs=1e-4)
    view.get_by_text("Equation").first.click()
    expect(view.locator("code").first).to_contain_text("R[i, j]")


def test_editing_reruns_the_network_for_this_visitor_only(page, visit, server, load):
    view = ask(page, model="bidaf")
    plot, listed = plots(view).first, view.locator(".ss-edits li")
    unedited = cells(plot)
    press(view, "Edit")
    word(view, "question", 0).click()
    press(view, "Block")
    expect(listed).to_have_text(["Block “Who” in context-to-question"])
    page.mouse.click(*cell_position(plot, 3, 8))
    press(view, "Boost")
    expect(listed).to_have_count(2)
    expected = load("bidaf").ask(PASSAGE, QUESTION, edits=[Block(C2Q, 0), Boost(C2Q, 3, row=8)])
    edited = cells(plot)
    np.testing.assert_allclose(edited.T, expected.map(C2Q).weights, atol=1e-3)
    expect(view.locator(".ss-answer")).to_contain_text(expected.answer.text)
    expect(view.locator(".ss-before")).to_contain_text(f"Before the edits: “{ANSWER}”")
    press(view, "Change")
    np.testing.assert_allclose(cells(plot), edited - unedited, atol=1e-4)

    neighbour = ask(visit(server.address), model="bidaf")
    np.testing.assert_allclose(cells(plots(neighbour).first), unedited, atol=1e-4)

    press(view, "Undo")
    expect(listed).to_have_count(1)
    press(view, "Shuffle question-to-context")
    press(view, "Flatten context-to-question")
    expect(listed).to_have_count(3)
    press(view, "Reset")
    expect(listed).to_have_count(0)
    np.testing.assert_allclose(cells(plot), unedited, atol=1e-4)


def test_an_impossible_edit_says_why_and_is_dropped(page):
    view = ask(page, question="Who", model="match-lstm")
    press(view, "Edit")
    expect(view.get_by_text("Cannot be edited. It is derived")).to_be_visible()
    word(view, "question", 0).click()
    press(view, "Block")
    expect(view.get_by_role("alert")).to_contain_text("nothing to look at")
    press(view, "Flatten context-to-question")
    expect(view.locator(".ss-edits li")).to_have_text(["Flatten context-to-question"])


def test_verifying_shows_progress_and_the_librarys_verdicts(page, load):
    view = ask(page, model="bidaf")
    press(view, "Verify")
    press(view, "Test this attention")
    expect(view.locator("progress")).to_be_visible()
    expected = [
        verdict(load("bidaf"), PASSAGE, QUESTION, name) for name in (C2Q, "question_to_context")
    ]
    expect(view.locator("[data-verdict]")).to_have_text([each.label for each in expected])
    strips = view.locator(".ss-verdicts .js-plotly-plot")
    assert [cells(strip).shape for strip in strips.all()] == [(3, 8), (3, 36)]
    view.get_by_label("Shade by").select_option("integrated gradients")
    assert view.locator(".ss-question [style*=background]").count() > 0
    ask(page, question="Who built it?")
    expect(strips.first).to_be_hidden()
    press(view, "Test this attention")
    expect(view.locator(".ss-verdict").first).to_contain_text("too short to tell")


def test_exports_and_a_share_link_carry_the_edits(page, visit, server, tmp_path):
    passage = f"{PASSAGE} 🙂 {HOSTILE}"
    view = ask(page, passage, model="match-lstm-cb")
    press(view, "Edit")
    press(view, "Flatten context-to-question")
    expect(view.locator(".ss-edits li")).to_have_count(1)
    press(view, "Export and share")
    for button, start in (("SVG", b"<?xml"), ("PDF", b"%PDF"), ("PNG", b"\x89PNG")):
        assert download(page, button).path().read_bytes().startswith(start)
    exported = json.loads(download(page, "JSON").path().read_bytes())
    assert exported["attention"][0]["weights"][0] == pytest.approx([1 / 8] * 8)

    download(page, "Interactive HTML").save_as(tmp_path / "reading.html")
    offline = visit((tmp_path / "reading.html").as_uri())
    assert offline.locator(".ss-passage").text_content() == passage
    assert cells(plots(offline).first) == pytest.approx(1 / 8)
    word(offline, "question", 4).click()
    expect(offline.locator(".ss-look")).to_contain_text("“mill” looks most at")

    link = view.get_by_label("Share link").input_value()
    friend = visit(link)
    expect(friend.locator("#read-passage textarea")).to_have_value(passage)
    expect(friend.locator("#read-model").get_by_label("match-lstm-cb")).to_be_checked()
    expect(friend.locator(".ss-edits li")).to_have_text(["Flatten context-to-question"])
    friend.goto(link[:-20])
    expect(friend.locator("#LabView").get_by_role("alert")).to_contain_text("damaged")


def test_a_transformer_offers_layers_and_heads(visit, load_from_hub, tmp_path):
    expected = load_from_hub(DISTILBERT).ask(PASSAGE, QUESTION, layer=2, head=3)
    with serving(tmp_path, "--model", DISTILBERT) as (address, _):
        view = ask(visit(address), model=DISTILBERT)
        expect(view.locator("mark")).to_have_text(ANSWER)
        view.get_by_label("Layer", exact=True).select_option("2")
        view.get_by_label("Head", exact=True).select_option("3")
        expect(view.locator(".ss-map .ss-caption").first).to_contain_text("layer 2, head 3")
        np.testing.assert_allclose(cells(plots(view).first).T, expected.map(C2Q).weights, atol=1e-3)
        press(view, "Verify")
        press(view, "Test this attention")
        expect(view.get_by_role("alert")).to_contain_text("not offered")
