import re

import numpy as np
import pytest
from playwright.sync_api import expect

from qa_models.model_folders.files import bundled_names

from ..support import ANSWER, FILLER, HOSTILE, PASSAGE, QUESTION
from .actions import (
    C2Q,
    Q2C,
    ask,
    box,
    cell,
    choose_file,
    drawn,
    labels,
    link,
    open_tab,
    open_tool,
    press,
    viewer,
    word,
)

LEADING = "bidaf-plus", "bidaf", "match-lstm-cb"
OFFERED = "flan-t5-small", "distilbert", "tinyroberta"
_CLIPPED = "(words) => words.filter((word) => word.scrollWidth > word.clientWidth).length"


def test_it_opens_on_the_picture_and_examples_load_by_keyboard(visit, server):
    page = visit(server.address, 1280, height=720)
    view = viewer(page)
    expect(view.locator("mark")).to_have_text("Marta Okafor")
    expect(page.locator(".ss-masthead")).to_contain_text(re.compile("Running on (CPU|GPU)"))
    for part in (".ss-answer", ".ss-legend", ".ss-maps .ss-panel"):
        expect(view.locator(part)).to_be_in_viewport(ratio=1)
    # A full question-to-context matrix must fit as well.
    box(page, "Model").select_option("match-lstm-cb")
    assert len(drawn(page)[1].cells) == 5
    expect(view.locator(".ss-maps .ss-panel")).to_be_in_viewport(ratio=0.97)

    box(page, "Example").press("ArrowDown")
    expect(box(page, "Passage")).to_have_value(re.compile("When a honey bee"))
    expect(box(page, "Example")).to_be_focused()
    press(page, "Where does the bee dance?")
    expected = "Expected answer: on the comb (set by AI)"
    expect(view.locator(".ss-reference")).to_have_text(expected)
    ask(page)
    expect(page.locator(".ss-examples button")).to_have_count(0)
    expect(view.locator(".ss-reference")).to_have_count(0)


def test_the_menu_leads_with_a_few_models_and_unfolds_the_rest(page):
    menu = box(page, "Model")
    offered = menu.locator("option:enabled:not([hidden] *)")
    lines = [re.compile(rf"^{name} · .+ · scores \d\d of 100$") for name in LEADING]
    own, hub = re.compile("^mine · "), [re.compile(f"^{name} · ") for name in OFFERED]
    expect(offered).to_have_text([own, *lines, *hub, "More models (9)…"])
    menu.select_option(label="More models (9)…")
    expect(offered).to_have_count(len(["mine", *bundled_names(), *OFFERED]))
    expect(menu).to_have_value("bidaf-plus")


def test_without_the_best_reader_one_line_says_how_to_get_it(page):
    advice = re.compile("bidaf-context is unavailable.*HF_HUB_OFFLINE.*bidaf-plus")
    expect(box(page, "Model")).to_have_value("bidaf-plus")
    expect(page.locator(".ss-advice")).to_have_text(advice)
    expect(page.locator("optgroup[label=BiDAF] option[value=bidaf-context]")).to_have_text(advice)
    box(page, "Model").select_option("bidaf-context")
    expect(page.get_by_role("alert")).to_have_text(advice)
    page.go_back()
    expect(viewer(page).locator("mark")).to_have_text("Marta Okafor")


def test_every_model_marks_a_new_answer_and_draws_its_own_attention(page, load):
    viewer(page)
    ready = box(page, "Model").locator("option", has_text="of 100")
    served = ready.evaluate_all("(options) => options.map((option) => option.value)")
    assert {"bidaf", "bilinear"} <= set(served)
    for model in set(bundled_names()) & set(served):
        view, reading = ask(page, model=model), load(model).ask(PASSAGE, QUESTION)
        expect(view.locator("mark")).to_have_text(ANSWER)
        upper, lower = drawn(page)
        np.testing.assert_allclose(upper.cells.T, reading.map(C2Q).weights, atol=1e-3)
        np.testing.assert_allclose(lower.cells, reading.map(Q2C).weights, atol=1e-3)
        candidates = view.locator(".ss-candidate:not(.ss-rounds *) > :first-child")
        rivals = candidates.all_text_contents()[1:]
        assert rivals and not any("Voss" in text for text in rivals)
    rows = view.locator(".ss-row-label").all_text_contents()
    assert {token.text for token in reading.question_tokens} <= set(rows)
    expect(view.locator(".ss-scale")).to_have_count(2)
    expect(view.get_by_title("need not add up to 100%")).to_have_text("Top answers")


@pytest.mark.parametrize("width", [390, 1280])
def test_150_tokens_are_seen_whole_with_every_word_labelled(visit, server, load, width):
    passage = " ".join([PASSAGE] * 4) + " Its counterrevolutionary wheel still turns."
    tokens = load("bidaf").ask(passage, QUESTION).passage_tokens
    assert len(tokens) == 150
    page = visit(server.address + link(passage), width)
    assert labels(page) == [token.text for token in tokens]
    assert viewer(page).locator(".ss-maps .ss-word").evaluate_all(_CLIPPED) == 0
    expect(page.locator(".ss-overview:visible")).to_have_count(0)


