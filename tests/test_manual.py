"""The programs in the manual's pages for programmers run as they are written."""

import re

import pytest

from .support import ROOT


@pytest.mark.hub
@pytest.mark.parametrize("page", ["interfaces.md", "research.md"])
def test_a_page_runs_and_prints_what_its_comments_say(page, tmp_path, monkeypatch, capsys):
    text = (ROOT / "docs" / page).read_text("utf-8").partition("## HTTP")[0]
    code = "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    monkeypatch.chdir(tmp_path)
    exec(code, names := {})
    assert {*re.findall(r"  # (.*)", code)} <= {*capsys.readouterr().out.splitlines()}
    assert {path.name for path in tmp_path.glob("*.pdf")} == {*re.findall(r"\w+\.pdf", code)}
    if "rows" in names:
        listed = " ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE))
        assert {*re.findall(r"\w+", listed)} == {*names["rows"].columns}
