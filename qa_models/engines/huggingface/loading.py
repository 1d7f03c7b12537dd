"""A Hugging Face id or folder as an engine: one that points at a span, or one that writes."""

import importlib.util
from pathlib import Path
from typing import Any

import torch

from ...errors import ModelError
from ...model_folders.records import read_json
from ...support import hub
from ..protocol import Engine
from .extractive import TransformerEngine
from .writer import WriterEngine

# In weights, by a rough count. Below it, float32 costs a GPU little and agrees with the CPU.
_LARGE = 500_000_000
_ADAPTER_CONFIG = "adapter_config.json"


def load_transformer(source: str, device: torch.device) -> Engine[Any, Any]:
    is_folder = Path(source).is_dir()
    if importlib.util.find_spec("transformers") is None:
        raise ModelError(
            f"{source} {'' if is_folder else 'is not a folder, and as a hub id '}needs the "
            "transformers extra. In the SpanScope checkout run pip install '.[transformers]', or "
            "from anywhere pip install 'spanscope[transformers] @ git+<its URL>'."
        )
    try:
        folder = source if is_folder else str(hub.fetch(source))
    except hub.HubError as error:
        raise ModelError(f"{source} is not a folder. {error}") from error
    try:
        with hub.quiet_loading():
            return _read(folder, device)
    except Exception as error:  # Each library that loads a part raises its own kinds.
        cause = str(error).strip().partition("\n")[0].removesuffix(".") or type(error).__name__
        raise ModelError(f"Cannot load {source} as a Hugging Face model: {cause}.") from error


def is_adapter(folder: Path) -> bool:
    return (folder / _ADAPTER_CONFIG).exists() and not (folder / "model.safetensors").exists()


def _read(source: str, device: torch.device) -> Engine[Any, Any]:
    from transformers import (
        AutoConfig,
        AutoModelForCausalLM,
        AutoModelForQuestionAnswering,
        AutoModelForSeq2SeqLM,
    )

    folder = Path(source)
    adapter = read_json(folder / _ADAPTER_CONFIG) if is_adapter(folder) else {}
    base = _base_of(folder, adapter) if adapter else folder
    for each in (folder, base):
        _refuse_pickles(each)
    config = AutoConfig.from_pretrained(base, trust_remote_code=False)
    tokenizer = _read_tokenizer(folder if any(folder.glob("tokenizer*")) else base)
    writes = _writes(config) and adapter.get("task_type") != "QUESTION_ANS"
    kind: Any = AutoModelForQuestionAnswering
    choices: dict[str, Any] = {"attn_implementation": "eager", "dtype": torch.float32}
    if writes:
        kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        choices = {"dtype": precision_for(config, device)}
    model, loading = kind.from_pretrained(
        base, trust_remote_code=False, use_safetensors=True, output_loading_info=True, **choices
    )
    # An adapter may bring the head that its base lacks.
    brought = set(adapter.get("modules_to_save") or ())
    if any(brought.isdisjoint(key.split(".")) for key in loading["missing_keys"]):
        raise ModelError("it has not been trained for extractive question answering, nor to write")
    if adapter:
        model = _merged(model, folder)
    _check_pieces(tokenizer, model, writes)
    return (WriterEngine if writes else TransformerEngine)(model.to(device), tokenizer)


def _base_of(folder: Path, adapter: dict[str, Any]) -> Path:
    if importlib.util.find_spec("peft") is None:
        raise ModelError("it is an adapter, which needs peft; run pip install peft")
    name = str(adapter.get("base_model_name_or_path"))
    # A relative path was written from wherever the training ran.
    places = (each / name for each in (Path(), *folder.resolve().parents))
    try:
        return next((p for p in places if (p / "config.json").exists()), None) or hub.fetch(name)
    except hub.HubError as error:
        raise ModelError(
            f"it is an adapter, and its base {name} is not at hand ({error.reason}); "
            f"set base_model_name_or_path in {_ADAPTER_CONFIG}"
        ) from error


def _merged(model: Any, folder: Path) -> Any:
    from peft import PeftModel

    return PeftModel.from_pretrained(model, str(folder)).merge_and_unload()


def _refuse_pickles(folder: Path) -> None:
    if any(folder.glob("*.safetensors")):
        return
    if pickled := next(folder.glob("*model*.bin"), None):
        raise ModelError(
            f"its weights are a pickle, {pickled.name}, which could run code. If you trust it, "
            "load it with from_pretrained and call save_pretrained, which writes safetensors"
        )
    raise ModelError(f"{folder.name} has no weights, such as model.safetensors")


def _check_pieces(tokenizer: Any, model: Any, writes: bool) -> None:
    """A language model's spare control pieces do no harm, as no text can reach them."""
    known = model.get_input_embeddings().num_embeddings
    if tokenizer.vocab_size > known:
        raise ModelError(
            "its tokenizer has more pieces than the model, so it is another model's; "
            "save the model's own beside it"
        )
    added = tokenizer.added_tokens_decoder.items()
    if spare := [
        each.content for at, each in added if at >= known and not (writes and each.special)
    ]:
        raise ModelError(
            f"its tokenizer has more pieces than the model, such as {spare[0]!r}; call "
            "model.resize_token_embeddings(len(tokenizer)) and save it again"
        )


def _writes(config: Any) -> bool:
    endings = "ForCausalLM", "LMHeadModel", "ForConditionalGeneration"
    return any(name.endswith(endings) for name in config.architectures or ())


def precision_for(config: Any, device: torch.device) -> torch.dtype | str:
    """A large model on a GPU keeps the precision that it was stored in."""
    text = config.get_text_config()
    size = 12 * text.num_hidden_layers * text.hidden_size**2
    return "auto" if device.type != "cpu" and size > _LARGE else torch.float32


def _read_tokenizer(source: Path) -> Any:
    from transformers import AutoTokenizer

    no_tokenizer = "its tokenizer files are missing or damaged; save the tokenizer beside the model"
    try:
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except Exception as error:
        raise ModelError(no_tokenizer) from error
    # Given no files, transformers makes a tokenizer of special tokens alone.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ModelError(no_tokenizer)
    if not tokenizer.is_fast:
        raise ModelError("it has no tokenizer that gives character offsets")
    return tokenizer
