"""Bidirectional attention flow (Seo et al., 2017), without the character layer."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from ..attention.maps import CONTEXT_TO_QUESTION, QUESTION_TO_CONTEXT, MapSpec, Stage
from ..attention.tap import Tap
from . import formulas
from .base import Inputs, Network, PassageStates, QuestionStates, Scores
from .common_maps import ENCODER, WORD_VECTORS
from .config import Config
from .layers import BiLSTM, masked_log_softmax, scoring_layer

BY_QUESTION_WORD = "question_to_context_by_word"


def flow_maps(similarity: str) -> tuple[MapSpec, ...]:
    """The maps of `AttentionFlow`, given the equation of its similarity matrix."""
    return (
        MapSpec(
            name=CONTEXT_TO_QUESTION,
            title="Attention flow",
            direction=CONTEXT_TO_QUESTION,
            used_by_model=True,
            description="Each passage word weighs the question's words by the similarity matrix S.",
            equation=f"aₜ = softmaxⱼ(S[t, j]),  {similarity}",
        ),
        MapSpec(
            name=QUESTION_TO_CONTEXT,
            title="Whole question",
            direction=QUESTION_TO_CONTEXT,
            used_by_model=True,
            description="The question as a whole weighs each passage word by its best score in S.",
            equation="b = softmaxₜ(maxⱼ S[t, j])",
            pooled=True,
        ),
        MapSpec(
            name=BY_QUESTION_WORD,
            title="Word by word",
            direction=QUESTION_TO_CONTEXT,
            used_by_model=False,
            description="Derived from the similarity matrix S, by a softmax down each column.",
            equation="softmaxₜ(S[t, j])",
        ),
    )


FLOW_LAYER = Stage(
    "Attention flow",
    "Every pair of words gets a score. That one table, the similarity matrix S, gives attention "
    "in both directions.",
    (CONTEXT_TO_QUESTION, QUESTION_TO_CONTEXT, BY_QUESTION_WORD),
)


class AttentionFlow(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.passage_weight = nn.Parameter(torch.zeros(size))
        self.question_weight = nn.Parameter(torch.zeros(size))
        # Starting as a dot product, equal words attract each other from the first step.
        self.product_weight = nn.Parameter(torch.full((size,), 0.4))

    def similarity(
        self, h: Float[Tensor, "batch passage size"], u: Float[Tensor, "batch question size"]
    ) -> Float[Tensor, "batch passage question"]:
        """wᵀ[h; u; h∘u], without building the three-way tensor."""
        paired = h @ (u * self.product_weight + self.passage_weight).mT
        return paired + (u @ self.question_weight)[:, None]

    def forward(
        self,
        h: Float[Tensor, "batch passage size"],
        u: Float[Tensor, "batch question size"],
        s: Float[Tensor, "batch passage question"],
        passage_mask: Bool[Tensor, "batch passage"],
        question_mask: Bool[Tensor, "batch question"],
        tap: Tap,
    ) -> Float[Tensor, "batch passage 4*size"]:
        a = tap.attend(CONTEXT_TO_QUESTION, s, question_mask)
        best_scores = s.masked_fill(~question_mask[:, None], -torch.inf).amax(dim=-1)
        b = tap.attend(QUESTION_TO_CONTEXT, best_scores[:, None], passage_mask)
        if tap.recording:
            tap.attend(BY_QUESTION_WORD, s.mT, passage_mask)
        attended_question, attended_passage = a @ u, b @ h
        return torch.cat([h, attended_question, h * attended_question, h * attended_passage], -1)

    def explain(self, tap: Tap, h: Tensor, u: Tensor, values: Tensor, *more_terms: Tensor) -> None:
        """Take the similarity matrix apart, for each of the three maps that come from it."""
        if not tap.detailed:
            return
        alone = (h @ self.passage_weight)[..., None], (u @ self.question_weight)[:, None]
        terms = [*alone, h @ (u * self.product_weight).mT, *more_terms]
        whole = torch.stack(torch.broadcast_tensors(*terms))
        at_best = whole.take_along_dim(whole.sum(0, keepdim=True).argmax(-1, keepdim=True), -1)
        formula = formulas.FLOW if values is u else formulas.FLOW_OF_REREAD_QUESTION
        tap.explain(CONTEXT_TO_QUESTION, formula, terms, h, u, values)
        tap.explain(QUESTION_TO_CONTEXT, formulas.FLOW_POOLED, at_best.mT.unbind(), None, h, h)
        tap.explain(BY_QUESTION_WORD, formulas.FLOW_BY_WORD, [term.mT for term in terms], u, h)


Recurrences = tuple[nn.Module, nn.Module, nn.Module]
"""The encoder, the modelling layer, and the layer before the end's scores."""
Attended = Float[Tensor, "batch passage 8*d"]


