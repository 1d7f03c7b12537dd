"""Questions asked in other words than the passage's.

SQuAD's questions borrow its words. A model that saw only those would abstain whenever one does not.
"""

import random
from collections.abc import Collection, Sequence

import numpy as np

from ..data.batch import stem
from ..explain.challenges.word_lists import SERIES
from ..text.tokens import plain_spelling
from ..text.vectors import WordVectors
from .opposites import opposites

_FUNCTION_WORDS, _COMMON_WORDS = 150, 15_000
_NEIGHBOURS_SEARCHED, _NEIGHBOURS_KEPT = 12, 3
_KEPT_SHARE = 0.35
# The neighbour of `three` or `red` asks something else.
_IN_A_SERIES = frozenset(word for series in SERIES for word in series)


class Reworder:
    def __init__(self, vectors: WordVectors) -> None:
        common = vectors.commonest(_COMMON_WORDS)
        self.function_words = set(common[:_FUNCTION_WORDS])
        self.words = [word for word in common[_FUNCTION_WORDS:] if word.isalpha()]
        self.vectors, self.common = vectors, set(self.words)
        table = vectors.lookup(common)[vectors.rows(self.words)]
        self.directions = table / np.linalg.norm(table, axis=1, keepdims=True)
        self.neighbours: dict[str, list[str]] = {}

    def reword(
        self, question: Sequence[str], passage_stems: Collection[str], rng: random.Random
    ) -> list[str]:
        """Most borrowed words give way to a related one, and most borrowed names are left out."""
        reworded = [question[0]]
        for word in question[1:]:
            spelling = plain_spelling(word)
            borrowed = stem(spelling) in passage_stems and spelling not in self.function_words
            if not borrowed or spelling in _IN_A_SERIES or rng.random() < _KEPT_SHARE:
                reworded.append(word)
            elif word.islower() and spelling in self.common and (related := self.related(spelling)):
                reworded.append(rng.choice(related))
        return reworded

    def related(self, spelling: str) -> list[str]:
        """The nearest common words, but for its own forms and its opposites."""
        if spelling not in self.neighbours:
            cosines = self.directions @ self.vectors.lookup([spelling])[0]
            nearest = np.argpartition(-cosines, range(min(_NEIGHBOURS_SEARCHED, len(cosines))))
            self.neighbours[spelling] = [
                word
                for word in map(self.words.__getitem__, nearest[:_NEIGHBOURS_SEARCHED])
                if stem(word) != stem(spelling) and word not in opposites().get(spelling, ())
            ][:_NEIGHBOURS_KEPT]
        return self.neighbours[spelling]
