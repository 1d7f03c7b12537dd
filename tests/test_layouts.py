"""Known layouts are read for certain, and anything else cautiously."""

import io
import json

import openpyxl
import pytest

from qa_models import evaluate, read_questions
from qa_models.data.files import ColumnError, parse_questions
from qa_models.data.formats import LAYOUTS
from qa_models.errors import DataError
from qa_models.evaluation.tables import examples_csv

from .layouts import (
    ASKED,
    GOLDS,
    HUB,
    KNOWN,
    QAS,
    TEXT,
    WRONG,
    argilla,
    coqa,
    natural_questions,
    prodigy,
    span,
)
from .listed_layouts import LISTS

ROWS = [
    ["Q1", "Ann left at noon.", "Who left?", "Ann"],
    ["Q2", "The roof burned in 1931.", "When did it burn?", "1931"],
]
NAMED = {"passage": "Excerpt", "question": "Prompt", "answer": "Key"}


def table(*rows, **options):
    return parse_questions("a.csv", "\n".join(map(",".join, rows)).encode(), **options)


def refusal(read, *arguments, **options):
    with pytest.raises(ColumnError) as caught:
        read(*arguments, **options)
    return caught.value


def test_every_layout_has_a_fixture():
    assert {name.partition(",")[0] for name in KNOWN | LISTS} == {each.name for each in LAYOUTS}


@pytest.mark.parametrize("as_lines", [False, True], ids=["json", "lines"])
@pytest.mark.parametrize("name", KNOWN)
def test_a_known_layout_is_read_and_named(name, as_lines):
    content = KNOWN[name]
    records = content if as_lines and isinstance(content, list) else [content]
    file = parse_questions("a.json", "\n".join(map(json.dumps, records)).encode())
    assert f"in the {name.partition(',')[0]} layout, with " in repr(file)
    assert "gold answers from" in repr(file)
    assert [each.question for each in file] == ASKED
    assert file.problems == []
    assert all("earlier turns" in notice for notice in file.notices)
    for question, (text, start) in zip(file, GOLDS, strict=True):
        [gold] = question.answers
        assert question.passage[gold.start : gold.end] == gold.text == text
        assert question.passage.replace(" .", ".") == TEXT
        assert gold.start == start or name.startswith("Natural")


def test_a_record_that_breaks_its_layout_is_a_bad_row():
    broken = KNOWN["Label Studio"][0] | {"annotations": [5]}
    [problem] = read_questions([broken, KNOWN["Label Studio"][1]]).problems
    assert str(problem) == "row 1: It breaks the Label Studio layout. The row is skipped."


def test_a_suggestion_is_never_gold():
    scores = evaluate(KNOWN["Argilla"], predictions={"1": "Zoë", "2": "Zoë"}).summary
    assert scores["models"]["predictions"]["exact_match"]["mean"] == 0
    assert "'responses.answer'" in scores["read_as"]
    assert read_questions([argilla(ASKED[0])]).answered == []
    record = {"context": TEXT, "question": "Who?", "suggestion": {"answer": "Zoë"}}
    assert read_questions([record]).answered == []


@pytest.mark.parametrize("columns", [None, {"answer": "spans"}])
def test_prodigy_scores_only_what_was_accepted(columns):
    others = [prodigy("Why?", [WRONG], "reject"), prodigy("How?", [WRONG], None)]
    file = read_questions([*KNOWN["Prodigy"], *others], columns=columns)
    assert [each.answers for each in file] == [(GOLDS[0],), (GOLDS[1],), None]
    assert "chose 'reject'" in file.problems[0].cause


