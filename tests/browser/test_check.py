"""The finding follows the answer, and goes wherever the answer does."""

import pytest
from playwright.sync_api import expect

from benchmarks.server import free_port
from qa_models import Checker
from qa_models.errors import ModelError
from qa_models.support import hub
from spanscope_app.web.served_models import ServedModels
from spanscope_app.web.server import launch

from ..support import KILN
from .actions import ask, download, drawn, exported, link, open_tab, open_tool, press, viewer

RUNS, UNANSWERED = "Who runs the pottery?", "Who built the kiln?"


@pytest.fixture
def served(load):
    served = ServedModels("CPU", {name: load(name) for name in ("bidaf", "bidaf-plus")})
    served.await_checker(Checker(download=False), may_download=True)
    server = launch(served, "127.0.0.1", free_port(), None)
    yield served, server.local_url
    server.close(verbose=False)


def no_network(*_, **__):
    raise ModelError("There is no network.")


def test_the_finding_follows_the_answer_everywhere(visit, served, tmp_path, monkeypatch):
    served, address = served
    page = visit(address + link(KILN, UNANSWERED, compared=["bidaf", "bidaf-plus"]))
    view = viewer(page)
    headline, line = view.locator(".ss-unsaid"), view.locator(".ss-check")
    answer = view.locator(".ss-answer strong")
    expect(line).to_have_text("Getting the checker…")
    guess = answer.inner_text()
    with monkeypatch.context() as offline:
        offline.setattr(hub, "cached", lambda *_: None)
        offline.setattr(hub, "fetch", no_network)
        served.fetch_awaited()
        expect(line).to_contain_text("This answer is unchecked.")
        press(view, "Get the checker (326 MB download)")
        expect(line).to_have_text("This answer is unchecked. There is no network.")
    press(view, "Try again")

    expect(headline).to_have_text("The passage does not say")
    expect(view.locator(".ss-guessed")).to_contain_text(guess)
    expect(view.locator(".ss-passage mark")).to_have_class("ss-guess")
    expect(view.get_by_role("heading", name="Top guesses")).to_be_visible()
    assert len(drawn(page)) == 2
    line.get_by_text("Checked by tinyroberta").click()
    expect(line.locator("blockquote")).to_contain_text("The kiln is fired")
    assert exported(page)["check"]["finding"] == "not said"
    assert "The passage does not say." in download(page, "SVG").path().read_text("utf-8")
    download(page, "HTML").save_as(file := tmp_path / "shared.html")
    expect(visit(file.as_uri()).locator(".ss-unsaid")).to_have_text("The passage does not say")

    open_tool(page, "Edit").get_by_role("button", name="Shuffle").last.click()
    expect(answer).to_be_visible()
    expect(line).to_have_attribute("data-finding", "not said")
    expect(headline).to_be_hidden()

    open_tab(page, "Compare")
    expect(headline).to_have_text("The passage does not say")
    expect(view.locator(".ss-group h4").first).not_to_have_text("No answer found")
    open_tab(page, "Read")

    ask(page, KILN, RUNS)
    expect(line).to_contain_text("Supported by sentence 1.")
    expect(headline).to_be_hidden()
