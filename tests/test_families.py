"""A tiny model of every family that the manual names, loaded from a folder as a user's would be.

The reference is one pass of transformers' own eager attention over the whole text, with no cache.
"""

import sys

import numpy as np
import pytest
import torch

from benchmarks.tiny_writers import DECODER, FAMILIES, byte_tokenizer, random_language_model
from qa_models import Reader, SpanScopeError
from qa_models.engines.huggingface.written import Transcript
from qa_models.explain import Cut, heads, saliency, sources

PASSAGE = "The old mill at Fenwick was designed by Clara Voss. The building is now a library."
ASKED = PASSAGE, "Who designed the old mill?"
SHORT = {"max_answer_tokens": 4, "prompt": "{passage}\n{question}"}
TO_PASSAGE = "answer_to_context"

SLIDING, FULL = "sliding_attention", "full_attention"
TEXT = DECODER | {"vocab_size": 330, "pad_token_id": 0, "max_position_embeddings": 300}
WINDOW = {"sliding_window": 24, "layer_types": [SLIDING, FULL]}
EYES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
EYES |= {"image_size": 16, "patch_size": 8}
LINEAR = {"num_hidden_layers": 4, "layer_types": ["linear_attention", FULL] * 2}
LINEAR |= {f"linear_{part}_head_dim": 8 for part in ("key", "value")}
LINEAR |= {f"linear_num_{part}_heads": 2 for part in ("key", "value")}
SHARED_KEYS = {"num_hidden_layers": 4, "num_kv_shared_layers": 2, "global_head_dim": 8}
SHARED_KEYS |= {"vocab_size_per_layer_input": 330, "hidden_size_per_layer_input": 4}
SHARED_KEYS |= {"layer_types": [SLIDING, FULL] * 2, "initializer_range": 0.1}
TAPPED = FAMILIES | {
    "qwen3": DECODER,
    "qwen3_5_text": DECODER | LINEAR,
    "lfm2": DECODER | {"num_hidden_layers": 4, "layer_types": ["conv", FULL] * 2},
    "gemma3": {"text_config": TEXT | WINDOW, "vision_config": EYES, "mm_tokens_per_image": 4},
    "gemma4_text": DECODER | SHARED_KEYS | {"sliding_window": 24},
    # With no window in effect, no layer is given a mask.
    "gemma4": {"text_config": TEXT | SHARED_KEYS, "initializer_range": 0.1},
    "mistral": DECODER | {"sliding_window": 24},
    "mistral3": {"text_config": TEXT, "vision_config": EYES},
    "phi3": DECODER,
    "olmo2": DECODER,
    "t5gemma": {"encoder": TEXT | WINDOW, "decoder": TEXT | WINDOW, "decoder_start_token_id": None},
}
UNTAPPED = {
    "gpt_oss": DECODER | {"num_local_experts": 2, "num_experts_per_tok": 1},
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 4, "initializer_range": 0.3},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.3},
}
# Each would change the answer, or fail, if it were heeded.
PUBLISHERS_SETTINGS = {"repetition_penalty": 0.01, "stop_strings": ["a"], "penalty_alpha": 0.6}
PUBLISHERS_SETTINGS |= {"prompt_lookup_num_tokens": 3, "do_sample": True, "min_new_tokens": 9}


def saved_and_loaded(family, folder):
    bare = random_language_model(family, (TAPPED | UNTAPPED)[family], attn_implementation="eager")
    bare.save_pretrained(folder)
    settings = type(bare.generation_config)(**bare.generation_config.to_diff_dict())
    vars(settings).update(PUBLISHERS_SETTINGS, _from_model_config=False)
    settings.to_json_file(folder / "generation_config.json")
    byte_tokenizer(chat=not bare.config.is_encoder_decoder).save_pretrained(folder)
    return bare, Reader.load(folder)


def prompted(reader, passage=PASSAGE):
    request = reader.request(passage, ASKED[1])._replace(prompt=SHORT["prompt"])
    return reader.engine.prompter.encode(request)


def generated(bare, prompt):
    given = torch.tensor([prompt.pieces])
    result = bare.generate(given, attention_mask=torch.ones_like(given), max_new_tokens=4)
    return tuple(result[0, 1 if bare.config.is_encoder_decoder else len(given[0]) :].tolist())


@torch.no_grad()
def forced(bare, prompt, written):
    """The log-probability of every piece at each step."""
    inputs = {"input_ids": [*prompt.pieces, *written[:-1]]}
    if bare.config.is_encoder_decoder:
        start = 1 if bare.config.model_type == "t5gemma" else 0
        inputs = {"input_ids": prompt.pieces, "decoder_input_ids": [start, *written[:-1]]}
    logits = bare(**{name: torch.tensor([ids]) for name, ids in inputs.items()}, use_cache=False)[0]
    return logits[0, -len(written) :].log_softmax(dim=-1)


