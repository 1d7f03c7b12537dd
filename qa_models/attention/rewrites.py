"""Fold a list of edits into one `Rewrite` for each map that they touch."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from ..errors import InputError
from ..support import limits
from .edits import KINDS, Assign, Boost, Cut, Edit, Flatten, RowEdit, Shuffle, WordEdit
from .maps import Lengths, MapSpec, Side
from .tap import Rewrite

_Shapes = tuple[tuple[int, int], ...]


def compile_edits(
    edits: Sequence[Edit], maps: Sequence[MapSpec], lengths: Sequence[Lengths], device: torch.device
) -> dict[str, Rewrite]:
    """`lengths` holds each example's. Maps that get the same edits, as heads do, share a `Rewrite`.

    Edits of a whole attention are only checked: `edit_whole` makes them, a few rows at a time.
    """
    by_map: dict[MapSpec, list[int]] = {}
    for position, edit in enumerate(edits):
        if not isinstance(edit, tuple(KINDS.values())):
            raise InputError("Each edit must be a Block, Boost, Flatten, Shuffle, Cut or Assign.")
        specs = targets(edit, maps)
        if not specs[0].whole:
            for spec in specs:
                by_map.setdefault(spec, []).append(position)
        elif not isinstance(edit, RowEdit | WordEdit):
            raise InputError(f"Of {edit.target}, only Block, Boost, Flatten and Cut can be made.")
        elif _is_placed(edit):
            _check_inside(edit, *min(specs[0].shape(each) for each in lengths))
    is_written = any(spec.looker == "answer" for spec in by_map)
    plans = {
        spec.name: (tuple(positions), tuple(map(spec.shape, lengths)))
        for spec, positions in by_map.items()
    }
    distinct = dict.fromkeys(plans.values())
    if sum(max(r * c for r, c in shapes) for _, shapes in distinct) > limits.MAP_CELLS:
        raise InputError("With a text this long, fewer maps or heads can be edited apart.")
    folded = {
        plan: _fold([edits[i] for i in plan[0]], plan[1], device, is_written) for plan in distinct
    }
    return {name: folded[plan] for name, plan in plans.items()}


def edit_whole(
    scores: Float[Tensor, "heads rows columns"],
    edits: Sequence[tuple[Edit, list[int]]],
    rows: Int[Tensor, " rows"],
    columns: Int[Tensor, " columns"],
) -> Float[Tensor, "heads rows columns"]:
    """Each edit comes with its heads, from 0. `rows` and `columns` are the pieces' positions.

    A piece that the model hides from a row, as a decoder does the later ones, stays hidden.
    """
    hidden = scores < torch.finfo(scores.dtype).min / 2
    for edit, heads in edits:
        cells = torch.zeros(len(scores), 1, 1, dtype=torch.bool, device=scores.device)
        cells[heads] = True
        if isinstance(edit, RowEdit | WordEdit) and edit.row is not None:
            cells = cells & (rows[:, None] == edit.row)
        if isinstance(edit, WordEdit):
            cells = cells & (columns >= edit.word) & (columns < edit.words.stop)
        if isinstance(edit, Boost):
            scores = scores + edit.score_shift * cells
        else:
            scores = scores.masked_fill(cells, 0 if isinstance(edit, Flatten) else -torch.inf)
    return scores.masked_fill(hidden, -torch.inf)


def last_edit_is_idle(edits: Sequence[Edit], maps: Sequence[MapSpec], lengths: Lengths) -> bool:
    """Whether it changes no weight whatever the scores are, as a second Flatten does not."""
    cpu = torch.device("cpu")
    after, before = (compile_edits(each, maps, [lengths], cpu) for each in (edits, edits[:-1]))
    random = torch.Generator().manual_seed(0)
    for spec in targets(edits[-1], maps):
        scores = torch.rand(after[spec.name].bias.shape, generator=random)
        earlier = before[spec.name].weights(scores) if spec.name in before else scores.softmax(-1)
        if not torch.allclose(after[spec.name].weights(scores), earlier):
            return False
    return True


def targets(edit: Edit, maps: Sequence[MapSpec]) -> list[MapSpec]:
    named = [spec for spec in maps if edit.target in (spec.name, spec.direction, spec.head_of)]
    if not named:
        names = (spec.head_of or spec.name for spec in maps if spec.editable)
        known = ", ".join(dict.fromkeys(names)) or "none"
        raise InputError(f"This model has no map called {edit.target!r}. It can edit: {known}.")
    chosen = [spec for spec in named if spec.editable]
    if not chosen:
        raise InputError(f"{edit.target} cannot be edited. {why_not_editable(named[0])}")
    for part in ("layer", "head"):
        if (number := getattr(edit, part)) is not None:
            # Heads that name no layer are in the first.
            own = [getattr(spec, part) or int(bool(spec.head)) for spec in chosen]
            most = max(own)
            chosen = [spec for spec, each in zip(chosen, own, strict=True) if each == number]
            if not most:
                raise InputError(f"This model's {edit.target} has no {part}s to choose from.")
            if not chosen:
                raise InputError(f"The {part} must be a whole number from 1 to {most}.")
    return chosen


def carry_edits(
    edits: Sequence[Edit], maps: Sequence[MapSpec], side: Side, kept: Sequence[int], added: int = 0
) -> tuple[Edit, ...]:
    """The same edits on a text that has only the `kept` tokens, and then `added` new ones."""
    carried: list[Edit] = []
    for edit in edits:
        spec = targets(edit, maps)[0]
        in_rows, in_columns = spec.looker == side and not spec.pooled, spec.looked_at == side
        if spec.whole and _is_placed(edit):
            raise InputError(
                "This changes the text, which would move the word pieces that an edit names. "
                "Undo the edits of single pieces first."
            )
        if isinstance(edit, RowEdit | WordEdit):
            if in_rows and edit.row is not None:
                if edit.row not in kept:
                    continue
                edit = replace(edit, row=kept.index(edit.row))
            if in_columns and isinstance(edit, WordEdit):
                if not (words := [at for at, was in enumerate(kept) if was in edit.words]):
                    continue
                edit = replace(edit, word=words[0], last=words[-1] if words[1:] else None)
        elif isinstance(edit, Assign):
            weights = edit.weights
            if in_columns:
                weights = np.pad(weights[:, kept], [(0, 0), (0, added)])
            if in_rows:
                weights = np.pad(weights[kept], [(0, added), (0, 0)], constant_values=1)
            edit = replace(edit, weights=weights)
        carried.append(edit)
    return tuple(carried)


def describe_reach(edit: Edit, spec: MapSpec) -> str:
    """What an edit's own description leaves unsaid of its heads. `spec` is one of its targets."""
    if not spec.head_of or edit.head:
        return ""
    return ", every head" if edit.layer else ", every layer and head"


