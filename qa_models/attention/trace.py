"""What one forward pass recorded of one example."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32

from ..text.passage import Passage
from ..text.tokens import Text
from .axes import Axis
from .maps import AttentionMap, Side
from .tap import Guess


class Trace(NamedTuple):
    start: Float32[np.ndarray, " passage"]
    end: Float32[np.ndarray, " passage"]
    """Log-probabilities of the answer's two ends; empty for a model that points at no span."""
    no_answer: float | None
    """A logit, if the model gives one."""
    maps: tuple[AttentionMap, ...]
    passage: Passage
    texts: Mapping[Side, Text]
    attempts: tuple[Guess, ...] = ()
    tensors: Mapping[str, np.ndarray] = {}
    """Whatever else the model gave to `tap.keep`, by name."""
    axes: Mapping[Side, Axis] = {}
    """Those that the engine makes, beyond the texts."""
