import re

import numpy as np
import pytest
from playwright.sync_api import expect

from qa_models.model_folders.files import bundled_names

from ..support import ANSWER, FILLER, PASSAGE, QUESTION, WITH_ENCODER
from .actions import (
    C2Q,
    Q2C,
    box,
    cell,
    download,
    drawn,
    exported,
    labels,
    link,
    open_tab,
    open_tool,
    press,
    tick,
    viewer,
)

MODELS = ("bidaf", "match-lstm-cb")


@pytest.fixture
def page(visit, server):
    return visit(server.address + link(tab="compare", compared=MODELS))


def test_two_models_share_a_scale_until_each_is_given_its_own(page, load):
    view, readings = viewer(page), [load(model).ask(PASSAGE, QUESTION) for model in MODELS]
    expect(view.locator(".ss-agreement")).to_have_text(f"They agree: “{ANSWER}”.")
    expect(view.locator(".ss-group")).to_contain_text([re.compile(r"2 models.*\d+ ms")])
    expect(view.locator(".ss-passage")).to_have_text([PASSAGE])
    expect(view.locator(".ss-maps .ss-in-bar")).to_have_text(ANSWER.split())
    assert labels(page) == [token.text for token in readings[0].passage_tokens]
    box(page, "Difference").select_option("bidaf")
    first, second, difference, strips, averaged, *lower = drawn(page)
    for reading, above, below in zip(readings, (first, second), lower, strict=True):
        np.testing.assert_allclose(above.cells.T, reading.map(C2Q).weights, atol=1e-3)
        np.testing.assert_allclose(below.cells, reading.map(Q2C).weights, atol=1e-3)
    for peers in ((first, second), lower):
        top = max(each.cells.max() for each in peers)
        assert [each.scale[1] for each in peers] == pytest.approx([top, top])
    np.testing.assert_allclose(strips.cells, [each.cells.mean(axis=0) for each in lower], atol=1e-6)
    np.testing.assert_allclose(difference.cells, first.cells - second.cells, atol=1e-6)
    np.testing.assert_allclose(averaged.cells[0], np.subtract(*strips.cells), atol=1e-6)

    expect(view.locator(".ss-entries")).to_contain_text("in bidaf, and orange more in match-lstm")
    panel, place = cell(page, 2, 1, 6)
    panel.hover(position=place)
    expect(view.locator(".ss-words .ss-hovered")).to_have_text(["designed", "designed"])
    both = re.search(r"\(bidaf (.*), match-lstm-cb (.*)\)", panel.locator(".ss-tip").inner_text())
    expected = [first.cells[1, 6], second.cells[1, 6]]
    assert [*map(float, both.groups())] == pytest.approx(expected, abs=1e-3)

    press(page, "Each its own")
    assert all(each.scale[1] == pytest.approx(abs(each.cells).max()) for each in drawn(page))
    np.testing.assert_allclose(drawn(page)[3].cells.max(axis=1), 1)


