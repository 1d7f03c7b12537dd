"""Fetch SQuAD dev, against a mirror on loopback that offers the bundled examples as dev."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from benchmarks.server import free_port
from qa_models import Reader, evaluate
from qa_models.data import download
from qa_models.evaluation.results import Results
from spanscope_app.web.served_models import ServedModels
from spanscope_app.web.server import launch

from ..kinds import matcher
from ..support import EXAMPLES_FILE
from .actions import link, press

CONTENT = EXAMPLES_FILE.read_bytes()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        manner = self.server.manner
        if manner == "refuses":
            return self.send_error(503)
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        if manner == "hangs":
            return self.server.closing.wait(60)
        return self.wfile.write(CONTENT.swapcase() if manner == "corrupts" else CONTENT)


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("SPANSCOPE_SQUAD_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SPANSCOPE_CACHE", str(tmp_path))
        monkeypatch.setitem(download.CHECKSUMS, "dev-v1.1", hashlib.sha256(CONTENT).hexdigest())
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def tab(mirror, monkeypatch, load, visit):
    """With stored results for `bidaf`, and none for a wrapped function."""
    run = evaluate(EXAMPLES_FILE, load("bidaf"))
    stored = Results("Dev", run.traits, run.marks)
    monkeypatch.setattr("qa_models.viewer.studies.stored_dev_results", lambda: stored)
    readers = {"bidaf": load("bidaf"), "wrapped": Reader.wrap(matcher, name="wrapped")}
    server = launch(ServedModels("CPU", readers), "127.0.0.1", free_port(), None)
    yield visit(server.local_url + link(tab="dataset")).locator("#dataset")
    server.close(verbose=False)


def test_a_mirror_that_refuses_corrupts_hangs_and_then_succeeds(mirror, tab, tmp_path, monkeypatch):
    tab.get_by_role("button", name="List question type: when").press("Enter")
    expect(tab.locator(".ss-examples-table h3")).to_have_text("Examples: 5 questions")

    def fetch(manner):
        mirror.manner = manner
        press(tab, "Fetch SQuAD dev")

    alert = tab.get_by_role("alert")
    fetch("refuses")
    expect(alert).to_contain_text("Fetch it another way and save it as")
    expect(alert).to_be_in_viewport()
    fetch("corrupts")
    expect(alert).to_contain_text("its checksum differs")
    fetch("hangs")
    expect(tab.get_by_role("status")).to_have_text("Fetching SQuAD dev")
    press(tab, "Cancel")
    expect(tab.get_by_role("status")).to_have_text("Cancelled.")
    with monkeypatch.context() as patch:
        patch.setattr(download, "_TIMEOUT_SECONDS", 0.5)
        fetch("hangs")
        expect(alert).to_contain_text("Cannot download")
    assert not (tmp_path / "dev-v1.1.json").exists()

    fetch("succeeds")
    rows = tab.locator(".ss-examples-table tbody tr")
    expect(rows).to_have_count(5)
    expect(rows.filter(has_text="✓ 1968")).to_have_count(1)
    expect(alert).to_have_count(0)
    press(tab, "Run")
    expect(tab).to_contain_text("bidaf − wrapped")
    expect(rows.first.locator("td")).to_have_count(5)
