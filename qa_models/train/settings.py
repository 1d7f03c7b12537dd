"""Everything that decides a run."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import TrainingError
from ..networks.base import NetworkConfig
from ..networks.presets import ARCHITECTURES, PRESETS
from .optimizers import DEFAULT_LEARNING_RATES

DEFAULT_EPOCHS = 3.0
_FINE_TUNING_SHARE = 0.1
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.7
_LAST_WINDOW = 400
_VARIANT_OPTIONS = ("cosine", "bi_attention")


@dataclass(frozen=True)
class Settings:
    """`network` overrides fields of the preset's `NetworkConfig`."""

    preset: str
    minutes: float | None = None
    epochs: float | None = None
    init: str | None = None
    teachers: list[str] = field(default_factory=list)
    vectors: str | None = None
    optimizer: str = "adamw"
    learning_rate: float | None = None
    weight_decay: float = 0.05
    clip: float = 5.0
    batch_size: int = 32
    window: int = 40
    seed: int = 0
    bfloat16: bool = False
    network: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("preset", self.preset, PRESETS),
            ("optimizer", self.optimizer, DEFAULT_LEARNING_RATES),
        ):
            if value not in choices:
                raise TrainingError(f"There is no {name} {value!r}. Choose {', '.join(choices)}.")
        if self.minutes is not None and self.epochs is not None:
            raise TrainingError("Give --minutes or --epochs, not both.")
        numbers = vars(self) | self.network
        for name in ("minutes", "epochs", "learning_rate", "clip", "batch_size", "hidden_size"):
            if numbers.get(name) is not None and not 0 < numbers[name] < math.inf:
                raise TrainingError(f"{_flag(name)} must be above 0.")
        if not 0 <= self.network.get("dropout", 0) < 1:
            raise TrainingError("--dropout must be at least 0 and below 1.")
        options = ARCHITECTURES[PRESETS[self.preset].architecture].options
        for name in self.network.keys() - {"hidden_size", "dropout", *options}:
            raise TrainingError(f"{_flag(name)} does not apply to {self.preset}.")

    def network_config(self, word_size: int, inherited: NetworkConfig | None) -> NetworkConfig:
        """The preset; or, with `--init`, that model's shape as the preset's variant."""
        config = PRESETS[self.preset]
        if inherited is not None:
            if inherited.architecture != config.architecture:
                raise TrainingError(
                    f"{self.init} is a {inherited.architecture}; it cannot start a {self.preset}."
                )
            config = replace(
                inherited, **{name: getattr(config, name) for name in _VARIANT_OPTIONS}
            )
        return replace(config, word_size=word_size, **self.network)

    def learning_rate_at(self, step: int, progress: float) -> float:
        """A short warm-up, a plateau, and a straight fall to zero."""
        default = DEFAULT_LEARNING_RATES[self.optimizer] * (_FINE_TUNING_SHARE if self.init else 1)
        share = min(1, (step + 1) / _WARM_UP_STEPS, (1 - progress) / _DECAY_SHARE)
        return share * (self.learning_rate or default)

    def window_at(self, progress: float) -> int:
        """Short windows for most of the run, and whole paragraphs by its end."""
        first = min(self.window, _LAST_WINDOW)
        return max(self.window, round(first * (_LAST_WINDOW / first) ** progress**3))


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
