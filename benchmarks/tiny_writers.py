"""One tiny language model of each family, with random weights."""

from functools import cache
from typing import Any

import torch

from qa_models import Reader
from qa_models.engines.huggingface.loading import auto_class
from qa_models.engines.huggingface.writer import WriterEngine

_TEXT = (
    "The old mill at Fenwick was designed by Clara Voss in 1887. It ground wheat for the whole "
    "valley until a fire destroyed the roof in 1931. The building is now a library.",
    "Who designed the old mill at Fenwick?",
)
CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
DECODER: dict[str, Any] = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "initializer_range": 0.3,
}
_BART = {"d_model": 32, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "init_std": 0.3}
_BART |= {f"{half}_layers": 2 for half in ("encoder", "decoder")}
_BART |= {f"{half}_attention_heads": 4 for half in ("encoder", "decoder")}
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": DECODER,
    "qwen2": DECODER | {"use_sliding_window": True, "sliding_window": 120, "max_window_layers": 1},
    "gemma2": DECODER | {"sliding_window": 80, "attn_logit_softcapping": 2.0},
    "gemma3_text": DECODER
    | {"sliding_window": 80, "layer_types": ["sliding_attention", "full_attention"]},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4, "n_positions": 400, "initializer_range": 0.3},
    "t5": {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_layers": 2, "num_heads": 4},
    "bart": _BART | {"forced_eos_token_id": 2},
}
_WITH_CHAT = "llama", "qwen2"


@cache
def byte_tokenizer(chat: bool = False) -> Any:
    """It knows the commonest stretches of one short text, and spells out the rest."""
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    specials = ["<pad>", "<|im_start|>", "<|im_end|>"]
    learner = ByteLevelBPETokenizer()
    learner.train_from_iterator(_TEXT * 2, 330, 1, False, specials)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=learner._tokenizer,
        pad_token=specials[0],
        eos_token=specials[2],
        chat_template=CHAT if chat else None,
    )


def random_language_model(family: str, sizes: dict[str, Any] | None = None, **choices: Any) -> Any:
    import transformers

    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 0}
    shared = ids | {"vocab_size": len(byte_tokenizer()), "tie_word_embeddings": False}
    config = transformers.AutoConfig.for_model(family, **shared | (sizes or FAMILIES[family]))
    torch.manual_seed(0)
    kind = auto_class(config, writes=True)
    return kind.from_config(config, **choices).eval()


def tokenizer_of(family: str) -> Any:
    return byte_tokenizer(family in _WITH_CHAT)


def writer(family: str = "llama", device: str = "cpu", dtype: str = "float32") -> Reader:
    model = random_language_model(family, dtype=getattr(torch, dtype))
    engine = WriterEngine(model.to(device), tokenizer_of(family))
    engine.longest_answer = 6
    return Reader(family, engine)
