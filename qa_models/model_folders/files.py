"""A model on disk. A bundled model and a user's run have the same form, and nothing is pickled."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from ..errors import ModelError
from ..networks.base import Network
from ..networks.presets import PRESETS, build_network, config_from
from ..support.storage import ASSETS, sha256_of, write_atomically, write_json
from ..text.tokens import TOKENIZER_VERSION
from ..text.vectors import VECTORS_FILE, WordVectors, bundled_vectors
from .eight_bit import from_eight_bits, to_eight_bits
from .records import DevScores, Record, Snapshots, StoredConfig, Versions, read_json

# Format 2 differs only in allowing eight-bit weights, so a folder without them stays in format 1.
FORMAT_VERSION, _EIGHT_BIT_FORMAT = 1, 2
_VERSIONS = {(FORMAT_VERSION, TOKENIZER_VERSION), (_EIGHT_BIT_FORMAT, TOKENIZER_VERSION)}
BUNDLED_MODELS = ASSETS / "models"
CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"
RECORD_FILE, SNAPSHOTS_FILE, SCORES_FILE = "record.json", "snapshots.json", "scores.json"
NOT_CALIBRATED = "This model’s run was too small to calibrate, so its probabilities may mislead."


@dataclass(frozen=True)
class Calibration:
    """Fitted on held-out articles. It changes probabilities, never the order of the spans."""

    temperature: float = 1.0
    ceiling: float = 1.0
    no_answer_shift: float = 0.0


@dataclass(frozen=True)
class StoredModel:
    network: Network
    vectors: WordVectors
    calibration: Calibration
    notices: tuple[str, ...] = ()


def bundled_names() -> list[str]:
    """The default model comes first."""
    return [name for name in PRESETS if (BUNDLED_MODELS / name).is_dir()]


def find_folder(model: str | Path) -> Path | None:
    """A bundled name wins over a folder of that name; write `./bidaf` for the folder."""
    if model in bundled_names():
        return BUNDLED_MODELS / model
    folder = Path(model).expanduser()
    return folder if model != "" and folder.is_dir() else None


def require_folder(model: str | Path) -> Path:
    folder = find_folder(model)
    if folder is None:
        names = ", ".join(bundled_names())
        raise ModelError(f"{str(model)!r} is neither a bundled model ({names}) nor a folder.")
    return folder


def read_record(folder: Path) -> dict[str, Any]:
    """How a model was trained: a stage for each run, from the first model that it started from."""
    return read_json(folder / RECORD_FILE, shape=Record)


def read_snapshots(folder: Path) -> list[dict[str, Any]]:
    return read_json(folder / SNAPSHOTS_FILE, shape=Snapshots)["snapshots"]


def read_scores(folder: Path) -> dict[str, Any]:
    """Dev scores, which are None unless the folder has a scores file for these very weights."""
    path, unknown = folder / SCORES_FILE, {"exact_match": None, "f1": None}
    stored = read_json(path, shape=DevScores) if path.exists() else {}
    is_current = stored and stored.get("weights_sha256") == sha256_of(folder / WEIGHTS_FILE)
    return unknown | stored if is_current else unknown


def describe_model(folder: Path, *, code: Sequence[Path] = ()) -> dict[str, Any]:
    """Size, commands and scores."""
    network = load_model(folder, code=code).network
    stages = read_record(folder)["stages"]
    return {
        "name": folder.resolve().name,
        "parameters": sum(weights.numel() for weights in network.parameters()),
        "bytes": (folder / WEIGHTS_FILE).stat().st_size,
        "network": asdict(network.config),
        "commands": [stage["command"] for stage in stages],
        "validation_f1": stages[-1].get("validation", {}).get("f1"),
    } | read_scores(folder)


def save_model(folder: Path, model: StoredModel, *, eight_bit: bool = False) -> None:
    """Weights are in float16 unless asked. Vectors other than the bundled ones travel along."""
    if model.vectors.sha256 != bundled_vectors().sha256 and not (folder / VECTORS_FILE).exists():
        shutil.copyfile(model.vectors.path, folder / VECTORS_FILE)
    weights = {
        name: value.to("cpu", torch.half if value.is_floating_point() else None).contiguous()
        for name, value in model.network.state_dict().items()
    }
    write_atomically(folder / WEIGHTS_FILE, save(to_eight_bits(weights) if eight_bit else weights))
    config = {
        "format_version": _EIGHT_BIT_FORMAT if eight_bit else FORMAT_VERSION,
        "tokenizer_version": TOKENIZER_VERSION,
        "vectors_sha256": model.vectors.sha256,
        "network": asdict(model.network.config),
        "calibration": asdict(model.calibration),
    }
    write_json(folder / CONFIG_FILE, config)


def load_model(folder: Path, *, code: Sequence[Path] = ()) -> StoredModel:
    """`code` holds the Python files in which the user has said to look for the network's class."""
    config_path, weights_path = folder / CONFIG_FILE, folder / WEIGHTS_FILE
    versions = read_json(config_path, shape=Versions)
    if (versions["format_version"], versions["tokenizer_version"]) not in _VERSIONS:
        raise ModelError(f"{config_path} is from a newer SpanScope; upgrade to open it.")
    config = read_json(config_path, shape=StoredConfig)
    try:
        network = build_network(config_from(config["network"], code), code=code)
        calibration = Calibration(**config["calibration"])
    except (TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"Cannot use {config_path}. {error}") from error

    own_vectors = folder / VECTORS_FILE
    vectors = WordVectors(own_vectors) if own_vectors.exists() else bundled_vectors()
    if vectors.sha256 != config["vectors_sha256"]:
        raise ModelError(f"{vectors.path} is not the file that {folder} was trained on.")

    try:
        weights = from_eight_bits(load_file(weights_path))
        network.load_state_dict(weights)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"Cannot read {weights_path}: {error}") from error
    except RuntimeError as error:
        raise ModelError(f"{weights_path} does not fit the network in {config_path}.") from error
    if not all(value.isfinite().all() for value in weights.values()):
        raise ModelError(f"{weights_path} is damaged: some weights are not finite.")
    return StoredModel(network, vectors, calibration, _run_notices(folder))


def _run_notices(folder: Path) -> tuple[str, ...]:
    try:
        stage = read_record(folder)["stages"][-1]
    except ModelError:
        return ()  # Answering needs no record.
    if not stage["finished"]:
        return (f"This model’s training is unfinished: it was saved at step {stage['steps']:,}.",)
    warnings = (stage["warning"],) if "warning" in stage else ()
    return warnings if stage.get("calibrated", True) else (*warnings, NOT_CALIBRATED)
