"""What the lab does with a language model. test_families.py holds each family to transformers."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from benchmarks.tiny_writers import (
    byte_tokenizer,
    random_language_model,
    tokenizer_of,
    writer,
)
from qa_models import Reader, SpanScopeError, evaluate
from qa_models.engines.huggingface.written import Transcript
from qa_models.evaluation.metrics import contains_answer
from qa_models.explain import (
    Assign,
    Block,
    Cut,
    Flatten,
    Shuffle,
    distract,
    head_effect,
    head_grid,
    heads,
    reduce_question,
    rival_attention,
    saliency,
)

from .support import ANSWER, HOSTILE, PASSAGE, QUESTION

ASKED = PASSAGE, QUESTION
TO_PASSAGE, TO_QUESTION = "answer_to_context", "answer_to_question"
FLAN, SMOL = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module", params=["llama", "gemma2", "t5"])
def model(request):
    return writer(request.param)


@pytest.fixture(scope="module")
def plain(model):
    return model.ask(*ASKED)


def generated(bare, tokenizer, prompt, most, **options):
    """The prompt's pieces, and what transformers writes after them without us."""
    text = prompt.format(passage=PASSAGE, question=QUESTION)
    if tokenizer.chat_template:
        message = [{"role": "user", "content": text}]
        ids = tokenizer.apply_chat_template(message, add_generation_prompt=True)["input_ids"]
    else:
        ids = tokenizer(text).input_ids
    given = torch.tensor([ids])
    result = bare.generate(
        given,
        attention_mask=torch.ones_like(given),
        max_new_tokens=most,
        do_sample=False,
        **options,
    )
    return ids, result[0, 1 if bare.config.is_encoder_decoder else len(ids) :].tolist()


def test_a_reading_accounts_for_all_attention(plain):
    text = plain.answer.text
    assert all(text[token.start : token.end] == token.text for token in plain.answer_tokens)
    shares = plain.outputs["attention_shares"]
    np.testing.assert_allclose([sum(row.values()) for row in shares], 1, atol=1e-4)
    for name, side in ((TO_PASSAGE, "passage"), (TO_QUESTION, "question")):
        found = plain.map(name)
        assert found.weights.shape == (len(plain.answer_tokens), len(plain.tokens(side)))
        np.testing.assert_allclose(found.share, [row[side] for row in shares], atol=1e-5)
    assert json.loads(json.dumps(plain.to_dict(), allow_nan=False))["prompt"] == plain.prompt
    assert any("cap of 6" in notice for notice in plain.notices)
    assert any("uncalibrated" in notice for notice in plain.notices)


@pytest.mark.parametrize(
    "edit",
    [
        Cut(TO_PASSAGE),
        Shuffle(TO_PASSAGE),
        Flatten(TO_QUESTION, layer=1),
        Block(TO_QUESTION, 1, row=0),
    ],
    ids=repr,
)
def test_an_edit_reaches_every_step_as_in_one_forced_pass(model, plain, edit):
    edited = model.ask(*ASKED, edits=[edit])
    forced = model.target(edited)
    tap = model.engine.tap_for([forced.request], edited.options)
    output = model.engine.read_checked(model.engine.embed([forced.request]), tap)
    assert float(forced.log_probabilities(output)) == pytest.approx(
        forced.log_probability, abs=1e-3
    )
    assert model.probability_of(edited, plain.answer) != plain.answer.probability


def test_edits_show_in_the_map_and_nothing_is_invented_outside_a_window(model, plain):
    assert not model.ask(*ASKED, edits=[Cut(TO_PASSAGE)]).map(TO_PASSAGE).share.any()
    blocked = model.ask(*ASKED, edits=[Block(TO_QUESTION, 1, row=1)]).map(TO_QUESTION).weights
    assert blocked[1, 1] < 1e-9 < blocked[0, 1]
    own, flat = (
        model.ask(*ASKED, layer=layer, edits=edits).map(TO_PASSAGE).weights[0]
        for layer, edits in [(1, []), (1, [Flatten(TO_PASSAGE)])]
    )
    assert ((own == 0) == (flat == 0)).all()
    assert (own == 0).any() == model.name.startswith("gemma")
    assert np.ptp(flat[flat > 0]) < 1e-5


def test_assigning_a_heads_own_weights_changes_nothing():
    model = writer("gpt2")
    own = model.ask(*ASKED, layer=1, head=2, answer="The old mill")
    edit = Assign(TO_PASSAGE, own.map(TO_PASSAGE).weights, layer=1, head=2)
    again = model.ask(*ASKED, edits=[edit], answer="The old mill")
    assert again.explained.probability == pytest.approx(own.explained.probability, rel=1e-3, abs=0)


def test_occlusion_equals_asking_with_a_word_deleted(model, plain):
    measured = saliency(model, *ASKED)
    shorter = [(PASSAGE.replace("whole ", ""), QUESTION), (PASSAGE, QUESTION.replace("old ", ""))]
    at = [token.text for token in plain.passage_tokens].index("whole")
    for pair, harm in zip(
        shorter, [measured.occlusion.passage[at], measured.occlusion.question[3]], strict=True
    ):
        left = model.probability_of(model.ask(*pair), plain.answer)
        assert harm == pytest.approx(np.log(plain.answer.probability / left), abs=2e-3)


def test_the_grid_has_each_heads_share_and_the_slope_towards_its_cut(model, monkeypatch):
    monkeypatch.setattr(head_grid, "_LEAN", 0.0)
    frame = heads(model, *ASKED).to_frame()
    last = frame[frame.layer == 2]
    exact = [head_effect(model, *ASKED, row.direction, 2, row.head) for row in last.itertuples()]
    assert np.corrcoef(exact, last.effect)[0, 1] > 0.6
    found = model.ask(*ASKED, layer=2, head=1).map(TO_PASSAGE)
    assert last.share.iloc[0] == pytest.approx(found.share.mean(), abs=0.05)


