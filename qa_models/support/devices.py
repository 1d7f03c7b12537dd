"""Choosing where a network runs."""

import os
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError

# Generous, as gradients and several visitors' batches may be on the device at once.
_GPU_BYTES_PER_BATCH, _LARGEST_SCALE = 3 * 10**9, 16
# Two threads on MPS at once can kill the process (pytorch issue 197805).
_ONE_USER_AT_A_TIME = {"mps": threading.RLock()}
_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def choose_device(name: str = "auto") -> torch.device:
    """`auto` takes `SPANSCOPE_DEVICE` if set, or else CUDA or the CPU. MPS must be asked for."""
    if name == "auto":
        name = os.environ.get("SPANSCOPE_DEVICE") or name
    available = {"cuda": torch.cuda.is_available(), "cpu": True, "mps": torch.mps.is_available()}
    present = [kind for kind, is_present in available.items() if is_present]
    kind, _, index = (present[0] if name == "auto" else name).partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else 1
    if kind not in present or index not in ("", *map(str, range(count))):
        raise InputError(f"There is no device {name!r} here. Choose auto, {', '.join(present)}.")
    return torch.device(kind, int(index)) if index else torch.device(kind)


def choose_dtype(name: str | torch.dtype) -> torch.dtype | None:
    """None for `auto`, which depends on the model."""
    name = str(name).removeprefix("torch.")
    if name != "auto" and name not in _DTYPES:
        raise InputError(f"There is no dtype {name!r}. Choose auto, {', '.join(_DTYPES)}.")
    return _DTYPES.get(name)


def free_memory(device: torch.device) -> int:
    """In bytes. MPS shares the CPU's."""
    if device.type == "cuda":
        held = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + held
    import psutil

    free: int = psutil.virtual_memory().available
    # psutil sees the whole machine, of which a container may have only a part.
    with suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(device)})"
    return "GPU (Apple MPS)" if device.type == "mps" else "CPU"


def batch_scale(device: torch.device) -> int:
    """How many of a CPU's batches make one here. A GPU needs large ones to be kept busy."""
    if device.type != "cuda":
        return 1
    memory: int = torch.cuda.get_device_properties(device).total_memory
    return min(max(memory // _GPU_BYTES_PER_BATCH, 1), _LARGEST_SCALE)


class _FullPrecision:
    """cuDNN's setting is process-wide, so the last thread to leave puts it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._before = "none"

    @contextmanager
    def __call__(self, device: torch.device) -> Iterator[None]:
        """cuDNN's RNNs default to TF32, whose rounding is larger than most occlusion scores."""
        if device.type != "cuda":
            yield
            return
        rnn: Any = torch.backends.cudnn.rnn
        with self._lock:
            if self._users == 0:
                self._before, rnn.fp32_precision = rnn.fp32_precision, "ieee"
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    rnn.fp32_precision = self._before


full_precision = _FullPrecision()


@contextmanager
def using(device: torch.device) -> Iterator[None]:
    """For all work on a device's tensors. Leave it between passes, so that others get a turn."""
    with _ONE_USER_AT_A_TIME.get(device.type, nullcontext()), full_precision(device):
        try:
            yield
        except RuntimeError as error:
            # MPS has no kind of error for it.
            if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                raise
            # The failed pass's tensors would stay for as long as anyone holds the error.
            traceback.clear_frames(error.__traceback__)
            torch.cuda.empty_cache()
            raise InputError(
                "The GPU ran out of memory. Try a shorter passage or a smaller model, or load a "
                "language model with dtype bfloat16."
            ) from None
