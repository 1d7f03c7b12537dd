"""Readings in real JupyterLab, with every outside host blocked."""

import json
import os
import subprocess
import sys
import time

import httpx
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from benchmarks.server import free_port
from qa_models.explain import Flatten, verdict

from ..support import ANSWER, HOSTILE, PASSAGE, QUESTION
from .actions import C2Q, Q2C, expect_findings, press

PATIENCE = {"timeout": 240_000}
CELLS = (
    f"from qa_models import Reader\nreader = Reader.load('bidaf')\n"
    f"view = reader.ask({PASSAGE!r}, {QUESTION!r}).view()\nview",
    f"reader.ask({f'{PASSAGE} {HOSTILE}'!r}, 'When did a fire destroy the roof?')",
    "print('edits on show:', len(view.reading.edits))",
)
_ALL_CELLS_DRAWN = {"windowingMode": "none"}


@pytest.fixture
def lab(tmp_path):
    """The address of two.ipynb, on a server that uses none of the developer's settings."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = new_notebook(cells=[*map(new_code_cell, CELLS)], metadata=kernel)
    nbformat.write(notebook, tmp_path / "two.ipynb")
    settings = tmp_path / "config/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text(json.dumps(_ALL_CELLS_DRAWN))
    port, token = free_port(), os.urandom(16).hex()
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", f"--port={port}", "--expose-app-in-browser"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    own = {f"JUPYTER_{kind.upper()}_DIR": str(tmp_path / kind) for kind in ("config", "data")}
    environment = os.environ | own | {"JUPYTER_TOKEN": token}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            while not _answers(f"http://127.0.0.1:{port}/api"):
                assert server.poll() is None, "JupyterLab did not start."
                time.sleep(0.3)
            yield f"http://127.0.0.1:{port}/lab/tree/two.ipynb?token={token}"
        finally:
            # Its own shutdown can hang after a kernel's. Kernels end when their parent does.
            server.kill()


def _answers(address):
    try:
        return httpx.get(address).is_success
    except httpx.TransportError:
        return False


def command(page, name):
    page.evaluate("(name) => jupyterapp.commands.execute(name).then(() => {})", name)


def test_two_viewers_work_apart_and_leave_pictures_behind(lab, browser, load, tmp_path):
    with browser.new_page(viewport={"width": 1500, "height": 1400}) as page:
        page.set_default_timeout(PATIENCE["timeout"])
        faults = []
        page.on("pageerror", lambda error: "spanscope" in error.stack and faults.append(error))
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
        command(page, "notebook:run-all-cells")
        viewers, pictures = page.locator(".ss-viewer"), page.get_by_alt_text("Attention heatmaps")
        first, second = viewers.first, viewers.nth(1)
        expect(first.locator(".ss-answer")).to_contain_text(ANSWER, **PATIENCE)
        expect(second.locator(".ss-answer")).to_contain_text("1931", **PATIENCE)
        expect(second.locator(".ss-passage")).to_contain_text(HOSTILE)
        expect(second.locator(".hm image").first).to_be_visible()
        expect(pictures.locator("visible=true")).to_have_count(0)

        press(first, "Edit")
        press(first, "Flatten context-to-question")
        flat = load("bidaf").ask(PASSAGE, QUESTION, edits=[Flatten(C2Q)]).answer
        expect(first.locator(".ss-before")).to_contain_text(ANSWER)
        expect(first.locator(".ss-answer")).to_contain_text(flat.text)
        expect(second.locator(".ss-before")).to_have_count(0)
        page.locator(".jp-InputPrompt").nth(2).click()
        command(page, "notebook:run-cell")
        expect(page.get_by_text("edits on show: 1")).to_be_visible(**PATIENCE)
        press(first, "Reset")
        press(first, "Test attention")
        press(first, "Test this attention")
        verdicts = [verdict(load("bidaf"), PASSAGE, QUESTION, name) for name in (C2Q, Q2C)]
        expect_findings(first, verdicts, **PATIENCE)

        command(page, "docmanager:save")
        command(page, "kernelmenu:shutdown")
        page.reload()
        expect(pictures.locator("visible=true")).to_have_count(2, **PATIENCE)
        assert faults == []
    assert (tmp_path / "two.ipynb").stat().st_size < 600_000
