import json
from typing import NamedTuple

import numpy as np
from playwright.sync_api import expect

from qa_models.viewer.links import link_of
from qa_models.viewer.state import State

from ..support import PASSAGE, QUESTION

# A name for loopback that browsers do not count as secure.
CLASSROOM = "classroom.test"
C2Q, Q2C = "context_to_question", "question_to_context"
_DRAWN = """(maps) => [...maps.querySelectorAll('.js-plotly-plot')].flatMap((plot) => {
  const heatmaps = [];
  for (const { meta, z, zmin, zmax } of plot.data) {
    const heatmap = (heatmaps[meta.heatmap] ??= { rows: z.map(() => []), scale: [zmin, zmax] });
    z.forEach((row, index) => heatmap.rows[index].push(...row));
  }
  return heatmaps;
})"""
_CELL = """(plot, [heatmap, row, column]) => {
  const holds = ({ meta }) => meta.heatmap === heatmap && meta.start <= column;
  const { x, y, meta } = plot.data.findLast(holds);
  const middle = (edges, index) => (edges[index] + edges[index + 1]) / 2;
  return { x: middle(x, column - meta.start), y: middle(y, row) };
}"""


class Drawn(NamedTuple):
    cells: np.ndarray
    scale: list[float]


def viewer(page):
    """Once it shows the latest state."""
    view = page.locator(".ss-viewer:visible")
    expect(view).to_have_attribute("aria-busy", "false")
    return view


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).locator("visible=true").click()


def box(page, label):
    return page.get_by_label(label, exact=True).locator("visible=true")


def tick(scope, model, checked=True):
    """In the folded list of models."""
    summary = scope.locator(".ss-models summary:visible")
    summary.click()
    box(scope, model).set_checked(checked)
    summary.press("Escape")


def ask(page, passage=PASSAGE, question=QUESTION, model="bidaf"):
    box(page, "Passage").fill(passage)
    box(page, "Question").fill(question)
    if model:
        box(page, "Model").select_option(model)
    press(page, "Ask")
    return viewer(page)


def link(passage=PASSAGE, question=QUESTION, model="bidaf", **state):
    """As an earlier release's, it also holds what is off show."""
    fields = {"passage": passage, "question": question, "model": model, **state}
    return link_of(fields)


def choose_file(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value


def open_tool(page, name):
    toggle = viewer(page).locator(".ss-toolbar").get_by_role("button", name=name)
    if toggle.get_attribute("aria-expanded") == "false":
        toggle.click()
    return page.locator(f".ss-tool[aria-label='{name}']")


def expect_findings(scope, verdicts, **patience):
    words = {True: "Yes", False: "No", None: "Can’t tell"}
    for finding in ("needed", "points"):
        expected = [words[getattr(each, finding)] for each in verdicts]
        expect(scope.locator(f"[data-{finding}]")).to_have_text(expected, **patience)


def exported(page):
    open_tool(page, "Share")
    return json.loads(download(page, "JSON").path().read_bytes())


def word(view, side, position):
    return view.locator(f".ss-{side} [data-position='{position}']")


def drawn(page, card=".ss-maps"):
    """The heatmaps that Plotly has drawn, with their lines joined."""
    maps = viewer(page).locator(card)
    expect(maps.locator(".hm image").first).to_be_visible()
    return [Drawn(np.array(each["rows"], float), each["scale"]) for each in maps.evaluate(_DRAWN)]


def labels(page):
    return viewer(page).locator(".ss-maps .ss-word").all_text_contents()


def cell(page, heatmap, row, column):
    """The heatmaps, and a cell's place in them, for `hover`, `click` or `tap`."""
    panel = viewer(page).locator(".ss-maps .ss-panel").first
    return panel, panel.locator(".js-plotly-plot").evaluate(_CELL, [heatmap, row, column])


def address_state(page):
    """The whole state, once the address bar holds what is on show of it, and no more."""
    for _ in range(200):
        fragment, kept = page.evaluate("[location.hash, sessionStorage.state]")
        state = kept and State.from_dict(json.loads(kept))
        if fragment and state and State.from_link(fragment) == state.shown():
            return state
        page.wait_for_timeout(50)
    raise AssertionError("The address never took the page's state.")


def guide(page):
    return page.locator(".ss-guide")