def test_many_models_fit_the_first_screen_and_a_strip_opens_in_place(visit, server, tmp_path):
    models = (*sorted({*bundled_names()} - {*WITH_ENCODER, "bidaf-parse"}), "mine")
    passage = f"{PASSAGE} {FILLER}"
    address = server.address + link(passage, tab="compare", compared=models)
    view = viewer(page := visit(address, width=1280, height=800))
    expect(view.locator(".ss-chip")).to_have_count(len(models))
    for part in (".ss-chip", ".ss-strip-name"):
        expect(view.locator(part).nth(len(models) - 1)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollHeight") < 1400
    assert [each.cells.shape[0] for each in drawn(page)] == [len(models)]

    name = view.locator(".ss-strip-name", has_text="bilinear").last
    name.hover()
    before = name.bounding_box()["y"]
    name.click()
    expect(view.locator(".ss-chip[aria-expanded=true]")).to_contain_text(["bilinear"])
    assert len(drawn(page)) == 3 and name.bounding_box()["y"] == pytest.approx(before, abs=2)

    open_tool(page, "Share")
    download(page, "HTML").save_as(tmp_path / "many.html")
    offline = visit((tmp_path / "many.html").as_uri())
    for each in (page, offline):
        viewer(each).locator(".ss-chip", has_text="bidaf-plus").press("Enter")
    assert [each.scale for each in drawn(offline)] == [each.scale for each in drawn(page)]
    assert len(drawn(offline)) == 5
    open_tool(offline, "Likeness")
    expect(tables := offline.locator(".ss-likeness div:has(> table)")).to_have_count(2)
    assert tables.evaluate_all("(all) => all.every((each) => each.scrollWidth <= each.clientWidth)")


def test_likeness_is_the_correlation_and_a_number_opens_its_difference(page, load):
    open_tool(page, "Likeness")
    looks = [load(model).ask(PASSAGE, QUESTION).map(Q2C).weights.mean(axis=0) for model in MODELS]
    table = page.get_by_role("table", name="Where they look in the passage")
    press(table, f"match-lstm-cb and bidaf: {np.corrcoef(looks)[0, 1]:.2f}")
    expect(viewer(page).locator(".ss-entries")).to_contain_text("match-lstm-cb minus bidaf")


def test_a_click_on_an_answer_goes_to_it_in_its_own_passage(visit, server):
    passage = FILLER * 8 + PASSAGE
    changed = passage.replace(ANSWER, "Tom Hale")
    state = {"tab": "compare", "compared": MODELS, "second_passage": changed}
    view = viewer(visit(server.address + link(passage, **state), height=800))
    for answer in ("Tom Hale", ANSWER):
        press(view.locator(".ss-summary"), answer)
        expect(view.locator(".ss-word", has_text=answer.split()[0])).to_be_in_viewport()


def test_on_a_phone_each_colour_bar_is_beside_its_model(visit, server):
    page = visit(server.address + link(tab="compare", compared=MODELS, own_scales=True), width=390)
    entries = viewer(page).locator(".ss-entry:has(.ss-pane-name)")
    expect(entries).to_have_count(4)
    for entry in entries.all():
        row, bar = (entry.locator(f"> .ss-{part}").bounding_box() for part in ("row", "scale"))
        assert row["y"] < bar["y"] + bar["height"] / 2 < row["y"] + row["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_choices_stay_with_their_models_when_another_is_unticked(page):
    tick(page, "match-lstm")
    viewer(page).locator(".ss-chip", has_text="match-lstm-cb").click()
    box(page, "Upper map of match-lstm-cb").select_option("cosine_similarity")
    box(page, "Difference").select_option("match-lstm")
    box(page, "minus").select_option("match-lstm-cb")
    expect(viewer(page).locator(".ss-entries")).to_contain_text("of different kinds")
    tick(page, "bidaf", False)
    expect(viewer(page).locator(".ss-chip")).to_have_count(2)
    expect(box(page, "Upper map of match-lstm-cb")).to_have_value("cosine_similarity")
    expect(box(page, "Difference")).to_have_value("match-lstm")
    expect(box(page, "minus")).to_have_value("match-lstm-cb")


def test_a_second_question_or_a_changed_passage_and_their_exports(page, visit, tmp_path):
    view, answers = viewer(page), page.locator(".ss-group h4")
    box(page, "Second question").fill("When did a fire destroy the roof?")
    tick(page, "match-lstm-cb", False)
    expect(answers).to_have_text([ANSWER, "1931"])
    expect(view.locator(".ss-agreement")).to_have_text("The change alters the answer.")
    box(page, "Difference").select_option("bidaf")
    expect(view.locator(".ss-entries")).to_contain_text("questions have different words")

    box(page, "Second question").fill("")
    press(page, "Change the passage")
    expect(box(page, "Changed passage")).to_have_value(PASSAGE)
    box(page, "Changed passage").fill(PASSAGE.replace(ANSWER, "Tom Hale"))
    press(page, "Ask")
    expect(answers).to_have_text([ANSWER, "Tom Hale"])
    expect(view.locator(".ss-maps .ss-panel")).to_have_count(2)
    record = exported(page)
    assert record["readings"]["bidaf (changed)"]["answer"]["text"] == "Tom Hale"
    assert download(page, "PNG").path().read_bytes().startswith(b"\x89PNG")
    download(page, "HTML").save_as(tmp_path / "compare.html")
    for other in (box(page, "Share link").input_value(), (tmp_path / "compare.html").as_uri()):
        for theirs, ours in zip(drawn(visit(other)), drawn(page), strict=True):
            np.testing.assert_allclose(theirs.cells, ours.cells, atol=1e-5)
    box(page, "Changed passage").fill(f"{PASSAGE} Bees like flowers.")
    press(page, "Ask")
    expect(view.locator(".ss-maps .ss-panel")).to_have_count(1)
    expect(view.locator(".ss-passage").first.locator(".ss-in-bar").first).to_have_text("Clara")
    press(page, "Drop the change")
    expect(answers).to_have_text([ANSWER])


def test_read_shares_the_text_and_the_expected_answer_outlasts_a_tick(visit, server):
    state = {"expected": {"text": "1887", "start": PASSAGE.index("1887")}, "compared": MODELS}
    page = visit(server.address + link(edits=({"kind": "flatten", "target": Q2C},), **state))
    open_tab(page, "Compare")
    expect(viewer(page).locator(".ss-summary")).to_contain_text("Compare leaves out the edits")
    tick(page, "bilinear")
    expect(viewer(page).locator(".ss-chip")).to_have_count(3)
    expect(page.locator(".ss-reference")).to_have_text("Expected answer: 1887")
    page.locator(".ss-models summary:visible").click()
    press(page, "All")
    expect(viewer(page).locator(".ss-chip", has_text="bidaf-qrnn")).to_be_attached()
    press(page, "None")
    expect(page.get_by_role("alert")).to_have_text("Choose at least one model.")
    open_tab(page, "Read")
    expect(viewer(page).locator("mark")).to_have_text(ANSWER)
