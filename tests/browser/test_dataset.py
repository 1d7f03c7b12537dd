import csv
import json
import re

import pytest
from playwright.sync_api import expect

from ..support import ANSWER, EXAMPLES_FILE, HOSTILE, PASSAGE, QUESTION
from .actions import (
    address_state,
    ask,
    box,
    choose_file,
    download,
    link,
    open_tab,
    press,
    tick,
    viewer,
)

FIRE = "When did a fire destroy the roof?"


@pytest.fixture
def page(visit, server):
    return visit(server.address + link(tab="dataset"))


@pytest.fixture
def tab(page):
    return page.locator("#dataset")


def upload(page, path, rows, headings=("Context", "Question", "Answer")):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([headings, *rows])
    open_file(page, path)


def open_file(page, path):
    press(page, "Your file")
    expect(page.get_by_role("button", name="Open a file")).to_have_count(1)
    choose_file(page, "Open a file", path)


def listed(tab):
    return tab.locator(".ss-examples-table tbody td:first-child")


def title(tab):
    return tab.locator(".ss-score-cards h3").first


def test_stored_results_count_a_bar_and_say_how_to_list_it(page, tab):
    expect(title(tab)).to_have_text("SQuAD 1.1 dev: 10,570 questions")
    expect(tab.locator(".ss-chart .js-plotly-plot")).to_have_count(10)
    expect(tab).to_contain_text("No dev results are stored for mine")
    expect(tab.get_by_role("button", name="Cancel")).to_be_hidden()
    expect(box(tab, "bidaf")).to_have_count(0)
    expect(tab.get_by_label("bidaf-context", exact=True)).to_be_disabled()
    bar = tab.locator(".ss-chart .bars .point path").first
    colour = bar.evaluate("(bar) => bar.style.fill")
    tick(tab, "bilinear")
    expect(tab).to_contain_text("bidaf-plus − bilinear")
    tick(tab, "bidaf")
    box(tab, "Against").select_option("bidaf-plus")
    expect(tab.get_by_role("row", name="bilinear − bidaf-plus")).to_contain_text("-13.8")
    expect(tab.locator(".ss-chart-legend > *")).to_have_text(["bidaf-plus", "bidaf", "bilinear"])
    tick(tab, "bidaf-plus", False)
    expect(bar).not_to_have_css("fill", colour)
    press(tab, "EM")
    expect(tab.locator(".ss-chart h4").first).to_have_text("EM by question type")
    bar.click(force=True)
    expect(tab.locator(".ss-examples-table h3")).to_have_text("Examples: 221 questions")
    press(tab, "List the bundled examples")
    expect(listed(tab)).to_have_count(1)


def test_the_keyboard_goes_from_a_bar_to_a_row_and_back(page, tab):
    press(tab, "Bundled examples")
    expect(tab.locator(".ss-examples-table th")).to_contain_text(["mine", "bidaf-plus"])
    press(tab, "Next")
    expect(tab).to_contain_text("Page 2 of 5")
    tab.get_by_role("button", name="EM", exact=True).focus()
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(listed(tab)).to_have_text([re.compile("^When")] * 5)
    opener = listed(tab).nth(2).get_by_role("button")
    question = opener.text_content()
    opener.press("Enter")
    expect(viewer(page).locator(".ss-question")).to_have_text(question)
    expect(page.get_by_role("tab", name="Read")).to_be_focused()
    page.go_back()
    expect(opener).to_be_focused()
    expect(opener).to_be_in_viewport()
    address_state(page)
    page.reload()
    expect(opener).to_have_text(question)


def test_a_users_file_is_scored_filtered_opened_and_downloaded(page, tab, tmp_path):
    rows = [
        [PASSAGE, QUESTION, ANSWER],
        [PASSAGE, FIRE, "1931"],
        [PASSAGE, f"={HOSTILE}", "wheat"],
        ["", "Lost?", "x"],
    ]
    (tmp_path / "broken.json").write_text("{")
    open_file(page, tmp_path / "broken.json")
    expect(tab.get_by_role("alert")).to_contain_text("broken.json: line 1 is not valid JSON")
    upload(page, tmp_path / "quiz.csv", rows)
    expect(title(tab)).to_have_text("quiz.csv: 3 questions")
    expect(tab.get_by_role("alert")).to_have_count(0)
    expect(tab.locator(".ss-problems li")).to_have_text(re.compile("row 5.*passage is empty"))
    expect(listed(tab)).to_have_text([row[1] for row in rows[:3]])
    assert json.loads(download(page, "bidaf-plus predictions").path().read_text())["2"] == "1931"
    assert "\"'=It cost" in download(page, "These rows as CSV").path().read_text("utf-8")

    box(tab, "Right in").select_option("bidaf-plus")
    box(tab, "Wrong in").select_option("mine")
    expect(listed(tab)).to_have_count(2)
    box(tab, "Search the examples").fill("WHO DESIGNED")
    expect(listed(tab)).to_have_text([QUESTION])
    address_state(page)
    page.reload()
    expect(listed(tab)).to_have_text([QUESTION])
    press(tab, "Compare")
    expect(viewer(page).locator(".ss-reference")).to_contain_text(ANSWER)
    assert set(address_state(page).compared) == {"mine", "bidaf-plus"}


