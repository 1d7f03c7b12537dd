"""An answer that a model wrote: its tokens, and what tools measure of it."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import torch
from jaxtyping import Float, Int
from torch import Tensor

from ...text.passage import Passage
from ...text.tokens import Span, Text, Token
from ..targets import Each, Target

Steps = Float[Tensor, "batch steps vocabulary"]
"""The log-probability of every piece, at each step of writing."""


@dataclass(frozen=True)
class Written(Span):
    """It keeps its pieces, since encoding its text again could give others."""

    pieces: tuple[int, ...] = field(repr=False, compare=False)

    def is_same_answer(self, other: Span | None) -> bool:
        return other is not None and self.text == other.text


class Transcript:
    """An answer's pieces as they come, grouped into tokens.

    A piece that shows nothing yet, such as a space or half of an emoji, joins the next. So the row
    of a step is known before its piece is chosen, and an edit of one row can reach it.
    """

    def __init__(self, tokenizer: Any, pieces: Sequence[int] = ()) -> None:
        self._tokenizer = tokenizer
        self.pieces: list[int] = []
        self.rows = [0]
        """The token that each step writes, with one more for the step to come."""
        self._ends: list[int] = []
        self._text = ""
        for piece in pieces:
            self.add(piece)

    def add(self, piece: int) -> None:
        self.pieces.append(piece)
        self._text = self._tokenizer.decode(self.pieces, skip_special_tokens=True).strip()
        if len(self._text) > max(self._ends, default=0) and not self._text.endswith("\ufffd"):
            self._ends.append(len(self._text))
        self.rows.append(len(self._ends))

    @property
    def last_steps(self) -> dict[int, int]:
        """For each token, the step that completes it."""
        count = len(self.answer.tokens)
        return {row: step for step, row in enumerate(self.rows[:-1]) if row < count}

    @property
    def answer(self) -> Text:
        """An empty answer has one empty token, for the step at which the model stopped."""
        text, tokens, start = self._text, [], 0
        unfinished = [len(text)] if len(text) > max(self._ends, default=-1) else []
        for end in (*self._ends, *unfinished):
            word = text[start:end].lstrip()
            stop = min(end, len(text))
            tokens.append(Token(word, stop - len(word), stop))
            start = end
        return Text(text, tokens)


@dataclass(frozen=True, eq=False)
class WrittenTarget(Target[Steps]):
    rows: Sequence[int]
    """The token of the answer that each step writes."""

    @cached_property
    def _steps_of_parts(self) -> list[tuple[str, slice]]:
        answer = Passage.of(self.span.text)
        runs = answer.sentence_tokens(self.trace.texts["answer"].tokens)
        starts = [*(bisect_left(self.rows, run.start) for run in runs), None]
        texts = (answer.text[start:end] for start, end, _ in answer.sentences)
        return [(text, slice(*ends)) for text, ends in zip(texts, pairwise(starts), strict=True)]

    @property
    def parts(self) -> list[tuple[str, float]]:
        by_step = self.trace.tensors["log_probabilities"]
        return [(text, float(by_step[steps].sum())) for text, steps in self._steps_of_parts]

    def by_part(
        self, output: Steps, deleted: Sequence[Collection[int]] | None = None
    ) -> Float[Tensor, "batch parts"]:
        by_step = self._by_step(output)
        return torch.stack([by_step[:, steps].sum(1) for _, steps in self._steps_of_parts], dim=1)

    def log_probabilities(
        self, output: Steps, deleted: Sequence[Collection[int]] | None = None
    ) -> Each:
        return self._by_step(output).sum(dim=1)

    def log_odds(self, output: Steps) -> Each:
        """Another answer parts from this one at some step; those chances are summed."""
        own = self._by_step(output)
        rivals = output.scatter(2, self._pieces(output), -torch.inf).logsumexp(dim=2)
        return own.sum(dim=1) - (own.cumsum(dim=1) - own + rivals).logsumexp(dim=1)

    def is_best(self, output: Steps) -> list[bool]:
        return (output.argmax(dim=2, keepdim=True) == self._pieces(output)).all(dim=(1, 2)).tolist()

    def distance(self, before: Steps, after: Steps) -> Each:
        return (before.exp() - after.exp()).abs().sum(dim=2).amax(dim=1) / 2

    def _by_step(self, output: Steps) -> Float[Tensor, "batch steps"]:
        return output.gather(2, self._pieces(output))[..., 0]

    def _pieces(self, output: Steps) -> Int[Tensor, "batch steps 1"]:
        pieces = torch.tensor(self.request.written, device=output.device)
        return pieces[:, None].expand(len(output), -1, 1)
