"""The server's calls and its endpoint, as jobs. Everything is on loopback."""

import json
import time
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
import pytest
from gradio_client import Client
from gradio_client.utils import Status

from benchmarks.harness import Visitor
from benchmarks.server import free_port
from qa_models.support import jobs, limits
from spanscope_app.web.served_models import ServedModels
from spanscope_app.web.server import launch

from .support import ANSWER, FILLER, PASSAGE, QUESTION
from .watched import HELD, PATIENCE, Watched

STATE = {"passage": PASSAGE, "question": HELD, "model": "bidaf"}
RUN = {"choice": {"source": "file", "models": ["bidaf"]}, "label": "bidaf"}


@pytest.fixture(scope="module")
def served():
    return ServedModels("CPU")


@pytest.fixture(scope="module")
def address(served, load):
    served.readers["bidaf"] = load("bidaf")
    server = launch(served, "127.0.0.1", free_port(), None)
    yield server.local_url
    server.close(verbose=False)


@pytest.fixture
def reader(served, address, load):
    served.readers["bidaf"] = watched = Watched(load("bidaf"))
    yield watched
    watched.released.set()


def open_file(visitor):
    file = "a.csv", f"passage,question\n{PASSAGE},{HELD}".encode()
    return {"key": visitor.call("dataset_open", {"naming": {}}, file)["key"]}


@pytest.mark.parametrize(("name", "data"), [("view", STATE), ("dataset_run", RUN)])
def test_hanging_up_stops_a_call(address, reader, name, data):
    data = data | open_file(visitor := Visitor(address))
    with visitor.send(name, data):
        reader.await_held()
    reader.await_stopped()


def test_a_new_question_replaces_the_visitors_own_last_even_if_it_stays_open(address, reader):
    visitor, other = Visitor(address), Visitor(address)
    theirs = STATE | {"question": f"{HELD} Why?"}
    with (
        visitor.send("view", STATE, ticket="1") as old,
        other.send("view", theirs, ticket="1") as kept,
    ):
        reader.await_held(2)
        with visitor.send("view", STATE | {"question": QUESTION}, replaces=["1"]) as new:
            assert ANSWER.encode() in list(new)[-1]
        reader.await_stopped()
        assert json.loads(list(old)[-1]) == {"error": "Stopped."}
        reader.released.set()
        assert "result" in json.loads(list(kept)[-1])


def test_a_class_computes_a_verdict_once_though_its_first_asker_leaves(address, reader):
    asked = STATE | {"passage": f"{PASSAGE} A class read this."}
    with ExitStack() as calls:
        replies = [calls.enter_context(Visitor(address).send("verify", asked)) for _ in range(6)]
        reader.await_held()
        assert all(b"progress" in each.readline() for each in replies)
        replies.pop(0).close()
        reader.released.set()
        [last] = {list(each)[-1] for each in replies}
    assert json.loads(last)["result"] == Visitor(address).call("verify", asked)
    together = len(reader.passes)
    reader.passes.clear()
    Visitor(address).call("verify", asked | {"passage": f"{PASSAGE} A pupil read this."})
    assert together == len(reader.passes)


def test_a_file_past_the_limit_is_refused_before_any_pass(address, reader, monkeypatch):
    monkeypatch.setattr(limits, "FILE_COST", 10)
    opened = open_file(visitor := Visitor(address))
    assert "too long here" in visitor.call("dataset_run", RUN | opened)["error"]
    assert not reader.passes


@pytest.mark.parametrize("route", ["run", "call"])
def test_hanging_up_stops_the_endpoint(address, reader, route):
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=PATIENCE)) as connection:
        body = json.dumps({"data": [PASSAGE, HELD, "bidaf"]})
        path = f"/gradio_api/{route}/answer"
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        if route == "call":
            connection.request("GET", f"{path}/{json.load(connection.getresponse())['event_id']}")
            connection.getresponse()
        reader.await_held()
    reader.await_stopped()


def test_a_clients_cancel_stops_the_endpoint(address, reader):
    with closing(Client(address, verbose=False, analytics_enabled=False)) as client:
        job = client.submit(PASSAGE, HELD, "bidaf", api_name="/answer")
        reader.await_held()
        # Until the client has the server's reply, its cancel names no job.
        deadline = time.monotonic() + PATIENCE
        while job.status().code != Status.PROCESSING:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        job.cancel()
        reader.await_stopped()


def test_a_short_question_to_the_endpoint_passes_long_ones(address, reader):
    url = f"{address}gradio_api/call/answer"

    def post(*texts):
        event = httpx.post(url, json={"data": [*texts, "bidaf"]}, timeout=PATIENCE).json()
        return partial(httpx.get, f"{url}/{event['event_id']}", timeout=PATIENCE)

    long = [post(FILLER * 200, HELD) for _ in range(jobs.AT_ONCE[0] + 1)]
    reader.await_held(jobs.AT_ONCE[1])
    assert ANSWER in post(PASSAGE, QUESTION)().text
    reader.released.set()
    assert all("event: complete" in collect().text for collect in long)
