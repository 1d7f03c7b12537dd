"""Every head of a transformer at once: how much it looks each way, and how much that matters."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from jaxtyping import Float

from ..attention.edits import Cut
from ..attention.maps import in_words
from ..attention.tap import HeadGauge
from ..engines.protocol import as_array
from ..errors import InputError
from ..inquiry import Inquiry
from ..reader import Reader
from ..support.devices import using
from ..support.progress import Progress, no_progress
from ..text.passage import PassageLike
from ..text.tokens import Span
from .display import cell, paragraph, section, table

if TYPE_CHECKING:
    import pandas as pd

# A sharp head's slope at rest says little about cutting it, and can have the wrong sign. So slopes
# are taken with all heads this far towards their cuts; much further, and the answer is lost.
_LEAN = 0.15


@dataclass(frozen=True, eq=False, repr=False)
class Heads:
    """For each direction, arrays of layers × heads."""

    span: Span
    log_odds: float
    """Of the explained answer."""
    share: dict[str, Float[np.ndarray, "layers heads"]]
    """The part of the looker's attention that goes this way, averaged over its tokens."""
    effect: dict[str, Float[np.ndarray, "layers heads"]]
    """The change in `log_odds` if that head were cut, by estimate. `head_effect` measures it."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            (layer + 1, head + 1, direction, float(share), float(effects[layer, head]))
            for direction, effects in self.effect.items()
            for (layer, head), share in np.ndenumerate(self.share[direction])
        ]
        return pd.DataFrame(rows, columns=["layer", "head", "direction", "share", "effect"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "span": self.span.to_dict(),
            "log_odds": self.log_odds,
            "share": {direction: grid.tolist() for direction, grid in self.share.items()},
            "effect": {direction: grid.tolist() for direction, grid in self.effect.items()},
        }

    def __repr__(self) -> str:
        effects = np.array([*self.effect.values()])
        direction, layer, head = place = np.unravel_index(effects.argmin(), effects.shape)
        return (
            f"Heads(answer={self.span.text!r}, most needed: {[*self.effect][direction]} "
            f"layer {layer + 1} head {head + 1}, {effects[place]:+.2f} log-odds if cut)"
        )

    def _repr_html_(self) -> str:
        key = "Each cell has the estimated change in its log-odds if that head is cut, and the "
        parts = [paragraph(f"{key}head's share of attention.", f"“{self.span.text}”")]
        largest = float(np.abs([*self.effect.values()]).max()) or 1
        for direction, effects in self.effect.items():
            rows = [
                [cell(f"Layer {layer}")]
                + [cell(f"{e:+.2f} {s:.0%}", -e / largest) for e, s in zip(*row, strict=True)]
                for layer, row in enumerate(zip(effects, self.share[direction], strict=True), 1)
            ]
            numbers = map(str, range(1, effects.shape[1] + 1))
            parts += (
                paragraph("", in_words(direction).capitalize()),
                table(["Head", *numbers], rows),
            )
        return section(*parts)


@torch.inference_mode(False)
def heads(
    reader: Reader,
    passage: PassageLike,
    question: str,
    *,
    progress: Progress = no_progress,
    **asking: Any,
) -> Heads:
    """The whole grid, for the explained answer, from two passes forward and one back."""
    engine, grid, directions = reader.engine, _grid_of(reader), reader.engine.head_directions
    inquiry = Inquiry.of(passage, question, **asking).with_options(attention=False)
    progress("Reading", 0)
    with torch.enable_grad(), using(engine.device):
        gates = torch.zeros(len(directions), *grid, device=engine.device, requires_grad=True)
        gauge = HeadGauge(directions, gates)
        target, output = engine.read_for(reader.request(passage, question), inquiry, gauge)
        log_odds = target.log_odds(output)[0]
    progress("Measuring the heads", 0.5)
    gauge.lean = _LEAN
    with using(engine.device):
        if log_odds.requires_grad:
            effects = as_array(torch.autograd.grad(log_odds, gates)[0])
        else:  # A wrapped function may leave torch on the way.
            effects = np.zeros_like(gauge.shares)
            for at, layer, head in zip(*gauge.shares.nonzero(), strict=True):
                place = directions[at], int(layer) + 1, int(head) + 1
                effects[at, layer, head] = head_effect(reader, passage, question, *place, **asking)
        share, effect = (
            dict(zip(directions, each, strict=True)) for each in (gauge.shares, effects)
        )
        return Heads(target.span, float(log_odds.detach()), share, effect)


@torch.inference_mode()
def head_effect(
    reader: Reader,
    passage: PassageLike,
    question: str,
    direction: str,
    layer: int,
    head: int | None = None,
    **asking: Any,
) -> float:
    """The exact change in the explained answer's log-odds when a head, or a layer, is cut."""
    _grid_of(reader)
    engine, inquiry = reader.engine, Inquiry.of(passage, question, **asking)
    inquiry = inquiry.with_options(attention=False)
    edits = *inquiry.options.edits, Cut(direction, layer=layer, head=head)
    with using(engine.device):
        target, before = engine.read_for(reader.request(passage, question), inquiry)
        tap = engine.tap_for([target.request], inquiry.options.changed(edits=edits))
        after = engine.read_checked(engine.embed([target.request]), tap)
        change = float(target.log_odds(after) - target.log_odds(before))
    # The log-probability moves by this share of the log-odds.
    share = -np.expm1(target.log_probability)
    return 0.0 if abs(change) * share < target.rounding else change


def _grid_of(reader: Reader) -> tuple[int, int]:
    if reader.can.heads is None:
        raise InputError(f"{reader.name} has no layers and heads to choose from.")
    return reader.can.heads
