"""Files as other tools and spreadsheets write them."""

import gzip
import io
import json
import pickle
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pytest

from qa_models import read_questions
from qa_models.data.documents import open_document, parse_document
from qa_models.data.files import ColumnError, parse_questions
from qa_models.errors import DataError

from .layouts import ASKED, EACH, FLAT, GOLDS, HUB, IDS, QAS, SQUAD, TEXT


def read(name, content, **options):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    content = content.encode() if isinstance(content, str) else content
    return parse_questions(name, content, **options)


def assert_is_the_cafe(file):
    assert [(each.passage, each.question, each.answers) for each in file] == [
        (TEXT, question, (gold,)) for question, gold in zip(ASKED, GOLDS, strict=True)
    ]
    assert file.problems == []
    assert all("Windows-1252" in notice for notice in file.notices)


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def golds(passage, answer, start=""):
    file = read_questions(
        [{"passage": passage, "question": "Q?", "answer": answer, "start": start}]
    )
    return file[0].answers


LAYOUTS = {
    "deeply wrapped": {"result": {"pages": [[{"items": [{"Context": TEXT, "qas": QAS}]}]]}},
    "keyed by id": {"p1": {"passage": TEXT, "qa_pairs": QAS}},
    "a count on top": {"questions": 2, "query": "cafés", "rows": [{"row": each} for each in HUB]},
    "lists side by side": {
        "context": TEXT,
        "questions": ASKED,
        "answers": {"texts": [["May"], ["Ida Brandt"]], "answer_starts": [[21], [45]]},
    },
    "objects for texts": [
        {"document": {"text": TEXT}, "question": {"text": q}, "output": {"answer": text}}
        for _, q, text, _ in EACH
    ],
    "inputs and outputs": [
        {"inputs": {"context": TEXT, "question": q}, "outputs": {"answer": text}}
        for _, q, text, _ in EACH
    ],
    "spans as triples": [
        {"text": TEXT, "question": q, "answer": [[at, at + len(text), "ANSWER"]]}
        for _, q, text, at in EACH
    ],
    "a dict of lists": FLAT.to_dict("list"),
    **{f"pandas {o}": FLAT.to_json(orient=o) for o in ("columns", "index", "split", "table")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_questions_are_found_at_any_nesting(layout):
    assert_is_the_cafe(read("a.json", LAYOUTS[layout]))


def test_an_answer_that_is_a_number_or_a_date_is_not_taken_for_none():
    passage, blank = "It sold 40 pies on 3 May.", {"number": "", "date": {}, "spans": []}
    assert golds(passage, blank | {"number": "40"}) == (("40", 8),)
    assert golds(passage, blank | {"date": {"day": "3", "month": "May"}}) == (("3 May", 19),)


CSV = FLAT.to_csv(index=False)
ARRAYS = pd.read_parquet(io.BytesIO(saved(pd.DataFrame(HUB).to_parquet)))
FILES = {
    "excel.csv": CSV.encode("cp1252"),
    "unicode.txt": FLAT.to_csv(sep="\t").encode("utf-16"),
    "a.csv.gz": gzip.compress(CSV.encode()),
    "export.gz": gzip.compress(json.dumps(SQUAD, ensure_ascii=False).encode("utf-16")),
    "a.xlsx": saved(lambda buffer: FLAT.to_excel(buffer, startrow=2, startcol=1)),
    "flat.parquet": saved(FLAT.to_parquet),
    "hub.parquet": saved(ARRAYS.to_parquet),
    "squad.parquet": saved(pd.DataFrame(SQUAD["data"]).to_parquet),
    "arrays.csv": ARRAYS.to_csv(),
    "dicts.csv": pd.DataFrame(HUB).to_csv(),
    "dotted.csv": pd.json_normalize(HUB).to_csv(),
    "dotted-arrays.csv": pd.json_normalize(ARRAYS.to_dict("records")).to_csv(),
    "bare-text.csv": FLAT.rename(columns={"answer": "text"}).to_csv(),
    "floats.csv": FLAT.astype({"answer_start": float}).to_csv(sep=";", decimal=","),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_questions(name):
    file = read(name, FILES[name])
    assert_is_the_cafe(file)
    assert [each.id for each in file] == IDS


@pytest.mark.parametrize(
    "header",
    [
        "qid,questions,Gold answer,start,paragraph",
        "Question ID,Query,Correct Answer,answerStart,Story",
        "qas.id,qas.question,qas.answers.0.text,qas.answers.0.answer_start,paragraphs.context",
        "id,question_text,answers/0/text,answers/0/answer_start,text",
    ],
)
def test_usual_headers_are_understood(header):
    file = read("a.csv", FLAT.to_csv(index=False, header=header.split(",")))
    assert_is_the_cafe(file)
    assert [each.id for each in file] == IDS


@pytest.mark.parametrize(
    "source",
    [FLAT, FLAT.set_index("id"), FLAT.convert_dtypes(), ARRAYS, HUB, iter(HUB), SQUAD],
    ids=["frame", "indexed", "nullable", "arrays", "records", "iterator", "squad"],
)
def test_frames_and_records_are_read_like_files(source):
    file = read_questions(source)
    assert_is_the_cafe(file)
    assert [each.id for each in file] == IDS


def test_questions_survive_a_frame_and_a_list():
    rows = [*HUB, HUB[0] | {"id": "c", "answers": []}, HUB[0] | {"id": "d", "answers": None}]
    file = read_questions(rows)
    assert [each.answers for each in file[2:]] == [(), None]
    assert read_questions(file.to_frame()).questions == file.questions
    assert read_questions(file[:]).questions == file.questions
    assert "4 questions, 3 labelled" in repr(file)


def test_a_printed_list_is_parsed_and_never_run(tmp_path):
    assert golds(TEXT, "['May' 'café']", "[21 30]") == (("May", 21), ("café", 30))
    assert golds(TEXT, "May | café", "(21, 30)") == (("May", 21), ("café", 30))
    assert golds("See [1] and [2].", "[2]") == (("[2]", 12),)
    assert golds(TEXT, f"[open({str(tmp_path / 'made')!r}, 'w').name]")[0].start is None
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("start", [1030, 1030.0, "1030.0", "1,030", "1 030", "1030,0", "1.03E+3"])
def test_an_offset_counts_however_it_is_spelled(start):
    assert golds("May " + "x " * 513 + "May", "May", start) == (("May", 1030),)


@pytest.mark.parametrize("yes", [True, 1, 1.0, "1.0", "TRUE", "true ", "Yes", "WAHR"])
def test_a_flag_counts_however_it_is_spelled(yes):
    record = {"context": TEXT, "question": "Why?"}
    assert read("a.json", record | {"is_impossible": yes})[0].answers == ()
    assert read("a.json", record | {"answerable": yes})[0].answers is None


def test_a_flag_that_is_neither_is_reported():
    [problem] = read("a.csv", "passage,question,is_impossible\na,b,perhaps").problems
    assert "'perhaps', neither yes nor no" in problem.cause


@pytest.mark.parametrize(
    ("passage", "answer", "found"),
    [
        ("It cost 14500 crowns.", "4500", None),
        ("It cost 14,500 crowns.", "500", None),
        ("It weighs 4.5 tonnes.", "4", None),
        ("What a hullabaloo.", "hull", None),
        ("Not 14500 but 4500.", "4500", ("4500", 14)),
        ("It cost 4,500 crowns.", 4500, ("4,500", 8)),
        ("It was 1964.", "1964.0", ("1964", 7)),
        ("It is Ida’s.", "Ida's", ("Ida’s", 6)),
        ('From 1914-18, "so".', "1914–18, “so”", ('1914-18, "so"', 5)),
        ("In the cafe\u0301 now.", "café", ("cafe\u0301", 7)),
        ("By Ida\u00a0Bra\u00adndt.", "ida brandt", ("Ida\u00a0Bra\u00adndt", 3)),
        ("渡轮中午出发。", "中午", ("中午", 2)),
        ("The old red mill.", "he old red mil", ("he old red mil", 1)),
    ],
)
def test_a_gold_answer_matches_whole_words_in_any_typography(passage, answer, found):
    assert golds(passage, answer) == (found or (answer, None),)


def test_a_workbook_gives_what_its_cells_show():
    passage = "On 4 July 1901, 45% of 1,200 came."
    rows = [[passage, "Q?", each] for each in (date(1901, 7, 4), 0.45, 1200)]
    header = ["passage", "question", "answer"]
    book = workbook(first=[header, *rows], second=[header])
    book["first"].merge_cells("A2:A4")
    book["first"]["C3"].number_format = "0%"
    file = read("a.xlsx", saved(book.save))
    assert [each.answers[0].text for each in file] == ["4 July 1901", "45%", "1,200"]
    assert "questions in 'second' too" in file.notices[0]


def test_several_answer_columns_are_all_gold():
    file = read(
        "a.csv", f"passage,question,answer 1,answer 2\n{TEXT},Who?,Ida,Brandt\n{TEXT},Q,,May"
    )
    assert [[gold.text for gold in each.answers] for each in file] == [["Ida", "Brandt"], ["May"]]


def test_spans_come_before_answers_in_other_words():
    file = read("a.json", HUB[0] | {"answers": ["spring", "May"]})
    assert file[0].answers == (GOLDS[0], ("spring", None))
    assert "'spring' is not in the passage" in file.problems[0].cause


@pytest.mark.parametrize(("name", "value"), [("human_ans", "soon"), ("reply", "May")])
def test_unread_answers_are_never_passed_over_in_silence(name, value):
    file = read("a.csv", f"passage,question,{name},notes\n{TEXT},When?,{value},easy")
    [notice] = file.notices
    assert f"{name!r} looks like answers" in notice


def test_named_columns_and_a_text_for_no_answer():
    table = f"ask,review,span,answer\nWhen?,{TEXT} NONE,May,x\nWhy?,{TEXT} NONE,none,x"
    with pytest.raises(ColumnError) as refusal:
        read("a.csv", table, columns={"question": "ask"})
    error = pickle.loads(pickle.dumps(refusal.value))
    assert error.columns == ("ask", "review", "span", "answer")
    assert error.roles == {"question": "ask", "answer": "answer"}
    columns = {"context": "Review", "question": "ask", "answer": "span"}
    file = read("a.csv", table, columns=columns, no_answer_text="NONE")
    assert [(each.passage, each.answers) for each in file] == [(TEXT, (GOLDS[0],)), (TEXT, ())]
    with pytest.raises(ColumnError, match="no column 'spam'"):
        read("a.csv", table, columns=columns | {"answer": "spam"})
    with pytest.raises(DataError, match="no role 'colour'"):
        read("a.csv", table, columns={"colour": "span"})


def test_cannotanswer_means_no_answer_if_half_say_so():
    record = {"context": f"{TEXT} CANNOTANSWER", "question": "When?"}
    votes = [["CANNOTANSWER"], ["May", "CANNOTANSWER"], ["May", "CANNOTANSWER", "May"]]
    file = read_questions([record | {"answers": each} for each in votes])
    assert [each.answers for each in file] == [(), (), (GOLDS[0],) * 2]
    assert read_questions([record | {"answer": "CANNOTANSWER"}])[0].answers == ()


def test_a_repeated_question_counts_once_with_all_its_answers():
    file = read_questions([*HUB, HUB[0], HUB[1] | {"answers": "Brandt"}])
    assert [each.answers for each in file] == [(GOLDS[0],), (GOLDS[1], ("Brandt", 49))]
    assert str(file.problems[0]).startswith("row 3 (id 'a'): It repeats the question of row 1")
    with pytest.raises(DataError, match="duplicate id 'a'"):
        read_questions([HUB[0], HUB[0] | {"is_impossible": True}])


def test_ids_that_are_only_guessed_may_repeat():
    file = read("a.csv", "question_id,passage,question\n1,a,b\n1,c,d")
    assert [each.id for each in file] == ["1", "2"]
    assert "numbered from 1" in file.notices[0]


def test_entries_without_a_question_are_reported_in_order():
    paragraphs = [
        {"context": "a", "qas": []},
        {"context": "b"},
        {"context": TEXT, "qas": [5, *QAS]},
    ]
    file = read("a.json", {"data": [{"paragraphs": paragraphs}]})
    assert [each.position for each in file.problems] == [
        "article 1, paragraph 2",
        "article 1, paragraph 3, question 1",
    ]
    assert {each.article for each in file} == {"article 1"}


def test_limits_hold_for_the_unpacked_size(monkeypatch):
    rows = pd.DataFrame({"passage": ["word " * 2000] * 100, "question": "Q?"})
    packed = {
        "a.csv.gz": gzip.compress(rows.to_csv().encode()),
        "a.xlsx": saved(rows.to_excel),
        "a.parquet": saved(rows.to_parquet),
    }
    monkeypatch.setattr("qa_models.support.limits.FILE_BYTES", 500_000)
    for name, content in packed.items():
        assert len(content) < 50_000
        with pytest.raises(DataError, match=r"unpacked.*limit of 0\.5 MB"):
            read(name, content)
    with pytest.raises(DataError, match=r"limit of 1\.2 MB"):
        parse_document("a.txt.gz", gzip.compress(b"a " * 10**6))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [f"{TEXT}\r\n", "£5", "2 H2 + O2 × ½ (±5 µs), °C"])
def test_a_passage_file_is_decoded(text, encoding, tmp_path):
    for content in (text.encode(encoding), gzip.compress(text.encode(encoding))):
        (tmp_path / "p.txt").write_bytes(content)
        assert open_document(tmp_path / "p.txt")[0].text == text


def word_document(buffer):
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("word/document.xml", TEXT)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.7\n" + b"\xe2" * 2_000_000, "a PDF"),
        (rb"{\rtf1\ansi Ida left.}", "an RTF document"),
        (saved(word_document), "a Word document"),
        (b"<!DOCTYPE html><p>Ida left.", "a web page"),
    ],
    ids=["pdf", "rtf", "docx", "html"],
)
def test_a_document_is_named_by_its_kind(content, kind):
    with pytest.raises(DataError, match=f"a.txt is {kind}"):
        parse_questions("a.txt", content)
