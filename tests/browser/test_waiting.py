"""What a visitor sees while others have the server."""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.harness import Visitor
from benchmarks.server import free_port
from qa_models.support import jobs, limits
from spanscope_app.web.served_models import ServedModels
from spanscope_app.web.server import launch

from ..support import ANSWER, FILLER, PASSAGE, QUESTION
from ..watched import HELD, Watched
from .actions import C2Q, address_state, ask, box, link, open_tool, press, viewer


@pytest.fixture
def reader(load):
    watched = Watched(load("bidaf"))
    yield watched
    watched.released.set()


@pytest.fixture
def address(reader):
    server = launch(ServedModels("CPU", {"bidaf": reader}), "127.0.0.1", free_port(), None)
    yield server.local_url
    server.close(verbose=False)


def test_a_waiting_visitor_sees_their_place_and_can_still_ask(visit, address, reader):
    page = visit(address + link())

    def classmate(number):
        asked = {"passage": PASSAGE, "question": f"{HELD} {number}", "model": "bidaf"}
        reply = Visitor(address).send("verify", asked)
        assert b"progress" in reply.readline()
        return reply

    *running, waiting = map(classmate, range(jobs.AT_ONCE[1] + 1))
    tool = open_tool(page, "Test attention")
    press(tool, "Test this attention")
    expect(tool.get_by_role("status")).to_have_text("Waiting: you are number 2 in the queue")
    waiting.close()
    expect(tool.get_by_role("status")).to_have_text("Waiting: you are number 1 in the queue")
    press(tool, "Stop")

    press(tool := open_tool(page, "Share"), "SVG")
    expect(tool.get_by_role("status")).to_contain_text("number 1 in the queue")
    press(tool, "Stop")
    expect(tool.get_by_role("status")).to_have_count(0)

    box(page, "Passage").fill(f"{PASSAGE} {FILLER * 200}")
    press(page, "Ask")
    busy = page.locator(".ss-busy")
    expect(busy).to_be_visible()
    expect(busy).to_have_text("Waiting: you are number 1 in the queue")
    expect(ask(page, f"{PASSAGE} It is open.", QUESTION).locator("mark")).to_have_text(ANSWER)
    expect(busy).to_be_hidden()

    press(tool := open_tool(page, "Test attention"), "Test this attention")
    expect(tool.get_by_role("status")).to_contain_text("number 1 in the queue")
    running[0].close()
    expect(tool.locator("[data-points]")).to_have_count(2)


def test_a_new_question_stops_the_last_and_names_it(visit, address, reader):
    page = visit(address + link())
    box(page, "Question").fill(HELD)
    with page.expect_request("**/component_server/") as first:
        press(page, "Ask")
    reader.await_held()
    with page.expect_request("**/component_server/") as second:
        ask(page, question="When was it designed?")
    reader.await_stopped()
    old, new = (json.loads(each.value.post_data_json["data"]) for each in (first, second))
    assert old["ticket"] in new["replaces"]


def test_at_the_limit_of_edits_the_page_says_so_and_keeps_them(visit, address):
    edits = ({"kind": "flatten", "target": C2Q},) * limits.EDITS
    page = visit(address + link(edits=edits))
    tool = open_tool(page, "Edit")
    tool.get_by_role("button", name="Shuffle").first.click()
    expect(viewer(page)).to_contain_text("The limit is 100 edits")
    assert address_state(page).edits == edits
