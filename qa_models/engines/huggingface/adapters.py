"""A PEFT adapter, such as LoRA, merged into the model that it was trained on."""

import importlib.util
import warnings
from pathlib import Path
from typing import Any

from ...errors import ModelError
from ...support import hub
from .precision import stored_tensors

ADAPTER_CONFIG = "adapter_config.json"


def is_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_CONFIG).exists() and not (folder / "model.safetensors").exists()


def base_of(folder: Path, adapter: dict[str, Any]) -> Path:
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
            f"set base_model_name_or_path in {ADAPTER_CONFIG}"
        ) from error


def merged(model: Any, folder: Path, adapter: dict[str, Any], pieces: int) -> Any:
    """`pieces` is the size of the adapter's tokenizer, which may have gained a pad token."""
    from peft import PeftModel

    known = model.get_input_embeddings().num_embeddings
    if (trained := _saved_pieces(model, folder) or max(known, pieces)) != known:
        model.resize_token_embeddings(trained)
    with warnings.catch_warnings():
        # PEFT would go on with the base model's answers.
        warnings.filterwarnings("error", "Found missing adapter keys")
        try:
            adapted = PeftModel.from_pretrained(model, str(folder))
        except UserWarning as error:
            raise ModelError(
                f"its weights are not named as those of a {type(model).__name__}; call "
                "merge_and_unload() where you trained it, and save the result"
            ) from error
    if not hasattr(adapted, "merge_and_unload"):
        kind = str(adapter.get("peft_type")).lower().replace("_", " ")
        raise ModelError(
            f"it is an adapter by {kind}, and only one that merges into its model's weights, "
            "such as LoRA, can be used"
        )
    return adapted.merge_and_unload()


def _saved_pieces(model: Any, folder: Path) -> int | None:
    """An adapter brings the whole table of embeddings if that was resized for its training."""
    table = model.get_input_embeddings()
    path = next(name for name, module in model.named_modules() if module is table)
    endings = f"{path}.weight", f"{path}.base_layer.weight"
    saved = stored_tensors(folder / "adapter_model.safetensors").items()
    return next((shape[0] for name, (shape, _) in saved if name.endswith(endings)), None)
