"""Worked rows against float64 transcriptions. tests/test_invariants.py covers every kind."""

import re
from functools import partial

import numpy as np
import pytest
import torch

from benchmarks.tiny_writers import FAMILIES, random_language_model, writer
from qa_models import Reader, SpanScopeError
from qa_models.engines.huggingface.extractive import TransformerEngine
from qa_models.engines.huggingface.written import Transcript
from qa_models.explain import Block, Boost, Cut, work_out
from qa_models.explain.arithmetic import read_in_detail
from qa_models.inquiry import Inquiry
from qa_models.model_folders.files import bundled_names
from qa_models.text.vectors import bundled_vectors

from . import transcriptions
from .kinds import KINDS, WRITERS, piece_tokenizer, random_transformer, transformer, vectors_of
from .support import PASSAGE, QUESTION, WITH_ENCODER
from .transcriptions import C2Q, Q2C, Notebook, softmax

TEXTS = "the old mill was designed by Clara", "who designed the mill"
# Each word is one piece: [CLS], three of the question, [SEP], five of the passage, [SEP].
SHORT = "the old mill was now", "who was it"
close = partial(np.testing.assert_allclose, atol=2e-4)


def transcribed_rows(reader):
    network, rows = reader.engine.network, Notebook()
    weights = {name: value.double().numpy() for name, value in network.state_dict().items()}
    vectors = [bundled_vectors().lookup(text.lower().split()).astype(float) for text in TEXTS]
    kind = network.config.architecture
    if kind == "bidaf-plus":
        words = [[(word, True) for word in text.split()] for text in TEXTS]
        transcriptions.bidaf_plus(weights, *vectors, words, rows)
    elif kind == "bidaf-qrnn":
        transcriptions.bidaf(weights, network.config, *vectors, rows, transcriptions.qrnn)
    else:
        # The other architectures add their parts after the attention of the one they extend.
        kind = next(base for base in transcriptions.TRANSCRIPTIONS if kind.startswith(base))
        transcriptions.TRANSCRIPTIONS[kind](weights, network.config, *vectors, rows)
    return rows


# The transcription of bidaf-context, with its terms, is in test_context_reader.py.
@pytest.mark.parametrize("name", sorted({*bundled_names()} - {*WITH_ENCODER}))
def test_every_row_agrees_with_the_reports_equations(load, name):
    reader = load(name)
    rows = transcribed_rows(reader)
    assert {name for name, _ in rows} == {spec.name for spec in reader.engine.maps if spec.editable}
    for place, (terms, weights, values, result) in rows.items():
        worked = work_out(reader, *TEXTS, *place)
        assert list(worked.terms) == list(terms)
        close([*worked.terms.values()], [*terms.values()])
        close(worked.scores, np.sum([*terms.values()], axis=0))
        close(worked.weights, weights)
        close(worked.values, values)
        close(worked.result, result)


def test_every_symbol_is_defined_and_every_stage_has_a_picture(bundled):
    reading = read_in_detail(bundled, Inquiry.of(*TEXTS))
    for formula in (each.formula for found in reading.attention for each in found.workings):
        written = " ".join(term.formula for term in formula.terms.values())
        signs = {*re.split(r"[\s(),]+", written), *formula[2:]} - {"", "inside"}
        undefined = signs - formula.symbols.keys() - {"tanh", "log", "cos", *"·∘×+"}
        assert all(re.fullmatch(r"[\d.]+", sign) for sign in undefined), undefined
    pictured = {name.partition(":")[0] for name in reading.trace.tensors}
    assert pictured <= {layer.name for layer in reading.layers}
    bare = [layer.name for layer in reading.layers if not layer.maps and layer.name not in pictured]
    assert len(bare) <= 1 + bool(reading.rounds), "only the pointing stages have no vectors"


def test_a_plain_reading_keeps_no_arithmetic(load):
    worked = work_out(load("bidaf"), *TEXTS, C2Q, 0)
    again = load("bidaf").read(worked.reading.inquiry)
    assert not again.trace.tensors and not any(found.workings for found in again.attention)


def test_an_edit_is_a_term_of_its_own(load):
    ask = partial(work_out, load("bidaf"), *TEXTS, C2Q, 2)
    plain, edited = ask(), ask(edits=[Boost(C2Q, 1, factor=4), Block(C2Q, 3)])
    close(edited.terms["edit"], [0, np.log(4), 0, -np.inf])
    close(edited.terms["match"], plain.terms["match"])
    assert edited.to_dict()["scores"][3] is None and edited.weights[3] == 0
    assert not ask(edits=[Cut(C2Q)]).result.any()


def test_one_head_is_query_times_key_over_every_piece():
    reader = transformer()
    bert = reader.engine.model.double().bert
    inputs = reader.engine.tokenizer(*SHORT[::-1], return_tensors="pt")
    states = bert(**inputs, output_hidden_states=True).hidden_states[1][0]
    own = bert.encoder.layer[1].attention.self
    q, k, v = (part(states)[:, 16:].numpy() for part in (own.query, own.key, own.value))
    scores = q @ k.T / 8**0.5
    reader.engine.model.float()

    for name, row, piece in ((C2Q, 2, 7), (Q2C, 1, 2)):
        worked = work_out(reader, *SHORT, name, row, layer=2, head=3)
        assert " ".join(worked.columns) == "[CLS] who was it [SEP] the old mill was now [SEP]"
        assert worked.word == worked.columns[piece] and list(worked.terms) == ["query · key"]
        close(worked.terms["query · key"], scores[piece])
        close(worked.weights, softmax(scores[piece]))
        close(worked.result, softmax(scores[piece]) @ v)
    close(worked.reading.map(C2Q).scores, scores[5:10, 1:4])
    assert reader.ask(*SHORT, layer=2).map(C2Q).scores is None
    with pytest.raises(SpanScopeError, match="one layer and one head"):
        work_out(reader, *SHORT, C2Q, 0, layer=2)


