"""Several documents, for every kind of model."""

from pathlib import Path

import numpy as np
import pytest

from qa_models import Document, Reader, read_document
from qa_models.attention.edits import Block, Boost, Cut, Flatten
from qa_models.errors import InputError
from qa_models.explain import audit_order, document_answers, reorder
from qa_models.explain.document_answers import DocumentAnswer, _judge
from qa_models.text.encoder import Encoder
from qa_models.text.passage import Passage

from .kinds import KINDS, WRITERS, network

DOCUMENTS = [
    Document("The mill was designed by Clara", "plan.pdf", (0, 13)),
    Document("Voss sold the flour", "sale"),
    "Barges carried it to Hull",
]
NAMES = ["plan.pdf", "sale", "Document 3"]
QUESTION = "Who designed the mill?"


@pytest.mark.parametrize("kind", ["bidaf-plus", "match-lstm-eval", *KINDS])
def test_an_answer_names_its_document_and_page_and_never_leaves_it(kind, load):
    reader = KINDS[kind]() if kind in KINDS else load(kind)
    reading = reader.ask(DOCUMENTS, QUESTION, top_k=100)
    texts = dict(zip(NAMES, reading.passage.split("\n\n"), strict=True))
    assert len(reading.candidates) == 21 + 10 + 15
    for span in reading.candidates:
        assert span.text in texts[span.document]
        assert span.page == ((1 if span.start < 13 else 2) if span.document == NAMES[0] else None)
    with pytest.raises(InputError, match="from one document into the next"):
        reader.ask(DOCUMENTS, QUESTION, answer="Clara Voss")


@pytest.mark.parametrize("kind", WRITERS)
def test_a_prompt_names_the_documents_and_the_names_are_no_part_of_the_passage(kind):
    reader = WRITERS[kind]()
    prompted = reader.engine.prompter.encode(request := reader.request(DOCUMENTS, QUESTION))
    at, alignment = prompted.regions["passage"]

    def spelt(pieces):
        return "".join(reader.engine.tokenizer.decode(pieces).lower().split())

    assert "[sale]:vosssoldtheflour" in spelt(prompted.pieces)
    own = [prompted.pieces[at][each] for each in np.unique(alignment.pieces)]
    assert spelt(own) == "".join(request.passage.text.lower().split())

    plain = reader.ask(DOCUMENTS, QUESTION, answer="Clara Voss", layer=1, head=1)
    assert plain.explained.start is None
    # In the first layer, an edit of the passage leaves the names' share of a row as it was.
    shares = np.array(plain.other_outputs["attention_shares"])
    for edit in (Flatten("answer_to_context"), Boost("answer_to_context", word=7)):
        edited = reader.ask(DOCUMENTS, QUESTION, answer="Clara Voss", layer=1, head=1, edits=[edit])
        assert np.array(edited.other_outputs["attention_shares"]) == pytest.approx(shares, abs=1e-4)
    cut = reader.ask(DOCUMENTS, QUESTION, edits=[Cut("answer_to_context")])
    assert all(row.passage < 1e-6 for row in cut.other_outputs["attention_shares"])


def test_a_prompt_that_is_too_long_says_what_to_switch_off():
    reader = WRITERS["decoder"]()
    long = Document("Barges carried the flour. " * 9, "log")
    needed = len(reader.engine.prompter.encode(reader.request(DOCUMENTS, QUESTION)).pieces)
    reader.engine.most_pieces = needed + 40
    with pytest.raises(InputError, match=r"leave out “log” \(\d+ pieces\)\.$"):
        reader.ask([long, *DOCUMENTS], QUESTION)
    with pytest.raises(InputError, match=r"Even “log.*” is too long alone"):
        reader.ask([long, long], QUESTION)


def test_moving_or_dropping_a_document_encodes_nothing_again(encoder_folder, monkeypatch):
    encoder = Encoder(str(encoder_folder), 2, network().device)
    words = lambda documents: network().request(documents, QUESTION).words[0]  # noqa: E731
    [whole] = encoder.states([words(DOCUMENTS)])
    # The whole-square view and its edits read the passage as one run of pieces.
    [unsplit] = encoder.encode([encoder.spell(words(DOCUMENTS))])
    assert unsplit.float().numpy() == pytest.approx(whole.float().numpy(), abs=0.01)
    monkeypatch.setattr(encoder, "_add_to_words", pytest.fail)
    [moved] = encoder.states([words(DOCUMENTS[::-2])])
    assert (moved[:5] == whole[-5:]).all()
    assert Passage.of(DOCUMENTS).cuts(network().request(DOCUMENTS, QUESTION).tokens[0]) == (6, 10)


