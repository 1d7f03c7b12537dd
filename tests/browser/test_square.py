"""The whole attention on the page, in an exported file and in an offline lesson."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.tiny_writers import writer
from qa_models.explain import Block, Cut, self_attention
from qa_models.support.progress import no_progress
from qa_models.viewer.lessons.lesson import parse_lesson
from qa_models.viewer.lessons.offline import offline_lesson
from qa_models.viewer.models import Models

from ..kinds import letter_reader
from ..support import DISTILBERT, FILLER, PASSAGE, QUESTION
from .actions import ask, box, download, drawn, link, open_tool, press, viewer

ASKED, SELF = (PASSAGE, QUESTION), "self_attention"
_PLACE = """(plot, [row, column]) => {
  const { xaxis, yaxis } = plot._fullLayout;
  return { x: xaxis._offset + xaxis.l2p(column), y: yaxis._offset + yaxis.l2p(row) };
}"""


def card(page):
    shown = viewer(page).locator(".ss-square")
    expect(shown).to_have_attribute("aria-busy", "false")
    return shown


def choose_head(page, layer, head):
    card(page).locator(f"[data-head='{layer} {head}']").click()


def assert_drawn(page, expected, atol=1e-4):
    plot = card(page).locator(".ss-square-plot")
    z = np.array(plot.evaluate("plot => plot.data[0].z"), float)
    np.testing.assert_allclose(np.nan_to_num(z), expected, atol=atol)
    return z


def work_out(page, row, column):
    """Each step's name and number, after a click on the cell."""
    plot = card(page).locator(".ss-square-plot")
    plot.hover(position=plot.evaluate(_PLACE, [row, column]))
    expect(card(page).locator(".ss-square-look")).to_contain_text("→")
    page.mouse.down()
    page.mouse.up()
    lines = card(page).locator(".ss-square-steps tr")
    expect(lines.last).to_be_visible()
    cells = lines.evaluate_all("all => all.map(({cells}) => [...cells].map((c) => c.textContent))")
    return {name: float(value.replace("−", "-")) for name, _, value in cells if value}


def test_a_lecturer_goes_from_every_head_to_one_cell_and_edits_it(visit, address, load, tmp_path):
    reader, page = load(DISTILBERT), visit(address + link(model=DISTILBERT))
    whole = self_attention(reader, *ASKED)
    expect(page.locator(".ss-square")).to_be_hidden()
    open_tool(page, "Heads")
    pictures, frame = card(page).locator("[data-head]"), whole.to_frame()
    expect(pictures).to_have_count(72)
    box(page, "Sort by").select_option("previous")
    best = frame.loc[frame.previous.idxmax()]
    expect(pictures.first).to_have_attribute("data-head", f"{best.layer} {best['head']}")
    box(page, "Only heads with this habit").check()
    expect(pictures).to_have_count(int(frame.looks_at.str.contains("previous").sum()))
    box(page, "Sort by").select_option(index=0)

    choose_head(page, 5, 2)
    expect(card(page).locator(".ss-habits tbody tr")).to_have_count(9)
    choose_head(page, 2, 6)
    assert_drawn(page, whole.weights(2, 6))
    row, column = (at for at, piece in enumerate(whole.pieces) if piece == "designed")
    steps = work_out(page, row, column)
    product = whole.queries(2, 6)[row] @ whole.keys(2, 6)[column]
    assert steps["Sum"] == pytest.approx(product, abs=2e-3)
    assert steps["Softmax"] == pytest.approx(whole.weights(2, 6)[row, column], abs=1e-3)

    press(card(page), "Block this cell")
    edits = [Block(SELF, column, row, layer=2, head=6)]
    expect(card(page).locator(".ss-edits")).to_contain_text("layer 2, head 6")
    assert_drawn(page, self_attention(reader, *ASKED, edits=edits).weights(2, 6))
    press(card(page), "every layer and head")
    press(card(page), "Cut its row")
    edited = self_attention(reader, *ASKED, edits=[*edits, Cut(SELF, row=row)])
    expect(card(page).locator(".ss-edits li").last).to_contain_text("every layer and head")
    box(page, "Merge pieces into words").check()
    press(card(page), "Weight × value size")
    shown = edited.weights(2, 6, words=True, by_value=True)
    assert_drawn(page, shown, 1e-3)

    open_tool(page, "Share")
    record = json.loads(download(page, "JSON").path().read_bytes())
    np.testing.assert_allclose(record["square"]["values"], shown, atol=1e-3)
    download(page, "HTML").save_as(tmp_path / "square.html")
    page.reload()
    assert_drawn(page, shown, 1e-3)

    ask(page, FILLER * 40 + PASSAGE, "", model=None)
    expect(card(page)).to_contain_text("reads the text alone")
    box(page, "Window").press("End")
    expect(card(page).locator(".ss-square-text")).to_contain_text("Fenwick")
    ask(page, PASSAGE, QUESTION, "bidaf")
    expect(page.locator(".ss-square")).to_be_hidden()
    assert drawn(page)

    page.goto((tmp_path / "square.html").as_uri())
    assert_drawn(page, shown, 1e-3)
    press(card(page), "Rollout")
    box(page, "Merge pieces into words").uncheck()
    assert_drawn(page, edited.rollout(2))


def test_an_offline_lesson_works_out_a_capped_triangle_and_edits_a_new_axis(visit, tmp_path):
    readers = {"gemma2": writer("gemma2"), "letters": letter_reader()}
    steps = f"""## Alone\n```toml\nmodel = "gemma2"\npassage = "{PASSAGE[:40]}"\nquestion = ""
square = {{ layer = 2, head = 3 }}\n```
## Letters\n```toml\nmodel = "letters"\nquestion = "Who?"\ntool = "Edit"
maps = {{ letters = ["spelling", ""] }}\n```"""
    content = offline_lesson(parse_lesson("a.md", steps), Models(readers.get), no_progress)
    (path := tmp_path / "lesson.html").write_bytes(content)
    page, whole = visit(path.as_uri()), self_attention(readers["gemma2"], PASSAGE[:40])
    z = assert_drawn(page, whole.weights(2, 3))
    assert (np.isnan(z) == (np.triu(np.ones_like(z), 1) > 0)).all()
    worked = work_out(page, 6, 2)
    assert worked["Cap"] == pytest.approx(2 * np.tanh(worked["Scaling"] / 2), abs=2e-3)
    assert worked["Softmax"] == pytest.approx(whole.weights(2, 3)[6, 2], abs=1e-3)
    expect(card(page)).to_contain_text("Heads 3 to 4 share these keys")
    expect(card(page).locator("[data-head='1 1']")).to_have_attribute("aria-disabled", "true")
    press(card(page), "Cut the square")
    expect(card(page).locator("h4").first).to_contain_text("cut")
    assert_drawn(page, 0 * whole.weights(2, 3))

    page.goto(f"{path.as_uri()}#2")
    expect(viewer(page).locator(".ss-row-label").first).to_have_text("W")
    press(page.locator(".ss-tool:visible"), "Flatten spelling")
    expect(viewer(page).locator(".ss-edits")).to_have_text("Flatten spelling")
    np.testing.assert_allclose(drawn(page)[0].cells, 0.25, atol=1e-4)
