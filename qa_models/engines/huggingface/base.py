"""What the engines of Hugging Face models share: their heads, and the maps that those make."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import torch

from ...attention.axes import Axis
from ...attention.maps import Direction, MapSpec, all_heads
from ...inquiry import Options
from ...support.devices import using
from ..protocol import Embedded, Engine
from .pieces import piece_axis, piece_names

SELF, ENCODER = "self_attention", "encoder_attention"
DECODER, CROSS = "decoder_attention", "cross_attention"
INPUT, OUTPUT = "input", "output"
"""The axes of word pieces: all that the model reads, and what a decoder of its own does."""
_UNTAPPED = (
    "SpanScope cannot read this model's attention, which is not one square of weights for each "
    "head. It still answers, and the tools that need no map work."
)
_WHOLES = {
    SELF: ("Self-attention", INPUT, INPUT),
    ENCODER: ("Encoder", INPUT, INPUT),
    DECODER: ("Decoder", OUTPUT, OUTPUT),
    CROSS: ("Cross-attention", OUTPUT, INPUT),
}
_Embedded = TypeVar("_Embedded", bound=Embedded)
_Output = TypeVar("_Output")


class HuggingFaceEngine(Engine[_Embedded, _Output]):
    blocks: tuple[MapSpec, ...] = ()
    """Every block that edits may name: the reading's maps, and those that it does not show."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model.eval().requires_grad_(False), tokenizer
        self.device = model.device

    @property
    def layers_in_words(self) -> str:
        return "{} layers of {} heads".format(*self.head_grid) if self.head_grid else "its layers"

    def names(self, pieces: Sequence[int]) -> list[str]:
        return piece_names(self.tokenizer.backend_tokenizer, pieces)

    def axis(self, name: str, pieces: Sequence[int], texts: Mapping[str, slice], rest: str) -> Axis:
        return piece_axis(name, self.tokenizer.backend_tokenizer, pieces, texts, rest)

    def declare(
        self, heads: Mapping[str, Mapping[int, int]], blocks: Mapping[Direction, str]
    ) -> None:
        """From the heads that a recorder counted, and the whole that each block is a slice of.

        The maps need as many heads in every layer. Without that, the model has none.
        """
        if len({*heads.get(blocks[self.directions[0]], {}).values()}) != 1:
            self.lacking, heads, blocks = dict.fromkeys(self.directions, _UNTAPPED), {}, {}
        self.whole_maps = tuple(
            whole_map(name, all_heads(heads[name]), *about)
            for name, about in _WHOLES.items()
            if heads.get(name)
        )
        self.blocks = tuple(
            MapSpec(
                name=direction,
                direction=direction,
                equation="a block of softmax(Q Kᵀ / √d)",
                within=whole,
                heads=all_heads(heads[whole]),
            )
            for direction, whole in blocks.items()
        )
        self.own_maps = self.maps_in_view(Options())
        self.other_edit_points = tuple(s for s in self.blocks if s.name not in self.directions)

    def maps_in_view(self, options: Options) -> tuple[MapSpec, ...]:
        layer, head = options.layer, options.head
        layers = "all layers" if layer is None else f"layer {layer}"
        view = f"{layers}, {'all heads' if head is None else f'head {head}'}"
        if options.heads:
            view = f"{len(options.heads)} chosen head{'s' * (len(options.heads) > 1)}"
        return tuple(
            replace(
                spec,
                title=view.capitalize(),
                description=f"The block of attention ({view}) in which the {spec.looker} looks at "
                f"the {spec.looked_at}, with word pieces pooled and rows renormalised.",
                layer=layer,
                head=head,
            )
            for spec in self.blocks
            if spec.name in self.directions
        )

    def fingerprint(self) -> str:
        """A few hundred values from each tensor tell apart any two trainings, at no cost."""
        with using(self.device):
            weights = (each.flatten() for each in self.model.parameters())
            samples = [each[:: max(1, len(each) // 256)].float() for each in weights]
            return hashlib.sha256(torch.cat(samples).cpu().numpy().tobytes()).hexdigest()[:24]


def whole_map(
    name: str, heads: Sequence[tuple[int, int]], title: str, looker: str, looked_at: str
) -> MapSpec:
    return MapSpec(
        name=name, title=title, looker=looker, looked_at=looked_at, whole=True, heads=tuple(heads)
    )
