import numpy as np
from playwright.sync_api import expect

from qa_models.explain import distract, reduce_question
from qa_models.explain.challenges.reduction import finding

from ..support import ANSWER, FILLER, PASSAGE, QUESTION
from .actions import (
    C2Q,
    Q2C,
    address_state,
    ask,
    box,
    download,
    drawn,
    exported,
    link,
    open_tool,
    press,
    viewer,
)


def test_a_reduction_shows_each_step_and_both_questions_maps(visit, server, load):
    page, found = visit(server.address + link()), reduce_question(load("bidaf"), PASSAGE, QUESTION)
    tool = open_tool(page, "Challenge")
    press(tool, "Reduce the question")
    expect(page.locator(".ss-finding")).to_have_text(found.summary)
    expect(tool.locator("s")).to_have_text([step.removed for step in found.steps])
    expect(tool.locator(".ss-candidate > :first-child").first).to_have_text(QUESTION)
    heatmaps = drawn(page)
    assert [len(each.cells) for each in heatmaps] == [8, len(found.kept), 1, 1]
    assert heatmaps[2].scale == heatmaps[3].scale == exported(page)["shown"][3]["scale"]
    open_tool(page, "Challenge")
    tool.locator(".ss-candidate").first.click()
    expect(page.locator(".ss-question")).to_have_text([QUESTION, found.steps[0].question])
    said = finding(found.before, found.steps[:1])
    expect(page.locator(".ss-finding")).to_have_text(said)
    assert address_state(page).challenge.summary == exported(page)["challenge"]["summary"] == said
    open_tool(page, "Challenge")
    press(tool, "End the challenge")
    assert len(drawn(page)) == 2

    ask(page, question="Who")
    press(tool, "Reduce the question")
    expect(page.locator(".ss-finding")).to_contain_text("No shorter question was found")
    assert len(drawn(page)) == 2


def test_a_distractor_can_be_edited_and_exported(visit, server, load):
    page, found = visit(server.address + link()), distract(load("bidaf"), PASSAGE, QUESTION)
    press(open_tool(page, "Challenge"), "Add a distractor")
    expect(box(page, "Distracting sentence")).to_have_value(found.sentence)
    expect(page.locator(".ss-passage")).to_have_text(found.passage)
    box(page, "Distracting sentence").fill(long := "Long words here. " * 18_000)
    press(page, "Try this sentence")
    expect(page.get_by_role("alert")).to_contain_text("the limit is 300,000")
    assert box(page, "Distracting sentence").input_value() == long
    box(page, "Distracting sentence").fill("Bees like flowers.")
    press(page, "Try this sentence")
    expect(page.locator(".ss-finding")).to_contain_text("did not fool")
    expect(page.locator(".ss-maps .ss-in-added")).to_have_text(["Bees", "like", "flowers", "."])
    record = exported(page)
    assert record["readings"]["After"]["passage"] == f"{PASSAGE} Bees like flowers."
    for heatmap, shown in zip(drawn(page), record["shown"], strict=True):
        np.testing.assert_allclose(heatmap.cells, np.array(shown["values"], float), atol=1e-5)
    assert b"flowers" in download(page, "SVG").path().read_bytes()


def test_rival_attention_travels_in_a_link(visit, server, load):
    page = visit(server.address + link())
    press(open_tool(page, "Challenge"), "Rival question-to-context")
    expect(page.locator(".ss-finding")).to_contain_text("of the weight moved")
    friend = visit(server.address + address_state(page).to_link())
    own, rival = (each.cells for each in drawn(friend)[2:])
    np.testing.assert_allclose(
        own, load("bidaf").ask(PASSAGE, QUESTION).map(Q2C).weights, atol=1e-3
    )
    assert abs(own - rival).sum() / 2 > 0.5
    expect(friend.locator(".ss-pane .ss-answer strong")).to_have_text([ANSWER, ANSWER])


def test_results_are_taken_into_the_page_one_after_another_with_the_edits(visit, server):
    boost = {"kind": "boost", "target": C2Q, "word": 4}
    page = visit(server.address + link(edits=(boost,)))
    tool = open_tool(page, "Challenge")
    press(tool, "Reduce the question")
    tool.locator(".ss-candidate").first.click()
    shorter = address_state(page).challenge.question
    press(tool, "Take it into the page")
    expect(box(page, "Question")).to_have_value(shorter)

    press(tool, "Rival question-to-context")
    expect(page.locator(".ss-finding")).to_contain_text("moved in question-to-context")
    rival = drawn(page)[3].cells
    press(open_tool(page, "Edit"), "Take it into the page")
    expect(page.locator(".ss-tool:visible .ss-edits li")).to_contain_text(["“mill”", "Assign"])
    np.testing.assert_allclose(drawn(page)[1].cells, rival, atol=1e-5)

    press(open_tool(page, "Challenge"), "Add a distractor")
    box(page, "Distracting sentence").fill("Bees like honey.")
    press(tool, "Try this sentence")
    expect(viewer(page).locator(".ss-passage").last).to_contain_text("honey")
    box(page, "Distracting sentence").fill("Bees like flowers.")
    address_state(page)
    page.reload()
    expect(box(page, "Distracting sentence")).to_have_value("Bees like flowers.")
    press(tool, "Take it into the page")
    expect(box(page, "Passage")).to_have_value(f"{PASSAGE} Bees like flowers.")
    expect(page.get_by_role("button", name="Challenge", exact=True)).to_be_focused()
    press(open_tool(page, "Test attention"), "Test this attention")
    expect(viewer(page).locator("[data-points]")).to_have_count(2)
    assert [edit["kind"] for edit in address_state(page).edits] == ["boost", "assign"]


def test_a_challenge_can_be_stopped(visit, server):
    page = visit(server.address + link(FILLER * 60 + PASSAGE))
    tool = open_tool(page, "Challenge")
    with page.expect_event("requestfailed"):
        press(tool, "Rival context-to-question")
        expect(tool.get_by_role("status")).to_contain_text("Searching")
        press(tool, "Stop")
    expect(tool.get_by_role("button", name="Add a distractor")).to_be_visible()
    assert address_state(page).challenge is None
