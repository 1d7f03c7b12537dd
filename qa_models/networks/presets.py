"""The architectures by name, and the sizes that the bundled readers have."""

from dataclasses import replace

from .base import Network, NetworkConfig
from .bidaf import BiDAF
from .bidaf_plus import BiDAFPlus
from .bilinear import Bilinear
from .match_lstm import MatchLSTM

ARCHITECTURES: dict[str, type[Network]] = {
    "bilinear": Bilinear,
    "bidaf": BiDAF,
    "bidaf-plus": BiDAFPlus,
    "match-lstm": MatchLSTM,
}

_MATCH_LSTM = NetworkConfig("match-lstm", hidden_size=64, dropout=0.15)
PRESETS: dict[str, NetworkConfig] = {
    "bidaf-plus": NetworkConfig("bidaf-plus", hidden_size=80, dropout=0.15),
    "bidaf": NetworkConfig("bidaf", hidden_size=80, dropout=0.15),
    "match-lstm-cb": replace(_MATCH_LSTM, cosine=True, bi_attention=True),
    "match-lstm-c": replace(_MATCH_LSTM, cosine=True),
    "match-lstm": _MATCH_LSTM,
    "bilinear": NetworkConfig("bilinear", hidden_size=88, dropout=0.1, decoder_layers=2),
}


def build_network(config: NetworkConfig) -> Network:
    return ARCHITECTURES[config.architecture](config)
