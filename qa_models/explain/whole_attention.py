"""A transformer's whole attention: every piece to every piece, with its queries and keys."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from jaxtyping import Float32

from ..attention.habits import HABITS, Habits, habits_of
from ..attention.rewrites import targets
from ..attention.square import Square, chunks, merged
from ..engines.protocol import as_array
from ..engines.requests import TokenizedPair
from ..errors import InputError
from ..inquiry import Inquiry
from ..reader import Reader
from ..reading import Reading, presenter
from ..support import limits
from ..support.devices import using
from ..support.jobs import raise_if_cancelled
from ..text.passage import PassageLike
from .display import cell, paragraph, section, table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Matrix = Float32[np.ndarray, "rows columns"]


@dataclass(frozen=True, eq=False, repr=False)
class SelfAttention:
    """One pass, from which any head is worked out on request. Layers and heads count from 1."""

    reader: Reader
    inquiry: Inquiry
    square: Square
    squares: Mapping[str, Square]
    """All the attentions of the pass. Index by one's name for it: `whole["cross_attention"]`."""
    around: int = 0

    def __getitem__(self, name: str) -> "SelfAttention":
        if name not in self.squares:
            raise InputError(f"There is no attention {name!r}. Choose {', '.join(self.squares)}.")
        return replace(self, square=self.squares[name])

    @property
    def name(self) -> str:
        """The target of its edits."""
        return self.square.spec.name

    @property
    def pieces(self) -> list[str]:
        """Those that look. They are also the `columns`, except in cross-attention."""
        return [*self.square.rows.labels]

    @property
    def columns(self) -> list[str]:
        return [*self.square.columns.labels]

    @property
    def parts(self) -> list[str]:
        """What each piece belongs to: passage, question, prompt, answer or special."""
        return [*self.square.rows.parts] or [self.square.rows.name] * len(self.square.rows)

    @property
    def words(self) -> list[str]:
        return [*self.square.rows.words().values()]

    @property
    def positions(self) -> list[int]:
        """By which edits name the pieces. They count from 0, unless this is a later window."""
        return [*(self.square.positions or range(len(self.square.rows)))]

    def weights(
        self, layer: int, head: int, *, words: bool = False, by_value: bool = False
    ) -> Matrix:
        """A row is the piece that looks. `by_value` multiplies by the length of each value.

        With `words`, a word's columns are added up and its rows are averaged.
        """
        square = self.square
        self.check(layer, head)
        every = chunks(range(len(square.rows)))
        with using(self.reader.device):
            parts = [as_array(square.weights(layer, rows)[1][head - 1]).copy() for rows in every]
        weights = np.concatenate(parts)
        if by_value:
            weights *= np.linalg.norm(self.values(layer, head), axis=1)
        return (
            merged(weights, [*square.rows.words()], [*square.columns.words()]) if words else weights
        )

    def queries(self, layer: int, head: int) -> Matrix:
        """One for each piece, as the model multiplies it: after any rotation for position."""
        return self._vectors(layer, head, 0)

    def keys(self, layer: int, head: int) -> Matrix:
        """Heads of one group have the same keys and values."""
        return self._vectors(layer, head, 1)

    def values(self, layer: int, head: int) -> Matrix:
        return self._vectors(layer, head, 2)

    @torch.inference_mode()
    def rollout(self, layer: int | None = None) -> Matrix:
        """Derived, after Abnar and Zuidema: the product of the layers up to `layer`, or of all.

        Each layer counts as half its mean head, and half the residual connection.
        """
        square, count = self.square, len(self.square.rows)
        if square.rows is not square.columns:
            raise InputError("Rollout needs an attention in which the pieces look at themselves.")
        if count * count > limits.MAP_CELLS:
            most = int(limits.MAP_CELLS**0.5)
            raise InputError(f"Rollout takes {most:,} pieces at most, and this has {count:,}.")
        if layer is not None:
            self.check(layer, 1)
        with using(self.reader.device):
            flow = identity = torch.eye(count, device=self.reader.device)
            for number in (each for each in square.layers if each <= (layer or each)):
                raise_if_cancelled()
                means = [square.weights(number, rows)[1].mean(0) for rows in chunks(range(count))]
                step = torch.cat(means) + identity
                flow = step / step.sum(dim=1, keepdim=True) @ flow
            return as_array(flow)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each head: its share for each habit, an even spread's, and a few words."""
        import pandas as pd

        heads = self._habits()
        rows = [(h.layer, h.head, *h.shares.tolist(), *h.even.tolist(), h.words) for h in heads]
        even = (f"even_{name}" for name in HABITS)
        return pd.DataFrame(rows, columns=["layer", "head", *HABITS, *even, "looks_at"])

    def figure(self, layer: int | None = None, head: int | None = None, **choices: Any) -> "Figure":
        """Of one head, or of all in small. It takes `words`, `shows` and `without_sinks`."""
        return presenter().square_figure(self, layer=layer, head=head, **choices)

    def export(
        self, path: str | Path, layer: int | None = None, head: int | None = None, **choices: Any
    ) -> None:
        """Write that figure (.svg, .pdf, .png), an offline page (.html) or its numbers (.json)."""
        presenter().export_square(self, Path(path), layer=layer, head=head, **choices)

    def view(self) -> Any:
        """The interactive viewer, for a notebook."""
        return presenter().view_square(self)

    def check(self, layer: object, head: object) -> None:
        layers = self.square.layers
        if not isinstance(layer, Integral) or int(layer) not in layers:
            raise InputError(f"The layer must be a whole number from 1 to {max(layers)}.")
        if not isinstance(head, Integral) or not 0 < int(head) <= layers[int(layer)].shape[0]:
            most = layers[int(layer)].shape[0]
            raise InputError(f"The head must be a whole number from 1 to {most}.")

    def _habits(self) -> list[Habits]:
        with using(self.reader.device):
            return habits_of(self.square, range(len(self.square.rows)))

    def _vectors(self, layer: int, head: int, kind: int) -> Matrix:
        self.check(layer, head)
        with using(self.reader.device):
            if (vectors := self.square.layers[layer].vectors(0, head - 1)[kind]) is not None:
                return as_array(vectors).copy()
        raise InputError(f"{self.reader.name} does not show the vectors behind its scores.")

    def _ipython_display_(self) -> None:
        self.view()._ipython_display_()

    def _repr_html_(self) -> str:
        heads = self._habits()
        rows = [
            [cell(f"Layer {layer}"), *(cell(each.words) for each in heads if each.layer == layer)]
            for layer in self.square.layers
        ]
        numbers = map(str, range(1, max(map(len, rows))))
        title = paragraph("What each head looks at.", f"{self.square.spec.title}.")
        return section(title, table(["Head", *numbers], rows))

    def __repr__(self) -> str:
        size = f"{len(self.square.spec.heads)} heads in {len(self.square.layers)} layers"
        return f"SelfAttention({self.name!r}, {len(self.square.rows)} pieces, {size})"


