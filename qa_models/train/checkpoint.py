"""A run's whole state in one file, replaced atomically, so that a killed run can go on."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor
from torch.optim import Optimizer

from ..errors import TrainingError
from ..model_folders.records import Record, Snapshot, StoredCalibration
from ..networks.base import Network
from ..support.storage import write_atomically
from .settings import Settings

CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclass
class RunState:
    """`record` and `snapshots` are what the folder's files hold; the last stage is this run."""

    settings: dict[str, Any]
    network: dict[str, Any]
    calibration: dict[str, float]
    record: dict[str, Any]
    snapshots: list[dict[str, Any]] = field(default_factory=list)
    step: int = 0
    questions_seen: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    pool: int = 0
    batch_in_pool: int = 0
    window: int = 0
    new_parts: list[str] = field(default_factory=list)
    """Those that the model named by `--init` had no weights for."""

    @property
    def stage(self) -> dict[str, Any]:
        stage: dict[str, Any] = self.record["stages"][-1]
        return stage


def save_checkpoint(folder: Path, state: RunState, network: Network, optimizer: Optimizer) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for parameter, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{parameter}/{name}": value for name, value in moments.items()}
    tensors["random"] = torch.get_rng_state()
    if (device := _device_of(network)).type != "cpu":
        tensors[f"random/{device.type}"] = torch.get_device_module(device).get_rng_state(device)
    on_cpu = {name: value.cpu().contiguous() for name, value in tensors.items()}
    write_atomically(folder / CHECKPOINT_FILE, save(on_cpu, {"state": json.dumps(asdict(state))}))


def load_checkpoint(folder: Path) -> tuple[RunState, dict[str, Tensor]]:
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        raise TrainingError(
            f"{folder} has no checkpoint to resume. To train a finished model further, use --init."
        )
    try:
        with safe_open(path, framework="pt") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
            state = msgspec.json.decode(file.metadata()["state"], type=RunState)
        parts = state.settings, state.calibration, state.record, state.snapshots
        msgspec.convert(parts, tuple[Settings, StoredCalibration, Record, list[Snapshot]])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise TrainingError(f"Cannot read {path}: {error}") from error
    return state, tensors


def restore(tensors: dict[str, Tensor], network: Network, optimizer: Optimizer) -> None:
    def under(prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    try:
        network.load_state_dict(under("network/"))
    except RuntimeError as error:
        raise TrainingError("The checkpoint's weights do not fit the network.") from error
    moments: dict[int, dict[str, Tensor]] = {}
    for key, value in under("optimizer/").items():
        parameter, name = key.split("/")
        moments.setdefault(int(parameter), {})[name] = value
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    torch.set_rng_state(tensors["random"])
    device = _device_of(network)
    # On a GPU dropout draws from the GPU's own generator. A run may have moved since it began.
    if (random := tensors.get(f"random/{device.type}")) is not None:
        torch.get_device_module(device).set_rng_state(random, device)


def _device_of(network: Network) -> torch.device:
    return next(network.parameters()).device