def why_not_editable(spec: MapSpec) -> str:
    if spec.used_by_model:
        return "It holds scores that feed the attention, not weights; edit the attention itself."
    return "It is derived for display: the model does not use it, so an edit would change nothing."


def _is_placed(edit: Edit) -> bool:
    return isinstance(edit, WordEdit) or (isinstance(edit, RowEdit) and edit.row is not None)


def _check_inside(edit: RowEdit | WordEdit, rows: int, columns: int) -> None:
    if (edit.row or 0) >= rows or (isinstance(edit, WordEdit) and edit.words.stop > columns):
        raise InputError(
            f"The edit lies outside {edit.target}, which has {rows} rows and {columns} words."
        )


def _fold(
    edits: Sequence[Edit], shapes: _Shapes, device: torch.device, is_written: bool
) -> Rewrite:
    padded = (len(shapes), *np.max(shapes, axis=0))
    source = np.broadcast_to(np.arange(padded[-1]), padded).copy()
    kept, bias = np.ones(padded, np.float32), np.zeros(padded, np.float32)
    for example, (rows, columns) in enumerate(shapes):
        for edit in edits:
            # An answer may run on past the rows that were assigned.
            reach = len(edit.weights) if is_written and isinstance(edit, Assign) else rows
            real = np.s_[example, : min(rows, reach), :columns]
            _apply(edit, source[real], kept[real], bias[real])
    return Rewrite(*(torch.as_tensor(part, device=device) for part in (source, kept, bias)))


def _apply(edit: Edit, source: np.ndarray, kept: np.ndarray, bias: np.ndarray) -> None:
    rows, columns = bias.shape
    row: int | slice = slice(None)
    if isinstance(edit, RowEdit | WordEdit):
        _check_inside(edit, rows, columns)
        row = row if edit.row is None else edit.row
    if isinstance(edit, Flatten):
        kept[row], bias[row] = 0, 0
    elif isinstance(edit, Cut):
        bias[row] = -np.inf
    elif isinstance(edit, Assign):
        if edit.weights.shape != bias.shape:
            given = " × ".join(map(str, edit.weights.shape))
            raise InputError(f"The weights are {given}, but {edit.target} is {rows} × {columns}.")
        with np.errstate(divide="ignore"):
            kept[:], bias[:] = 0, np.log(edit.weights)
    elif isinstance(edit, Shuffle):
        order = np.random.default_rng(edit.seed).random(bias.shape).argsort(axis=1)
        for part in (source, kept, bias):
            part[:] = np.take_along_axis(part, order, axis=1)
    elif isinstance(edit, WordEdit):
        already_cut = np.isinf(bias).all(axis=1)
        bias[row, edit.word : edit.words.stop] += (
            edit.score_shift if isinstance(edit, Boost) else -np.inf
        )
        if (np.isinf(bias).all(axis=1) & ~already_cut).any():
            raise InputError("That block would leave a word with nothing to look at.")
