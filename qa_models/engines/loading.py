"""From what a user typed after `--model` to a named engine."""

import importlib.util
import re
from pathlib import Path

import torch

from ..errors import ModelError
from ..networks.model_folder import CONFIG_FILE, find_folder, load_model, read_json, require_folder
from .base import Engine
from .network import NetworkEngine
from .transformer import TransformerEngine

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def load_engine(model: str | Path, device: torch.device) -> tuple[str, Engine]:
    is_hub_id = isinstance(model, str) and _HUB_ID.fullmatch(model)
    # `runs/typo` is a missing folder, not a model to look for on the hub.
    if is_hub_id and find_folder(model) is None and not Path(model).parent.exists():
        return str(model), _load_transformer(str(model), device)
    folder = require_folder(model)
    name = folder.resolve().name
    if "model_type" in read_json(folder / CONFIG_FILE):
        return name, _load_transformer(str(folder), device)
    stored = load_model(folder)
    return name, NetworkEngine(stored.network.to(device), stored.vectors, stored.calibration)


def _load_transformer(source: str, device: torch.device) -> TransformerEngine:
    if importlib.util.find_spec("transformers") is None:
        raise ModelError(
            f"{source} needs the transformers extra. In the SpanScope checkout run "
            "pip install '.[transformers]', or from anywhere "
            "pip install 'spanscope[transformers] @ git+<its URL>'."
        )
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    try:
        model, loading = AutoModelForQuestionAnswering.from_pretrained(
            source,
            trust_remote_code=False,
            use_safetensors=True,
            attn_implementation="eager",
            dtype=torch.float32,
            output_loading_info=True,
        )
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # The hub, safetensors and tokenizers each raise their own kinds.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load {source} as a Hugging Face model: {cause}") from error
    if loading["missing_keys"]:
        raise ModelError(f"{source} has not been trained for extractive question answering.")
    if not tokenizer.is_fast:
        raise ModelError(f"{source} has no tokenizer that gives character offsets.")
    return TransformerEngine(model.to(device), tokenizer)
