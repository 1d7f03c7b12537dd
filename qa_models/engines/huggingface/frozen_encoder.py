"""The attention of the frozen encoder that a network reads its two texts with, each alone."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from types import SimpleNamespace
from typing import Any

from torch.nn import functional

from ...attention.axes import Axis
from ...attention.maps import MapSpec, Side, all_heads
from ...attention.square import Square
from ...attention.tap import Tap
from ...networks.base import Network
from ...text.encoder import Encoder, Pieces, States
from ...text.piece_states import PieceStates
from ...text.windows import Window
from ..requests import TokenizedPair
from .base import whole_map
from .function_mode import CaughtSoftmax
from .pieces import piece_axis
from .recorder import Placement, Recorder

_SIDES = "passage", "question"


class _Unfused(CaughtSoftmax):
    """The encoder keeps its fused attention for speed, so here that is taken apart."""

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if function is not functional.scaled_dot_product_attention:
            return super().__torch_function__(function, types, args, kwargs)
        query, key, value = args[:3]
        self.notice_product(query, key.mT)
        weights = self.attend(
            ((kwargs or {}).get("scale") or key.shape[3] ** -0.5) * query @ key.mT
        )
        self.notice_product(weights, value)
        return weights @ value


class FrozenEncoder:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        heads = all_heads(dict.fromkeys(range(1, encoder.depth + 1), encoder.heads))
        self.maps = tuple(
            whole_map(f"{side}_encoder", heads, f"Encoder, on the {side}", *[f"{side} pieces"] * 2)
            for side in _SIDES
        )

    def axes(self, request: TokenizedPair) -> dict[Side, Axis]:
        texts = zip(self.maps, _SIDES, map(self.encoder.spell, request.words), strict=True)
        return {spec.looker: self._axis(spec, side, text.ids) for spec, side, text in texts}

    def squares(self, request: TokenizedPair, tap: Tap, around: int) -> list[Square]:
        squares = []
        for spec, side, words in zip(self.maps, _SIDES, request.words, strict=True):
            if words:
                windows = self.encoder.windows(text := self.encoder.spell(words))
                window = next((w for w in windows if around <= w.owned.stop), windows[-1])
                recorder, _ = self._read(spec, tap, text, window, keeps_all=True)
                axis = self._axis(spec, side, text.ids[window.read])
                squares.append(recorder.square(spec, axis, axis, len(text.ids) + 2))
        return squares

    def edited(self, network: Network, tap: Tap) -> Network:
        """The network with the same weights, but states that are made under the tap's edits."""

        def read(spec: MapSpec, text: Pieces, window: Window) -> PieceStates:
            return self._read(spec, tap, text, window)[1]

        def states(texts: Sequence[Sequence[str]]) -> list[States]:
            spelt, half = [*map(self.encoder.spell, texts)], len(texts) // 2
            halves = zip(self.maps, (spelt[:half], spelt[half:]), strict=True)
            return [
                s for spec, own in halves for s in self.encoder.encode(own, partial(read, spec))
            ]

        twin: Any = copy(network)
        twin.source = SimpleNamespace(states=states)
        return twin

    def _read(
        self, spec: MapSpec, tap: Tap, text: Pieces, window: Window, keeps_all: bool = False
    ) -> tuple[Recorder, PieceStates]:
        positions = [0, *range(1, len(text.ids) + 1)[window.read], len(text.ids) + 1]
        placement = Placement(0, {}, positions)
        recorder = Recorder(Tap(whole_edits=tap.whole_edits), (), [placement], keeps_all)
        with _Unfused(recorder, spec.name, len(positions)):
            return recorder, self.encoder.read_window(text, window)

    def _axis(self, spec: MapSpec, side: Side, ids: Sequence[int]) -> Axis:
        texts = {side: slice(1, -1)}
        return piece_axis(
            spec.looker, self.encoder.tokenizer, self.encoder.marked(ids), texts, side
        )
