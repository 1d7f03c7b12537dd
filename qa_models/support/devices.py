"""Choosing where a network runs."""

import torch

from ..errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA, then Apple's MPS, and otherwise the CPU."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    present = [kind for kind, is_present in available.items() if is_present]
    kind, _, index = (present[0] if name == "auto" else name).partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else 1
    if kind not in present or index not in ("", *map(str, range(count))):
        raise InputError(f"There is no device {name!r} here. Choose auto, {', '.join(present)}.")
    return torch.device(kind, int(index)) if index else torch.device(kind)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(device)})"
    return "GPU (Apple MPS)" if device.type == "mps" else "CPU"
