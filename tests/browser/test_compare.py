import re

import numpy as np
import pytest
from playwright.sync_api import expect

from ..support import ANSWER, PASSAGE, QUESTION
from .actions import cell_position, cells, open_tab, plots, press, ticks


@pytest.fixture
def view(page):
    open_tab(page, "Compare")
    page.locator("#compare-passage textarea").fill(PASSAGE)
    page.locator("#compare-question input").fill(QUESTION)
    models = page.locator("#compare-models")
    models.get_by_label("match-lstm-cb").check()
    models.get_by_label("mine").uncheck()
    press(page, "Compare")
    view = page.locator("#CompareView")
    expect(view.locator(".ss-pane h3")).to_have_text(["bidaf-plus", "match-lstm-cb"])
    expect(view.locator("mark")).to_have_text([ANSWER, ANSWER])
    return view


def test_models_share_tokens_scale_hover_and_zoom(page, view):
    expect(view.locator(".ss-agreement")).to_have_text(f"They agree: “{ANSWER}”.")
    expect(view.locator(".ss-pane").first).to_contain_text(re.compile(r"\d+ ms"))
    first, first_back, second, second_back = plots(view).all()
    for pair in ((first, second), (first_back, second_back)):
        assert ticks(pair[0]) == ticks(pair[1]) != []
        assert len({plot.evaluate("(plot) => plot.data[0].zmax") for plot in pair}) == 1
    differences = view.locator(".ss-difference .js-plotly-plot")
    np.testing.assert_allclose(cells(differences.first), cells(first) - cells(second), atol=1e-6)
    labels = differences.first.locator(".colorbar [class$=tick] text:visible")
    lowest, _, highest = (float(text.replace("−", "-")) for text in labels.all_text_contents())
    assert -lowest == highest == pytest.approx(abs(cells(differences.first)).max(), rel=0.05)
    averaged = cells(first_back) - cells(second_back).mean(axis=0)
    np.testing.assert_allclose(cells(differences.last), averaged, atol=1e-6)

    page.mouse.move(*cell_position(first, 1, 6))
    expect(view.locator(".ss-passage .ss-hovered")).to_have_text(["designed", "designed"])
    page.mouse.down()
    page.mouse.move(*cell_position(first, 1, 12), steps=4)
    page.mouse.up()
    expect(second_back.locator(".xtick")).to_have_count(6)
    assert ticks(second_back) == ticks(first) == ticks(differences.first)


def test_two_questions_on_one_model_and_its_link(page, view, visit):
    page.locator("#compare-second-question input").fill("When did a fire destroy the roof?")
    page.locator("#compare-models").get_by_label("match-lstm-cb").uncheck()
    expect(view.locator("mark")).to_have_text([ANSWER, "1931"])
    expect(view.locator(".ss-agreement")).to_contain_text("They disagree")
    expect(view.locator(".ss-difference").first).to_contain_text("different words")
    friend = visit(view.get_by_label("Share link").input_value())
    expect(friend.locator("#CompareView mark")).to_have_text([ANSWER, "1931"])
    expect(friend.locator("#compare-question input")).to_have_value(QUESTION)
    press(page, "Copy from Read")
    expect(view.locator("mark")).to_have_text(["Marta Okafor"])


def test_no_model_is_a_message(page, view):
    for model in ("match-lstm-cb", "bidaf-plus"):
        page.locator("#compare-models").get_by_label(model).uncheck()
    expect(view.get_by_role("alert")).to_have_text("Choose at least one model.")
