"""The network and the state that a run begins with: fresh, from another model, or resumed."""

from dataclasses import asdict, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..errors import TrainingError
from ..model_folders.files import (
    FORMAT_VERSION,
    Calibration,
    load_model,
    read_record,
    read_snapshots,
    require_folder,
)
from ..networks.base import Network
from ..networks.config import Config, ContextConfig
from ..networks.presets import build_network, config_from
from ..text.encoder import load_encoder
from ..text.vectors import VECTORS_FILE, WordVectors, bundled_vectors
from .checkpoint import RunState, load_checkpoint
from .run_folder import folder_to_resume
from .settings import Settings

_CHANGEABLE_ON_RESUME = {"minutes", "epochs", "learning_rate", "clip"}


class Start(NamedTuple):
    settings: Settings
    network: Network
    vectors: WordVectors
    state: RunState
    checkpoint: dict[str, Tensor] | None = None


def start_new(settings: Settings) -> Start:
    torch.manual_seed(settings.seed)
    record: dict[str, Any] = {"format_version": FORMAT_VERSION, "held_out": [], "stages": []}
    snapshots, calibration, new_parts = [], Calibration(), []
    own_vectors = WordVectors(Path(settings.vectors) / VECTORS_FILE) if settings.vectors else None
    if settings.init is None:
        vectors = own_vectors or bundled_vectors()
        config = _fit_encoder(settings.network_config(vectors.size, None), settings)
        network = build_network(config, code=settings.code)
    else:
        folder = require_folder(settings.init)
        source = load_model(folder, code=settings.code)
        vectors, calibration = source.vectors, source.calibration
        if own_vectors and own_vectors.sha256 != vectors.sha256:
            raise TrainingError(f"{settings.init} was trained on other vectors than --vectors.")
        config = settings.network_config(vectors.size, source.network)
        network = build_network(config, code=settings.code)
        new_parts = _take_weights(network, source.network, settings)
        record = read_record(folder)
        snapshots = read_snapshots(folder)
    if settings.look_alikes and not network.can_abstain:
        raise TrainingError(f"--look-alikes have no answer, so {settings.preset} needs --abstain.")
    state = RunState(
        asdict(settings), asdict(network.config), asdict(calibration), record, snapshots
    )
    state.new_parts = new_parts
    return Start(settings, network, vectors, state)


def _take_weights(network: Network, source: Network, settings: Settings) -> list[str]:
    """Returns the parts that start afresh, because the source lacks them or has another shape."""
    own, given = network.state_dict(), source.state_dict()
    fitting = {
        key: given[key] for key in own if key in given and given[key].shape == own[key].shape
    }
    is_resized = any(
        value != getattr(source.config, name, value)
        for name, value in settings.network.items()
        if name != "dropout"
    )
    if is_resized and fitting.keys() != own.keys() & given.keys():
        raise TrainingError(f"--init keeps the size of {settings.init}.")
    network.load_state_dict(fitting, strict=False)

    def part_of(key: str) -> str:
        """The largest part around these weights that has none from the source."""
        parts = accumulate(key.split("."), "{}.{}".format)
        return next(
            part for part in parts if not any(f"{each}.".startswith(f"{part}.") for each in fitting)
        )

    return list(dict.fromkeys(part_of(key) for key in own if key not in fitting))


def start_again(folder: Path, given: dict[str, Any]) -> Start:
    """`given` holds the settings named on the command line; the rest come from the checkpoint."""
    waiting = folder_to_resume(folder)
    state, tensors = load_checkpoint(waiting)
    settings = Settings(**state.settings)
    for name in sorted(given.keys() - _CHANGEABLE_ON_RESUME):
        if given[name] != getattr(settings, name):
            raise TrainingError(
                f"--resume cannot change {name}: {folder} began with {getattr(settings, name)!r}."
            )
    if given.keys() & {"minutes", "epochs"}:
        given = {"minutes": None, "epochs": None} | given
    settings = replace(settings, **given)
    state.settings = asdict(settings)
    # Only a file that is named now may run: a checkpoint may come from anyone.
    code = settings.code if "preset" in given else []
    network = build_network(config_from(state.network, code), code=code)
    return Start(settings, network, load_model(waiting, code=code).vectors, state, tensors)


def _fit_encoder(config: Config, settings: Settings) -> Config:
    """A new network takes its encoder's size and hash, and all the layers of one that is named."""
    if not isinstance(config, ContextConfig):
        return config
    is_named = config.encoder != ContextConfig.encoder
    depth = settings.network.get("encoder_layers", 0 if is_named else config.encoder_layers)
    encoder = load_encoder(config.encoder, depth, torch.device("cpu"))
    folder = Path(config.encoder).expanduser()
    return replace(
        config,
        encoder=str(folder.resolve()) if folder.is_dir() else config.encoder,
        encoder_layers=encoder.depth,
        encoder_size=encoder.size,
        encoder_sha256=encoder.sha256,
    )