@pytest.mark.parametrize(
    ("model_type", "sizes", "terms"),
    [
        ("mpnet", {"intermediate_size": 8}, ["query · key", "other"]),
        ("deberta-v2", {"intermediate_size": 8, "type_vocab_size": 2}, ["query · key"]),
        ("xlnet", {"d_head": 8, "d_inner": 8}, ["score"]),
    ],
)
def test_other_architectures_show_what_can_be_told_apart(model_type, sizes, terms):
    engine = TransformerEngine(random_transformer(model_type, **sizes), piece_tokenizer())
    worked = work_out(Reader(model_type, engine), *SHORT, C2Q, 1, layer=1, head=2)
    assert list(worked.terms) == terms
    close(sum(worked.terms.values()), worked.scores)


def test_a_question_word_is_worked_out_in_the_answers_window():
    reader = KINDS["transformer in windows"]()
    for answer in ("old mill", "is now"):
        worked = work_out(reader, PASSAGE, "Who was it?", Q2C, 0, layer=1, head=1, answer=answer)
        assert answer in " ".join(worked.columns)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_writers_head_is_the_one_that_transformers_reports(family):
    reader, name = writer(family), "answer_to_context"
    worked = work_out(reader, PASSAGE, QUESTION, name, 1, layer=2, head=3)
    written = worked.reading.explained.pieces
    step = Transcript(reader.engine.tokenizer, written).last_steps[1]
    prompt = reader.engine.prompter.encode(reader.request(PASSAGE, QUESTION)).pieces
    model = random_language_model(family, attn_implementation="eager").double()
    if model.config.is_encoder_decoder:
        inputs = {"input_ids": prompt, "decoder_input_ids": [0, *written[:step]]}
    else:
        inputs = {"input_ids": [*prompt, *written[:step]]}
    seen = []
    # What the heads of the second layer hand on is the input of its last projection.
    last = r"(?!.*encoder\.).*\b1\.(self_attn\.o_proj|attn\.c_proj|encoder_attn\.out_proj|"
    last = re.compile(last + r"layer\.1\.EncDecAttention\.o)")
    [projection] = [module for path, module in model.named_modules() if last.fullmatch(path)]
    projection.register_forward_pre_hook(lambda module, given: seen.append(given[0][0, -1]))
    with torch.no_grad():
        output = model(**{k: torch.tensor([v]) for k, v in inputs.items()}, output_attentions=True)
    weights = (output.get("cross_attentions") or output.attentions)[1][0, 2, -1]

    close(worked.weights[: len(weights)], weights)
    close(worked.result, seen[0][16:24])
    close(sum(worked.terms.values()), worked.scores, atol=0.01)
    assert ("other" in worked.terms) == (family == "gemma2")
    following = worked.reading.outputs["next_pieces"][1]
    assert following["pieces"][0] == worked.word
    close(following["probabilities"], output.logits[0, -1].softmax(dim=0).topk(5).values)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_writers_edit_is_in_its_scores_and_its_worked_row(kind):
    reader, name = WRITERS[kind](), "answer_to_question"
    asking = {"heads": [(1, 2)], "edits": [Boost(name, 1, layer=1)], "answer": "Clara Voss"}
    worked = work_out(reader, PASSAGE, QUESTION, name, 0, **asking)
    close(sum(worked.terms.values()), worked.scores)
    assert worked.terms["edit"].max() > 0 > worked.terms["edit"].min()
    for found in reader.ask(PASSAGE, QUESTION, **asking).attention:
        close([*map(softmax, found.scores)], found.weights)
    assert reader.ask(PASSAGE, QUESTION).map(name).scores is None


def test_a_users_model_gets_scores_and_weights():
    worked = work_out(KINDS["torch function"](), *TEXTS, C2Q, 2)
    passage, question = (vectors_of(text.split()) for text in TEXTS)
    close(worked.scores, question @ passage[2] / 3)
    assert worked.values is None and worked.result is None


def test_scores_that_a_model_changes_later_or_masks_itself_are_kept_as_given():
    def predict(passage, question, tap):
        scores = torch.ones(len(passage), len(question))
        scores[:, 0] = -torch.inf
        logits = tap.attend(C2Q, scores)[:, 1]
        scores.zero_()
        return logits, logits

    reading = Reader.wrap(predict).ask(*TEXTS, edits=[Block(C2Q, 2)])
    assert reading.to_dict()["attention"][0]["scores"][0] == [None, 1, None, 1]


@pytest.mark.parametrize("row", [-1, 7, 1.0, True, "mill"])
def test_a_row_outside_the_map_is_refused(load, row):
    with pytest.raises(SpanScopeError, match="from 0 to 6"):
        work_out(load("bidaf"), *TEXTS, C2Q, row)


def test_the_command_line_works_out_a_row(load, spanscope):
    asking = "ask", "--model", "bidaf", "--passage", PASSAGE, "--question", QUESTION, "--work-out"
    worked = work_out(load("bidaf"), PASSAGE, QUESTION, C2Q, 2)
    assert spanscope(*asking, f"{C2Q}:2", "--json").json["worked_row"] == worked.to_dict()
    assert f"{worked.weights.max():.1%}" in spanscope(*asking, f"{C2Q}:2").out
    assert "a map and a row" in spanscope(*asking, f"{C2Q}:mill").mistake
    assert "&lt;" in work_out(load("bidaf"), "a < b", "is <", C2Q, 1)._repr_html_()
