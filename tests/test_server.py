import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

from benchmarks.harness import Visitor
from qa_models.data.examples import bundled_examples

from .support import DISTILBERT, PASSAGE, QUESTION


@pytest.fixture(scope="module")
def client(server):
    return Client(server.address, verbose=False, analytics_enabled=False)


def test_the_endpoint_gives_a_readings_dict(client, load):
    answer = client.predict(passage=PASSAGE, question=QUESTION, model="bidaf", api_name="/answer")
    expected = load("bidaf").ask(PASSAGE, QUESTION).to_dict()
    assert answer.keys() == expected.keys()
    assert answer["answer"] == pytest.approx(expected["answer"], abs=1e-4)
    assert client.predict(PASSAGE, QUESTION, api_name="/answer")["model"] == "bidaf-plus"
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/answer"]


@pytest.mark.parametrize(
    ("passage", "model", "cause"),
    [
        ("", "bidaf", "passage is empty"),
        ([7], "bidaf", "must be text"),
        (PASSAGE, DISTILBERT, "pick it in Read"),
        (PASSAGE, "someone/model", "has no model"),
        (PASSAGE, "./mine", "has no model"),
        (PASSAGE, ["bidaf"], "has no model"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_endpoint_names_a_mistake(server, client, passage, model, cause):
    sent = {"data": [passage, QUESTION, model]}
    direct = httpx.post(f"{server.address}gradio_api/run/answer", json=sent, timeout=60)
    assert (direct.status_code, cause in direct.json()["error"]) == (400, True)
    with pytest.raises(AppError, match=cause):
        client.predict(passage, QUESTION, model, api_name="/answer")


@pytest.mark.parametrize(
    "change", [{"model": ""}, {"model": "./mine"}, {"question": 7}, {"edits": {"a": 1}}, None]
)
def test_a_malformed_page_event_gets_a_message(server, change):
    visitor = Visitor(server.address)
    sound = {"passage": PASSAGE, "question": QUESTION, "model": "bidaf"}
    assert "error" not in visitor.call("view", sound)
    assert visitor.call("view", change and sound | change)["error"]


@pytest.mark.parametrize("route", ["run", "api", "call"])
@pytest.mark.parametrize("model", [[], [None]], ids=["absent", "null"])
def test_without_a_model_the_endpoint_uses_the_default(server, route, model):
    address = f"{server.address}gradio_api/{route}/answer"
    reply = httpx.post(address, json={"data": [PASSAGE, QUESTION, *model]}, timeout=60).json()
    if route == "call":
        stream = httpx.get(f"{address}/{reply['event_id']}", timeout=60).text
        reply = {"data": json.loads(stream.rpartition("data: ")[2])}
    assert reply["data"][0]["model"] == "bidaf-plus"


@pytest.mark.parametrize(
    ("name", "body", "status"),
    [("answer", {"data": []}, 400), ("answer", {"passage": "A."}, 422), ("ask", {"data": []}, 404)],
)
def test_a_callers_mistake_is_never_the_servers(server, name, body, status):
    sent = httpx.post(f"{server.address}gradio_api/run/{name}", json=body, timeout=60)
    assert sent.status_code == status


def test_a_models_folder_is_not_served(server):
    with pytest.raises(HTTPError, match="403"):
        urlopen(f"{server.address}gradio_api/file={server.run / 'config.json'}")


def test_a_model_that_cannot_load_is_named_while_the_rest_serve(server):
    assert "Left out" in (server.folder / "server.log").read_text()
    assert Visitor(server.address).ask(PASSAGE, QUESTION, "mine")["panes"][0]["name"] == "mine"


def test_thirty_visitors_each_get_their_own_answer(server):
    examples = bundled_examples().questions

    def visit(seat):
        asked = examples[seat].passage, examples[seat].question, ["bidaf", "match-lstm-cb"]
        return Visitor(server.address).visit(seat, *asked)

    with ThreadPoolExecutor(30) as pool:
        together = list(pool.map(visit, range(30)))
    for seat, answer in enumerate(together):
        assert answer == pytest.approx(visit(seat), abs=1e-4)


def test_it_listens_on_one_loopback_address_only(server):
    with socket.socket() as visitor:
        assert visitor.connect_ex(("127.0.0.2", urlsplit(server.address).port)) != 0


def test_a_file_is_its_uploaders_alone_and_never_on_disk(server):
    uploader, other = Visitor(server.address), Visitor(server.address)
    content = f"passage,question\n{PASSAGE},Who wrote the secret diary?".encode()
    key = uploader.call("dataset_open", {"naming": {}}, ("diary.csv", content))["key"]
    asked = {"choice": {"source": "file", "models": ["bidaf"]}, "key": key}
    uploader.call("dataset_run", asked | {"label": "bidaf"})
    assert "secret diary" in uploader.call("dataset_page", asked)["rows"][0]["example"]["question"]
    guess = asked | {"key": key[:-1]}
    assert other.call("dataset_overview", guess) is None
    for name in ("dataset_page", "dataset_save"):
        assert "no longer on the server" in other.call(name, guess)["error"]

    for route in ("upload", "component_server/"):
        sent = httpx.post(f"{server.address}gradio_api/{route}", files={"files": content})
        assert sent.status_code == 415
    written = [path for path in (server.folder / "temporary").rglob("*") if path.is_file()]
    assert not any(b"secret diary" in path.read_bytes() for path in written)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("document", {}, "cannot be read"),
        ("dataset_open", {"naming": {}}, "open it again"),
        ("dataset_page", {"choice": {"source": "elsewhere"}}, "cannot be read"),
        ("dataset_overview", {"choice": {"models": ["./mine"]}}, "has no model"),
        ("dataset_run", {"choice": {"models": ["mine"]}, "label": "mine"}, "fetch SQuAD dev"),
        ("training_curves", {"runs": [".."], "inherited": False}, "has no model"),
    ],
)
def test_a_mistaken_call_of_a_tab_gets_a_message(server, name, data, cause):
    assert cause in Visitor(server.address).call(name, data)["error"]
