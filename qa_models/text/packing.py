"""Faster frozen linear layers on an x86 processor."""

import torch
from torch import Tensor, nn

# The layout is chosen for this many rows, and serves any number.
_TYPICAL_ROWS = 64


class PackedLinear(nn.Module):
    """A plain layer rearranges its weights at every call, which is most of a short text's time."""

    def __init__(self, plain: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(plain.weight.detach(), _TYPICAL_ROWS)
        self.bias = plain.bias

    def forward(self, rows: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self.packed, self.bias, "none", [], "")


def pack_linear_layers(model: nn.Module) -> None:
    """In place, for a model that stays on the CPU and takes no gradients."""
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (is_x86 and torch.backends.mkldnn.is_available()):
        return
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, PackedLinear(child))
