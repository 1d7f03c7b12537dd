"""Descriptions that more than one architecture gives."""

from ..attention.maps import MapSpec, Stage

COSINE_SIMILARITY = MapSpec(
    name="cosine_similarity",
    title="Cosine similarity",
    direction="similarity",
    used_by_model=True,
    description="The cosine of each pair of word vectors. The model adds it to its attention "
    "scores. It depends on the two words alone, not on their sentences.",
    equation="R[i, j] = pᵢ · qⱼ / (|pᵢ| |qⱼ|)",
)
WORD_VECTORS = Stage(
    "Word vectors",
    "Each word is looked up in GloVe, a fixed table in which like words have like vectors.",
)
ENCODER = Stage(
    "Encoder",
    "A BiLSTM reads each text word by word, forwards and backwards, so that a word's vector takes "
    "in its neighbours. It reads the passage and the question apart.",
)
