"""What every network takes and returns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn import functional

from ..attention.maps import MapSpec, Stage
from ..attention.tap import Tap
from ..attention.trace import Trace
from ..data.batch import Batch
from .config import Config
from .no_answer import NoAnswerHead
from .spans import SpanFinder, TokenSpan

NO_ANSWER = -1
PassageStates = Float[Tensor, "batch passage 2*d"]
QuestionStates = Float[Tensor, "batch question 2*d"]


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


class Targets(NamedTuple):
    """The gold answer's tokens, or `NO_ANSWER`; `sentence` marks the sentences it is in."""

    first: Int[Tensor, " batch"]
    last: Int[Tensor, " batch"]
    sentence: Bool[Tensor, "batch passage"]


class Network(nn.Module, ABC):
    """`embed` is apart from `read`, so that gradients can be taken with respect to the inputs."""

    can_abstain = False
    cost_per_token: ClassVar[int] = 1
    """The rough cost of a new token against one of BiDAF's, by which tools size their work."""
    config_type: ClassVar[type[Config]] = Config
    options: ClassVar[tuple[str, ...]] = ()
    """The fields of its config, beyond size and dropout, that a run may set."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.no_answer_head = None
        if config.abstain:
            self.no_answer_head = NoAnswerHead(config.word_size, config.dropout)
            self.can_abstain = True

    def prepare(self) -> None:
        """Load whatever it needs besides its weights, once it is on its device."""

    def forward(self, batch: Batch, tap: Tap | None = None) -> Scores:
        return self.read_and_doubt(self.embed(batch), tap or Tap())

    def read_and_doubt(self, inputs: Inputs, tap: Tap) -> Scores:
        """What `read` gives, with the no-answer head's logit added to any of its own."""
        scores = self.read(inputs, tap)
        if self.no_answer_head is None:
            return scores
        start, end, own = Scores(*scores)
        # Detached, so that learning to abstain does not bend the choice of a span.
        logit = self.no_answer_head(*(part.detach() for part in (*inputs[:4], start, end)))
        scored = type(scores)(start, end, logit if own is None else own + logit)
        if type(scores) is not Scores:  # A subclass carries more, for its loss.
            vars(scored).update(vars(scores))
        return scored

    def embed(self, batch: Batch) -> Inputs:
        return spread_over_tokens(batch.lexicon.vectors, batch)

    @abstractmethod
    def read(self, inputs: Inputs, tap: Tap) -> Scores: ...

    def loss(self, scores: Scores, targets: Targets) -> Float[Tensor, " batch"]:
        """What training minimises for each question."""
        # Where half the questions may have no answer, saying so counts as much as a whole span.
        return answer_loss(scores, targets, doubt_weight=2 if self.config.abstain else 1)

    def decode(self, start: np.ndarray, end: np.ndarray, search: SpanFinder) -> list[TokenSpan]:
        """One example's candidates, best first, from its log-probabilities."""
        return search.best(start, end)

    def outputs(self, trace: Trace, answer: range) -> dict[str, Sequence[Any]]:
        """Further kinds of output by name, given the tokens of the best answer."""
        return {}

    @abstractmethod
    def maps(self) -> tuple[MapSpec, ...]:
        """What `read` records. The first map of each direction is the one shown first."""

    def layers(self) -> tuple[Stage, ...]:
        """The stages from input to answer, for the page's diagram."""
        names = tuple(spec.name for spec in self.maps())
        return (Stage(type(self).__name__, "Reads the passage and the question.", names),)


def answer_loss(
    scores: Scores, targets: Targets, doubt_weight: float = 1
) -> Float[Tensor, " batch"]:
    """Cross-entropy of the answer's span, and of whether there is an answer at all."""
    if scores.no_answer is None:
        return span_loss(scores, targets)
    unanswerable = (targets.first == NO_ANSWER).to(scores.start.dtype)
    return span_loss(scores, targets) + doubt_weight * functional.binary_cross_entropy_with_logits(
        scores.no_answer, unanswerable, reduction="none"
    )


def span_loss(scores: Scores, targets: Targets) -> Float[Tensor, " batch"]:
    """Cross-entropy of the answer's start and end; 0 where there is no answer."""
    start, end = (
        functional.nll_loss(predicted, gold, ignore_index=NO_ANSWER, reduction="none")
        for predicted, gold in ((scores.start, targets.first), (scores.end, targets.last))
    )
    return start + end


def spread_over_tokens(features: Float[Tensor, "words features"], batch: Batch) -> Inputs:
    return Inputs(
        functional.embedding(batch.passage, features),
        functional.embedding(batch.question, features),
        batch.passage_mask,
        batch.question_mask,
    )
