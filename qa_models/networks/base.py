"""What every network is configured by, takes and returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from jaxtyping import Bool, Float
from torch import Tensor, nn

from ..attention.maps import Layer, MapSpec
from ..attention.tap import Tap
from ..data.batch import Batch


@dataclass(frozen=True)
class NetworkConfig:
    architecture: str
    hidden_size: int
    dropout: float
    word_size: int = 300
    # bilinear
    tuned_words: int = 0
    encoder_layers: int = 1
    decoder_layers: int = 1
    # match-lstm
    cosine: bool = False
    bi_attention: bool = False
    start_from_question: bool = False


class Inputs(NamedTuple):
    """Every number that a network knows about each token; the word vector comes first."""

    passage: Float[Tensor, "batch passage features"]
    question: Float[Tensor, "batch question features"]
    passage_mask: Bool[Tensor, "batch passage"]
    question_mask: Bool[Tensor, "batch question"]


class Scores(NamedTuple):
    """Log-probabilities of each token starting and ending the answer, and the no-answer logit."""

    start: Float[Tensor, "batch passage"]
    end: Float[Tensor, "batch passage"]
    no_answer: Float[Tensor, " batch"] | None = None


class Network(nn.Module, ABC):
    """`embed` is apart from `read`, so that gradients can be taken with respect to the inputs."""

    can_abstain: ClassVar[bool] = False
    options: ClassVar[tuple[str, ...]] = ()
    """The fields of `NetworkConfig` that only this architecture reads."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config

    def forward(self, batch: Batch, tap: Tap | None = None) -> Scores:
        return self.read(self.embed(batch), tap or Tap())

    def embed(self, batch: Batch) -> Inputs:
        return spread_over_tokens(batch.lexicon.vectors, batch)

    @abstractmethod
    def read(self, inputs: Inputs, tap: Tap) -> Scores: ...

    @abstractmethod
    def maps(self) -> tuple[MapSpec, ...]:
        """What `read` records. The first map of each direction is the one shown first."""

    @abstractmethod
    def layers(self) -> tuple[Layer, ...]:
        """The stages from input to answer, for the page's diagram."""


def spread_over_tokens(features: Float[Tensor, "words features"], batch: Batch) -> Inputs:
    return Inputs(
        nn.functional.embedding(batch.passage, features),
        nn.functional.embedding(batch.question, features),
        batch.passage_mask,
        batch.question_mask,
    )
