"""One answer's log-probability, as a function of the words that the model is given."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal

import numpy as np
from jaxtyping import Float

from ..data.batch import WordPair, group_by_length
from ..engines.base import Options
from ..engines.network import NetworkEngine
from ..errors import InputError
from ..reader import Reader
from ..text.tokens import tokens_within

Side = Literal["passage", "question"]
Progress = Callable[[str, float], object]
"""Told the name of the current stage, and the share of it that is done."""


def no_progress(stage: str, share: float) -> None:
    pass


def network_engine(reader: Reader) -> NetworkEngine:
    if not isinstance(reader.engine, NetworkEngine):
        raise InputError(f"{reader.name} is a transformer; saliency and verdicts are not offered.")
    return reader.engine


class Probe:
    """The answer is the unedited model's best span, even if the model abstains."""

    def __init__(self, reader: Reader, passage: str, question: str, progress: Progress) -> None:
        self.engine = network_engine(reader)
        self.progress = progress
        self.reading = reader.ask(passage, question, top_k=1)
        self.span = self.reading.candidates[0]
        self.answer = tokens_within(self.reading.passage_tokens, self.span.start, self.span.end)
        self.words: dict[Side, list[str]] = {
            "passage": [token.text for token in self.reading.passage_tokens],
            "question": [token.text for token in self.reading.question_tokens],
        }
        start, end = self.reading.start_probabilities, self.reading.end_probabilities
        self.log_probability = float(np.log(start[self.answer[0]]) + np.log(end[self.answer[-1]]))

    def deletable(self, side: Side) -> list[int]:
        """Without the answer's own words it would be another answer, and a text needs one word."""
        if side == "passage":
            return [i for i in range(len(self.words[side])) if i not in self.answer]
        return list(range(len(self.words[side]))) if len(self.words[side]) > 1 else []

    def harm(
        self, side: Side, deletions: Sequence[Collection[int]], stage: str
    ) -> Float[np.ndarray, " deletions"]:
        """How far the answer's log-probability falls when each set of words is deleted."""
        harms = np.empty(len(deletions))
        done = 0
        for group in group_by_length([len(self.words["passage"])] * len(deletions)):
            self.progress(stage, done / len(deletions))
            pairs = [self._without(side, set(deletions[index])) for index in group]
            outcomes = self.engine.run_words(pairs, Options(attention=False))
            for index, outcome in zip(group, outcomes, strict=True):
                shift = sum(i < self.answer[0] for i in deletions[index]) * (side == "passage")
                after = outcome.start[self.answer[0] - shift] + outcome.end[self.answer[-1] - shift]
                harms[index] = self.log_probability - after
            done += len(group)
        return harms

    def _without(self, side: Side, deleted: set[int]) -> WordPair:
        kept = [word for position, word in enumerate(self.words[side]) if position not in deleted]
        words = self.words | {side: kept}
        return words["passage"], words["question"]
