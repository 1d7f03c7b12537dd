"""The readers' networks, and what a user needs to write one."""

from ..attention.maps import MapSpec, Stage
from .base import Inputs, Network, Scores
from .bidaf import BiDAF
from .config import Config
from .layers import BiLSTM, masked_log_softmax
from .match_lstm import MatchLSTM

__all__ = [
    "BiDAF",
    "BiLSTM",
    "Config",
    "Inputs",
    "MapSpec",
    "MatchLSTM",
    "Network",
    "Scores",
    "Stage",
    "masked_log_softmax",
]
