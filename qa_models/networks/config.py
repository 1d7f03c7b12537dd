"""What a network is built from. An architecture with options of its own subclasses `Config`."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

Size = Annotated[int, Meta(ge=1, le=16_384)]
Depth = Annotated[int, Meta(ge=1, le=100)]


@dataclass(frozen=True)
class Config:
    """`architecture` is a bundled one's name, or `file.py:Class` for a user's own."""

    architecture: str
    hidden_size: Size = 64
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    word_size: Size = 300
    abstain: bool = field(default=False, kw_only=True)
    """Whether it is given a `NoAnswerHead`."""


@dataclass(frozen=True)
class BilinearConfig(Config):
    tuned_words: Annotated[int, Meta(ge=0)] = 0
    encoder_layers: Depth = 1
    decoder_layers: Depth = 1


@dataclass(frozen=True)
class MatchConfig(Config):
    cosine: bool = False
    bi_attention: bool = False
    start_from_question: bool = False


@dataclass(frozen=True)
class NetworkConfig(MatchConfig, BilinearConfig):
    """The options of the first four architectures together, as older model folders hold them."""


@dataclass(frozen=True)
class ContextConfig(Config):
    """`encoder` is a hub id or a folder, of which the lowest `encoder_layers` are read."""

    encoder: str = "intfloat/e5-small-v2"
    encoder_layers: Depth = 6
    encoder_size: Size = 384
    encoder_sha256: str = ""
