"""A Hugging Face id or folder as an engine: one that points at a span, or one that writes."""

import importlib.util
from pathlib import Path
from typing import Any

import torch

from ...errors import ModelError
from ...model_folders.records import read_json
from ...support import hub
from ...support.devices import using
from ..protocol import Engine
from .adapters import ADAPTER_CONFIG, base_of, is_adapter, merged
from .extractive import TransformerEngine
from .precision import choose_precision
from .writer import WriterEngine

_UNTRAINED = "it has not been trained for extractive question answering, nor to write"


def load_transformer(
    source: str, device: torch.device, dtype: torch.dtype | None = None
) -> Engine[Any, Any]:
    """`dtype` is for a model that writes. One that marks a span runs in float32."""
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
        with hub.quiet_loading(), using(device):
            return _read(Path(folder), device, dtype)
    except Exception as error:  # Each library that loads a part raises its own kinds.
        cause = str(error).strip().partition("\n")[0].removesuffix(".") or type(error).__name__
        raise ModelError(f"Cannot load {source} as a Hugging Face model: {cause}.") from error


def _read(folder: Path, device: torch.device, dtype: torch.dtype | None) -> Engine[Any, Any]:
    from transformers import AutoConfig

    adapter = read_json(folder / ADAPTER_CONFIG) if is_adapter(folder) else {}
    base = base_of(folder, adapter) if adapter else folder
    for each in (folder, base):
        _refuse_pickles(each)
    config = AutoConfig.from_pretrained(base, trust_remote_code=False)
    tokenizer = _read_tokenizer(folder if any(folder.glob("tokenizer*")) else base)
    writes = _writes(config) and adapter.get("task_type") != "QUESTION_ANS"
    kind = auto_class(config, writes)
    dtype, notices = choose_precision(
        hub.weight_files(base), device, dtype if writes else torch.float32
    )
    model, loading = kind.from_pretrained(
        base,
        dtype=dtype,
        attn_implementation=None if writes else "eager",
        trust_remote_code=False,
        use_safetensors=True,
        output_loading_info=True,
    )
    # An adapter may bring the head that its base lacks.
    brought = set(adapter.get("modules_to_save") or ())
    missing = [key for key in loading["missing_keys"] if brought.isdisjoint(key.split("."))]
    is_bare = model.base_model is model
    body = (key for key in missing if is_bare or key.startswith(f"{model.base_model_prefix}."))
    if missing and (writes or any("pooler" not in key for key in body)):
        raise ModelError(_UNTRAINED)
    if adapter:
        model = merged(model, folder, adapter, len(tokenizer))
    _check_pieces(tokenizer, model, writes)
    engine: Engine[Any, Any]
    if writes:
        engine = WriterEngine(model.to(device), tokenizer)
    elif not (missing or is_bare):
        engine = TransformerEngine(model.to(device), tokenizer)
    elif config.is_encoder_decoder:
        raise ModelError(_UNTRAINED)
    else:
        engine = TransformerEngine(model.base_model.to(device), tokenizer, can_answer=False)
    engine.notices = *engine.notices, *notices
    return engine


def auto_class(config: Any, writes: bool) -> Any:
    """Some families come only as models that also see pictures, and they read text alone too."""
    import transformers as t

    kinds: list[Any] = [t.AutoModelForQuestionAnswering, t.AutoModel]
    if writes and config.is_encoder_decoder:
        kinds = [t.AutoModelForSeq2SeqLM]
    elif writes:
        kinds = [t.AutoModelForCausalLM, t.AutoModelForImageTextToText]
    for kind in kinds:
        if type(config) in kind._model_mapping:
            return kind
    raise ModelError(_UNTRAINED)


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
    # A model that also sees pictures may keep its template with its processor.
    if not tokenizer.chat_template and (source / "chat_template.json").exists():
        tokenizer.chat_template = read_json(source / "chat_template.json").get("chat_template")
    return tokenizer