LIBRARY = [
    read_document(Path(__file__).parents[1] / "examples" / "documents" / name)
    for name in ("rules.md", "news.html", "cafe.txt")
]
LOAN = "For how long may members borrow a book?"


@pytest.mark.hub
def test_each_document_is_asked_alone_and_a_disagreement_is_said_plainly(load):
    reader = load("bidaf-plus")
    found = document_answers(reader, LIBRARY, LOAN)
    assert [each.answer for each in found.answers] == ["three weeks", "ten days", None]
    assert found.summary == (
        "The documents disagree: “three weeks” (rules.md) and “ten days” (news.html)."
    )
    again = [*LIBRARY[1:], "A member may borrow a book for 10 days."]
    assert document_answers(reader, again, LOAN).finding == "agree"
    assert document_answers(reader, LIBRARY, "Who runs the cafe?").finding == "one"
    assert document_answers(reader, LIBRARY, "Who is the librarian?").finding == "none"


@pytest.mark.parametrize(
    ("first", "second", "finding"),
    [
        ("within thirty days", "30 Days", "agree"),
        ("$50", "€50", "disagree"),
        ("-5 degrees", "5 degrees", "disagree"),
        ("2 hours", "2 hours 30 minutes", "disagree"),
        ("refundable", "not refundable", "disagree"),
    ],
)
def test_answers_agree_only_if_they_say_the_same(first, second, finding):
    answers = [DocumentAnswer("a", text, "", is_checked=True) for text in (first, second)]
    assert _judge(answers)[0] == finding


def test_ask_reads_every_file_and_does_not_trust_unchecked_answers(spanscope, tmp_path):
    for document in LIBRARY:
        (tmp_path / f"{document.name}.txt").write_text(document.text)
    files = [f"--passage-file={tmp_path / each.name}.txt" for each in LIBRARY]
    printed = spanscope("ask", *files, "-q", LOAN, "--order", "--json").json
    texts = [printed["passage"][each["start"] : each["end"]] for each in printed["documents"]]
    assert texts == [each.text for each in LIBRARY]
    assert printed["answer"]["document"] == printed["order"]["document"] == "news.html.txt"
    assert printed["document_answers"]["finding"] == "can't tell"


@pytest.mark.parametrize("kind", ["bidaf-plus", "decoder"])
def test_the_order_challenge_reports_what_asking_in_each_order_gives(kind, load):
    reader = WRITERS[kind]() if kind in WRITERS else load(kind)
    direction = "answer_to_context" if kind in WRITERS else "question_to_context"

    def asking(documents):
        """The word to block, and the answer, are found anew in each order."""
        words = reader.request(documents, LOAN).words[0]
        return {"answer": "three weeks", "edits": [Block(direction, word=words.index("now"))]}

    found = reorder(reader, LIBRARY, LOAN, **asking(LIBRARY))
    assert found.document == "rules.md"
    for place, tried in enumerate(found.places):
        assert len({each.order for each in tried}) == 2
        for order, probability, _ in tried:
            documents = [LIBRARY[each] for each in order]
            assert documents[place] == LIBRARY[0]
            asked = reader.ask(documents, LOAN, **asking(documents))
            assert probability == pytest.approx(asked.explained.probability, rel=0.01)


def test_the_order_audit_finds_a_model_that_reads_only_the_start():
    def first_number(passage, question):
        scores = np.array([20.0 * word.isdigit() - at / 2 for at, word in enumerate(passage)])
        return scores, scores

    rows = [
        {"contexts": ["It rained.", f"Boat {year} sank."], "question": "Which?", "answer": year}
        for year in range(1900, 1908)
    ]
    reader = Reader.wrap(first_number)
    own = audit_order(reader, rows)
    assert [place["f1"]["mean"] for place in own["places"]] == [100, 100]
    assert "which may be chance" in own.headline()
    # Other questions' documents fill the rest, and some hold another number.
    more = audit_order(reader, rows, sample=6, documents=4)
    assert more["places"][0]["f1"]["mean"] == 100 == more["first"]["low"]
    assert len(more.to_frame()) == 24
    assert len(more.figure(own).axes[0].lines) == 2
