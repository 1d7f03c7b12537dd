from playwright.sync_api import expect

from qa_models.explain import Block, verdict

from ..support import PASSAGE, QUESTION
from .actions import (
    C2Q,
    Q2C,
    address_state,
    ask,
    box,
    download,
    drawn,
    expect_findings,
    exported,
    link,
    open_tool,
    press,
    viewer,
)


def test_verdicts_are_the_librarys_and_outlast_a_reload(page, load):
    view = ask(page)
    press(open_tool(page, "Test attention"), "Test this attention")
    expected = [verdict(load("bidaf"), PASSAGE, QUESTION, name) for name in (C2Q, Q2C)]
    expect_findings(view, expected)
    assert [each.cells.shape for each in drawn(page, ".ss-evidence")] == [(3, 8), (3, 36)]
    box(page, "Shade text").select_option("integrated gradients")
    assert view.locator(".ss-question [style*=background]").count() > 0
    page.reload()
    expect_findings(view, expected)
    ask(page, question="Who built it?")
    expect(view.locator(".ss-evidence")).to_be_hidden()
    press(view, "Test this attention")
    expect(view.locator(".ss-verdict").first).to_contain_text("too short to tell")
    expect(view.locator("[data-needed]")).to_have_count(2)


def test_a_trial_is_one_click_and_the_verdict_stays_in_every_export(visit, server, load, tmp_path):
    block = Block(Q2C, 6)
    page = visit(server.address + link(edits=(block.to_dict(),), verified=True))
    expected = [verdict(load("bidaf"), PASSAGE, QUESTION, d, edits=[block]) for d in (C2Q, Q2C)]
    tool = open_tool(page, "Test attention")
    expect_findings(tool, expected)
    tool.get_by_text("Details").first.click()
    for trial in ("flattened", "cut", "cut", "flattened"):
        tool.get_by_role("button", name=trial).first.click()
    assert [edit["kind"] for edit in address_state(page).edits] == ["block", "flatten"]
    assert drawn(page)[0].cells.std() < 1e-6
    expect_findings(viewer(page), expected)
    expect(tool.get_by_text("The model runs again").first).to_be_visible()

    records = exported(page)["verdicts"]
    assert [each["sentences"] for each in records] == [[*each.sentences] for each in expected]
    assert b"Is it needed? Yes." in download(page, "SVG").path().read_bytes()
    download(page, "HTML").save_as(tmp_path / "verdict.html")
    offline = visit((tmp_path / "verdict.html").as_uri())
    expect_findings(offline, expected)
    assert len(drawn(offline, ".ss-evidence")) == 2
