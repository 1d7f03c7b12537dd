"""Lessons in the live page."""

from playwright.sync_api import expect

from benchmarks.server import serving
from qa_models.explain import Block
from qa_models.viewer.lessons.lesson import bundled_lessons, parse_lesson, read_lesson

from ..support import ANSWER, HOSTILE, PASSAGE, QUESTION
from .actions import (
    C2Q,
    address_state,
    ask,
    box,
    guide,
    link,
    open_tab,
    open_tool,
    press,
    viewer,
    word,
)

GET = "Get flan-t5-small (312 MB download)"


def choose(page, name):
    lesson = read_lesson(name)
    box(page, "Choose a lesson").select_option(label=lesson.title)
    return lesson


def test_a_student_follows_a_lesson_wanders_off_and_returns(visit, server):
    page = visit(server.address, 1280, height=720)
    ask(page)
    expect(guide(page)).to_be_hidden()
    press(page, "Lessons")
    expect(guide(page)).to_contain_text("A model that points")
    page.go_back()
    expect(viewer(page).locator("mark")).to_have_text(ANSWER)
    expect(guide(page)).to_be_hidden()

    press(page, "Lessons")
    lesson, returning = choose(page, "is-attention-explanation"), page.get_by_text("Return to")
    press(guide(page), "Next")
    expect(viewer(page).locator(".ss-edits")).to_have_text("Flatten question-to-context")
    expect(returning).to_be_hidden()
    ask(page)
    open_tab(page, "Dataset")
    page.reload()
    expect(guide(page)).to_contain_text("Step 2 of 7")
    returning.click()
    expect(box(page, "Question")).to_have_value(lesson.steps[1].state.question)
    assert address_state(page).edits == lesson.steps[1].state.edits

    press(guide(page), "Close the lesson")
    press(page, "Lessons")
    for step in lesson.steps[2:5]:
        press(guide(page), "Next")
        expect(guide(page).get_by_role("heading")).to_have_text(step.title)
    expect(page.locator("[data-points]")).to_have_text(["Yes", "Can’t tell"])
    press(guide(page), "Next")
    expect(page.locator(".ss-pane .ss-answer strong")).to_have_text(["1968"] * 2)
    press(guide(page), "Back")
    expect(page.locator("[data-needed]")).to_have_text(["Yes", "No"])
    page.set_viewport_size({"width": 390, "height": 760})
    page.locator(".ss-maps").scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 0
    for part in (guide(page).get_by_role("heading"), guide(page).get_by_text("Next", exact=True)):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_step_downloads_no_model_by_itself(visit, server):
    page, sent = visit(server.address), []
    page.on("request", lambda request: sent.append(request.post_data or ""))
    press(page, "Lessons")
    choose(page, "language-models")
    for _ in range(2):
        press(guide(page), "Next")
        expect(page.get_by_role("button", name=GET)).to_be_visible()
    box(page, "Model").select_option("bidaf")
    press(guide(page), "Return to this step")
    expect(page.get_by_role("button", name=GET)).to_be_visible()
    assert not any("download" in body for body in sent)
    press(page, GET)
    expect(page.locator(".ss-download").get_by_role("alert")).to_contain_text("HF_HUB_OFFLINE")
    assert any("download" in body for body in sent)


def test_a_teacher_copies_steps_from_the_page_and_serves_them(visit, server, tmp_path):
    page = visit(server.address + link(f"{PASSAGE} {HOSTILE}"))
    open_tool(page, "Edit")
    word(viewer(page), "question", 0).click()
    press(viewer(page), "Block")
    press(open_tool(page, "Share"), "Copy as a lesson step")
    step = box(page, "Lesson step").input_value()
    [state] = (each.state for each in parse_lesson("a.md", step).steps)
    edits = (Block(C2Q, 0).to_dict(),)
    assert state == address_state(page).shown().changed(tool="Edit", edits=edits)

    text = f"# {HOSTILE}\n{step}{HOSTILE}\n\n## <i>Two</i>\n{server.address}{link()}\n"
    (tmp_path / "mine.md").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    with serving(tmp_path, "--lesson", "mine.md", HF_HUB_OFFLINE="1") as own:
        page = visit(own.address)
        expect(guide(page).locator(".ss-guide-words")).to_contain_text("<img src=x onerror=boom()>")
        expect(viewer(page).locator(".ss-edits")).to_contain_text("Block “Who”")
        expect(box(page, "Choose a lesson").locator("option")).to_have_count(
            1 + len(bundled_lessons())
        )
        press(guide(page), "Next")
        expect(guide(page).get_by_role("heading")).to_have_text("<i>Two</i>")
        expect(box(page, "Question")).to_have_value(QUESTION)
        expect(viewer(page).locator("mark")).to_have_text(ANSWER)
