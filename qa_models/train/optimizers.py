"""The optimizers a run can choose from."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

from torch import nn
from torch.optim import Adadelta, Adam, Adamax, AdamW, Optimizer

DEFAULT_LEARNING_RATES = {"adamw": 3e-3, "adam": 2e-3, "adamax": 2e-3, "adadelta": 1.0}
_PLAIN: dict[str, Callable[..., Optimizer]] = {"adam": Adam, "adamax": Adamax, "adadelta": Adadelta}


def build_optimizer(
    network: nn.Module, name: str, weight_decay: float, new_parts: Collection[str] = ()
) -> Optimizer:
    """Each step sets the learning rates. Only AdamW decays weights, and only those of matrices."""
    sorted_out: dict[tuple[bool, bool], list[nn.Parameter]] = defaultdict(list)
    for key, value in network.named_parameters():
        is_new = any(f"{key}.".startswith(f"{part}.") for part in new_parts)
        is_spared = name != "adamw" or value.ndim < 2 or "bias" in key
        sorted_out[is_new, is_spared].append(value)
    # Checkpoints hold the optimizer's state in this order.
    groups: list[dict[str, Any]] = [
        {"params": values, "is_new": is_new, "weight_decay": 0 if is_spared else weight_decay}
        for (is_new, is_spared), values in sorted(sorted_out.items())
    ]
    return AdamW(groups, betas=(0.9, 0.98), fused=True) if name == "adamw" else _PLAIN[name](groups)