def total(steps, written):
    return pytest.approx(float(steps[range(len(written)), written].sum()), abs=1e-3)


def watched(bare, prompt, written, cut_layer=None):
    """A forced pass, and each layer's attention on the passage. A cut is made in the mask."""
    from transformers import AttentionInterface, AttentionMaskInterface

    at, count, layers = prompt.regions["passage"].at, len(written), []

    def attend(module, query, key, value, mask, **more):
        shape = query.shape[2], key.shape[2]
        writes = not bare.config.is_encoder_decoder or shape == (count, len(prompt.pieces))
        if writes and len(layers) + 1 == cut_layer:
            mask = torch.zeros(1, 1, *shape) + (0 if mask is None else mask)
            mask[..., -count:, at] = -torch.inf
        eager = sys.modules[type(module).__module__].eager_attention_forward
        output, weights = eager(module, query, key, value, mask, **more)
        if writes:
            layers.append(weights[0, :, -count:, at].numpy())
        return output, weights

    AttentionInterface.register("watched", attend)
    AttentionMaskInterface.register("watched", AttentionMaskInterface()["eager"])
    bare.set_attn_implementation("watched")
    steps = forced(bare, prompt, written)
    bare.set_attn_implementation("eager")
    return steps, np.stack(layers)


def assert_shows(reading, prompt, by_step):
    rows = np.array(Transcript(byte_tokenizer(), reading.answer.pieces).rows[:-1])
    by_token = [by_step[rows == row].mean(axis=0) for row in range(len(reading.answer_tokens))]
    expected = prompt.regions["passage"].alignment.total(np.array(by_token).T).T
    found = reading.map(TO_PASSAGE)
    np.testing.assert_allclose(found.weights * found.share[:, None], expected, atol=1e-4)


def assert_occlusion_agrees(bare, reader, reading):
    measured, written = saliency(reader, *ASKED, **SHORT), reading.answer.pieces
    steps = forced(bare, prompted(reader, PASSAGE.replace("now ", "")), written)
    at = [token.text for token in reading.passage_tokens].index("now")
    assert measured.log_probability - measured.occlusion.passage[at] == total(steps, written)


@pytest.mark.parametrize("family", TAPPED)
def test_its_answer_maps_and_edits_are_transformers_own(family, tmp_path):
    bare, reader = saved_and_loaded(family, tmp_path)
    prompt, reading = prompted(reader), reader.ask(*ASKED, **SHORT)
    written = reading.answer.pieces
    assert written == generated(bare, prompt)
    steps, layers = watched(bare, prompt, written)
    assert np.log(reading.answer.probability) == total(steps, written)
    assert reader.can.heads == layers.shape[:2]
    assert_shows(reading, prompt, layers.mean(axis=(0, 1)))
    assert_occlusion_agrees(bare, reader, reading)

    last = len(layers)
    cut = reader.ask(*ASKED, **SHORT, edits=[Cut(TO_PASSAGE, layer=last)], layer=1, head=3)
    steps, layers = watched(bare, prompt, cut.answer.pieces, cut_layer=last)
    assert np.log(cut.answer.probability) == total(steps, cut.answer.pieces)
    assert_shows(cut, prompt, layers[0, 2])
    # The next is a forced pass, unless the cut left the answer as it was.
    given = reader.ask(*ASKED, **SHORT, edits=[Cut(TO_PASSAGE, layer=last)], answer="Clara Voss")
    steps, _ = watched(bare, prompt, given.explained.pieces, cut_layer=last)
    assert np.log(given.explained.probability) == total(steps, given.explained.pieces)
    assert heads(reader, *ASKED, **SHORT).effect[TO_PASSAGE].any()

    says_of_other_layers = any("a cut does not close" in notice for notice in reading.notices)
    assert says_of_other_layers == (family in ("qwen3_5_text", "lfm2"))
    if family in ("gemma3", "gemma4", "mistral3", "t5gemma"):
        with pytest.raises(SpanScopeError, match="The limit is 300"):
            reader.ask(PASSAGE * 20, ASKED[1])


@pytest.mark.parametrize("family", UNTAPPED)
def test_one_that_cannot_be_tapped_answers_and_has_the_tools_that_need_no_map(family, tmp_path):
    bare, reader = saved_and_loaded(family, tmp_path)
    reading = reader.ask(*ASKED, **SHORT)
    assert reading.answer.pieces == generated(bare, prompted(reader))
    assert not (reading.attention or reader.can.heads or reader.can.edit)
    assert_occlusion_agrees(bare, reader, reading)
    assert "sentence" in str(sources(reader, *ASKED, **SHORT))
    with pytest.raises(SpanScopeError, match="There is no answer_to_context to edit"):
        reader.ask(*ASKED, edits=[Cut(TO_PASSAGE)])
