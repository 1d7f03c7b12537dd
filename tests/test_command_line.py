import json
import subprocess
import sys
from unittest.mock import ANY

import pytest

from qa_models import Document

from .support import ANSWER, EXAMPLES_FILE, PASSAGE, QUESTION

ASK = "ask", "--model", "bidaf", "--question", QUESTION


def test_ask_prints_the_documented_form(spanscope, load, tmp_path):
    (tmp_path / "p.txt").write_bytes(f"\ufeffFirst line.\r\n{PASSAGE}".encode())
    printed = spanscope(*ASK, "--passage-file", tmp_path / "p.txt", "--top-k", 2, "--json").json
    document = Document(f"First line.\r\n{PASSAGE}", "p.txt")
    assert printed == load("bidaf").ask(document, QUESTION, top_k=2).to_dict()
    assert printed["answer"].keys() == {"text", "start", "end", "probability", "document", "page"}
    assert printed["passage_tokens"][0] == {"text": "First", "start": 0, "end": 5, "known": True}


def test_ask_prints_the_answer_first_and_exports(spanscope, tmp_path):
    asked = spanscope("ask", "-m", "bidaf", "-q", QUESTION, "-p", PASSAGE, "-o", tmp_path / "a.svg")
    assert asked.out.splitlines()[0] == ANSWER
    assert "Fenwick" in (tmp_path / "a.svg").read_text()


def test_predictions_score_as_their_model_does(spanscope, tmp_path):
    output = tmp_path / "new" / "predictions.json"
    assert spanscope("predict", EXAMPLES_FILE, "-m", "bidaf", "-o", output).out == ""
    assert json.loads(output.read_text())["example-1-1"] == "Marta Okafor"
    direct = spanscope("evaluate", EXAMPLES_FILE, "--model", "bidaf", "--json").json
    stored = spanscope("evaluate", EXAMPLES_FILE, "--predictions", output, "--json").json
    assert 40 < direct["f1"] == stored["f1"] < 100


def test_a_report_compares_models(spanscope, tmp_path):
    models = "--model", "bidaf", "--model", "bilinear"
    assert (
        "bidaf − bilinear"
        in spanscope("evaluate", EXAMPLES_FILE, *models, "--report", tmp_path).out
    )
    names = {"report.html", "summary.json", "slices.csv", "examples.csv"}
    assert {path.name for path in tmp_path.iterdir()} == names | {
        "predictions.json",
        "predictions-2.json",
    }


def test_without_answers_it_predicts_and_does_not_score(spanscope, tmp_path):
    data = tmp_path / "q.csv"
    data.write_text(f"passage,question\n{PASSAGE},{QUESTION}\n{PASSAGE},\n")
    predicted = spanscope("predict", data, "--output", tmp_path / "p.json")
    assert "q.csv, row 3: The question is empty" in predicted.err
    assert json.loads((tmp_path / "p.json").read_text()) == {
        "1": ANSWER,
        "question fingerprints": ANY,
    }
    assert "no answers" in spanscope("evaluate", data, "--model", "bidaf").mistake
    assert "other than" in spanscope("predict", data, "--output", data).mistake


def test_models_lists_sizes_and_scores(spanscope, tiny_run):
    cards = spanscope("models", tiny_run, "--json").json
    assert cards[0]["name"] == "bidaf-plus"
    assert cards[0]["parameters"] > cards[-1]["parameters"] > 0
    assert cards[-1]["f1"] is None
    assert f"{cards[0]['f1']:.1f}" in spanscope("models").out


def test_audit_prints_a_table(spanscope):
    printed = spanscope(
        "audit", EXAMPLES_FILE, "--model", "bilinear", "--sample", 1, "--limit", 9
    ).out
    assert "on 9 questions" in printed
    assert "F1, flattened" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*ASK, "--passage", " "], "passage is empty"),
        ([*ASK], "either --passage or"),
        ([*ASK, "--passage-file", "absent.txt"], "absent.txt"),
        ([*ASK, "--passage", PASSAGE, "--top-k", 0], "from 1 to 100"),
        ([*ASK, "--passage", PASSAGE, "--layer", 1], "Only a transformer"),
        ([*ASK, "--passage", PASSAGE, "--export", "absent/a.svg"], "absent/a.svg: No such"),
        (["ask", "--passage", PASSAGE], "--question"),
        (["evaluate", EXAMPLES_FILE], "either --model or"),
        (["evaluate", EXAMPLES_FILE, "--predictions", EXAMPLES_FILE], "must map"),
        (["train", "bert", "--train", EXAMPLES_FILE, "--output", "x"], "no preset 'bert'"),
        (["train", "bidaf", "--train", "a.csv", "--output", "x", "--minutes", 0], "above 0"),
        (["train", "bidaf", "--train", "a.csv", "--output", "x", "--tuned-words", 5], "not apply"),
        (["vectors", "absent.txt", "--output", "x"], "absent.txt"),
        (["download", "squad9"], "no dataset"),
        (["serve", "--login", "teacher"], "USER:PASSWORD"),
    ],
)
def test_a_mistake_is_one_line(spanscope, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = spanscope(*arguments)
    assert cause in outcome.mistake
    assert len([line for line in outcome.err.splitlines() if ": Read as " not in line]) == 1
    assert not list(tmp_path.iterdir())


_HELP_AND_MISTAKES = """
import contextlib, io, re, sys
slow = "torch transformers gradio pandas pyarrow matplotlib plotly".split()
sys.modules.update(dict.fromkeys(slow))
from spanscope_app.cli import main

def run(line, status):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            main(line.split())
        except SystemExit as ending:
            assert (ending.code or 0) == status, line
    assert "<bool>" not in printed.getvalue(), line
    return re.sub(r"\\x1b.*?m", "", printed.getvalue())

commands = re.findall(r"(?m)^\\W ([a-z]+)  ", run("--help", 0))
assert {"ask", "train", "download"} < set(commands)
for command in commands:
    assert "Usage" in run(f"{command} --help", 0)
    run(f"{command} --no-such-flag", 2)
for mistake in sys.argv[1:]:
    run(mistake, 2)
"""


def test_help_and_mistakes_in_the_flags_import_nothing_slow(tmp_path):
    mistakes = (
        "asks",
        "ask -q Who?",
        "ask -q Who? -p Ann. --top-k many",
        "ask -q Who? -p Ann. --edit cut",
        "ask -q Who? --passage-file absent.txt",
        "predict absent.csv -o out.json",
        "evaluate absent.csv",
        "audit absent.csv --figure audit.gif",
        "train bidaf --train absent.csv",
        "train bidaf --train absent.csv -o run --minutes 0",
        "serve --login teacher",
    )
    subprocess.run([sys.executable, "-c", _HELP_AND_MISTAKES, *mistakes], check=True, cwd=tmp_path)


def test_outputs_never_replace_the_input_or_a_link(spanscope, tmp_path):
    data, content = tmp_path / "examples.csv", f"passage,question\n{PASSAGE},{QUESTION}\n"
    data.write_text(content)
    assert spanscope("evaluate", data, "--model", "bidaf", "--report", tmp_path).status == 0
    assert data.read_text() == content
    assert ANSWER in (tmp_path / "report-examples.csv").read_text("utf-8")
    (tmp_path / "link.json").symlink_to(tmp_path / "real.json")
    spanscope("predict", data, "--output", tmp_path / "link.json")
    assert ANSWER in (tmp_path / "real.json").read_text()
