import csv
import gzip
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_models.data.files import read_questions
from qa_models.errors import DataError

TEXT = 'Banned, "Ann" left; Ann came back.'
QUOTED = '"Banned, ""Ann"" left; Ann came back."'
RECORD = {"id": "a", "context": TEXT, "question": "Who left?"}
SQUAD = {
    "data": [{"paragraphs": [{"context": TEXT, "qas": [RECORD | {"answers": [{"text": "Ann"}]}]}]}]
}
HUGGING_FACE = RECORD | {"answers": {"text": ["Ann"], "answer_start": [9]}}
WORDY = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30).map(
    "a{}z".format
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_questions(folder / name)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(SQUAD)),
        ("a.JSON", "\ufeff" + json.dumps([HUGGING_FACE], indent=2)),
        ("a.json", json.dumps(HUGGING_FACE)),
        ("a.jsonl", json.dumps([HUGGING_FACE], indent=2)),
        ("a.jsonl", f"\r\n{json.dumps(HUGGING_FACE)}\r\n\r\n"),
        ("a.csv", f"id,passage,question,answer\na,{QUOTED},Who left?,Ann"),
        (
            "a.csv",
            "\ufeffMy quiz\r\n\r\n ID ;Context;QUESTION ;Answer;\r\n"
            f";;;;\r\na;{QUOTED};Who left?;ann;\r\n",
        ),
        ("a.csv", f"id, passage, question, answer\na, {QUOTED}, Who left?, Ann\n"),
        ("a.csv", f"sep=;\nnotes;answer;question;passage;id\rx;Ann;Who left?;{QUOTED};a"),
        ("a.tsv", f"id\tpassage\tquestion\tanswer\na\t{TEXT}\tWho left?\tAnn\n"),
    ],
)
def test_every_way_of_saving_gives_the_same_question(read, name, content):
    file = read(name, content)
    [question] = file.questions
    assert (question.id, question.passage, question.question) == ("a", TEXT, "Who left?")
    assert question.answers == (("Ann", 9),)
    assert file.problems == []


@given(st.lists(st.tuples(WORDY, WORDY), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_csv_and_json_lines(read, pairs, separator):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([("passage", "question"), *pairs])
    lines = [json.dumps({"context": p, "question": q}, ensure_ascii=False) for p, q in pairs]
    for file in (read("a.csv", table.getvalue()), read("a.jsonl", "\n".join(lines))):
        assert [(each.passage, each.question) for each in file.questions] == pairs
        assert file.answered == []


KEYS = st.sampled_from(
    "data paragraphs qas context question questions answers text answer_start id columns".split()
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "Ann", TEXT]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(JSON)
def test_any_json_is_read_or_refused_with_a_message(read, value):
    for content in (value, RECORD | {"answers": value}, {"data": [{"paragraphs": [value]}]}):
        with suppress(DataError):
            for question in read("a.json", json.dumps(content)).answered:
                spans = [a for a in question.answers if a.start is not None]
                assert all(question.passage[a.start : a.end] == a.text for a in spans)


def test_an_offset_picks_the_occurrence_and_a_wrong_one_is_mended(read):
    record = RECORD | {"answers": {"text": ["Ann", "Ann"], "answer_start": [20, 22]}}
    assert read("a.jsonl", json.dumps(record)).questions[0].answers == (("Ann", 20), ("Ann", 20))


def test_unanswerable_differs_from_unlabelled(read):
    rows = ["Ann left.,Who?,Ann,", "Ann left.,Why?,,TRUE", "Ann left.,When?,,"]
    file = read("a.csv", "\n".join(["passage,question,answer,is_impossible", *rows]))
    assert [each.answers for each in file.questions] == [(("Ann", 0),), (), None]
    assert [each.position for each in file.problems] == ["row 4 ('When?')"]


def test_every_bad_row_is_reported_with_its_spreadsheet_row_and_cause(read):
    rows = [
        '"Ann\nleft.",Who?,Ann',
        ",Who?,Ann",
        "Ann left.,Who?,Bob",
        "Ann left, sadly.,Who?,Ann",
        '"Ann" left.,Who?,Ann',
        "Ann left.",
    ]
    file = read("a.csv", "\n".join(["Title", "passage,question,answer", *rows]))
    assert [(each.position, each.cause[:23]) for each in file.problems] == [
        ("row 4 ('Who?')", "The passage is empty. T"),
        ("row 5 ('Who?')", "The answer 'Bob' is not"),
        ("row 6 ('sadly.')", "It has 4 cells and the "),
        ("row 7", "A quotation mark is not"),
        ("row 8", "The question is missing"),
    ]
    assert (len(file.questions), len(file.answered)) == (2, 2)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.json",
            f"{json.dumps(RECORD)}\n{json.dumps(RECORD | {'question': 'Why?'})}",
            "duplicate id 'a', at line 1 and line 2",
        ),
        ("a.json", '{"data": [', "line 1 is not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"version": 1}', "hold the passage or the question. Columns found: 'version'"),
        ("a.csv", "My quiz\nreview,query\na,b", "no header row.*found: 'review', 'query'"),
        ("a.csv", "review;ask\na, b, c;d", "found: 'review', 'ask'"),
        ("a.csv", "story,paragraph,query\na,b,c", "two passage.*'story', 'paragraph', 'query'"),
        ("a.csv", "passage,query,q\na,b,c", "two question columns"),
        ("a.csv", "passage,context,question\na,b,c", "two passage columns"),
        ("a.csv", "passage,question\n", "no questions"),
        ("a.xlsx", "", "is empty"),
        ("a.xlsx", b"PK\x03\x04 xl/workbook.xml", "damaged or incomplete Excel"),
        ("a.parquet", b"PAR1\x15\x04", "damaged or incomplete Parquet"),
        (
            "a.csv.gz",
            gzip.compress(b"passage,question", mtime=0)[:-9],
            "damaged or incomplete gzip",
        ),
        ("a.xls", b"\xd0\xcf\x11\xe0", "old or password-protected"),
        ("a.csv", b"\x00\x01\x02\x03", "not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_file_is_refused_by_name(read, name, content, cause):
    with pytest.raises(DataError, match=f"^{name}.*{cause}"):
        read(name, content)


def test_limits_on_rows_and_bytes(read, monkeypatch, tmp_path):
    monkeypatch.setattr("qa_models.support.limits.FILE_ROWS", 2)
    with pytest.raises(DataError, match="limit of 2 rows"):
        read("a.csv", "passage,question" + "\na,b" * 3)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**10)
    with pytest.raises(DataError, match="limit of 250 MB"):
        read_questions(tmp_path / "huge.csv")


def test_a_file_of_only_unanswerable_rows_keeps_its_labels(read):
    file = read("a.csv", "passage,question,is_impossible\nAnn left.,Why?,yes")
    assert [each.answers for each in file.questions] == [()]
    assert read("a.jsonl", json.dumps(RECORD | {"answers": []})).answered == []


def test_a_blank_id_never_takes_a_stated_one(read):
    file = read("a.csv", "id,passage,question\n2,a,b\n,a,c")
    assert [each.id for each in file.questions] == ["2", "row-2"]