def test_columns_are_picked_and_notices_shown(page, tab, tmp_path):
    german = "Die Mühle wurde im Jahr 1887 von einer Frau aus der Stadt gebaut und ist sehr alt."
    rows = [[PASSAGE, QUESTION, ANSWER], [german, "Wer hat die Mühle gebaut?", "NOWHERE"]]
    upload(page, tmp_path / "reviews.csv", rows, ("review", "asked", "marked"))
    expect(tab.get_by_role("alert")).to_contain_text("Say which column holds what")
    for role, column in (("Passage", "review"), ("Question", "asked"), ("Answer", "marked")):
        box(tab, f"{role} column").select_option(column)
    box(tab, "Text that means no answer").fill("NOWHERE")
    press(tab, "Read the file")
    expect(title(tab)).to_have_text("reviews.csv: 2 questions")
    expect(tab).to_contain_text("F1 on 1 unanswerable")
    expect(tab.locator(".ss-notice")).to_contain_text(["English"])
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_the_chooser_gets_past_a_title_and_repeated_ids_across_reloads(page, tab, tmp_path):
    header = ["id", "Excerpt", "Prompt", "Key"]
    rows = [[], header, ["1", PASSAGE, QUESTION, ANSWER], ["1", PASSAGE, FIRE, "1931"]]
    upload(page, tmp_path / "quiz.csv", rows, ("Quiz", "week 3"))
    box(tab, "Header row").select_option("1: Quiz, week 3")
    expect(box(tab, "Passage column").locator("option")).to_contain_text(["Quiz", "week 3"])
    address_state(page)
    page.reload()
    box(tab, "Header row").select_option("3: id, Excerpt, Prompt, Key")
    for role, column in (("Passage", "Excerpt"), ("Question", "Prompt"), ("Answer", "Key")):
        expect(box(tab, f"{role} column")).to_contain_text(column)
        box(tab, f"{role} column").select_option(column)
    press(tab, "Read the file")
    expect(tab.get_by_role("alert")).to_contain_text("set the Id column to none")
    box(tab, "Id column").select_option("none")
    press(tab, "Read the file")
    expect(title(tab)).to_have_text("quiz.csv: 2 questions")
    page.reload()
    tab.get_by_text("with gold answers from 'Key'").click()
    box(tab, "Answer column").select_option("none")
    press(tab, "Read the file")
    expect(tab).to_contain_text("predicted and not scored: 2 questions")


def test_every_result_is_of_the_file_that_is_named_and_its_scores_copy_as_numbers(
    page, tab, tmp_path
):
    upload(page, tmp_path / "first.csv", [[PASSAGE, QUESTION, ANSWER], [PASSAGE, FIRE, "1931"]])
    expect(tab.locator(".ss-examples-table header")).to_contain_text("first.csv")
    expect(tab).to_contain_text("Paired differences")
    for table in tab.locator(".ss-score-cards tbody").all():
        table.select_text()
        for line in page.evaluate("getSelection().toString()").strip().splitlines():
            assert len([float(cell) for cell in line.split("\t")[1:] if cell]) >= 6
    upload(page, tmp_path / "second.csv", [[PASSAGE, "What was ground?", "x"]], ("a", "b", "c"))
    expect(tab).to_contain_text("Columns of second.csv")
    tick(tab, "bilinear")
    for look in (address_state, lambda page: page.reload(), lambda page: press(page, "Your file")):
        look(page)
        expect(tab.get_by_role("alert")).to_be_visible()
        expect(tab.locator(".ss-examples-table")).to_be_hidden()
        expect(tab.locator(".ss-report")).to_be_hidden()
    for role, column in (("Passage", "a"), ("Question", "b")):
        box(tab, f"{role} column").select_option(column)
    press(tab, "Read the file")
    expect(listed(tab)).to_have_text(["What was ground?"])
    assert download(page, "These rows as CSV").suggested_filename == "second-examples.csv"


