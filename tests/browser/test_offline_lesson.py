"""The file that `spanscope lesson` writes, opened from disk with no network."""

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.tiny_writers import writer
from qa_models.explain import Block, Cut, Flatten, Shuffle, verdict, work_out
from qa_models.support.progress import no_progress
from qa_models.viewer.lessons.lesson import parse_lesson
from qa_models.viewer.lessons.offline import BYTES_FOR_TEN_STEPS, offline_lesson
from qa_models.viewer.models import Models

from ..support import FILLER, FIXTURES, HOSTILE, PASSAGE, QUESTION
from .actions import C2Q, Q2C, box, drawn, expect_findings, guide, open_tool, press, viewer, word

LONG = FILLER * 7 + PASSAGE
# Ten steps: the stored lesson's nine, and one that opens a live tool on a long passage.
TEXT = (FIXTURES / "format-lesson-1" / "lesson.md").read_text("utf-8") + (
    f'## Long\n{HOSTILE}\n```toml\npassage = "{LONG}"\nquestion = "{QUESTION}"\ntool = "Share"\n```'
)
LESSON = parse_lesson("ten.md", TEXT)
ASKED = LESSON.steps[0].state.passage, LESSON.steps[0].state.question


def written(lesson, load, folder):
    (path := folder / "lesson.html").write_bytes(offline_lesson(lesson, Models(load), no_progress))
    assert path.stat().st_size < BYTES_FOR_TEN_STEPS
    return path.as_uri()


@pytest.fixture(scope="module")
def file(load, tmp_path_factory):
    return written(LESSON, load, tmp_path_factory.mktemp("lesson"))


def expect_reading(page, reading):
    expect(viewer(page).locator(".ss-edits:visible li")).to_have_text(reading.describe_edits())
    expect(viewer(page).locator(".ss-answer strong")).to_have_text(reading.answer.text)
    upper, lower = drawn(page)
    np.testing.assert_allclose(upper.cells.T, reading.map(C2Q).weights, atol=1e-4)
    np.testing.assert_allclose(lower.cells, reading.map(Q2C).weights, atol=1e-4)


def expect_row(page, row):
    """Every weight of the table, and so the scores that the browser made them from."""
    weights = [f"{weight:.1%}" for weight in row.weights if weight > 0.001]
    for weight in weights:
        expect(page.locator(".ss-how table").first).to_contain_text(weight)


def test_every_edit_verdict_and_row_is_that_of_a_real_pass(visit, file, load):
    page, reader = visit(f"{file}#3", offline=True), load("bidaf")
    tool = open_tool(page, "Edit")
    for kind in (Flatten, Shuffle, Cut):
        for direction in (C2Q, Q2C):
            press(tool, f"{kind.__name__} {direction.replace('_', '-')}")
            expect_reading(page, reader.ask(*ASKED, edits=[kind(direction)]))
    for position in range(6):
        word(viewer(page), "question", position).click()
        press(tool, "Block")
        expect_reading(page, reader.ask(*ASKED, edits=[Block(C2Q, position)]))
    expect(tool.get_by_text("Boost")).to_have_count(0)
    word(viewer(page), "passage", 1).click()
    expect(tool.get_by_role("button", name="Block")).to_have_count(0)
    tools = viewer(page).locator(".ss-toolbar button")
    expect(tools).to_have_text(["Edit", "Sources", "Test attention", "How it works"])

    open_tool(page, "Sources")
    press(page, "Block sentence 2")
    second = reader.ask(*ASKED).sentences[1]
    expect_reading(page, reader.ask(*ASKED, edits=[Block(Q2C, second[0], last=second[-1])]))
    expect(page.get_by_role("button", name="Delete sentence")).to_have_count(0)

    press(open_tool(page, "Test attention"), "Test without the edit")
    expect_findings(page, [verdict(reader, *ASKED, direction) for direction in (C2Q, Q2C)])
    page.locator(".ss-trials button").nth(1).click()
    expect(viewer(page).locator(".ss-before")).to_contain_text("Shuffle")

    press(guide(page), "Return to this step")
    open_tool(page, "How it works")
    press(page, "Weil, word 12")
    expect_row(page, work_out(reader, *ASKED, C2Q, 11))
    box(page, "Block a word").select_option(label="When")
    expect_row(page, work_out(reader, *ASKED, C2Q, 11, edits=[Block(C2Q, 0)]))
    expect(page.locator(".ss-how table").first).to_contain_text("−∞")
    press(page, "Show scores")
    scores = reader.ask(*ASKED, edits=[Block(C2Q, 0)]).map(C2Q).scores
    expected = np.where(np.isfinite(scores), scores, np.nan)
    np.testing.assert_allclose(drawn(page)[0].cells.T, expected, atol=1e-4)
    expect(page.get_by_role("alert")).to_have_count(0)


