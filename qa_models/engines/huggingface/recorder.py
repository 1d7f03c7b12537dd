"""What the tap does to a transformer's heads, however their scores were caught."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ...attention.axes import Axis
from ...attention.maps import MapSpec, Side
from ...attention.rewrites import edit_whole
from ...attention.square import Attention, Scores, Square, safe_softmax
from ...attention.tap import Rewrite, Tap, log_of_weights
from ..protocol import pad_stack
from .pieces import Links, LinkTensors, rewritten_shares


class Placement(NamedTuple):
    """Where one example's texts begin in the sequence that a pass reads, and their pieces."""

    example: int
    texts: Mapping[Side, tuple[int, Links]]
    positions: Sequence[int] | None = None
    """If the sequence is one window, each piece's position in the whole."""
    first_step: int = 0
    steps: Sequence[int] = ()
    """From the row `first_step` on, the answer's token that each row writes. It may yet grow."""

    def run(self, side: Side) -> tuple[int, Links]:
        return (self.first_step, Links.of(self.steps)) if side == "answer" else self.texts[side]

    def at(self, side: Side, rows: range | None = None) -> slice:
        """Where a text lies in the sequence, or among `rows`."""
        start, links = self.run(side)
        start -= rows.start if rows else 0
        return slice(max(start, 0), max(start + int(links.pieces[-1]) + 1, 0))