@pytest.mark.parametrize(
    ("records", "chosen"),
    [
        (
            [{"context": TEXT, "question": "?a", "answer": "Zoë", "ground_truth": "May"}],
            "ground_truth",
        ),
        ([HUB[0] | {"answers": ["May"], "answer": "Zoë"}], "answers"),
        ([argilla("When?", answer="May"), argilla("When?", comment="Zoë")], "responses.answer"),
        ([prodigy("When?", [span("May", 21), WRONG | {"label": "name"}])], "spans.answer"),
        ([KNOWN["doccano"][0] | {"answer": "Zoë"}], "entities"),
    ],
    ids=["names", "plural", "Argilla", "labels", "imported"],
)
def test_two_fields_that_could_be_the_gold_are_never_merged(records, chosen):
    error = refusal(read_questions, records)
    assert "two answer columns" in error.cause and "--column answer=NAME" in str(error)
    assert chosen in error.columns and "answer" not in error.roles
    file = read_questions(records, columns={"answer": chosen})
    assert (file[0].answers, file.notices) == ((GOLDS[0],), ())


def test_two_fields_that_agree_need_no_choice():
    record = {"context": TEXT, "question": "When?", "answer": "May", "answers": ["May", "in May"]}
    assert [gold.text for gold in read_questions([record])[0].answers] == ["May", "in May"]


def test_coqa_is_scored_against_its_answers_by_story_and_turn():
    story = coqa(
        ("Who runs it?", "Ida Brandt", "Brandt"),
        ("Alone?", "no", "No"),
        ("Since when?", "since spring", "May"),
        ("Why?", "unknown", "unknown"),
    )
    story["data"][0]["story"] += " She has no partner."
    file = read_questions(story)
    assert [each.answers for each in file] == [
        (GOLDS[1], ("Brandt", 49)),
        (("no", None), ("No", None)),
        (GOLDS[0], ("since spring", None)),
        (),
    ]
    assert file.problems == []
    texts = ["Brandt", "no", "since spring", "unknown"]
    answers = [{"id": "s", "turn_id": n, "answer": text} for n, text in enumerate(texts, start=1)]
    summary = evaluate(file, predictions=answers[::-1]).summary
    assert summary["models"]["predictions"]["exact_match"]["mean"] == 100
    assert summary["out_of_reach"] == 1
    history, reach = summary["notices"]
    assert "earlier turns" in history and reach.startswith("1 of 4 questions (id 's_2')")


@pytest.mark.parametrize(
    ("annotations", "golds"),
    [
        ([[(8, 10)]], ["Ida Brandt"]),
        ([[(8, 10), (11, 13)]], ["Ida Brandt and Bo Lund"]),
        (["YES"], ["yes"]),
        ([[(8, 10)], [(9, 10)], [], [], []], ["Ida Brandt", "Brandt"]),
        ([[(8, 10)], [], [], [], []], []),
    ],
)
def test_natural_questions_gives_short_answers(annotations, golds):
    other = natural_questions([(8, 10)]) | {"example_id": 1}
    question = read_questions([natural_questions(*annotations), other])[0]
    assert (question.id, question.passage) == ("-7", "Café It is run by Ida Brandt and Bo Lund .")
    assert [gold.text for gold in question.answers] == golds


def test_hotpot_joins_its_paragraphs():
    record = KNOWN["HotpotQA"][0] | {"context": [["A", ["One.", " Two."]], ["B", ["In May."]]]}
    [question] = read_questions([record])
    assert (question.passage, question.answers) == ("One. Two.\n\nIn May.", (("May", 14),))
    scores = evaluate([record], predictions={"answer": {"a": "May"}, "sp": {}}).summary["models"]
    assert scores["predictions"]["f1"]["mean"] == 100


def test_record_and_drop_still_load():
    answers = [{"start": 45, "end": 54, "text": "Ida Brandt"}]
    passage = {"text": TEXT, "entities": [{"start": 0, "end": 2}]}
    record = {"idx": 0, "passage": passage, "qas": [{"query": "@placeholder.", "answers": answers}]}
    assert read_questions([record])[0].answers == (GOLDS[1],)
    counting = {"passage": TEXT, "question": "How many?", "answer": {"number": "2", "spans": []}}
    file = read_questions([counting])
    assert (file[0].answers, file.problems) == ((("2", None),), [])