def walk(page, lesson):
    for number, step in enumerate(lesson.steps):
        if number:
            press(guide(page), "Next")
        expect(guide(page).get_by_role("heading").first).to_have_text(step.title)
        assert drawn(page)
        expect(page.locator("[role=alert], progress, [aria-busy=true]")).to_have_count(0)
        yield step


def test_every_step_opens_and_says_what_it_lacks(visit, file, load):
    page = visit(file, offline=True)
    for step in walk(page, LESSON):
        if step.title == "Edit":
            for left in (2, 1, 0):
                press(page, "Undo")
                expect(viewer(page).locator(".ss-edits li")).to_have_count(left)
    expect(page.locator(".ss-recorded")).to_contain_text("opens Share, which needs SpanScope")
    expect(guide(page)).to_contain_text("<img src=x onerror=boom()>")
    open_tool(page, "How it works")
    words = [token.text for token in load("bidaf").engine.tokenize(LONG)]
    for row in (0, len(words) - 2):
        press(page, f"{words[row]}, word {row + 1}")
        expect_row(page, work_out(load("bidaf"), LONG, QUESTION, C2Q, row))
    page.reload()
    expect(guide(page)).to_contain_text("Step 10 of 10")
    page.evaluate("history.back()")
    expect(viewer(page).locator(".ss-agreement")).to_be_visible()


WRITTEN = """# Writing
## One head
```toml
model = "t5"
passage = "The old mill. It ground wheat."
question = "Who designed"
tool = "How it works"
stage = "Attention"
heads = { t5 = [2, 1] }
```
## Every head
```toml
tool = "Edit"
```
"""


def test_a_language_models_lesson_needs_no_download(visit, tmp_path):
    lesson, reader = parse_lesson("writing.md", WRITTEN), writer("t5")
    page = visit(written(lesson, {"t5": reader}.get, tmp_path), offline=True)
    for step in walk(page, lesson):
        if step.state.heads:
            press(page.locator(".ss-how"), "Flatten")
            expect(page.locator(".ss-stages")).to_contain_text("edited")
    press(open_tool(page, "Edit"), "Cut answer-to-question")
    cut = reader.ask(step.state.passage, step.state.question, edits=[Cut("answer_to_question")])
    expect(viewer(page).locator(".ss-edits li")).to_contain_text(cut.describe_edits())
    upper, lower = drawn(page)
    np.testing.assert_allclose(upper.cells, cut.map("answer_to_context").weights, atol=1e-4)
    assert not lower.cells.any()


def test_firefox_opens_it_too(firefox, file, load):
    firefox.context.set_offline(True)
    requests = []
    firefox.on("request", lambda sent: sent.url.startswith("http") and requests.append(sent.url))
    firefox.goto(f"{file}#3")
    press(open_tool(firefox, "Edit"), "Shuffle context-to-question")
    expect_reading(firefox, load("bidaf").ask(*ASKED, edits=[Shuffle(C2Q)]))
    open_tool(firefox, "How it works")
    press(firefox, "Weil, word 12")
    expect_row(firefox, work_out(load("bidaf"), *ASKED, C2Q, 11, edits=[Shuffle(C2Q)]))
    press(guide(firefox), "Next")
    firefox.reload()
    expect(guide(firefox)).to_contain_text("Step 4 of 10")
    firefox.evaluate("history.back()")
    expect(guide(firefox)).to_contain_text("Step 3 of 10")
    assert requests == []
