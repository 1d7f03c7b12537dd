"""The readers' networks, and what a user needs to write one."""

from ..attention.maps import MapSpec, Stage
from .base import Inputs, Network, Scores
from .config import Config
from .layers import BiLSTM, masked_log_softmax

__all__ = [
    "BiLSTM",
    "Config",
    "Inputs",
    "MapSpec",
    "Network",
    "Scores",
    "Stage",
    "masked_log_softmax",
]
