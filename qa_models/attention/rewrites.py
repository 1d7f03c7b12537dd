"""Fold a list of edits into one `Rewrite` for each map that they touch."""

from collections.abc import Sequence

import numpy as np
import torch

from ..errors import InputError
from ..support import limits
from .edits import Block, Boost, Edit, Flatten, Shuffle, WordEdit
from .maps import MapSpec
from .tap import Rewrite


def compile_edits(
    edits: Sequence[Edit],
    maps: Sequence[MapSpec],
    lengths: Sequence[tuple[int, int]],
    device: torch.device,
) -> dict[str, Rewrite]:
    """`lengths` holds each example's passage and question length."""
    if len(edits) > limits.EDITS:
        raise InputError(f"There are {len(edits):,} edits; the limit is {limits.EDITS}.")
    by_map: dict[MapSpec, list[Edit]] = {}
    for edit in edits:
        for spec in _targets(edit, maps):
            by_map.setdefault(spec, []).append(edit)
    return {spec.name: _fold(spec, its, lengths, device) for spec, its in by_map.items()}


def _targets(edit: Edit, maps: Sequence[MapSpec]) -> list[MapSpec]:
    if not isinstance(edit, Block | Boost | Flatten | Shuffle):
        raise InputError("Each edit must be a Block, a Boost, a Flatten or a Shuffle.")
    named = [spec for spec in maps if edit.target in (spec.name, spec.direction)]
    if not named:
        known = ", ".join(spec.name for spec in maps if spec.editable)
        raise InputError(f"This model has no map called {edit.target!r}. It can edit: {known}.")
    editable = [spec for spec in named if spec.editable]
    if not editable:
        raise InputError(f"{edit.target} cannot be edited. {why_not_editable(named[0])}")
    return editable


def why_not_editable(spec: MapSpec) -> str:
    if spec.used_by_model:
        return "It holds scores that feed the attention, not weights; edit the attention itself."
    return "It is derived for display: the model does not use it, so an edit would change nothing."


def _fold(
    spec: MapSpec, edits: Sequence[Edit], lengths: Sequence[tuple[int, int]], device: torch.device
) -> Rewrite:
    shapes = [spec.shape(*pair) for pair in lengths]
    padded = (len(shapes), *np.max(shapes, axis=0))
    source = np.broadcast_to(np.arange(padded[-1]), padded).copy()
    kept, bias = np.ones(padded, np.float32), np.zeros(padded, np.float32)
    for example, (rows, columns) in enumerate(shapes):
        real = np.s_[example, :rows, :columns]
        for edit in edits:
            _apply(edit, source[real], kept[real], bias[real])
    return Rewrite(*(torch.as_tensor(part, device=device) for part in (source, kept, bias)))


def _apply(edit: Edit, source: np.ndarray, kept: np.ndarray, bias: np.ndarray) -> None:
    if isinstance(edit, Flatten):
        kept[:], bias[:] = 0, 0
    elif isinstance(edit, Shuffle):
        order = np.random.default_rng(edit.seed).random(bias.shape).argsort(axis=1)
        for part in (source, kept, bias):
            part[:] = np.take_along_axis(part, order, axis=1)
    elif isinstance(edit, WordEdit):
        rows, columns = bias.shape
        if edit.word >= columns or (edit.row or 0) >= rows:
            raise InputError(
                f"The edit lies outside {edit.target}, which has {rows} rows and {columns} words."
            )
        cells = np.s_[:, edit.word] if edit.row is None else np.s_[edit.row, edit.word]
        bias[cells] += edit.score_shift if isinstance(edit, Boost) else -np.inf
        if np.isinf(bias).all(axis=1).any():
            raise InputError("That block would leave a word with nothing to look at.")
