"""The model folders that people have: each loads, or gets one line with a cause and a remedy."""

import copy

import pytest
import torch

from benchmarks.tiny_writers import DECODER, random_language_model, tokenizer_of
from qa_models import Reader, SpanScopeError
from qa_models.engines.huggingface.extractive import TransformerEngine
from qa_models.engines.huggingface.pieces import Alignment, offsets_of
from qa_models.engines.huggingface.writer import WriterEngine
from qa_models.explain import saliency, sources
from qa_models.text.tokens import tokenize

from .kinds import piece_tokenizer, random_transformer, saved
from .support import PASSAGE, QUESTION

ASKING = "ask", "--passage", PASSAGE, "--question", QUESTION, "--model"


def bert():
    return random_transformer(intermediate_size=8)


def adapted(base, base_folder, folder, **settings):
    import peft

    model = peft.get_peft_model(base, peft.LoraConfig(r=2, init_lora_weights=False, **settings))
    model.peft_config["default"].base_model_name_or_path = str(base_folder)
    model.save_pretrained(folder, save_embedding_layers=False)
    return model.eval()


def test_an_adapter_brings_its_head_to_a_base_that_has_none(tmp_path, capfd):
    model = bert()
    base = saved(tmp_path / "base", model.bert)
    tuned = adapted(model, base, tmp_path / "mine", task_type="QUESTION_ANS")
    capfd.readouterr()
    reading = Reader.load(tmp_path / "mine").ask("Clara Voss", "Who")
    assert capfd.readouterr() == ("", "")
    own = Reader("own", TransformerEngine(tuned.merge_and_unload(), piece_tokenizer()))
    assert reading.candidates == own.ask("Clara Voss", "Who").candidates


def test_an_adapter_changes_what_a_language_model_writes(tmp_path):
    base = saved(tmp_path / "base", random_language_model("llama"), tokenizer_of("llama"))
    adapted(random_language_model("llama"), base, tmp_path / "mine", task_type="CAUSAL_LM")
    plain, tuned = (
        Reader.load(folder).ask(PASSAGE, QUESTION, max_answer_tokens=4)
        for folder in (base, tmp_path / "mine")
    )
    assert plain.answer.text != tuned.answer.text and tuned.attention


@pytest.mark.parametrize("spare_pieces", [0, 7, -3])
def test_an_adapter_may_have_resized_its_base_for_a_pad_token(tmp_path, spare_pieces):
    import peft

    tokenizer = copy.deepcopy(tokenizer_of("llama"))
    sizes = DECODER | {"vocab_size": len(tokenizer) + 9 * (spare_pieces < 0)}
    model = random_language_model("llama", sizes)
    model.name_or_path = model.config._name_or_path = str(saved(tmp_path / "base", model))
    tokenizer.add_special_tokens({"pad_token": "[PAD]"})
    model.resize_token_embeddings(len(tokenizer) + abs(spare_pieces), mean_resizing=False)
    model = peft.get_peft_model(model, peft.LoraConfig(r=2, init_lora_weights=False))
    with pytest.warns(UserWarning, match="save_embedding_layers"):
        saved(tmp_path / "mine", model, tokenizer)
    own = Reader("own", WriterEngine(model.merge_and_unload(), tokenizer))
    expected, found = (
        reader.ask(PASSAGE, QUESTION, max_answer_tokens=3).answer
        for reader in (own, Reader.load(tmp_path / "mine"))
    )
    assert found == expected


def test_an_adapter_that_would_have_no_effect_is_refused(tmp_path):
    import peft

    base = saved(tmp_path / "base", random_language_model("llama"), tokenizer_of("llama"))
    adapted(random_language_model("llama").model, base, tmp_path / "misnamed")
    with pytest.raises(SpanScopeError, match="not named as those of a LlamaForCausalLM"):
        Reader.load(tmp_path / "misnamed")
    settings = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    tuned = peft.get_peft_model(random_language_model("llama"), settings)
    settings.base_model_name_or_path = str(base)
    tuned.save_pretrained(tmp_path / "prompt", save_embedding_layers=False)
    with pytest.raises(SpanScopeError, match=r"by prompt tuning.*such as LoRA"):
        Reader.load(tmp_path / "prompt")


def test_a_trainers_folder_names_its_last_checkpoint(tmp_path, spanscope):
    for step in (2, 10):
        (tmp_path / f"checkpoint-{step}").mkdir()
    assert "checkpoint-10" in spanscope(*ASKING, tmp_path).mistake


def test_pickled_weights_are_refused_with_the_remedy(tmp_path, spanscope):
    (saved(tmp_path, bert()) / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    assert "save_pretrained" in spanscope(*ASKING, tmp_path).mistake


def test_a_piece_that_the_model_lacks_is_named(tmp_path, spanscope):
    tokenizer = piece_tokenizer()
    tokenizer.add_tokens(["fenwick"])
    mistake = spanscope(*ASKING, saved(tmp_path, bert(), tokenizer)).mistake
    assert "'fenwick'" in mistake and "resize_token_embeddings" in mistake


UNTAPPED = {
    "longformer": {"attention_window": 8, "sep_token_id": 3},
    "big_bird": {"block_size": 4, "num_random_blocks": 1, "sep_token_id": 3},
}


@pytest.mark.parametrize("family", UNTAPPED)
def test_a_model_whose_attention_cannot_be_read_gives_its_own_answer(family, tmp_path):
    def build():
        return random_transformer(family, intermediate_size=8, **UNTAPPED[family]).eval()

    tokenizer = piece_tokenizer()
    if family == "longformer":
        from tokenizers.processors import RobertaProcessing

        # It finds its question by RoBERTa's three separators.
        tokenizer.backend_tokenizer.post_processor = RobertaProcessing(("[SEP]", 3), ("[CLS]", 2))
    reader = Reader(family, TransformerEngine(build(), tokenizer))
    reader.ask("Ann left.", "Who?")
    reading = reader.ask(PASSAGE, QUESTION)
    assert not reading.attention and "cannot read" in reading.lacking["context_to_question"]
    assert (reader.can.edit, reader.can.heads, reader.can.directions) == ((), None, ())

    inputs = tokenizer(QUESTION, PASSAGE, return_tensors="pt")
    with torch.no_grad():
        own = build()(**inputs).start_logits[0]
    # "the" and "old" are the passage's first two tokens, and one piece each.
    first = inputs.sequence_ids().index(1)
    ratio = reading.start_probabilities[0] / reading.start_probabilities[1]
    assert ratio == pytest.approx(float((own[first] - own[first + 1]).exp()), rel=1e-4)
    assert len(sources(reader, PASSAGE, QUESTION).sentences) == 3
    assert saliency(reader, "Ann left at noon.", "Who left?").occlusion.question.any()
    reading.export(tmp_path / "reading.html")
    with pytest.raises(SpanScopeError, match="no map to draw"):
        reading.export(tmp_path / "reading.png")


def test_a_one_character_word_survives_offsets_that_start_late():
    class Late(dict):
        def tokens(self):
            return ["carries", "Ġ8", "Ġ", "Ġcars"]

    offsets = offsets_of(Late(offset_mapping=[(0, 7), (9, 9), (10, 10), (12, 15)]))
    scores = Alignment(offsets, tokenize("carries 8  cars")).best(torch.tensor([[1.0, 5, 9, 2]]))
    assert scores.tolist() == [[1, 5, 2]]
