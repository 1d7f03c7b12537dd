import re

import numpy as np
import pytest
from playwright.sync_api import expect

from qa_models.networks.model_folder import bundled_names

from ..support import ANSWER, HOSTILE, PASSAGE, QUESTION
from ..test_reader import FILLER
from .actions import ask, cell_position, cells, choose_file, open_tab, plots, press, ticks, word


def test_it_opens_answered_and_examples_are_a_click_away(page):
    view = page.locator("#LabView")
    expect(view.locator("mark")).to_have_text("Marta Okafor")
    expect(page.locator("#masthead")).to_contain_text(re.compile("Running on (CPU|GPU)"))
    page.get_by_role("combobox", name="Example").or_(
        page.get_by_role("listbox", name="Example")
    ).first.click()
    page.get_by_role("option", name="How bees share news").click()
    expect(view.locator("mark")).to_have_text("Karl von Frisch")
    page.get_by_label("Where does the bee dance?").check()
    expect(view.locator(".ss-reference")).to_have_text("Model-labelled answer: on the comb")


def test_every_model_marks_a_new_answer_and_draws_its_own_attention(page, load):
    for model in reversed(bundled_names()):
        view = ask(page, model=model)
        reading = load(model).ask(PASSAGE, QUESTION)
        expect(view.locator("mark")).to_have_text(ANSWER)
        expect(view.locator(".ss-candidate")).to_have_count(5)
        to_question, to_passage = plots(view).all()
        np.testing.assert_allclose(
            cells(to_question).T, reading.map("context_to_question").weights, atol=1e-3
        )
        np.testing.assert_allclose(
            cells(to_passage), reading.map("question_to_context").weights, atol=1e-3
        )
    assert ticks(to_question) == [token.text for token in reading.passage_tokens]
    for part in (".colorbar", ".xtitle", ".ytitle"):
        expect(to_question.locator(part)).to_be_visible()


def test_hover_links_words_and_cells_without_a_request(page):
    view = ask(page)
    page.wait_for_timeout(500)
    requests = []
    page.on("request", lambda request: "queue/join" in request.url and requests.append(request))
    word(view, "passage", 8).hover()
    light = view.locator(".ss-map .ss-light.ss-hovered:visible")
    expect(light).to_have_count(2)
    x, y = cell_position(plots(view).first, 1, 8)
    box = light.first.bounding_box()
    assert box["x"] < x < box["x"] + box["width"]
    page.mouse.move(x, y)
    expect(view.locator(".ss-words .ss-hovered")).to_have_text(["designed", "Clara"])
    expect(view.locator(".ss-tip:visible")).to_contain_text("“Clara” → “designed”")
    assert requests == []


def test_text_stays_text_and_the_right_occurrence_is_marked(page, load):
    passage = f"Zürich 🙂\u00a0\u200b\t{HOSTILE}\n\n\nParis is big. Ann lives in Paris."
    question = "Where does Ann live, <b> ${7*7}?"
    view = ask(page, passage, question)
    assert view.locator(".ss-passage").text_content() == passage
    reading = load("bidaf-plus").ask(passage, question)
    assert reading.candidates[0].start == passage.rindex("Paris")
    expect(view.locator("mark span")).to_have_attribute(
        "data-position", str(len(reading.passage_tokens) - 2)
    )
    view.get_by_role("slider", name="Part of the passage").press("Home")
    shown = ticks(plots(view).first)
    assert shown == [token.text for token in reading.passage_tokens][: len(shown)]
    assert {"<", "&", "$"} <= set(shown)
    for candidate in view.locator(".ss-candidate").all():
        candidate.click()
        assert view.locator(".ss-passage").text_content() == passage


def test_a_long_passage_opens_on_its_answer_and_the_window_moves(page):
    view = ask(page, FILLER * 120 + PASSAGE)
    expect(view.locator("mark")).to_be_in_viewport()
    shown = ticks(plots(view).first)
    assert "Voss" in shown and 30 < len(shown) < 70
    view.get_by_role("slider", name="Part of the passage").press("Home")
    expect(view.locator(".ss-range")).to_contain_text("Tokens 1–")
    view.locator(".ss-candidate").first.click()
    assert ticks(plots(view).first) == shown


def test_mistakes_name_their_cause_and_keep_the_text(page):
    for passage, question, cause in (
        ("  ", "Kept?", "passage is empty"),
        ("Kept.", "", "question is empty"),
    ):
        page.locator("#read-passage textarea").fill(passage)
        page.locator("#read-question input").fill(question)
        press(page, "Ask")
        expect(page.locator("#LabView").get_by_role("alert")).to_contain_text(cause)
        expect(page.locator("#read-passage textarea")).to_have_value(passage)
        expect(page.locator("#read-question input")).to_have_value(question)
    expect(ask(page).get_by_role("alert")).to_have_count(0)


def test_input_past_a_limit_is_refused_and_kept(capped_server, page, tmp_path):
    alert, passage = page.locator("#LabView").get_by_role("alert"), "Long words here. " * 18_000
    page.locator("#read-passage textarea").fill(passage)
    press(page, "Ask")
    expect(alert).to_contain_text("306,000 characters; the limit is 300,000")
    with (tmp_path / "huge.txt").open("w") as file:
        file.truncate(101_000_000)
    choose_file(page, "Open a text file", tmp_path / "huge.txt")
    expect(page.get_by_text(re.compile("exceed|too large", re.IGNORECASE)).first).to_be_visible()
    assert page.locator("#read-passage textarea").input_value() == passage
    expect(ask(page).locator("mark")).to_have_text(ANSWER)


def test_an_abstention_still_shows_its_best_guess_and_attention(page):
    view = ask(page, question="How many moons does Jupiter have?")
    expect(view.locator(".ss-answer")).to_contain_text("No answer found")
    expect(view.locator("mark.ss-guess")).to_be_visible()
    assert cells(plots(view).first).shape[0] == 7


def test_a_text_file_becomes_the_passage(page, tmp_path):
    (tmp_path / "passage.txt").write_text(PASSAGE, "utf-8-sig")
    choose_file(page, "Open a text file", tmp_path / "passage.txt")
    expect(page.locator("#read-passage textarea")).to_have_value(PASSAGE)


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1100, "light")])
def test_every_tab_fills_a_resized_window(visit, server, width, scheme):
    page = visit(server.address, scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    for name in ("Compare", "Dataset", "Training", "Read"):
        open_tab(page, name)
        page.wait_for_function(
            """() => {
              const plots = [...document.querySelectorAll('.js-plotly-plot')];
              const shown = plots.filter((plot) => plot.clientWidth);
              return shown.length && shown.every((plot) => plot.layout.width === plot.clientWidth);
            }"""
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        ink = "rgb(229, 231, 235)" if scheme == "dark" else "rgb(31, 41, 55)"
        expect(page.locator(".ytick text:visible").first).to_have_css("fill", ink)