def test_a_retrieval_log_scores_its_responses_and_opens_with_its_documents(page, tab, tmp_path):
    documents = [{"title": "mill.md", "text": PASSAGE}, {"title": "bus.md", "text": "Bo drove."}]
    record = {"question": QUESTION, "ctxs": documents, "answers": [ANSWER], "response": "Bo"}
    (tmp_path / "log.json").write_text(json.dumps([record]))
    open_file(page, tmp_path / "log.json")
    expect(tab.get_by_role("row", name=re.compile("^responses 0.0"))).to_be_visible()
    tab.locator(".ss-examples-table tbody td:nth-last-child(2)").click()
    expect(viewer(page)).to_contain_text("bus.md")
    assert [each.name for each in address_state(page).documents] == ["mill.md", "bus.md"]


def test_a_duplicated_tab_has_a_file_of_its_own(page, tab, tmp_path):
    upload(page, tmp_path / "first.csv", [[PASSAGE, QUESTION, ANSWER], [PASSAGE, FIRE, "1931"]])
    expect(listed(tab)).to_have_count(2)
    address_state(page)
    # Like a duplicate, a tab that a page opens starts with a copy of its storage.
    with page.expect_popup() as opening:
        page.evaluate("window.open(location.href)")
    twin = opening.value
    expect(title(twin.locator("#dataset"))).to_have_text("first.csv: 2 questions")
    upload(twin, tmp_path / "second.csv", [[PASSAGE, "What was ground?", "wheat"]])
    expect(title(twin.locator("#dataset"))).to_have_text("second.csv: 1 question")
    box(tab, "Search the examples").fill(FIRE)
    expect(listed(tab)).to_have_text([FIRE])
    assert FIRE in download(page, "These rows as CSV").path().read_text("utf-8")


def test_a_bar_keeps_the_other_filters(page, tab):
    press(tab, "Bundled examples")
    box(tab, "Right in").select_option("bidaf-plus")
    box(tab, "Wrong in").select_option("mine")
    tab.locator(".ss-chart .bars .point path").last.click(force=True)
    chosen = address_state(page).dataset
    assert chosen.bar and (chosen.right, chosen.wrong) == ("bidaf-plus", "mine")


def test_a_long_run_goes_on_under_other_actions_and_can_be_cancelled(page, tab, tmp_path):
    tick(tab, "mine", False)
    upload(page, tmp_path / "long.csv", [[PASSAGE, f"{n}?", ""] for n in range(30_000)])
    status = tab.get_by_role("status")
    expect(status).to_contain_text(re.compile(r"bidaf-plus: [1-9].* of 30,000"))
    tick(tab, "bilinear")
    open_tab(page, "Read")
    expect(ask(page).locator("mark")).to_have_text(ANSWER)
    open_tab(page, "Dataset")
    expect(status).to_contain_text(re.compile(r"bidaf-plus: [1-9].* of 30,000"))
    tick(tab, "bidaf-plus", False)
    expect(status).to_contain_text("bilinear: ")
    press(tab, "Cancel")
    expect(status).to_have_text("Cancelled.")
    expect(tab).to_contain_text("Not run: bilinear.")
    upload(page, tmp_path / "short.csv", [[PASSAGE, QUESTION, ""]])
    expect(tab).to_contain_text("predicted and not scored: 1 question")


def test_a_passage_file_not_in_unicode_gets_a_notice(page, tmp_path):
    (tmp_path / "p.txt").write_bytes("The café is run by Zoë.".encode("cp1252"))
    open_tab(page, "Read")
    choose_file(page, "Open files", tmp_path / "p.txt")
    expect(page.get_by_text("was read as Windows-1252")).to_be_visible()


def test_a_report_draws_offline(spanscope, visit, tmp_path):
    arguments = "evaluate", EXAMPLES_FILE, "--model", "bidaf", "--report", tmp_path
    assert spanscope(*arguments).status == 0
    report = visit((tmp_path / "report.html").as_uri())
    expect(report.locator(".js-plotly-plot")).to_have_count(10)
    expect(report.get_by_text("in the SQuAD layout, with gold answers from")).to_be_visible()


def test_an_edit_runs_over_the_questions_and_its_cell_opens_edited(visit, server):
    page = visit(server.address + link(tab="dataset", dataset={"models": ["bidaf"]}))
    tab, edit = page.locator("#dataset"), "context-to-question flattened"
    press(tab, "Bundled examples")
    expect(listed(tab).first).to_be_visible()
    box(tab, "Edit").select_option(edit)
    expect(tab.locator(".ss-score-cards")).to_contain_text(f"bidaf ({edit}) − bidaf")
    expect(tab.locator(".ss-examples-table th", has_text=edit)).to_be_visible()
    tab.locator(".ss-examples-table tbody td:nth-child(4)").first.click()
    expect(viewer(page)).to_contain_text("Flatten context-to-question")
    assert address_state(page).model == "bidaf"