def test_a_row_of_data_is_not_taken_for_the_header():
    header = ["Source", "No", "Excerpt", "Question", "Answer"]
    rows = [header, *(["Story 1", *row] for row in ROWS)]
    assert refusal(table, *rows).columns == tuple(header)
    assert [each.passage for each in table(*rows, columns={"passage": "Excerpt"})] == [
        row[1] for row in ROWS
    ]


@pytest.mark.parametrize("above", [[], [["Quiz", "week 3"], []]], ids=["first", "titled"])
def test_unknown_names_are_offered_and_any_row_can_be_chosen(above):
    rows, number = [*above, ["Item", "Excerpt", "Prompt", "Key"], *ROWS], len(above) + 1
    error = refusal(table, *rows)
    assert (error.columns, error.header_row) == (("Item", "Excerpt", "Prompt", "Key"), number)
    assert error.first_rows[number - 1] == "Item, Excerpt, Prompt, Key"
    assert refusal(table, *rows, header_row=number + 1).columns == tuple(ROWS[0])
    assert len(table(*rows, columns=NAMED, header_row=number)) == 2
    with pytest.raises(DataError, match="row 9 has no header"):
        table(*rows, header_row=9)


def test_two_rows_that_could_be_the_header_are_asked_about(spanscope, tmp_path):
    rows = [["No", "Question", "Passage", "Answer"], ["id", "context", "query", "gold"], *ROWS]
    assert "row 1 or row 2 could be the header" in refusal(table, *rows).cause
    data, answers = tmp_path / "a.csv", tmp_path / "p.json"
    data.write_text("\n".join(map(",".join, rows)))
    answers.write_text('{"Q1": "Ann", "Q2": "1931"}')
    command = "evaluate", data, "--predictions", answers, "--json"
    assert "--header-row" in spanscope(*command).mistake
    done = spanscope(*command, "--header-row", "2")
    assert done.json["exact_match"] == 100
    assert "a.csv: Read as a text table, by field name, with gold answers from 'gold'." in done.err


def test_ids_that_number_the_passages_can_be_set_to_none():
    rows = [["id", "passage", "question"], ["1", TEXT, "When?"], ["1", TEXT, "Who?"]]
    assert "--column id=," in str(refusal(table, *rows))
    assert [each.id for each in table(*rows, columns={"id": ""})] == ["1", "2"]


def test_an_unread_column_is_mentioned_once_and_only_when_it_is_unread():
    rows = [["passage", "question", "label", "span"], *[[TEXT, "When?", "May", "May"]] * 7]
    [notice] = table(*rows).notices
    assert notice.startswith("'label', 'span' look like answers")
    assert table(*rows, columns={"answer": "span"}).notices == ()


@pytest.mark.parametrize(
    ("text", "encoding", "name", "is_right"),
    [
        ("Beyoncé sang.", "cp1252", "Windows-1252", True),
        ("Beyoncé sang, reçu.", "mac_roman", "Windows-1252", False),
        ("渡轮中午出发，傍晚到达。", "gbk", "GBK", True),
    ],
)
def test_a_file_not_in_unicode_gets_a_notice(text, encoding, name, is_right):
    file = parse_questions("a.tsv", f"passage\tquestion\n{text}\tWho?".encode(encoding))
    [notice] = file.notices
    assert name in notice and (file[0].passage == text) == is_right


def test_a_passage_and_predictions_get_that_notice_too(spanscope, tmp_path):
    (tmp_path / "p.txt").write_bytes(TEXT.encode("cp1252"))
    asked = spanscope("ask", "--passage-file", tmp_path / "p.txt", "--question", ASKED[1])
    assert "p.txt: The file is not in Unicode, and was read as Windows-1252." in asked.err
    (tmp_path / "p.json").write_bytes('{"a": "café", "b": "Zoë"}'.encode("cp1252"))
    [notice] = evaluate(HUB, predictions=tmp_path / "p.json").notices
    assert notice.startswith("p.json: The file is not in Unicode")


