"""Choosing the answer that the tools explain, and saying why a map is not there."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from qa_models.explain import reduce_question

from ..support import ANSWER, PASSAGE, QUESTION
from .actions import C2Q, Q2C, address_state, drawn, exported, link, open_tool, press, viewer

YEAR = PASSAGE.index("1887")


def test_the_expected_answer_or_a_candidate_is_explained_and_kept(visit, server):
    page = visit(server.address + link(expected={"text": "1887", "start": YEAR}))
    press(viewer(page), "Why not “1887”?")
    expect(viewer(page).locator("mark")).to_have_text("1887")
    press(open_tool(page, "Test attention"), "Test this attention")
    expect(page.locator(".ss-evidence")).to_contain_text("word for “1887”")
    assert address_state(page).answer == (YEAR, YEAR + 4)
    page.reload()
    assert exported(page)["explained"]["text"] == "1887"

    candidate = viewer(page).locator(".ss-candidate > :first-child").nth(1)
    candidate.click()
    open_tool(page, "Test attention")
    expect(page.locator(".ss-evidence")).to_contain_text(f"word for “{candidate.text_content()}”")
    press(page, "Back to the model’s answer")
    expect(page.locator(".ss-evidence")).to_contain_text(f"word for “{ANSWER}”")


def test_any_of_several_golds_is_right(visit, server):
    expected = {"text": "1887", "start": YEAR, "others": [f"{ANSWER.lower()}."]}
    view = viewer(visit(server.address + link(expected=expected)))
    expect(view.locator(".ss-reference")).to_have_text("Expected answer: 1887 or “clara voss.”")
    expect(view.get_by_text("Why not")).to_have_count(0)


def test_a_challenge_has_the_options_of_the_reading(visit, server, load):
    page = visit(server.address + link(max_answer_tokens=1))
    press(open_tool(page, "Challenge"), "Reduce the question")
    reduced = reduce_question(load("bidaf"), PASSAGE, QUESTION, max_answer_tokens=1)
    expect(page.locator(".ss-finding")).to_have_text(reduced.summary)


def test_an_export_says_why_a_map_is_absent_and_switches_offline(visit, load, tmp_path):
    edits = [{"kind": "flatten", "target": C2Q}]
    load("bidaf").ask(PASSAGE, QUESTION, edits=edits, answer="1887").export(tmp_path / "a.html")
    page = visit((tmp_path / "a.html").as_uri())
    expect(viewer(page).locator("mark")).to_have_text("1887")
    flat = drawn(page)[0]
    press(page, "Before")
    assert drawn(page)[0].cells.max() == pytest.approx(flat.scale[1]) != flat.cells.max()

    read = load("bidaf").ask(PASSAGE, QUESTION)
    reading = replace(read, attention=(read.map(C2Q),), lacking={Q2C: "It cannot look ahead."})
    reading.export(tmp_path / "b.html")
    page = visit((tmp_path / "b.html").as_uri(), scheme="dark")
    expect(page.locator(".ss-absent")).to_have_text("▼Question-to-contextIt cannot look ahead.")
    assert len(drawn(page)) == 1
