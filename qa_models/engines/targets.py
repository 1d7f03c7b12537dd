"""The answer being explained, and how to find it in any output of its model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from jaxtyping import Float
from torch import Tensor

from ..attention.tap import Tap
from ..attention.trace import Trace
from ..text.tokens import Span
from .requests import TokenizedPair

Each = Float[Tensor, " batch"]
_Output = TypeVar("_Output")


@dataclass(frozen=True, eq=False)
class Target(ABC, Generic[_Output]):
    span: Span
    request: TokenizedPair
    """What to read in order to measure it."""
    trace: Trace
    log_probability: float
    """In that trace, before calibration."""
    words: range
    """The passage's tokens without which it would be another answer."""
    rounding: float = field(default=0.0, kw_only=True)
    """How far the log-probability may differ between two passes that should agree."""

    def beyond_rounding(self, changes: Float[np.ndarray, "*any"]) -> Float[np.ndarray, "*any"]:
        """Changes in the log-probability, with 0 for those that rounding alone could have made."""
        return np.where(np.abs(changes) <= self.rounding, 0.0, changes)

    @abstractmethod
    def log_probabilities(
        self, output: _Output, deleted: Sequence[Collection[int]] | None = None
    ) -> Each:
        """`deleted` holds the tokens that each example's passage has lost."""

    @property
    def parts(self) -> list[tuple[str, float]]:
        """Each sentence of a written answer, with its log-probability. A span is one part."""
        return [(self.span.text, self.log_probability)]

    def by_part(
        self, output: _Output, deleted: Sequence[Collection[int]] | None = None
    ) -> Float[Tensor, "batch parts"]:
        """As `log_probabilities`, to which they add up."""
        return self.log_probabilities(output, deleted)[:, None]

    @abstractmethod
    def log_odds(self, output: _Output) -> Each:
        """Exact even where the probability rounds to 1."""

    @abstractmethod
    def is_best(self, output: _Output) -> list[bool]: ...

    @abstractmethod
    def distance(self, before: _Output, after: _Output) -> Each:
        """The largest total variation distance between two outputs' distributions."""

    def holding_choices(self, tap: Tap) -> Tap:
        """A tap whose pass repeats the trace's all-or-nothing choices, which no gradient sees."""
        return tap
