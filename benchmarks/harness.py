"""A browser and visitors for a local server. The tests use them too."""

import base64
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPResponse
from typing import Any
from urllib.request import Request, urlopen

from playwright.sync_api import Browser, Playwright, sync_playwright

_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def find_chromium() -> str | None:
    # The headless shell is the same engine without the browser's own windows, and costs less.
    named = os.environ.get("SPANSCOPE_CHROMIUM", "chromium-headless-shell")
    names = named, "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


def launch_chromium(playwright: Playwright, *flags: str) -> Browser:
    return playwright.chromium.launch(executable_path=find_chromium(), args=[*_QUIET, *flags])


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        yield browser


class Visitor:
    """Makes the page's own calls, as a browser does."""

    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")
        self.name = uuid.uuid4().hex
        with urlopen(f"{self.address}/config") as response:
            components = json.load(response)["components"]
        [self.host] = [each["id"] for each in components if each["props"].get("server_fns")]

    def send(
        self, name: str, data: object, file: tuple[str, bytes] | None = None, **more: object
    ) -> HTTPResponse:
        """The lines of the reply, as they come. Closing it hangs up."""
        packed = file and (file[0], base64.b64encode(file[1]).decode())
        message = {"name": name, "data": data, "visitor": self.name, "file": packed} | more
        body = {"component_id": self.host, "fn_name": "call", "session_hash": "page"}
        content = json.dumps(body | {"data": json.dumps(message)}).encode()
        headers = {"Content-Type": "application/json"}
        address = f"{self.address}/gradio_api/component_server/"
        lines: HTTPResponse = urlopen(Request(address, content, headers))
        return lines

    def call(
        self, name: str, data: object, file: tuple[str, bytes] | None = None
    ) -> dict[str, Any]:
        """The call's result, or its `error`."""
        with self.send(name, data, file) as lines:
            last: dict[str, Any] = json.loads(list(lines)[-1])
        return last.get("result", last)

    def ask(self, passage: str, question: str, model: str, **state: object) -> dict[str, Any]:
        return self.call("view", {"passage": passage, "question": question, "model": model} | state)

    def compare(self, passage: str, question: str, models: list[str]) -> dict[str, Any]:
        return self.ask(passage, question, models[0], tab="compare", compared=models)

    def visit(self, turn: int, passage: str, question: str, models: list[str]) -> list[float]:
        """Asks, compares or edits, by turn; returns the candidates' places and probabilities."""
        if turn % 3 == 1:
            view = self.compare(passage, question, models)
        else:
            edit = {"kind": "shuffle", "target": "context_to_question", "seed": turn}
            view = self.ask(passage, question, models[0], edits=[edit] if turn % 3 else [])
        spans = [span for pane in view["panes"] for span in pane["reading"]["candidates"]]
        return [span[field] for span in spans for field in ("start", "end", "probability")]
