"""The page in Chromium, served on loopback."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from playwright.sync_api import Page

from app.web.served_models import ServedModels
from app.web.server import launch
from qa_models.data.files import read_questions
from qa_models.text.tokens import tokenize
from qa_models.viewer.services import services
from qa_models.viewer.state import State

from .harness import chromium
from .timing import Figure, at_most, seconds_of, typical

_MODEL, _LONG_PASSAGE_TOKENS = "bidaf", 16_000
_TIME_CLICK = """(label) => new Promise((done) => {
  const plot = document.querySelector('.ss-bench .ss-maps .ss-plot');
  const began = performance.now();
  plot.once('plotly_afterplot', () =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - began))));
  [...document.querySelectorAll('.ss-bench button')]
    .find((each) => (each.ariaLabel ?? each.textContent) === label).click();
})"""
_WATCH_TASKS = """() => {
  window.longestTask = 0;
  new PerformanceObserver((tasks) => {
    for (const task of tasks.getEntries()) longestTask = Math.max(longestTask, task.duration);
  }).observe({ type: 'longtask' });
}"""


@contextmanager
def _serving() -> Iterator[tuple[ServedModels, str]]:
    served = ServedModels.load([], "cpu")
    server = launch(served, "127.0.0.1", None, None)
    try:
        yield served, str(server.local_url)
    finally:
        server.close(verbose=False)


def lab(dev: Path, rounds: int = 60) -> Iterator[Figure]:
    [example] = typical(read_questions(dev).questions)
    with _serving() as (_, address), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        _open(page, address, example.passage, example.question)
        edit, floor = _edit_times(page, rounds)
        detail = f"{edit:.0f} ms against {floor:.0f}"
        yield at_most("Edit to painted heatmap, against a no-op", edit / floor, 1.3, detail)

        addresses: list[str] = []
        page.on("request", lambda request: addresses.append(request.url))
        for word in page.locator(".ss-bench .ss-passage [role=button]").all()[:20]:
            word.hover()
            word.click()
        requests = [each for each in addresses if each.startswith("http")]
        yield Figure(
            "Requests from hovering and clicking words", str(len(requests)), "0", not requests
        )


def long_passage(dev: Path, rounds: int = 5) -> Iterator[Figure]:
    """The floor is an edit of a median passage, answered by a callback that does no work."""
    questions = read_questions(dev).questions
    [example] = typical(questions)
    text = " ".join(list(dict.fromkeys(each.passage for each in questions))[:200])
    passage = text[: tokenize(text)[_LONG_PASSAGE_TOKENS - 1].end]
    with _serving() as (served, address), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        _open(page, address, example.passage, example.question)
        _, floor = _edit_times(page, rounds)
        _open(page, address, passage, example.question)
        reader, edits, library = served.reader(_MODEL), [], []
        for _ in range(rounds + 1):
            edits.append(_edit_and_undo(page))
            library.append(1000 * seconds_of(lambda: reader.ask(passage, example.question)))
        edit, asking = statistics.median(edits[1:]), statistics.median(library[1:])
    label = f"What {_LONG_PASSAGE_TOKENS:,} tokens add to an edit, against the library's time"
    detail = f"{edit:.0f} − {floor:.0f} ms against {asking:.0f}"
    yield at_most(label, (edit - floor) / asking, 2, detail)


def _open(page: Page, address: str, passage: str, question: str) -> None:
    page.goto("about:blank")
    page.goto(
        address + State(passage=passage, question=question, model=_MODEL, tool="Edit").to_link()
    )
    page.locator(".ss-bench .js-plotly-plot").wait_for()


def _edit_times(page: Page, rounds: int) -> tuple[float, float]:
    """Median milliseconds of the real callback, and of one that repeats its earlier replies."""
    real, replies = services()["view"], dict[bool, Any]()

    def repeat(request: dict[str, Any], *rest: Any) -> Any:
        is_edited = bool(request["edits"])
        if is_edited not in replies:
            replies[is_edited] = real(request, *rest)
        return replies[is_edited]

    edits, floors = [], []
    for _ in range(rounds + 1):
        edits.append(_edit_and_undo(page))
        with mock.patch.dict(services(), view=repeat):
            floors.append(_edit_and_undo(page))
    return statistics.median(edits[1:]), statistics.median(floors[1:])


def _edit_and_undo(page: Page) -> float:
    milliseconds: float = page.evaluate(_TIME_CLICK, "Flatten context-to-question")
    page.wait_for_timeout(200)
    page.evaluate(_TIME_CLICK, "Undo")
    page.wait_for_timeout(200)
    return milliseconds


def dataset(dev: Path) -> Iterator[Figure]:
    with _serving() as (_, address), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        alone = State(passage="Ann left.", question="Who left?")
        alone = alone.changed(dataset={"models": ["bidaf-plus"]})
        page.goto(address + alone.to_link())
        page.evaluate(_WATCH_TASKS)
        page.get_by_role("tab", name="Dataset").click()
        page.wait_for_timeout(4000)
        opening = page.evaluate("longestTask")
        page.evaluate("longestTask = 0")
        page.get_by_role("button", name="Your file").click()
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Open a file").click()
        chooser.value.set_files(dev)
        page.get_by_role("heading", name=f"{dev.name}: 10,570 questions").wait_for(timeout=900_000)
        page.get_by_label("Search the examples").fill("river")
        page.wait_for_timeout(2000)
        longest = page.evaluate("longestTask")
        detail = f"{longest:.0f} ms against {opening:.0f}"
        label = "Dataset tab: longest pause with all of dev, against opening the page and tab"
        yield at_most(label, longest / opening, 2, detail)
