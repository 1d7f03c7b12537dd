"""The optimizers a run can choose from."""

from collections.abc import Callable
from typing import Any

from torch import nn
from torch.optim import Adadelta, Adam, Adamax, AdamW, Optimizer

DEFAULT_LEARNING_RATES = {"adamw": 3e-3, "adam": 2e-3, "adamax": 2e-3, "adadelta": 1.0}
_PLAIN: dict[str, Callable[..., Optimizer]] = {"adam": Adam, "adamax": Adamax, "adadelta": Adadelta}


def build_optimizer(network: nn.Module, name: str, weight_decay: float) -> Optimizer:
    """The loop sets the learning rate. Only AdamW decays weights, and only those of matrices."""
    parameters = dict(network.named_parameters())
    if name != "adamw":
        return _PLAIN[name](parameters.values())
    decays = {key: value.ndim > 1 and "bias" not in key for key, value in parameters.items()}
    groups: list[dict[str, Any]] = [
        {"params": [parameters[key] for key in decays if decays[key]]},
        {"params": [parameters[key] for key in decays if not decays[key]], "weight_decay": 0},
    ]
    return AdamW(groups, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
