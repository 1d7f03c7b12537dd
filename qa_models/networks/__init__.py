"""The readers' networks, and what a user needs to write one."""

from ..attention.maps import MapSpec
from .base import Inputs, Network, Scores
from .config import Config
from .layers import BiLSTM, masked_log_softmax

__all__ = ["BiLSTM", "Config", "Inputs", "MapSpec", "Network", "Scores", "masked_log_softmax"]
