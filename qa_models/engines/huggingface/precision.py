"""The precision in which a model's weights are loaded, so that they fit in memory."""

import math
from collections import Counter
from pathlib import Path

import torch
from safetensors import safe_open

from ...errors import ModelError
from ...support.devices import describe_device, free_memory

# In weights. Below it, float32 costs a GPU little and agrees with the CPU.
_LARGE = 500_000_000
# A pass needs some memory beside the weights.
_MARGIN = 1.1
_HALVES = {"BF16": torch.bfloat16, "F16": torch.float16}


def stored_tensors(file: Path) -> dict[str, tuple[list[int], str]]:
    """Each tensor's shape and type, from the file's header alone."""
    with safe_open(file, "pt") as weights:
        tensors = ((name, weights.get_slice(name)) for name in weights.keys())  # noqa: SIM118
        return {name: (tensor.get_shape(), tensor.get_dtype()) for name, tensor in tensors}


def choose_precision(
    files: list[Path], device: torch.device, asked: torch.dtype | None
) -> tuple[torch.dtype, list[str]]:
    """With a notice, if a lack of memory decided."""
    counts: Counter[torch.dtype] = Counter()
    for file in files:
        for shape, kind in stored_tensors(file).values():
            counts[_HALVES.get(kind, torch.float32)] += math.prod(shape)
    stored, count, free = max(counts, key=counts.__getitem__), counts.total(), free_memory(device)
    usual = stored if device.type != "cpu" and count > _LARGE else torch.float32
    wanted = asked or usual

    def need(dtype: torch.dtype) -> float:
        return _MARGIN * count * dtype.itemsize

    if need(wanted) <= free:
        return wanted, []
    shortage = (
        f"in {name_of(wanted)} it needs about {need(wanted) / 1e9:,.1f} GB, and the "
        f"{describe_device(device)} has {free / 1e9:,.1f} GB free"
    )
    if asked is None and need(stored) <= free:
        return stored, [f"This model runs in {name_of(stored)}, as it was stored: {shortage}."]
    remedy = "choose a smaller model"
    if wanted == torch.float32:
        remedy = f"a language model needs half as much with dtype bfloat16; or {remedy}"
    raise ModelError(f"{shortage}; {remedy}")


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