def test_hover_links_words_and_cells_without_a_request(page, load):
    view, requests = ask(page), []
    page.on("request", lambda request: requests.append(request.url))
    score, place = cell(page, 0, 1, 8)
    word(view, "passage", 8).hover()
    light, origin = view.locator(".ss-light.ss-hovered").bounding_box(), score.bounding_box()
    assert light["x"] < origin["x"] + place["x"] < light["x"] + light["width"]
    score.hover(position=place)
    expect(view.locator(".ss-words .ss-hovered")).to_have_text(["designed", "Clara"])
    weight = load("bidaf").ask(PASSAGE, QUESTION).map(C2Q).weights[8, 1]
    expect(view.locator(".ss-tip:visible")).to_have_text(f"“Clara” → “designed”: {weight:.3f}")
    score.press("ArrowRight")
    expect(view.locator(".ss-tip:visible")).to_contain_text("“Voss” → “designed”")
    assert not [url for url in requests if url.startswith("http")]


def test_on_a_phone_asking_shows_the_answer_and_a_tap_a_value(visit, server):
    page = visit(server.address, 390, height=500, has_touch=True, is_mobile=True)
    view = ask(page)
    expect(view.locator(".ss-answer")).to_be_in_viewport(ratio=1)
    expect(view.locator("mark")).to_be_in_viewport()
    score, place = cell(page, 0, 0, 8)
    score.tap(position=place)
    expect(view.locator(".ss-tip:visible")).to_contain_text("“Clara” → “Who”: 0.")


def test_text_stays_text_and_the_right_occurrence_is_marked(page, load):
    passage = f"Zürich 🙂\u00a0\u200b\t{HOSTILE}\n\n\nParis is big. Ann lives in Paris."
    question = "Where does Ann live, <b> ${7*7}?"
    view = ask(page, passage, question, "bidaf-plus")
    assert view.locator(".ss-passage").text_content() == passage
    reading = load("bidaf-plus").ask(passage, question)
    assert reading.candidates[0].start == passage.rindex("Paris")
    position = str(len(reading.passage_tokens) - 2)
    expect(view.locator("mark span")).to_have_attribute("data-position", position)
    assert labels(page) == [token.text for token in reading.passage_tokens]
    for candidate in view.locator(".ss-candidate").all():
        candidate.click()
        assert view.locator(".ss-passage").text_content() == passage


def test_a_long_passage_follows_its_answer_until_the_window_is_moved(page):
    passage = FILLER * 120 + PASSAGE
    view = ask(page, passage)
    expect(view.locator("mark")).to_be_in_viewport()
    assert view.locator(".ss-passage").text_content() == passage
    assert "Voss" in labels(page) and len(labels(page)) == 200
    view.get_by_role("slider", name="Part of the passage").press("Home")
    expect(view.locator(".ss-range")).to_contain_text("Tokens 1–200")
    assert "Voss" not in labels(page)
    view.locator("mark span").first.click()
    assert "Voss" in labels(page)
    view.get_by_role("slider", name="Part of the passage").press("Home")
    press(open_tool(page, "Edit"), "Flatten question-to-context")
    expect(view.locator(".ss-edits li")).to_have_count(1)
    expect(viewer(page).locator(".ss-range")).to_contain_text("Tokens 1–200")
    view.locator("mark span").first.click()
    marked = view.locator(".ss-maps .ss-in-answer")
    expect(marked).to_have_text(view.locator("mark [role=button]").all_text_contents())


def test_mistakes_name_their_cause_keep_the_text_and_hide_old_results(page):
    for passage, question, cause in (
        ("  ", "Kept?", "passage is empty"),
        ("Kept.", "", "question is empty"),
    ):
        view = ask(page, passage, question)
        expect(view.get_by_role("alert")).to_contain_text(cause)
        expect(view.locator(".ss-answer")).to_be_hidden()
        expect(box(page, "Passage")).to_have_value(passage)
        expect(box(page, "Question")).to_have_value(question)
    expect(ask(page).get_by_role("alert")).to_have_count(0)
    assert len(drawn(page)) == 2


def test_input_past_a_limit_is_refused_and_kept(capped_server, page, tmp_path):
    passage = "Long words here. " * 18_000
    view = ask(page, passage)
    expect(view.get_by_role("alert")).to_contain_text("306,000 characters; the limit is 300,000")
    with (tmp_path / "huge.txt").open("w") as file:
        file.truncate(101_000_000)
    choose_file(page, "Open files", tmp_path / "huge.txt")
    expect(page.locator(".ss-form").get_by_role("alert")).to_contain_text("limit of 100 MB")
    assert box(page, "Passage").input_value() == passage
    expect(ask(page).locator("mark")).to_have_text(ANSWER)


def test_an_abstention_still_shows_its_best_guess_and_attention(page):
    view = ask(page, question="How many moons does Jupiter have?", model="bidaf-plus")
    expect(view.locator(".ss-answer")).to_contain_text("No answer found")
    expect(view.locator("mark.ss-guess")).to_be_visible()
    assert len(drawn(page)[0].cells) == 7


def test_a_good_file_after_a_bad_one_is_asked_and_keeps_its_edits(page, tmp_path):
    (tmp_path / "bad.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (tmp_path / "good.txt").write_bytes(f"A mill.\r\n{PASSAGE}".encode("utf-8-sig"))
    view = ask(page, "Bo built it.")
    choose_file(page, "Open files", tmp_path / "bad.png")
    expect(page.get_by_role("alert")).to_contain_text("bad.png")
    choose_file(page, "Open files", tmp_path / "good.txt")
    expect(view.locator("mark")).to_have_text(ANSWER)
    expect(page.get_by_role("alert")).to_have_count(0)
    press(open_tool(page, "Edit"), "Flatten question-to-context")
    press(page, "Ask")
    expect(viewer(page).locator(".ss-edits li")).to_have_count(1)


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
    palest = page.locator(".ss-maps .js-plotly-plot").first.evaluate("(p) => p.data[0].colorscale")
    assert palest[0][1] == ("#151e30" if scheme == "dark" else "#f3f7fb")