def self_attention(
    reader: Reader,
    text: PassageLike,
    question: str | None = None,
    *,
    around: int = 0,
    **asking: Any,
) -> SelfAttention:
    """With no question, the text is read alone: with no prompt, and no answer is written.

    Of a text that the model reads in windows, it has the one with the piece at position `around`.
    """
    return read_whole(
        reader, Inquiry.of(text, "" if question is None else question, **asking), around
    )


def read_whole(
    reader: Reader, inquiry: Inquiry, around: int = 0, reading: Reading | None = None
) -> SelfAttention:
    """A language model's `reading` of the same inquiry saves writing its answer again."""
    engine, options = reader.engine, inquiry.options.changed(attention=False)
    if not reader.can.squares:
        raise InputError(f"{reader.name} has no heads whose whole attention could be shown.")
    if not isinstance(around, Integral) or around < 0:
        raise InputError("around must be a whole number, 0 or more.")
    if isinstance(inquiry.question, str) and not inquiry.question.strip():
        request = TokenizedPair.alone(inquiry.passage, engine.tokenize)
        own = min(engine.whole_maps, key=lambda spec: not spec.whole).name
        if any(targets(edit, engine.edit_points)[0].head_of != own for edit in options.edits):
            raise InputError(f"With no question, only {own} can be edited.")
    elif reader.can.writes:
        request = reader.target(reading or reader.read(inquiry)).request
    else:
        request = reader.request(inquiry.passage, inquiry.question)
    with torch.inference_mode(), using(engine.device):
        squares = engine.squares(request, options, int(around))
    return SelfAttention(
        reader, inquiry, squares[0], {s.spec.name: s for s in squares}, int(around)
    )
