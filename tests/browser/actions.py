import numpy as np
from playwright.sync_api import expect

from ..support import PASSAGE, QUESTION


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).locator("visible=true").click()


def ask(page, passage=PASSAGE, question=QUESTION, model=None):
    """Returns the Read tab's view, once it shows this input."""
    page.locator("#read-passage textarea").fill(passage)
    page.locator("#read-question input").fill(question)
    view = page.locator("#LabView")
    if model:
        page.locator("#read-model").get_by_label(model, exact=True).check()
        expect(view.get_by_label(f"The layers of {model}", exact=True)).to_be_attached()
    else:
        press(page, "Ask")
    expect(view.locator(".ss-question")).to_have_text(question)
    return view


def choose_file(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value


def word(view, side, position):
    return view.locator(f".ss-{side} [data-position='{position}']")


def plots(scope):
    return scope.locator(".ss-map .js-plotly-plot")


def cells(plot):
    """What Plotly has drawn: a row for each question word."""
    expect(plot.locator(".hm image")).to_be_visible()
    return np.array(plot.evaluate("(plot) => plot.data[0].z.map((row) => [...row])"))


def ticks(plot):
    return plot.locator(".xtick text").all_text_contents()


def cell_position(plot, row, column):
    plot.scroll_into_view_if_needed()
    box, (rows, columns) = plot.locator(".nsewdrag").bounding_box(), cells(plot).shape
    across, down = (column + 0.5) / columns, (row + 0.5) / rows
    return box["x"] + across * box["width"], box["y"] + down * box["height"]
