"""What deleting sentences does to an answer, and which ones are worth deleting."""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from jaxtyping import Float

from .answer_scorer import AnswerScorer

Effects = Float[np.ndarray, " parts"]
"""How far the log-probability of each part of the answer falls."""
HALVED = math.log(2)
PASSES = 6
"""What may be read in all, in lengths of the passage. A short passage may take `_TOKENS`."""
_TOKENS = 4000
# A pass over a few tokens is not free: a writer still goes through its answer.
_LEAST_COST = 0.1
_SUSPECTS, _MOST_TOGETHER = 2, 4
_LARGEST = 700
_STAGE = "Deleting sentences"


class Deletions:
    """Measures each group of sentences once, and keeps count of what that costs."""

    def __init__(self, scorer: AnswerScorer, likeliest_first: Sequence[int], echoes: int) -> None:
        """Only those sentences are ever deleted. The first `echoes` hold the answer's words."""
        self.scorer, self.order, self._echoes = scorer, list(likeliest_first), echoes
        self.known: dict[frozenset[int], Effects] = {}
        self._sentences, self._size = scorer.reading.sentences, scorer.request.lengths[0]
        self._left = self._allowed = max(PASSES, _TOKENS / self._size)

    def tokens(self, group: Iterable[int]) -> list[int]:
        return [position for number in group for position in self._sentences[number]]

    def effect(self, group: Collection[int]) -> Effects:
        self._measure([group])
        return self.known[frozenset(group)]

    def affords(self, *groups: Collection[int]) -> bool:
        return sum(map(self._cost, groups)) <= self._left

    def alone(self, part: int | None = None) -> dict[int, float]:
        """The effect of each sentence that was deleted by itself, on one part or on the whole."""
        return {
            min(group): float(effects.sum() if part is None else effects[part])
            for group, effects in self.known.items()
            if len(group) == 1
        }

    def search(self, least: Effects) -> None:
        """Delete each sentence alone or, if there are too many, each that the answer may need.

        Those are found from coarse to fine. Deleting all but the few likeliest sentences leaves a
        short text, which is quick to read, and usually clears all the others at once.
        """
        singles = [[number] for number in self.order]
        if self.affords(*singles, *singles[:2]):
            self._measure(singles)
            return
        self._measure(singles[:_SUSPECTS])

        def is_enough(count: int) -> bool:
            rest = self.order[count:]
            return not (rest and self.affords(rest, [0])) or bool((self.effect(rest) < least).all())

        too_few, enough = 0, _SUSPECTS
        while not is_enough(enough):
            too_few, enough = enough, min(2 * enough, len(self.order))
        if too_few:
            fewest = bisect_left(range(enough), True, lo=too_few + 1, key=is_enough)
            self._measure([singles[fewest - 1]])

    def smallest_group(self, part: int, least: float) -> list[int]:
        """Of the likeliest sentences, those that the answer needs together, if any are."""

        def matters(group: list[int]) -> bool:
            return self.affords(group) and self.effect(group)[part] >= least

        counts = self._echoes, *range(2, _MOST_TOGETHER + 1)
        groups = (self.order[:count] for count in counts if 1 < count <= len(self.order))
        group = next(filter(matters, groups), [])
        for number in group[:-1]:
            if len(fewer := [each for each in group if each != number]) > 1 and matters(fewer):
                group = fewer
        return sorted(group)

    def _cost(self, group: Collection[int]) -> float:
        if frozenset(group) in self.known:
            return 0
        return 1 + _LEAST_COST - len(self.tokens(group)) / self._size

    def _measure(self, groups: Iterable[Collection[int]]) -> None:
        if new := [frozenset(group) for group in groups if frozenset(group) not in self.known]:
            spent, cost = self._allowed - self._left, sum(map(self._cost, new))
            self._left -= cost

            def report(share: float) -> None:
                self.scorer.progress(_STAGE, min(1, (spent + share * cost) / self._allowed))

            harms = self.scorer.harm_by_part("passage", [*map(self.tokens, new)], report)
            self.known.update(zip(new, harms.clip(-_LARGEST, _LARGEST), strict=True))