def workbook(value, number_format):
    book = openpyxl.Workbook()
    book.active.append(["passage", "question", "answer"])
    book.active.append(["Prices rose 12.5% in May.", "By how much?", value])
    book.active["C2"].number_format = number_format
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(("value", "shown"), [(12.5, '0.0"%"'), (12.5, r"0.0\%"), (0.125, "0.0%")])
def test_a_percent_sign_scales_only_where_excel_does(value, shown):
    assert parse_questions("a.xlsx", workbook(value, shown))[0].answers == (("12.5%", 12),)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.99])
def test_part_of_a_workbook_is_called_damaged(share):
    content = workbook(1, "0")
    with pytest.raises(DataError, match="damaged or incomplete Excel file, perhaps cut short"):
        parse_questions("a.xlsx", content[: int(share * len(content))])


@pytest.mark.parametrize("depth", [500, 50_000, 200_000])
def test_endless_brackets_are_a_bad_row(depth):
    file = table(["passage", "question", "answer"], [TEXT, "When?", "[" * depth + "]" * depth])
    assert (file[0].answers, len(file.problems)) == (None, 1)


def test_a_gold_that_is_no_span_is_scored_as_text_and_kept():
    file = table(
        ["passage", "question", "answer"],
        [TEXT, "Why?", ""],
        [TEXT, "When?", "in spring"],
        [TEXT, "How?", "N/A"],
        ["There was no café.", "Was there a café?", "no"],
        ["She said no.", "What did she say?", "no"],
    )
    assert [each.answers for each in file] == [
        None,
        (("in spring", None),),
        None,
        (("no", None),),
        (("no", 9),),
    ]
    assert [each.position[:5] for each in file.problems] == ["row 2", "row 3", "row 4"]
    assert read_questions(file.to_frame()).questions == file.questions
    results = evaluate(file, predictions={"2": "in May", "4": "No", "5": "no"})
    frame = results.to_frame().dropna(subset="f1")
    assert list(frame.f1) == [50, 100, 100]
    assert list(frame.kind) == ["the gold is not a span", "right", "right"]
    assert results.summary["out_of_reach"] == 2
    assert b'"in spring"' in examples_csv(results, [1])


def test_training_leaves_out_what_is_no_span_and_says_so(spanscope, tmp_path):
    data = tmp_path / "a.jsonl"
    rows = [
        {"context": f"{TEXT} Day {day}.", "question": "When?", "answer": answer}
        for day, answer in enumerate(["May"] * 10 + ["in spring"] * 3)
    ]
    data.write_text("\n".join(map(json.dumps, rows)))
    done = spanscope(
        "train", "bilinear", "--train", data, "--output", tmp_path / "m", "--epochs", 1
    )
    said = done.out + done.err
    assert done.status == 0
    assert "not a span of the passage: 3 questions" in said and "Training on 9 questions" in said
    assert "gold answers from 'answer'" in said


def test_reading_a_long_file_reports_its_progress():
    told = []
    table(["passage", "question"], *[["a", "b"]] * 5000, progress=lambda *step: told.append(step))
    assert ("Reading a.csv: 4,000 rows", 0) in told and told[-1] == ("Checking 5,000 rows", 0.8)


@pytest.mark.parametrize(
    "record",
    [
        {"context": TEXT, "query": "Who?", "answers": ["May"], "idx": {"passage": 0, "query": 0}},
        {"context": TEXT, "qas": [QAS[1], {"question": "When?", "answer": "May"}]},
        HUB[0] | {"answer": "Zoë"},
        HUB[0] | {"entities": [{"label": "name", "start_offset": 0, "end_offset": 3}]},
    ],
    ids=["an index", "a loose SQuAD", "a model's answer", "names"],
)
def test_other_fields_do_not_lead_astray(record):
    assert read_questions([record])[-1].answers == (GOLDS[0],)


def test_a_repeated_header_is_skipped_and_one_like_data_is_asked_about():
    header, row = ["passage", "question", "Is it hard?"], ["Ann left.", "Who?", "no"]
    assert len(table(header, row, [name.title() for name in header], row)) == 2
    titled = ["Quiz", "May", "Ida"], header, row
    assert "row 2 could be the header" in refusal(table, *titled).cause
    assert len(table(*titled, header_row=2)) == 1
