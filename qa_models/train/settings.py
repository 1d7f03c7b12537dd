"""Everything that decides a run."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import TrainingError
from ..networks.base import Network
from ..networks.config import Config
from ..networks.presets import PRESETS, default_config, find_architecture
from ..support.user_code import import_named, split_reference
from .optimizers import DEFAULT_LEARNING_RATES

DEFAULT_EPOCHS = 3.0
_FINE_TUNING_SHARE = 0.1
WARM_UP_STEPS = 30
_DECAY_SHARE = 0.7
_LAST_WINDOW = 400
_VARIANTS = ("cosine", "bi_attention")


@dataclass(frozen=True)
class Settings:
    """`preset` may be a user's `file.py:Class`. `network` overrides fields of its config."""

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
    column: list[str] = field(default_factory=list)
    no_answer_text: list[str] = field(default_factory=list)
    header_row: int | None = None
    dev: str | None = None
    limit: int | None = None
    abstain: bool = False
    look_alikes: float = 0.0
    distractors: float = 0.0

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("preset", self.preset, [self.preset] if self.code else PRESETS),
            ("optimizer", self.optimizer, DEFAULT_LEARNING_RATES),
        ):
            if value not in choices:
                raise TrainingError(f"There is no {name} {value!r}. Choose {', '.join(choices)}.")
        if not self.code:
            self._check_options()

    @property
    def code(self) -> list[Path]:
        """The file that defines the network, if it is the user's own."""
        reference = split_reference(self.preset)
        return [reference[0]] if reference else []

    def network_config(self, word_size: int, source: Network | None) -> Config:
        """The preset; or, with `--init`, that model's shape as the preset's variant."""
        self._check_options()
        config = self._preset_config()
        if source is not None:
            if not issubclass(find_architecture(config.architecture, self.code), type(source)):
                kind = source.config.architecture
                raise TrainingError(f"{self.init} is a {kind}; it cannot start a {self.preset}.")
            own = {"architecture", "abstain", *(() if self.code else _VARIANTS)}
            shared = vars(source.config).keys() & vars(config).keys() - own
            config = replace(config, **{name: getattr(source.config, name) for name in shared})
        abstain = config.abstain or self.abstain or bool(source and source.config.abstain)
        return replace(config, word_size=word_size, abstain=abstain, **self.network)

    def _preset_config(self) -> Config:
        if not self.code:
            return PRESETS[self.preset]
        own = import_named(self.preset)
        if not (isinstance(own, type) and issubclass(own, Network)):
            raise TrainingError(f"{self.preset} is not a subclass of Network.")
        # Without its folders, so that a shared model tells nothing of its maker's disk.
        return default_config(Path(self.preset).name, own)

    def _check_options(self) -> None:
        options = find_architecture(self._preset_config().architecture, self.code).options
        for name in self.network.keys() - {"hidden_size", "dropout", *options}:
            raise TrainingError(f"{_flag(name)} does not apply to {self.preset}.")

    def learning_rate_at(self, step: int, progress: float, is_new: bool = False) -> float:
        """A short warm-up, a plateau, and a straight fall to zero.

        Parts that `--init` adds to a trained model have further to go, so they learn faster.
        """
        usual = DEFAULT_LEARNING_RATES[self.optimizer]
        peak = self.learning_rate or usual * (_FINE_TUNING_SHARE if self.init else 1)
        if is_new:
            peak = max(peak, min(usual, peak / _FINE_TUNING_SHARE))
        return peak * min(1, (step + 1) / WARM_UP_STEPS, (1 - progress) / _DECAY_SHARE)

    def window_at(self, progress: float) -> int:
        """Short windows for most of the run, and whole paragraphs by its end."""
        first = min(self.window, _LAST_WINDOW)
        return max(self.window, round(first * (_LAST_WINDOW / first) ** progress**3))


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
