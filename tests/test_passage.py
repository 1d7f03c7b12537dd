import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_models import Document, SpanScopeError
from qa_models.engines.requests import TokenizedPair, without
from qa_models.text.passage import Passage
from qa_models.text.tokens import tokenize

from .support import PASSAGE, QUESTION


def sentences(given):
    passage = Passage.of(given)
    return [passage.text[start:end] for start, end, _ in passage.sentences]


@pytest.mark.parametrize(
    ("joint", "expected"),
    [
        (" ", ["The kiln is Roman.[1]", "Ada Pell dug it out.[2][3]", "It is shut."]),
        ("\n", ["Bring these:", "- a lamp for the cave", "- two ropes"]),
        ("\r\n", ["1. Lock the gate.", "2. Feed the goats."]),
        (" ", ["It stands by the river\nLune near the church.", "It is old."]),
        (" ", ["She flew to the U.S.", "The trip was long."]),
        (" ", ["70 cows died in 1902.", '"We are ruined," said Ada Pell.']),
        (" ", ["Pell Co. Ltd. hired Capt. Ada Pell.", "Zürich 🙂 paid."]),
        ("\n\n", ["Prices\n\n***", "Tea is free."]),
    ],
)
def test_sentences_as_people_write_them(joint, expected):
    assert sentences(joint.join(expected)) == expected


def test_documents_get_names_of_their_own_and_share_no_sentence():
    given = ["No full stop", " ", Document("so it ends.", "Kiln"), Document("Again.", "Kiln")]
    assert [each.name for each in Passage.of(given).documents] == ["Document 1", "Kiln", "Kiln (2)"]
    assert sentences(given) == ["No full stop", "so it ends.", "Again."]


@given(st.lists(st.text('aB.?é \n"1', min_size=1), min_size=1, max_size=3), st.data())
def test_sentences_cover_the_tokens_and_deleting_keeps_the_documents(texts, data):
    passage = Passage.of([f"A{text}" for text in texts])
    request = TokenizedPair.of(passage, "Why?")
    tokens = request.tokens.passage
    assert tokens == tokenize(passage.text)
    assert [at for run in passage.sentence_tokens(tokens) for at in run] == [*range(len(tokens))]
    gone = data.draw(st.sets(st.integers(0, len(tokens) - 1), max_size=len(tokens) - 1))
    shorter = without(request, "passage", gone)

    def placed(pair):
        for token in pair.tokens.passage:
            assert pair.passage.text[token.start : token.end] == token.text
            yield token.text, pair.passage.name_and_page(token.start)

    assert [*placed(shorter)] == [each for at, each in enumerate(placed(request)) if at not in gone]


def test_an_answer_names_its_document_and_page(load):
    cover = "A report on the valley.\n"
    report = Document(cover + PASSAGE, "report.pdf", (0, len(cover)))
    reading = load("bidaf").ask(["It rains in March.", report], QUESTION)
    answer = reading.answer
    assert (answer.document, answer.page, reading.outcome.kind) == ("report.pdf", 2, "marked")
    assert reading.passage[answer.start : answer.end] == answer.text
    assert reading.to_dict()["answer"]["document"] == "report.pdf"
    assert load("bidaf").ask(PASSAGE, QUESTION).answer.document is None


def test_a_declined_reading_keeps_its_guess_and_says_why(load):
    reading = load("bidaf-plus").ask(PASSAGE, QUESTION, no_answer_threshold=0)
    assert (reading.answer, reading.outcome.kind) == (None, "declined")
    assert reading.outcome.span == reading.candidates[0]
    assert "likely that there is no answer" in reading.outcome.refusal


@pytest.mark.parametrize("passage", [[], ["", " "], ["Fine.", 3], [["Fine."]], ["A."] * 1001])
def test_a_list_that_is_no_passage_is_refused(load, passage):
    with pytest.raises(SpanScopeError, match=r"empty|must be text|limit"):
        load("bidaf").ask(passage, QUESTION)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("top_k", 0),
        ("max_answer_tokens", True),
        ("no_answer_threshold", float("nan")),
        ("prompt", 3),
        ("heads", [1, 2]),
    ],
)
def test_a_bad_option_is_named(load, name, value):
    with pytest.raises(SpanScopeError, match=f"^{name} must be"):
        load("bidaf").ask(PASSAGE, QUESTION, **{name: value})


def test_options_may_be_numpy_numbers(load):
    reading = load("bidaf").ask(PASSAGE, QUESTION, top_k=np.int64(2), distinct=np.True_)
    assert len(reading.candidates) == 2
