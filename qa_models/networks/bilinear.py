"""The baseline: one bilinear attention from a question summary over the passage."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from ..attention.maps import CONTEXT_TO_QUESTION, QUESTION_TO_CONTEXT, MapSpec, Stage
from ..attention.tap import Tap
from ..data.batch import Batch
from . import formulas
from .base import Inputs, Network, Scores, spread_over_tokens
from .common_maps import WORD_VECTORS
from .config import BilinearConfig
from .layers import (
    DeepBiLSTM,
    cosines,
    last_states,
    masked_log_softmax,
    scoring_layer,
    weighted_sum,
)

_COSINE_SHARPNESS = 10
# The model layer compares each word's weight with these multiples of an even share.
_LEVELS = (0.03, 0.1, 0.2, 0.4, 0.8, 1.5, 3.0, 6.0)
_MAPS = (
    MapSpec(
        name=CONTEXT_TO_QUESTION,
        title="Word similarity",
        direction=CONTEXT_TO_QUESTION,
        used_by_model=False,
        description="Derived from the cosines of the word vectors: this baseline never lets a "
        "passage word look at the question's words.",
        equation="softmaxⱼ(10 · cos(pₜ, qⱼ))",
    ),
    MapSpec(
        name=QUESTION_TO_CONTEXT,
        title="Bilinear attention",
        direction=QUESTION_TO_CONTEXT,
        used_by_model=True,
        description="One summary of the question is scored against every passage word.",
        equation="s = softmaxₜ(xₜᵀ W q)",
        pooled=True,
    ),
)


class Bilinear(Network):
    config_type = BilinearConfig
    options = ("tuned_words", "encoder_layers", "decoder_layers")
    config: BilinearConfig

    def __init__(self, config: BilinearConfig) -> None:
        super().__init__(config)
        d, dropout, depth = config.hidden_size, config.dropout, config.encoder_layers
        summary_size = 2 * d * depth
        self.word_offsets = None
        if config.tuned_words:
            self.word_offsets = nn.Embedding(config.tuned_words, config.word_size)
            nn.init.zeros_(self.word_offsets.weight)
        self.question_encoder = DeepBiLSTM(config.word_size, d, dropout, depth)
        self.passage_encoder = DeepBiLSTM(config.word_size + summary_size, d, dropout, depth)
        self.bilinear = nn.Linear(summary_size, 2 * d, bias=False)
        self.decoder = DeepBiLSTM(4 * d + len(_LEVELS), d, dropout, config.decoder_layers)
        self.boundaries = scoring_layer(2 * d, 2)
        self._start_as_word_matcher()

    @torch.no_grad()
    def _start_as_word_matcher(self) -> None:
        """From random weights, one summary hardly learns to recognise the question's words.

        So the question encoder begins by adding up projections of its words, the passage encoder
        by giving each word the same projection, and the attention as their dot product.
        """
        d, word_size = self.config.hidden_size, self.config.word_size
        projections = nn.init.orthogonal_(torch.empty(2 * d, word_size), gain=1.5).chunk(2)
        for side, projection in zip(("rightward", "leftward"), projections, strict=True):
            _start_gates(self.question_encoder, side, projection, biases=(-0.5, 4, 0, 2))
            _start_gates(self.passage_encoder, side, projection, biases=(1, -2, 0, 1))
            decoder_weights = self.decoder.get_parameter(f"0.{side}.weight_ih_l0")
            decoder_weights[:, -len(_LEVELS) :].normal_(std=0.25)
        nn.init.eye_(self.bilinear.weight).mul_(0.5)

    def embed(self, batch: Batch) -> Inputs:
        vectors, rank = batch.lexicon.vectors, batch.lexicon.rank
        if self.word_offsets is not None:
            tuned = (rank >= 0) & (rank < self.config.tuned_words)
            vectors = vectors + self.word_offsets(rank * tuned) * tuned[:, None]
        return spread_over_tokens(vectors, batch)

    def read(self, inputs: Inputs, tap: Tap) -> Scores:
        passage, question, passage_mask, question_mask = inputs
        question_states = self.question_encoder(question, question_mask)
        summary = torch.cat([last_states(layer, question_mask) for layer in question_states], -1)
        conditioned = torch.cat([passage, summary[:, None].expand(-1, passage.shape[1], -1)], -1)
        x = self.passage_encoder(conditioned, passage_mask)[-1]

        scores = self.bilinear(summary)[:, None] @ x.mT
        s = tap.attend(QUESTION_TO_CONTEXT, scores, passage_mask)[:, 0]
        context = weighted_sum(s, x)
        # Relative to an even share, a weight means the same in a passage of any length.
        shares = (s * passage_mask.sum(dim=-1, keepdim=True))[..., None]
        levels = s.new_tensor(_LEVELS)
        prominence = (shares - levels) / (shares + levels)
        modelled = torch.cat([x, x * context[:, None], prominence], -1)

        start, end = self.boundaries(self.decoder(modelled, passage_mask)[-1]).unbind(-1)

        tap.show(WORD_VECTORS.name, passage, question)
        tap.show("Encoders", x, question_states[-1])
        tap.explain(QUESTION_TO_CONTEXT, formulas.BILINEAR, [scores], summary[:, None], x, x)
        tap.show("Model layer", modelled[..., x.shape[-1] :])
        if tap.recording:
            alike = _COSINE_SHARPNESS * cosines(passage, question)
            tap.attend(CONTEXT_TO_QUESTION, alike, question_mask)
            tap.explain(CONTEXT_TO_QUESTION, formulas.WORD_SIMILARITY, [alike], passage, question)
        return Scores(
            masked_log_softmax(start, passage_mask), masked_log_softmax(end, passage_mask)
        )

    def maps(self) -> tuple[MapSpec, ...]:
        return _MAPS

    def layers(self) -> tuple[Stage, ...]:
        return (
            WORD_VECTORS._replace(maps=(CONTEXT_TO_QUESTION,)),
            Stage("Encoders", "A BiLSTM sums up the question; another reads the passage with it."),
            Stage("Attention", "The summary weighs the passage words.", (QUESTION_TO_CONTEXT,)),
            Stage("Model layer", "Each word is joined with its weight and the weighted passage."),
            Stage("Output", "A BiLSTM scores each word as the answer's start and end."),
        )


def _start_gates(
    encoder: DeepBiLSTM,
    side: str,
    projection: Float[Tensor, "hidden word"],
    biases: tuple[float, float, float, float],
) -> None:
    """`biases` are those of the input, forget, candidate and output gates of the first layer."""
    hidden_size, word_size = projection.shape
    from_input, from_state, bias, _ = encoder.get_submodule(f"0.{side}").parameters()
    from_input.mul_(0.2)
    from_state.mul_(0.2)
    from_input.chunk(4)[2].zero_()[:, :word_size] = projection
    bias.copy_(torch.tensor(biases).repeat_interleave(hidden_size))
