import csv
import json
import re

import pytest
from playwright.sync_api import expect

from ..support import ANSWER, EXAMPLES_FILE, HOSTILE, PASSAGE, QUESTION
from .actions import ask, choose_file, download, open_tab, press


@pytest.fixture
def view(page):
    open_tab(page, "Dataset")
    return page.locator("#DatasetView")


def upload(page, path, rows):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Quiz"], [], ["Context", "Question", "Answer"], *rows]
        )
    choose_file(page, "Open a file", path)


def test_it_opens_on_stored_dev_results_and_the_examples(page, view):
    expect(view.locator("h3").first).to_have_text("SQuAD 1.1 dev: 10,570 questions")
    expect(view.locator(".ss-chart .js-plotly-plot")).to_have_count(10)
    expect(view).to_contain_text("No dev results are stored for mine")
    page.locator("#dataset-models").get_by_label("bilinear").check()
    expect(view.locator(".ss-scores")).to_contain_text("bidaf-plus − bilinear")
    press(view, "EM")
    expect(view.locator(".ss-chart h4").first).to_have_text("EM by question type")
    press(view, "Next")
    expect(view).to_contain_text("Page 2 of 4")
    press(page, "Fetch SQuAD dev")
    expect(view.get_by_role("alert")).to_contain_text("Fetch it another way and save it as")


def test_a_users_file_is_scored_filtered_opened_and_downloaded(page, view, tmp_path):
    rows = [
        [PASSAGE, QUESTION, ANSWER],
        [PASSAGE, "When did a fire destroy the roof?", "1931"],
        [PASSAGE, f"={HOSTILE}", "wheat"],
        ["", "Lost?", "x"],
    ]
    upload(page, tmp_path / "quiz.csv", rows)
    expect(view.locator("h3").first).to_have_text("quiz.csv: 3 questions")
    expect(view.locator(".ss-problems li")).to_have_text(
        re.compile("row 7.*: The passage is empty")
    )
    listed = view.locator(".ss-examples-table tbody td:first-child")
    expect(listed).to_have_text([row[1] for row in rows[:3]])
    assert json.loads(download(page, "bidaf-plus predictions").path().read_text())["2"] == "1931"
    assert "\"'=It cost" in download(page, "These rows as CSV").path().read_text("utf-8")

    view.locator(".ss-chart .bars .point path").first.click(force=True)
    expect(listed).to_have_text([rows[1][1]])
    press(view, "question type: when ✕")
    view.get_by_label("Right in").select_option("bidaf-plus")
    view.get_by_label("Wrong in").select_option("mine")
    expect(listed).to_have_count(2)
    view.get_by_label("Search the examples").fill("WHO DESIGNED")
    expect(listed).to_have_text([QUESTION])

    listed.click()
    expect(page.locator("#LabView .ss-passage .ss-gold")).to_have_text(ANSWER.split())
    expect(page.locator("#read-passage textarea")).to_have_value(PASSAGE)
    open_tab(page, "Dataset")
    view.get_by_label("A row opens in").select_option("Compare")
    listed.click()
    expect(page.locator("#CompareView .ss-reference")).to_have_text([f"Gold answer: {ANSWER}"] * 2)


def test_a_long_run_leaves_other_tabs_free_and_can_be_cancelled(page, view, tmp_path):
    upload(page, tmp_path / "long.csv", [[PASSAGE, QUESTION, ""]] * 40_000)
    expect(view.get_by_role("status")).to_contain_text("of 40,000 questions")
    open_tab(page, "Read")
    expect(ask(page).locator("mark")).to_have_text(ANSWER)
    open_tab(page, "Dataset")
    press(page, "Cancel")
    expect(view.get_by_role("status")).to_contain_text("Cancelled")
    page.wait_for_timeout(3000)
    expect(view.locator("progress")).to_have_count(0)
    upload(page, tmp_path / "short.csv", [[PASSAGE, QUESTION, ""]])
    expect(view).to_contain_text("predicted and not scored")
    (tmp_path / "broken.json").write_text("{")
    choose_file(page, "Open a file", tmp_path / "broken.json")
    expect(view.get_by_role("alert")).to_contain_text("broken.json: line 1 is not valid JSON")


def test_a_report_draws_offline(spanscope, visit, tmp_path):
    assert (
        spanscope("evaluate", EXAMPLES_FILE, "--model", "bidaf", "--report", tmp_path).status == 0
    )
    report = visit((tmp_path / "report.html").as_uri())
    expect(report.locator(".js-plotly-plot")).to_have_count(10)
