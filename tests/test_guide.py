"""The manual's worked examples print what it says they do, and its links lead somewhere."""

import re

import pytest

from qa_models.explain import Flatten

from .support import ROOT

GUIDE = (ROOT / "docs" / "guide.md").read_text("utf-8")
BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)


@pytest.mark.hub
def test_the_guide_runs_and_its_figures_are_todays(capsys):
    code, names = "".join(BLOCK.findall(GUIDE)), {}
    exec(code, names)
    printed = capsys.readouterr().out
    assert printed.splitlines() == re.findall(r"  # (.*)", code)
    figures = r"\d+\.\d\d|[\d.]+%|\b\d{3}\b(?!\.)"
    assert {*re.findall(figures, BLOCK.sub("", GUIDE).partition("## 1")[2])} <= {*printed.split()}

    reading = names["reading"]
    assert [reading.passage_tokens[10].text, reading.question_tokens[0].text] == ["1894", "When"]
    assert names["weights"][1, 3] > 0.95
    flat = [Flatten("question_to_context")]
    flattened = names["bidaf"].ask(reading.passage, reading.question, edits=flat)
    assert flattened.answer.probability == pytest.approx(reading.answer.probability, abs=0.01)


@pytest.mark.hub
def test_the_page_on_documents_prints_what_it_shows(capsys, monkeypatch):
    page = (ROOT / "docs" / "documents.md").read_text("utf-8")
    monkeypatch.chdir(ROOT)
    exec(BLOCK.search(page)[1], {})
    assert f"```text\n{capsys.readouterr().out}```" in page


def test_every_link_and_picture_of_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
