"""Several documents, for every kind of model."""

import numpy as np
import pytest

from qa_models import Document
from qa_models.attention.edits import Boost, Cut, Flatten
from qa_models.errors import InputError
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
