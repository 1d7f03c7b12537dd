"""What a `Reader` needs from a model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from jaxtyping import Float32

from ..attention.edits import Edit
from ..attention.maps import AttentionMap, Layer
from ..networks.decoding import Calibration
from ..text.checks import TokenPair


class Request(NamedTuple):
    passage: str
    question: str
    tokens: TokenPair


class Options(NamedTuple):
    """`layer` and `head` count from 1, and choose among a transformer's self-attention maps."""

    attention: bool = True
    edits: tuple[Edit, ...] = ()
    layer: int | None = None
    head: int | None = None


class Outcome(NamedTuple):
    """Log-probabilities over the passage's tokens, and the no-answer logit if there is one."""

    start: Float32[np.ndarray, " passage"]
    end: Float32[np.ndarray, " passage"]
    no_answer: float | None
    maps: tuple[AttentionMap, ...]


class Engine(Protocol):
    device: torch.device
    calibration: Calibration
    layers: tuple[Layer, ...]
    notices: tuple[str, ...]
    head_grid: tuple[int, int] | None
    """How many layers and heads there are to choose from, if any."""

    def knows(self, word: str) -> bool: ...

    def run(self, requests: Sequence[Request], options: Options) -> list[Outcome]: ...
