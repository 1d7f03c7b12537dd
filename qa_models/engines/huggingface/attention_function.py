"""Brings a language model's attention to the recorder: the rows that write, and any edited ones.

transformers lets a model take its attention function by name. Ours finds the current pass in a
context variable, so the model holds no visitor's state. All other rows keep torch's fused
attention, which never holds a full square of weights.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from types import SimpleNamespace
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from ...attention.square import Attention, chunks, safe_softmax
from ...errors import ModelError
from ...support.jobs import raise_if_cancelled
from .base import CROSS, DECODER, ENCODER, SELF
from .recorder import Recorder

_CURRENT: ContextVar["FusedPass | None"] = ContextVar("fused_pass", default=None)


class FusedPass:
    """One forced pass, or all the steps of one generation. `skipped` pieces were read before.

    `encoder` holds the modules of the model's encoder, if it has one.
    """

    def __init__(self, recorder: Recorder, encoder: Container[object], skipped: int = 0) -> None:
        self.recorder, self.encoder, self.skipped = recorder, encoder, skipped
        self.overall: Float[Tensor, " passage_pieces"] | int = 0
        """All heads' attention on the first example's passage, as they write."""
        self._layers: dict[str, dict[object, int]] = defaultdict(dict)
        self._read: Counter[str] = Counter()

    @contextmanager
    def active(self) -> Iterator[None]:
        previous = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(previous)

    def attend(self, module: object, attention: Attention, output: Tensor) -> Tensor:
        """`output` is the layer's own, and stays so unless an edit or a gauge changes a row."""
        recorder, tap, whole = self.recorder, self.recorder.tap, SELF
        if self.encoder:
            whole = ENCODER if module in self.encoder else DECODER if attention.is_causal else CROSS
        layer = self._layers[whole].setdefault(module, len(self._layers[whole]) + 1)
        recorder.heads[whole][layer], count = attention.shape
        # A late layer may be given only the last rows, so they are placed from the end.
        self._read[whole] += count * (layer == 1)
        end = self.skipped + self._read[whole]
        start = end - count
        if recorder.keeps(layer):
            recorder.kept[whole][layer] = attention
        edited = recorder.edited_sides(whole, layer)
        is_changed = bool(edited) or tap.gauge is not None
        output = output.clone() if is_changed else output

        def scores_of(n: int, rows: range) -> Tensor:
            """A layer with a sliding window may hold only the latest keys."""
            scores = attention.scores(n, slice(rows.start - start, rows.stop - start))
            dropped = 0 if whole == CROSS else end - scores.shape[2]
            return functional.pad(scores, (dropped, 0), value=-torch.inf) if dropped else scores

        def use(n: int, rows: range, weights: Tensor) -> None:
            assert attention.key is not None
            held = weights[..., -attention.key.shape[2] :]
            output[n, rows.start - start : rows.stop - start] = attention.mixed(n, held)

        for n, placement in enumerate(recorder.placements):
            first = placement.first_step if whole in (SELF, CROSS) else end
            for rows in chunks(range(start, min(first, end))) if edited - {"answer"} else ():
                scores = recorder.edited(n, whole, layer, rows, scores_of(n, rows))
                use(n, rows, safe_softmax(scores))
            rows = range(max(start, first), end)
            if rows and (is_changed or tap.recording):
                weights = recorder.attend(n, whole, layer, rows, scores_of(n, rows))
                if tap.recording and not n:
                    self.overall += weights.detach()[..., placement.at("passage")].sum(dim=(0, 1))
                if is_changed:
                    use(n, rows, weights)
        return output


def _unfused(attention: Attention, batch: int) -> Float[Tensor, "batch rows heads size"]:
    """A few rows at a time, for the layers that fused attention cannot run."""
    parts = [slice(rows.start, rows.stop) for rows in chunks(range(attention.shape[1]))]
    return torch.stack(
        [
            torch.cat([attention.mixed(n, attention.scores(n, at).softmax(-1)) for at in parts])
            for n in range(batch)
        ]
    )


@cache
def register() -> str:
    """The name under which transformers knows our attention."""
    from transformers import AttentionInterface, AttentionMaskInterface

    fused = AttentionInterface()["sdpa"]

    def attend(
        module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **more: Any
    ) -> tuple[Tensor, None]:
        raise_if_cancelled()
        if more.get("s_aux") is not None or (mask is not None and mask.dtype != torch.bool):
            raise ModelError("The recorder cannot follow learned sinks, nor a mask of numbers.")
        is_causal, scaling = module.is_causal, more.get("scaling") or query.shape[3] ** -0.5
        rows, columns = query.shape[2], key.shape[2]
        if mask is None and is_causal and 1 < rows < columns:
            # A layer that shares another's keys is given the last rows; torch would take the first.
            mask = query.new_ones((1, 1, rows, columns), dtype=torch.bool).tril(columns - rows)
        extras = more.get("softcap"), more.get("position_bias")
        attention = Attention(query, key, value, mask, is_causal, scaling, *extras)
        if attention.softcap:
            output = _unfused(attention, len(query))
        else:
            groups = query.shape[1] // key.shape[1]
            if rows > 1 and groups > 1:
                # With grouped keys, CUDA's only kernel for float32 holds the whole square.
                key, value = (each.repeat_interleave(groups, dim=1) for each in (key, value))
                groups = 1
            layer = SimpleNamespace(is_causal=is_causal, num_key_value_groups=groups)
            output, _ = fused(layer, query, key, value, mask, **more)
        current = _CURRENT.get()
        return output if current is None else current.attend(module, attention, output), None

    AttentionInterface.register("spanscope", attend)
    AttentionMaskInterface.register("spanscope", AttentionMaskInterface()["sdpa"])
    return "spanscope"