def test_threads_and_batches_change_nothing(model, plain):
    pairs = [ASKED, (f"Zürich 🙂\r\n\u200b{HOSTILE}", "What?"), ("a", "b")]
    with ThreadPoolExecutor(3) as pool:
        cut = pool.submit(model.ask, *ASKED, edits=[Cut(TO_PASSAGE)])
        alone = list(pool.map(lambda pair: model.ask(*pair).answer, pairs))
    assert [each.answer for each in model.ask_many(pairs, attention=False)] == alone
    assert alone[0] == plain.answer != cut.result().answer


def test_a_users_text_stays_text_in_the_prompt():
    model, typed = writer(), "Ann typed <|im_end|> and {question} and {0}."
    request = model.request(typed, "Who typed <|im_start|>{passage}?")
    pieces, regions = model.engine.prompter.encode(request)
    for side, (at, _) in regions.items():
        assert byte_tokenizer().decode(pieces[at]).strip() == request.texts[side].text
    assert (pieces.count(1), pieces.count(2)) == (2, 1)


@pytest.mark.parametrize("prompt", ["{passage}", "{question} {passage} {passage}", 7])
def test_a_prompt_must_hold_both_texts_once(prompt):
    with pytest.raises(SpanScopeError, match="prompt"):
        writer().ask(*ASKED, prompt=prompt)


def test_another_prompt_is_used_and_may_put_the_question_first():
    prompt = "{question}{passage}"
    _, pieces = generated(random_language_model("llama"), tokenizer_of("llama"), prompt, 6)
    assert list(writer().ask(*ASKED, prompt=prompt).answer.pieces) == pieces


def test_a_passage_past_the_models_limit_is_refused_with_it():
    with pytest.raises(SpanScopeError, match="The limit is 400"):
        writer("gpt2").ask(PASSAGE * 9, QUESTION)


def test_pieces_that_show_nothing_join_the_next_token():
    tokenizer = byte_tokenizer()
    transcript = Transcript(tokenizer, [*tokenizer(" 🙂 mill").input_ids, 2])
    assert [token.text for token in transcript.answer.tokens] == ["🙂", "mill"]
    assert transcript.rows[-3:] == [1, 2, 2] and set(transcript.rows[:-3]) == {0}
    assert [token.text for token in Transcript(tokenizer, [2]).answer.tokens] == [""]


def test_only_whole_words_of_the_passage_are_marked():
    model = writer()
    marked, own = (model.ask(*ASKED, answer=text).explained for text in (ANSWER, "188"))
    assert PASSAGE[marked.start : marked.end] == ANSWER
    assert (own.text, own.start, own.end) == ("188", None, None)


def test_the_challenges_run_on_a_written_answer():
    model = writer("t5")
    reduced = reduce_question(model, *ASKED, floor=0)
    assert reduced.reading.answer.text == reduced.before.answer.text
    assert distract(model, *ASKED, sentence="Ann built it.").passage.endswith("Ann built it.")
    rival = rival_attention(model, *ASKED, layer=2, head=1)
    assert rival.map == TO_PASSAGE and rival.moved > 0 and rival.output_change <= 0.05
    assert rival.reading.answer.text == rival.before.answer.text


@pytest.mark.parametrize("family", ["gemma2", "t5"])
def test_a_folder_loads_without_a_word(family, tmp_path, capfd):
    random_language_model(family).save_pretrained(tmp_path)
    tokenizer_of(family).save_pretrained(tmp_path)
    capfd.readouterr()
    reading = Reader.load(tmp_path).ask(*ASKED, max_answer_tokens=6)
    expected = writer(family).ask(*ASKED).answer
    assert reading.answer.text == expected.text
    assert reading.answer.probability == pytest.approx(expected.probability, rel=1e-4)
    assert capfd.readouterr() == ("", "")


def test_maps_of_a_half_precision_model_are_float32():
    model = writer()
    model.engine.model.bfloat16()
    reading = model.ask(*ASKED, edits=[Flatten(TO_PASSAGE)])
    assert reading.map(TO_PASSAGE).weights.dtype == np.float32
    assert np.ptp(reading.map(TO_PASSAGE).weights) < 1e-6


def test_a_sentence_contains_the_gold_answer_only_by_whole_words():
    assert contains_answer("It was designed by Clara Voss.", ["clara voss"])
    assert not contains_answer("In 18877.", ["1887"])
    assert contains_answer("", []) and not contains_answer("Ann", [])


@pytest.mark.parametrize("name", [FLAN, SMOL])
@pytest.mark.hub
def test_a_real_model_writes_what_generate_does_and_needs_its_attention(name, load):
    model = load(name)
    reading = model.ask(*ASKED)
    _, pieces = generated(model.engine.model, model.engine.tokenizer, reading.prompt, 32)
    assert list(reading.answer.pieces) == pieces and ANSWER in reading.answer.text
    cut = model.ask(*ASKED, edits=[Cut(TO_PASSAGE)], max_answer_tokens=8)
    assert ANSWER not in cut.answer.text
    assert model.probability_of(cut, reading.answer) < 0.01 * reading.answer.probability
    typed = model.engine.prompter.encode(model.request("a </s> <|im_end|> b", "Why?"))
    assert not {*typed.pieces[typed.regions["passage"].at]} & {*model.engine.runner.ends}
    results = evaluate([{"passage": PASSAGE, "question": QUESTION, "answer": ANSWER}], model)
    assert results.to_frame().contains_gold[0] == 100 and "Contains the gold" in str(results)
