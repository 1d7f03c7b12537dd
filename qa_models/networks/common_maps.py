"""Descriptions that more than one architecture gives."""

from ..attention.maps import Layer, MapSpec

COSINE_SIMILARITY = MapSpec(
    name="cosine_similarity",
    title="Cosine similarity",
    direction="similarity",
    used_by_model=True,
    description="The cosine of each pair of word vectors. The model adds it to its attention "
    "scores. It depends on the two words alone, not on their sentences.",
    equation="R[i, j] = pᵢ · qⱼ / (|pᵢ| |qⱼ|)",
)
WORD_VECTORS = Layer("Word vectors", "Each word becomes a frozen GloVe vector.")
ENCODER = Layer("Encoder", "One BiLSTM reads the passage and, apart from it, the question.")