class BiDAF(Network):
    """A subclass may override any of the stages that `read` calls. d is `config.hidden_size`."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        d = config.hidden_size
        # Checkpoints hold the optimizer's state in the order in which these are set.
        self.encoder, modeller, end_modeller = self.recurrences()
        self.flow = AttentionFlow(2 * d)
        self.modeller, self.end_modeller = modeller, end_modeller
        # wᵀ[G; M] is taken as two products, which spares two copies of G.
        self.boundaries_from_flow = nn.Linear(8 * d, 2, bias=False)
        self.start_from_model = scoring_layer(2 * d)
        self.end_from_model = scoring_layer(2 * d)

    def recurrences(self) -> Recurrences:
        d, dropout = self.config.hidden_size, self.config.dropout
        encoder = BiLSTM(self.config.word_size, d, dropout).amplified(encodes_words=True)
        modeller = BiLSTM(8 * d, d, dropout).amplified()
        # The sum of h∘ũ says how well a word matches; every gate begins by hearing it.
        for lstm in (modeller.rightward, modeller.leftward):
            next(lstm.parameters()).data[:, 4 * d : 6 * d] += 0.15 * torch.randn(4 * d, 1)
        return encoder, modeller, BiLSTM(2 * d, d, dropout).amplified()

    def read(self, inputs: Inputs, tap: Tap) -> Scores:
        h, u = self.encode(inputs, tap)
        g = self.attend(h, u, inputs, tap)
        m = self.model(g, inputs, tap)
        return self.point(g, m, inputs, tap)

    def encode(self, inputs: Inputs, tap: Tap) -> tuple[PassageStates, QuestionStates]:
        """Each text, read by itself."""
        h = self.encoder(inputs.passage, inputs.passage_mask)
        u = self.encoder(inputs.question, inputs.question_mask)
        tap.show(WORD_VECTORS.name, inputs.passage, inputs.question)
        tap.show(ENCODER.name, h, u)
        return h, u

    def attend(self, h: PassageStates, u: QuestionStates, inputs: Inputs, tap: Tap) -> Attended:
        """G: the passage, with what attention brought it."""
        s = self.flow.similarity(h, u)
        g = self.flow(h, u, s, inputs.passage_mask, inputs.question_mask, tap)
        self.flow.explain(tap, h, u, values=u)
        return g

    def model(self, g: Attended, inputs: Inputs, tap: Tap) -> PassageStates:
        """M: the passage, read again."""
        m = self.modeller(g, inputs.passage_mask)
        tap.show("Modelling", m)
        return m

    def point(self, g: Attended, m: PassageStates, inputs: Inputs, tap: Tap) -> Scores:
        mask = inputs.passage_mask
        m2 = self.end_modeller(m, mask)
        start, end = self.boundaries_from_flow(g).unbind(-1)
        return Scores(
            masked_log_softmax(start + self.start_from_model(m)[..., 0], mask),
            masked_log_softmax(end + self.end_from_model(m2)[..., 0], mask),
        )

    def maps(self) -> tuple[MapSpec, ...]:
        return flow_maps("S[t, j] = wᵀ[hₜ; uⱼ; hₜ∘uⱼ]")

    def layers(self) -> tuple[Stage, ...]:
        return (
            WORD_VECTORS,
            ENCODER,
            FLOW_LAYER,
            Stage("Modelling", "A BiLSTM reads the passage again, now aware of the question."),
            Stage("Output", "Each word is scored as the start and, after a BiLSTM, as the end."),
        )
