"""From what a user typed after `--model` to a named engine."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ..errors import ModelError
from ..model_folders.files import CONFIG_FILE, RECORD_FILE, find_folder, load_model, require_folder
from ..model_folders.records import read_json
from .huggingface.adapters import is_adapter
from .huggingface.loading import load_transformer
from .network import NetworkEngine
from .protocol import Engine

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def load_engine(
    model: str | Path,
    device: torch.device,
    *,
    code: Sequence[Path] = (),
    dtype: torch.dtype | None = None,
) -> tuple[str, Engine[Any, Any]]:
    if is_hub_id(model):
        return str(model), load_transformer(str(model), device, dtype)
    folder = require_folder(model)
    name = folder.resolve().name
    if is_adapter(folder) or "model_type" in read_json(_config_in(folder)):
        return name, load_transformer(str(folder), device, dtype)
    stored = load_model(folder, code=code)
    network = stored.network.to(device)
    return name, NetworkEngine(network, stored.vectors, stored.calibration, notices=stored.notices)


def _config_in(folder: Path) -> Path:
    if (folder / CONFIG_FILE).exists():
        return folder / CONFIG_FILE
    saved = [each for each in folder.glob("checkpoint-*") if each.name.partition("-")[2].isdigit()]
    if last := max(saved, key=lambda each: int(each.name.partition("-")[2]), default=None):
        raise ModelError(
            f"{folder} holds a Trainer's checkpoints, and no model of its own. "
            f"Name one, such as {last}."
        )
    raise ModelError(f"{folder} has no {CONFIG_FILE}. Name the folder that the model was saved to.")


def is_hub_id(model: str | Path) -> bool:
    if not isinstance(model, str) or not _HUB_ID.fullmatch(model) or Path(model).exists():
        return False
    # Beside other runs, `runs/typo` is a missing folder, and its name is no business of the hub's.
    return find_folder(model) is None and not any(Path(model).parent.glob(f"*/{RECORD_FILE}"))
