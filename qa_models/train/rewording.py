"""Questions asked in other words than the passage's.

SQuAD's questions borrow its words. A model that saw only those would abstain whenever one does not.
"""

import random
from collections.abc import Collection, Sequence

import numpy as np

from ..data.batch import stem
from ..text.tokens import plain_spelling
from ..text.vectors import WordVectors

_FUNCTION_WORDS, _COMMON_WORDS = 150, 15_000
_NEIGHBOURS_SEARCHED, _NEIGHBOURS_KEPT = 12, 3
_KEPT_SHARE = 0.35


class Reworder:
    def __init__(self, vectors: WordVectors) -> None:
        common = vectors.commonest(_COMMON_WORDS)
        self.function_words = set(common[:_FUNCTION_WORDS])
        self.words = [word for word in common[_FUNCTION_WORDS:] if word.isalpha()]
        self.rows = {word: row for row, word in enumerate(self.words)}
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
            if not borrowed or rng.random() < _KEPT_SHARE:
                reworded.append(word)
            elif word.islower() and (related := self._related(spelling)):
                reworded.append(rng.choice(related))
        return reworded

    def _related(self, spelling: str) -> list[str]:
        if spelling in self.rows and spelling not in self.neighbours:
            cosines = self.directions @ self.directions[self.rows[spelling]]
            nearest = (self.words[row] for row in np.argsort(-cosines)[:_NEIGHBOURS_SEARCHED])
            others = [word for word in nearest if stem(word) != stem(spelling)]
            self.neighbours[spelling] = others[:_NEIGHBOURS_KEPT]
        return self.neighbours.get(spelling, [])
