"""The page in Chromium, served on loopback."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

from playwright.sync_api import Page

from app.web import read_tab
from app.web.inquiry import Inquiry
from app.web.server import launch
from app.web.shelf import Shelf
from qa_models.data.files import read_questions

from .harness import chromium
from .timing import Figure, at_most, typical

_TIME_CLICK = """(label) => new Promise((done) => {
  const plot = document.querySelector('#LabView .ss-map .ss-plot');
  const began = performance.now();
  plot.once('plotly_afterplot', () =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - began))));
  [...document.querySelectorAll('#LabView button')]
    .find((each) => (each.ariaLabel ?? each.textContent) === label).click();
})"""
_WATCH_TASKS = """() => {
  window.longestTask = 0;
  new PerformanceObserver((tasks) => {
    for (const task of tasks.getEntries()) longestTask = Math.max(longestTask, task.duration);
  }).observe({ type: 'longtask' });
}"""


@contextmanager
def _serving() -> Iterator[tuple[Shelf, str]]:
    shelf = Shelf.load([], "cpu")
    server = launch(shelf, "127.0.0.1", None, None)
    try:
        yield shelf, str(server.local_url)
    finally:
        server.close(verbose=False)


def lab(dev: Path) -> Iterator[Figure]:
    [example] = typical(read_questions(dev).questions)
    link = Inquiry(example.passage, example.question, ("bidaf",)).to_link()
    with _serving() as (shelf, address), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.goto(address + link)
        page.locator("#LabView .ss-question", has_text=example.question.strip()).wait_for()
        page.get_by_role("button", name="Edit", exact=True).click()
        real = read_tab.lab_data
        remembered = cache(lambda inquiry: real(shelf, inquiry))
        times: dict[str, list[float]] = {"real": [], "no-op": []}
        for _ in range(12):
            times["real"].append(_edit_and_undo(page))
            with mock.patch.object(read_tab, "lab_data", lambda _, inquiry: remembered(inquiry)):
                times["no-op"].append(_edit_and_undo(page))
        edit, floor = (statistics.median(each[1:]) for each in times.values())
        detail = f"{edit:.0f} ms against {floor:.0f}"
        yield at_most("Edit to painted heatmap, against a no-op", edit / floor, 2, detail)

        addresses: list[str] = []
        page.on("request", lambda request: addresses.append(request.url))
        for word in page.locator("#LabView .ss-passage span").all()[:20]:
            word.hover()
            word.click()
        requests = [each for each in addresses if each.startswith("http")]
        yield Figure(
            "Requests from hovering and clicking words", str(len(requests)), "0", not requests
        )


def _edit_and_undo(page: Page) -> float:
    milliseconds: float = page.evaluate(_TIME_CLICK, "Flatten context-to-question")
    page.wait_for_timeout(200)
    page.evaluate(_TIME_CLICK, "Undo")
    page.wait_for_timeout(200)
    return milliseconds


def dataset(dev: Path) -> Iterator[Figure]:
    with _serving() as (_, address), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.goto(address)
        page.evaluate(_WATCH_TASKS)
        page.get_by_role("tab", name="Dataset").click()
        page.locator("#dataset-models").get_by_label("match-lstm-cb").uncheck()
        page.wait_for_timeout(4000)
        opening = page.evaluate("longestTask")
        page.evaluate("longestTask = 0")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Open a file").click()
        chooser.value.set_files(dev)
        page.get_by_role("heading", name=f"{dev.name}: 10,570 listed").wait_for(timeout=900_000)
        page.get_by_label("Search the examples").fill("river")
        page.wait_for_timeout(2000)
        longest = page.evaluate("longestTask")
        detail = f"{longest:.0f} ms against {opening:.0f}"
        label = "Dataset tab: longest pause with all of dev, against opening the page and tab"
        yield at_most(label, longest / opening, 2, detail)
