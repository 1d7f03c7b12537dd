"""BiDAF with spelling and match features, a deeper reader, and the choice not to answer."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from ..attention.maps import QUESTION_TO_QUESTION, MapSpec, Stage
from ..attention.tap import Tap
from ..data.batch import Batch
from ..text.vectors import UNKNOWN
from . import formulas
from .base import Inputs, Network, Scores, spread_over_tokens
from .bidaf import FLOW_LAYER, AttentionFlow, flow_maps
from .common_maps import COSINE_SIMILARITY, ENCODER
from .config import Config
from .layers import BiLSTM, cosines, masked_log_softmax, weighted_sum

_LETTER_SIZE, _SPELLING_SIZE, _CLUE_SIZE = 12, 32, 24
# Unknown word; same word and same stem in the other text; first letter and all letters capital.
_FLAG_COUNT = 5
_QUESTION_POOLING = MapSpec(
    name="question_pooling",
    title="Question summary",
    direction=QUESTION_TO_QUESTION,
    description="The question weighs its own words, without seeing the passage. Their weighted sum "
    "is the summary that points at the answer.",
    equation="c = softmaxⱼ(wᵀ uⱼ)",
    pooled=True,
)


class BiDAFPlus(Network):
    can_abstain = True

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        d, dropout = config.hidden_size, config.dropout
        self.letters = nn.Embedding(256, _LETTER_SIZE)
        self.spelling = nn.Linear(3 * _LETTER_SIZE, _SPELLING_SIZE)
        self.clues = nn.Linear(_FLAG_COUNT + 1, _CLUE_SIZE)
        self.encoder = BiLSTM(config.word_size + _SPELLING_SIZE + _CLUE_SIZE, d, dropout)
        self.question_modeller = BiLSTM(2 * d, d, dropout)
        self.question_pooling = nn.Linear(2 * d, 1, bias=False)
        self.flow = AttentionFlow(2 * d)
        self.cosine_weight = nn.Parameter(torch.tensor(5.0))
        self.fusion = nn.Sequential(nn.Linear(8 * d + _CLUE_SIZE, 2 * d), nn.LayerNorm(2 * d))
        self.modellers = nn.ModuleList(BiLSTM(2 * d, d, dropout) for _ in range(3))
        self.start_query = nn.Linear(2 * d, 2 * d)
        self.end_query = nn.Linear(4 * d, 2 * d)
        self.doubt = nn.Sequential(nn.Linear(8 * d, d), nn.ReLU(), nn.Linear(d, 1))

    def embed(self, batch: Batch) -> Inputs:
        lexicon = batch.lexicon
        trigrams = self.letters(lexicon.letters).unfold(1, 3, 1).flatten(2)
        spelling = 0.5 * self.spelling(trigrams).amax(dim=1)
        unknown = (lexicon.rank == UNKNOWN)[:, None]
        words = spread_over_tokens(torch.cat([lexicon.vectors, spelling, unknown], -1), batch)

        forms = torch.stack([lexicon.spelling, lexicon.stem], dim=-1)
        real = batch.passage_mask[:, :, None] & batch.question_mask[:, None]
        same = forms[batch.passage][:, :, None] == forms[batch.question][:, None]
        same &= real[..., None]
        # The question's capitals are left out, so that it may be typed in any case.
        no_capitals = torch.zeros_like(lexicon.capitals[batch.question])
        return words._replace(
            passage=torch.cat([words.passage, same.any(2), lexicon.capitals[batch.passage]], -1),
            question=torch.cat([words.question, same.any(1), no_capitals], -1),
        )

    def read(self, inputs: Inputs, tap: Tap) -> Scores:
        passage, question, passage_mask, question_mask = inputs
        size = self.config.word_size
        r = cosines(passage[..., :size], question[..., :size])
        tap.record(COSINE_SIMILARITY.name, lambda: r)
        h, passage_clues = self._encode(passage, r, passage_mask, question_mask)
        u, _ = self._encode(question, r.mT, question_mask, passage_mask)
        asked = u + self.question_modeller(u, question_mask)
        appeal = self.question_pooling(asked).mT
        pooling = tap.attend(_QUESTION_POOLING.name, appeal, question_mask)
        summary = weighted_sum(pooling[:, 0], asked)

        likeness = self.cosine_weight * r
        s = self.flow.similarity(h, u) + likeness
        g = self.flow(h, asked, s, passage_mask, question_mask, tap)
        m = self.modellers[0](self.fusion(torch.cat([g, passage_clues], -1)), passage_mask)
        m = m + self.modellers[1](m, passage_mask)
        m2 = m + self.modellers[2](m, passage_mask)

        start = _point(m2, self.start_query(summary), passage_mask)
        at_start = weighted_sum(start.exp(), m2)
        end = _point(m2, self.end_query(torch.cat([summary, at_start], -1)), passage_mask)
        at_end = weighted_sum(end.exp(), m2)
        no_answer = self.doubt(torch.cat([summary, at_start, at_end, summary * at_start], -1))

        tap.show("Word features", passage, question)
        tap.show(ENCODER.name, h, u)
        self.flow.explain(tap, h, u, asked, likeness)
        tap.show("Modelling", m2)
        tap.explain(_QUESTION_POOLING.name, formulas.QUESTION_POOLING, [appeal], None, asked, asked)
        return Scores(start, end, no_answer[:, 0])

    def _encode(
        self,
        features: Float[Tensor, "batch time features"],
        r: Float[Tensor, "batch time other"],
        mask: Bool[Tensor, "batch time"],
        other_mask: Bool[Tensor, "batch other"],
    ) -> tuple[Float[Tensor, "batch time both"], Float[Tensor, "batch time clues"]]:
        words, flags = features.split([features.shape[-1] - _FLAG_COUNT, _FLAG_COUNT], dim=-1)
        best_cosine = r.masked_fill(~other_mask[:, None], -1).amax(dim=-1, keepdim=True)
        clues = self.clues(torch.cat([flags, best_cosine], -1))
        return self.encoder(torch.cat([words, clues], -1), mask), clues

    def maps(self) -> tuple[MapSpec, ...]:
        flow = flow_maps("S[t, j] = wᵀ[hₜ; uⱼ; hₜ∘uⱼ] + k·R[t, j]")
        return *flow, COSINE_SIMILARITY, _QUESTION_POOLING

    def layers(self) -> tuple[Stage, ...]:
        return (
            Stage(
                "Word features",
                "GloVe, spelling, capitals, and whether the other text has the same word.",
                (COSINE_SIMILARITY.name,),
            ),
            ENCODER,
            FLOW_LAYER,
            Stage("Modelling", "Three BiLSTMs read the passage again, now aware of the question."),
            Stage(
                "Output",
                "A question summary points at the start and end, or at no answer.",
                (_QUESTION_POOLING.name,),
            ),
        )


def _point(
    states: Float[Tensor, "batch passage size"],
    query: Float[Tensor, "batch size"],
    mask: Bool[Tensor, "batch passage"],
) -> Float[Tensor, "batch passage"]:
    return masked_log_softmax((states @ query[..., None])[..., 0], mask)