class Recorder:
    """It writes nothing to the tap, so that a pass can be repeated to save memory.

    `blocks` are the maps over tokens that edits may name. With `keeps_all` every layer's arguments
    are kept, from which any head can be worked out later.
    """

    def __init__(
        self,
        tap: Tap,
        blocks: Sequence[MapSpec],
        placements: Sequence[Placement],
        keeps_all: bool = False,
    ) -> None:
        self.tap, self.blocks, self.placements, self.keeps_all = tap, blocks, placements, keeps_all
        self.heads: dict[str, dict[int, int]] = defaultdict(dict)
        """For each whole attention, how many heads each of its layers has."""
        self.kept: dict[str, dict[int, Attention]] = defaultdict(dict)
        self.gauged: dict[tuple[int, str], list[Scores]] = defaultdict(list)
        """For each sequence and direction, that block of weights in each layer."""
        self._viewed: dict[int, dict[int, Tensor]] = defaultdict(dict)
        self._log_sums: dict[int, list[Tensor]] = defaultdict(list)
        self._columns: dict[tuple[int, Side], LinkTensors] = {}

    def keeps(self, layer: int) -> bool:
        lone = self.tap.lone_head
        return self.keeps_all or bool(self.tap.detailed and lone and lone[0] == layer)

    def edited_sides(self, whole: str, layer: int) -> set[Side]:
        """Whose rows the edits change in a layer. An edit of the `whole` may reach anyone's."""
        blocks = (each for each in self.blocks if each.within == whole)
        sides = {each.looker for each in blocks if self.tap.head_rewrites(each, layer)}
        return sides | ({whole} if self.tap.edits_of_whole(whole, layer) else set())

    def attend(self, n: int, whole: str, layer: int, rows: range, scores: Scores) -> Scores:
        """The weights for the `n`th sequence to use, in rows that the reading's maps come from."""
        tap, edited = self.tap, self.edited(n, whole, layer, rows, scores)
        weights = scores.softmax(dim=-1) if edited is scores else safe_softmax(edited)
        if tap.recording and (heads := tap.heads_in_view(layer, len(weights))):
            viewed = (weights if len(heads) == len(weights) else weights[heads]).detach().sum(dim=0)
            self._viewed[n][rows.start] = viewed + self._viewed[n].get(rows.start, 0)
            if tap.lone_head:
                self._log_sums[n].append(edited[heads[0]].detach().logsumexp(-1, keepdim=True))
        if tap.gauge is None:
            return weights
        # A gate's gradient is then the first-order effect of cutting that head's block.
        gated, placement = weights.clone(), self.placements[n]
        for spec in tap.specs.values():
            if spec.heads:
                own, columns = placement.at(spec.looker, rows), placement.at(spec.looked_at)
                cut, plain = edited.detach()[:, own].clone(), weights.detach()[:, own]
                cut[..., columns] = -torch.inf
                gates = tap.gauge.gates_of(spec.direction, layer, len(weights))
                gated[:, own] += gates * (safe_softmax(cut) - plain)
                self.gauged[n, spec.direction].append(plain[..., columns].clone())
        return gated

    def edited(self, n: int, whole: str, layer: int, rows: range, scores: Scores) -> Scores:
        """Edits of the whole come first, and those of its blocks after them."""
        if edits := self.tap.edits_of_whole(whole, layer):
            every = torch.arange(max(rows.stop, scores.shape[2]))
            if (positions := self.placements[n].positions) is not None:
                every[: len(positions)], every[len(positions) :] = torch.tensor(positions), -1
            every = every.to(scores.device)
            scores = edit_whole(
                scores, edits, every[rows.start : rows.stop], every[: scores.shape[2]]
            )
        for spec in self.blocks:
            if spec.within == whole:
                for rewrite, heads in self.tap.head_rewrites(spec, layer):
                    scores = self._edited_block(n, spec, rows, scores, rewrite, heads)
        return scores

    def in_view(self, n: int) -> Float[Tensor, "rows pieces"]:
        """The sum of the weights of the heads that the tap records."""
        parts = [*self._viewed[n].values()]
        return parts[0] if len(parts) == 1 else pad_stack(parts, 0).flatten(0, 1)

    def log_sums(self, n: int) -> Float[Tensor, "rows 1"]:
        """Of the exponentials of each row's scores, if the tap records one head."""
        return torch.cat(self._log_sums[n])

    def square(self, spec: MapSpec, rows: Axis, columns: Axis, length: int | None = None) -> Square:
        """Of a lone sequence, once every layer has been kept."""
        layers, edited = self.kept[spec.name], partial(self.edited, 0, spec.name)
        return Square(spec, rows, columns, layers, edited, self.placements[0].positions, length)

    def _edited_block(
        self, n: int, spec: MapSpec, rows: range, scores: Scores, rewrite: Rewrite, heads: list[int]
    ) -> Scores:
        """Apply an edit of tokens to pieces.

        The block keeps its share of each row. Only a cut row gives it up, to the rest of the row.
        """
        placement = self.placements[n]
        (start, lookers), (_, columns) = placement.run(spec.looker), placement.run(spec.looked_at)
        places = lookers.pieces + start - rows.start
        # Assigned weights end with the answer that they were made for.
        here = (places >= 0) & (places < len(rows)) & (lookers.tokens < rewrite.bias.shape[1])
        at = placement.at(spec.looked_at)
        if not here.any() or at.stop > scores.shape[2]:
            return scores
        first, last = places[here][[0, -1]]
        own = Links(places[here] - first, lookers.tokens[here], lookers.parts[here])
        pieces, tokens, parts = own.tensors(scores)
        within = columns.token_range
        if (n, spec.looked_at) not in self._columns:
            from_zero = columns._replace(tokens=columns.tokens - within.start)
            self._columns[n, spec.looked_at] = from_zero.tensors(scores)
        source, kept, bias = (part[placement.example, tokens, within] for part in rewrite)
        # A shuffle deals weights within the window, in the order that it gives the whole passage.
        rewrite = Rewrite(source.argsort(dim=-1).argsort(dim=-1), kept, bias)
        place = np.s_[heads, first : last + 1, at]
        block, edited = scores[place], scores.clone()
        # The documents' names stand among the passage's pieces, and are left as they are.
        is_text = torch.zeros(block.shape[1:], dtype=torch.bool, device=block.device)
        is_text[pieces[:, None], self._columns[n, spec.looked_at][0]] = True
        block = block.masked_fill(~is_text, -torch.inf)
        shares = rewritten_shares(block[:, pieces], rewrite, self._columns[n, spec.looked_at])
        shares = torch.zeros_like(block).index_add(1, pieces, shares * parts[:, None])
        total = block.clamp(min=torch.finfo(block.dtype).min).logsumexp(dim=-1, keepdim=True)
        edited[place] = (total + log_of_weights(shares)).where(is_text, scores[place])
        return edited
