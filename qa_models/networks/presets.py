"""The architectures by name, and the sizes that the bundled readers have."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec

from ..errors import ModelError
from ..support.user_code import describe_failure, import_file, split_reference
from .base import Network
from .bidaf import BiDAF
from .bidaf_context import BiDAFContext
from .bidaf_parse import BiDAFParse
from .bidaf_plus import BiDAFPlus
from .bidaf_qrnn import BiDAFQRNN
from .bilinear import Bilinear
from .config import BilinearConfig, Config, ContextConfig, MatchConfig, NetworkConfig
from .match_lstm import MatchLSTM
from .match_lstm_eval import MatchLSTMEval
from .match_lstm_hmn import MatchLSTMHMN

ARCHITECTURES: dict[str, type[Network]] = {
    "bilinear": Bilinear,
    "bidaf": BiDAF,
    "bidaf-plus": BiDAFPlus,
    "bidaf-context": BiDAFContext,
    "match-lstm": MatchLSTM,
    "match-lstm-hmn": MatchLSTMHMN,
    "match-lstm-eval": MatchLSTMEval,
    "bidaf-qrnn": BiDAFQRNN,
    "bidaf-parse": BiDAFParse,
}

_MATCH_LSTM = MatchConfig("match-lstm", hidden_size=64, dropout=0.15)
PRESETS: dict[str, Config] = {
    "bidaf-plus": Config("bidaf-plus", hidden_size=80, dropout=0.15),
    "bidaf": Config("bidaf", hidden_size=80, dropout=0.15),
    "match-lstm-cb": replace(_MATCH_LSTM, cosine=True, bi_attention=True),
    "match-lstm-c": replace(_MATCH_LSTM, cosine=True),
    "match-lstm": _MATCH_LSTM,
    "bilinear": BilinearConfig("bilinear", hidden_size=88, dropout=0.1, decoder_layers=2),
    "bidaf-context": ContextConfig("bidaf-context", hidden_size=80, dropout=0.15),
    "match-lstm-hmn": replace(_MATCH_LSTM, architecture="match-lstm-hmn", cosine=True),
    "match-lstm-eval": replace(_MATCH_LSTM, architecture="match-lstm-eval", cosine=True),
    "bidaf-qrnn": Config("bidaf-qrnn", hidden_size=80, dropout=0.15),
    "bidaf-parse": Config("bidaf-parse", hidden_size=80, dropout=0.15),
    "bidaf-robust": ContextConfig("bidaf-context", hidden_size=80, dropout=0.15, abstain=True),
}


def find_architecture(name: str, code: Sequence[Path] = ()) -> type[Network]:
    """A user's class is looked for in the files of `code` alone: `name` may come from a folder."""
    if name in ARCHITECTURES:
        return ARCHITECTURES[name]
    reference = split_reference(name)
    if reference is None:
        raise ModelError(f"The architecture {name!r} is from a newer SpanScope; upgrade to use it.")
    file, class_name = reference
    # Two files may each define a class of this name.
    for path in sorted(map(Path, code), key=lambda path: path.name != file.name):
        found = getattr(import_file(path), class_name, None)
        if isinstance(found, type) and issubclass(found, Network):
            return found
        if found is not None:
            raise ModelError(f"{class_name} in {path} is not a subclass of Network.")
    raise ModelError(f"Its network is the class {class_name}; pass --code {file.name} to open it.")


def default_config(name: str, own: type[Network]) -> Config:
    """For a user's class: its bundled parent's preset, but for the defaults that it sets itself."""
    config = own.config_type(name)
    for parent in own.__mro__:
        for preset in (PRESETS[key] for key, each in ARCHITECTURES.items() if each is parent):
            plain = vars(type(preset)(name))
            unset = [key for key in plain if getattr(config, key, None) == plain[key]]
            inherited = replace(config, **{key: getattr(preset, key) for key in unset})
            return replace(inherited, architecture=name)
    return config


def build_network(config: Config, *, code: Sequence[Path] = ()) -> Network:
    architecture = find_architecture(config.architecture, code)
    if config.architecture in ARCHITECTURES:
        return architecture(config)
    try:
        return architecture(config)
    except Exception as error:  # A user's class may raise anything.
        cause = describe_failure(error, import_file(code[0]).__file__)
        raise ModelError(f"Cannot build {architecture.__name__}: {cause}") from error


def config_from(stored: Mapping[str, Any], code: Sequence[Path] = ()) -> Config:
    """The reverse of `asdict`. Older files list the options of other architectures too."""
    architecture = find_architecture(msgspec.convert(stored, Config).architecture, code)
    kind = architecture.config_type
    if kind is Config and architecture.options:
        kind = NetworkConfig
    known = {field.name for field in (*fields(kind), *fields(NetworkConfig))}
    for name in sorted(stored.keys() - known):
        raise ModelError(f"Its network has an option {name!r} that {kind.__name__} lacks.")
    return msgspec.convert(stored, kind)
