"""A browser and visitors for a local server. The tests use them too."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.request import Request, urlopen

from playwright.sync_api import Browser, sync_playwright

_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def find_chromium() -> str | None:
    names = os.environ.get("SPANSCOPE_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)
        yield browser
        browser.close()


class Visitor:
    """Sends the page's own events through the queue, as a browser does."""

    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")
        self.session = uuid.uuid4().hex
        with urlopen(f"{self.address}/config") as response:
            config = json.load(response)
        names = {each["id"]: each["props"].get("elem_id") for each in config["components"]}
        self.events = {
            (names.get(component), event): dependency["id"]
            for dependency in config["dependencies"]
            for component, event in dependency["targets"]
        }

    def ask(self, passage: str, question: str, model: str) -> dict[str, Any]:
        return self._send(("read-question", "submit"), [passage, question, model], None)

    def compare(self, passage: str, question: str, models: list[str]) -> dict[str, Any]:
        return self._send(("compare-question", "submit"), [passage, question, "", models], None)

    def revise(self, inquiry: object) -> dict[str, Any]:
        return self._send(("LabView", "revise"), [], inquiry)

    def _send(self, event: tuple[str, str], data: list[Any], event_data: object) -> dict[str, Any]:
        body = {"fn_index": self.events[event], "data": data, "event_data": event_data}
        content = json.dumps(body | {"session_hash": self.session}).encode()
        headers = {"Content-Type": "application/json"}
        urlopen(Request(f"{self.address}/gradio_api/queue/join", content, headers)).close()
        with urlopen(f"{self.address}/gradio_api/queue/data?session_hash={self.session}") as stream:
            updates = [json.loads(line[5:]) for line in stream if line.startswith(b"data:")]
        [done] = [update for update in updates if update["msg"] == "process_completed"]
        if not done["success"]:
            raise RuntimeError(f"The server failed: {done['output']}")
        answer: dict[str, Any] = json.loads(done["output"]["data"][0])
        del answer["serial"]
        return answer

    def visit(self, turn: int, passage: str, question: str, models: list[str]) -> list[float]:
        """Asks, compares or edits, by turn; returns the candidates' places and probabilities."""
        if turn % 3 == 0:
            readings = [self.ask(passage, question, models[0])["reading"]]
        elif turn % 3 == 1:
            readings = [
                pane["reading"] for pane in self.compare(passage, question, models)["panes"]
            ]
        else:
            edit = {"kind": "shuffle", "target": "context_to_question", "seed": turn}
            inquiry = {"passage": passage, "question": question, "models": models, "edits": [edit]}
            readings = [self.revise(inquiry)["reading"]]
        spans = [span for reading in readings for span in reading["candidates"]]
        return [span[field] for span in spans for field in ("start", "end", "probability")]
