"""One answer's log-probability, as a function of the words and the attention that a model has."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ..attention.edits import Edit
from ..attention.maps import Side
from ..attention.rewrites import carry_edits, targets
from ..attention.tap import Rewrite
from ..data.batch import group_by_length
from ..engines.protocol import Embedded, Features
from ..engines.requests import without
from ..errors import InputError
from ..reader import Reader
from ..support.devices import using
from ..support.progress import Progress, no_progress
from ..text.passage import PassageLike


class AnswerScorer:
    """The reading that `ask` gives with the same options, and the answer that it explains."""

    def __init__(
        self,
        reader: Reader,
        passage: PassageLike,
        question: str,
        progress: Progress = no_progress,
        **asking: Any,
    ) -> None:
        self.reader, self.engine, self.progress = reader, reader.engine, progress
        self.reading = reader.ask(passage, question, **asking)
        self.inquiry = self.reading.inquiry
        self.options = self.inquiry.options.changed(attention=False)
        self.target = reader.target(self.reading)
        self.request, self.span = self.target.request, self.target.span
        self.answer, self.log_probability = self.target.words, self.target.log_probability
        self.words: dict[Side, list[str]] = {}
        self.words["passage"], self.words["question"] = self.request.words

    @cached_property
    def embedded(self) -> Embedded:
        with torch.inference_mode(False), torch.no_grad(), using(self.engine.device):
            return self.engine.embed([self.request])

    def read(
        self,
        weights: Mapping[str, Float[Tensor, "batch rows columns"]] | None = None,
        *,
        features: Features | None = None,
    ) -> Any:
        """The model's output for each set of attention weights, or of input vectors.

        `weights` maps targets to what `Assign` would take, narrowed to the layer and head in view.
        Gradients flow back to both.
        """
        batched = [*(weights or {}).values(), *(features or ())]
        count = len(batched[0]) if batched else 1
        rewrites = {}
        for target, values in (weights or {}).items():
            rewrite = Rewrite.assigning(values.to(self.engine.device))
            edits = self.engine.narrowed(Edit(target), self.options)
            for spec in (spec for edit in edits for spec in targets(edit, self.engine.edit_points)):
                if values.shape != (shape := (count, *spec.shape(self.reading.lengths))):
                    raise InputError(f"The weights for {target} must have the shape {shape}.")
                rewrites[spec.name] = rewrite
        embedded = self.embedded.repeated(count, features)
        tap = self.engine.tap_for(embedded.requests, self.options, rewrites)
        if features is not None:
            tap = self.target.holding_choices(tap)
        return self.engine.read_checked(embedded, tap)

    def deletable(self, side: Side) -> list[int]:
        """Without the answer's own words it would be another answer, and a text needs one word."""
        positions = range(len(self.words[side]))
        kept = self.answer if side == "passage" else ()
        return [i for i in positions if i not in kept] if len(positions) > 1 else []

    def edits_without(self, side: Side, deleted: Collection[int]) -> tuple[Edit, ...]:
        """The inquiry's edits, on the same words of a text that has lost some."""
        gone = set(deleted)
        kept = [i for i in range(len(self.words[side])) if i not in gone]
        # A passage that loses every word is left with a full stop.
        return carry_edits(self.options.edits, self.engine.edit_points, side, kept, int(not kept))

    def harm(
        self, side: Side, deletions: Sequence[Collection[int]], stage: str
    ) -> Float[np.ndarray, " deletions"]:
        """How far the answer's log-probability falls when each set of words is deleted."""
        return self.harm_by_part(side, deletions, partial(self.progress, stage)).sum(axis=1)

    def harm_by_part(
        self, side: Side, deletions: Sequence[Collection[int]], report: Callable[[float], object]
    ) -> Float[np.ndarray, "deletions parts"]:
        """`report` is told the share that is done."""
        before = np.array([log_probability for _, log_probability in self.target.parts])
        after = np.full((len(deletions), len(before)), np.nan)
        cost = self.engine.cost(self.request)
        for group in group_by_length([cost] * len(deletions), device=self.engine.device):
            for edits, alike in groupby(group, lambda i: self.edits_without(side, deletions[i])):
                indices = list(alike)
                report(indices[0] / len(deletions))
                lost = [deletions[i] for i in indices]
                with torch.inference_mode(), using(self.engine.device):
                    if (output := self._read_without(side, lost, edits)) is not None:
                        measured = self.target.by_part(output, lost if side == "passage" else None)
                        after[indices] = measured.tolist()
        return self.target.beyond_rounding(before - after)

    @torch.inference_mode()
    def is_written_without(self, deleted: Collection[int]) -> bool:
        """Whether a language model still writes the answer when the passage loses these words."""
        with using(self.engine.device):
            output = self._read_without(
                "passage", [deleted], self.edits_without("passage", deleted)
            )
            return output is not None and self.target.is_best(output)[0]

    def _read_without(
        self, side: Side, deletions: Sequence[Collection[int]], edits: tuple[Edit, ...]
    ) -> Any:
        """None if only blocked words are left."""
        shorter = [without(self.request, side, deleted) for deleted in deletions]
        try:
            tap = self.engine.tap_for(shorter, self.options.changed(edits=edits))
        except InputError:
            return None
        return self.engine.read_checked(self.engine.embed(shorter), tap)
