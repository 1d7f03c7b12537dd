"""How much of a map lies on the gold answer's sentence, and two maps that need no model."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from ..data.batch import stem
from ..data.questions import Question
from ..text.passage import Passage, totals
from ..text.tokens import Token, plain_spelling, split_words, tokenize


class Evidence(NamedTuple):
    """Percentages. Sentences that tie for the most weight share `first` between them."""

    share: float
    first: float


class GoldSentence:
    def __init__(self, question: Question) -> None:
        assert question.span
        self._question, self._tokens = question.question, tokenize(question.passage)
        self._passage = Passage.of(question.asked)
        start, end = question.span
        first, last = map(self._passage.sentence_at, (start, end - 1))
        self._gold = slice(first, last + 1)

    def evidence(self, weights: Float[np.ndarray, " tokens"], tokens: Sequence[Token]) -> Evidence:
        sums = totals(weights, self._passage.sentence_tokens(tokens))
        is_top = np.isclose(sums, sums.max(), rtol=1e-6, atol=0)
        share = sums[self._gold].sum() / (sums.sum() or 1)
        return Evidence(100 * float(share), 100 * float(is_top[self._gold].sum() / is_top.sum()))

    def baselines(self) -> dict[str, Evidence]:
        words = [token.text for token in self._tokens]
        overlap = word_overlap(words, split_words(self._question))
        maps = {"even": np.ones(len(words)), "overlap": overlap}
        return {name: self.evidence(weights, self._tokens) for name, weights in maps.items()}


def word_overlap(passage: Sequence[str], question: Sequence[str]) -> Float[np.ndarray, " passage"]:
    """Each question word spreads one unit over its matches. With no match, the map is even."""
    stems, asked = [*map(_stem, passage)], set(map(_stem, question)) - {""}
    counts = Counter(stems)
    weights = np.array([(each in asked) / counts[each] for each in stems])
    return weights if weights.any() else np.ones(len(passage))


def _stem(word: str) -> str:
    """Empty for punctuation."""
    return stem(plain_spelling(word)) if any(map(str.isalnum, word)) else ""
