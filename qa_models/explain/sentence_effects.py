"""What deleting each sentence of a passage does to an answer."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from .answer_scorer import AnswerScorer

MOST_DELETED = 40
BySentence = Float[np.ndarray, "*other sentences"]


def deletion_effects(
    scorer: AnswerScorer, sentences: Sequence[range], priority: BySentence | None = None
) -> BySentence:
    """The share of the answer's probability that is lost. Of many sentences, only the answer's own
    and those first in `priority` are measured; the others are NaN."""
    priority = np.zeros(len(sentences)) if priority is None else priority
    holds_answer = [not set(scorer.answer).isdisjoint(words) for words in sentences]
    chosen = np.sort(np.argsort(-(priority + holds_answer), kind="stable")[:MOST_DELETED])
    effects = np.full(len(sentences), np.nan)
    harms = scorer.harm("passage", [sentences[n] for n in chosen], "Deleting each sentence")
    effects[chosen] = -np.expm1(-harms)
    return effects
