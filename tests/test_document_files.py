"""People's own documents, and question files that list documents.

Of the fixtures, Chromium printed the PDF from the HTML, and pandoc made the Word file from the
Markdown.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest

from qa_models import Document, read_document, read_questions
from qa_models.data.cells import guarded, unguarded
from qa_models.data.documents import parse_document
from qa_models.data.files import ColumnError, parse_questions
from qa_models.data.pdf import _mend_words
from qa_models.errors import DataError
from qa_models.evaluation.tables import to_csv
from qa_models.text.passage import Passage

from .listed_layouts import ASKED, LISTS, TEXTS

FOLDER = Path(__file__).parent / "fixtures" / "documents"
PDF, WORD = (FOLDER / "handbook.pdf").read_bytes(), (FOLDER / "handbook.docx").read_bytes()


def test_every_format_gives_the_same_text():
    text = read_document(FOLDER / "handbook.md").text
    blocks = text.split("\n\n")
    assert blocks[0] == "The Skerrow ferry"
    assert "was built by Inés Marwick in 1974" in blocks[1]
    assert blocks[4:7] == ["Adult | £4 | £7", "Bicycle | £1 | £2", "Dogs travel free"]
    assert len(blocks) == 10
    for name in ("handbook.html", "handbook.docx"):
        assert read_document(str(FOLDER / name)) == Document(text, name)
    pdf = read_document(FOLDER / "handbook.pdf")
    assert pdf.text == text.replace(" | ", " ")
    assert pdf.pages == (0, pdf.text.index("In winter"))


def test_a_hyphen_at_a_lines_end_stays_only_in_a_compound():
    broken = "main\x02tenance, twenty\x02five, Skerrow\x02Hamn, 1974\x0275, (Sker\x02row)"
    mended = "maintenance, twenty-five, Skerrow-Hamn, 1974-75, (Skerrow)"
    assert _mend_words(broken).split() == mended.split()


def test_a_web_page_keeps_its_powers_and_loses_what_is_not_shown():
    page = "<nav>Home</nav><p>It holds 10<sup>3</sup> l.<i style='display: none'>Advert</i>"
    assert parse_document("a.htm", page.encode())[0].text == "It holds 10^3 l."


def with_blank_pages(count, content=None):
    pdf = pypdfium2.PdfDocument(content) if content else pypdfium2.PdfDocument.new()
    for _ in range(count):
        pdf.new_page(600, 800, index=0)
    pdf.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_scanned_page_is_named_and_the_others_keep_their_numbers(tmp_path):
    (tmp_path / "part.pdf").write_bytes(with_blank_pages(1, PDF))
    with pytest.warns(UserWarning, match="part.pdf: Page 1 has no text"):
        passage = Passage.of(read_document(tmp_path / "part.pdf"))
    assert passage.name_and_page(0) == ("part.pdf", 2)
    assert passage.name_and_page(passage.text.index("Olaf")) == ("part.pdf", 3)


def swollen_word_file():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 21_000_000)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", lambda: with_blank_pages(2), "probably a scan"),
        ("long.pdf", lambda: with_blank_pages(1001), "1,001 pages; the limit is 1,000"),
        ("locked.pdf", (FOLDER / "locked.pdf").read_bytes, "is locked"),
        ("cut.pdf", lambda: PDF[:2000], "damaged or incomplete PDF"),
        ("cut.docx", lambda: WORD[:-3000], "damaged or incomplete Word"),
        ("swollen.docx", swollen_word_file, "unpacked.*limit of 20 MB"),
        ("locked.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "password-protected"),
        ("long.html", lambda: b"<p>word" * 60_000, "limit of 300,000 characters"),
        ("app.html", lambda: b"<script>document.write('Ida')</script>", "has no text"),
        ("notes.rtf", lambda: rb"{\rtf1\ansi Ida left.}", "is an RTF document"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(name, content, cause):
    with pytest.raises(DataError, match=f"^{name}.*{cause}"):
        parse_document(name, content())


@pytest.mark.parametrize("layout", LISTS)
def test_a_list_of_passages_becomes_documents_in_any_kind_of_file(layout):
    record, names = LISTS[layout]
    file = parse_questions("a.jsonl", json.dumps(record).encode())
    assert f"in the {layout.partition(',')[0]} layout, with documents from" in file.description
    [question] = file
    assert question.asked == tuple(map(Document, TEXTS, names))
    assert question.passage[slice(*question.span)] == "Una Roe"
    assert len(question.answers) == 1
    assert question.response == ("The mate" if "The mate" in record.values() else None)
    assert file.problems == []
    frame = pd.DataFrame([record])
    arrays = frame.map(lambda cell: np.array(cell) if isinstance(cell, list) else cell)
    columns = {name: [value] for name, value in record.items()}
    for other in (
        parse_questions("a.csv", frame.to_csv().encode()),
        parse_questions("a.csv", arrays.to_csv(sep=";").encode()),
        parse_questions("a.parquet", frame.to_parquet()),
        read_questions(columns),
        read_questions(file.to_frame()),
        read_questions(file.questions),
    ):
        assert other.questions == [question]


def test_deepevals_bars_part_documents_and_the_summary_names_the_columns():
    sheet = "Input,Actual Output,Expected Output,Retrieval Context,Context\n"
    file = parse_questions(
        "a.csv", f"{sheet}Who?,Bo,Una,Gulls nest.|Una mends.,Una mends.".encode()
    )
    assert [each.text for each in file[0].documents] == ["Gulls nest.", "Una mends."]
    assert file.description.endswith(
        "with documents from 'Retrieval Context', gold answers from 'Expected Output' and "
        "another system's responses from 'Actual Output'."
    )


def test_a_response_is_never_the_gold_but_aliases_and_short_answers_are():
    def golds(layout, **changes):
        record = {k: v for k, v in (LISTS[layout][0] | changes).items() if v is not None}
        answers = read_questions([record])[0].answers
        return answers and [gold.text for gold in answers]

    assert golds("ragas", reference=None) is None
    assert golds("ragas, before 0.2", ground_truth=None, faithfulness=0.5) is None
    assert golds("MuSiQue", answer_aliases=["Roe"]) == ["Una Roe", "Roe"]
    assert golds("ALCE", answer="Una Roe [2]") == ["Una Roe"]
    assert golds("ALCE", qa_pairs=[{"question": "Who?", "short_answers": ["Una"]}]) == ["Una"]


def test_a_list_that_is_cut_short_is_reported_and_text_in_brackets_is_text():
    passages = ["['Gulls nest.', 'Una me", '["Pier"] was her word.', "[1] Una", ["Una", "mends"]]
    file = read_questions([{"context": each, "question": ASKED} for each in passages])
    assert [each.asked for each in file] == [*passages[1:3], "Una mends"]
    assert "cut short" in str(file.problems[0])


SHEET = (
    "id,Passage,{}\n7,Una mends nets on Friday.,Who mends?,Una,When?,Friday\n8,Bo rows.,Who?,Bo,,"
)


@pytest.mark.parametrize(
    "header", ["Question 1,Answer 1,Question 2,Answer 2", "question,answer,question,answer"]
)
def test_each_question_of_a_row_has_its_own_answer(header):
    def read(**options):
        file = parse_questions("a.csv", SHEET.format(header).encode(), **options)
        return [(each.id, each.question, *(gold.text for gold in each.answers)) for each in file]

    assert read() == [
        ("7-1", "Who mends?", "Una"),
        ("7-2", "When?", "Friday"),
        ("8-1", "Who?", "Bo"),
    ]
    first = read(columns={"question": header.partition(",")[0]})
    assert [row[1:] for row in first] == [("Who mends?", "Una"), ("Who?", "Bo")]


def test_answers_that_match_no_questions_number_are_asked_about():
    with pytest.raises(ColumnError, match="'Answer 1', 'Answer 3' do not match"):
        parse_questions("a.csv", SHEET.format("Question 1,Answer 1,Question 2,Answer 3").encode())


def test_our_own_csv_opens_without_the_apostrophes_that_guard_it():
    row = ["-40 degrees is the record.", "=What is the record?", "-40 degrees"]
    [question] = parse_questions("a.csv", to_csv(["passage", "question", "gold"], [row]))
    assert [question.passage, question.question, question.answers[0].text] == row
    for text in ("'-40", "'tis", "+1"):
        assert unguarded(guarded(text)) == text
