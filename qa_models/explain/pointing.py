"""Does a map point at the words that matter? A permutation test, beside a model-free guess."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from ..attention.maps import Side
from ..support.wording import percent
from .display import yes_or_no
from .evidence import word_overlap

PerWord = Float[np.ndarray, " words"]

FEWEST_WORDS = 5
_SHUFFLES = 2000
# Shares of a map's shuffles that score as well as it does. No shuffled map passes more often.
_RARE, _RARE_WITH_THE_SAME_PEAK, _COMMON = 0.05, 0.1, 0.25
_LEAST_EFFECT, _NEARLY_EVEN, _LEADING = 0.01, 1.1, 0.5
_MOST_NAMED = 3
_QUESTION_WORDS = {"who", "whom", "whose", "what", "which", "when", "where", "why", "how"}
_METHOD = (
    "A word matters by as much as deleting it changes the answer's probability. The map scores "
    "by the weight that it gives to such words, and passes if its own shuffles seldom do as well."
)


class Guess(NamedTuple):
    """A map that is made with no model."""

    name: str
    weights: PerWord


@dataclass(frozen=True)
class Pointing:
    """The figures are None where no test could be run. Shares are of the words that were tested."""

    points: bool | None
    reason: str
    words: tuple[int, ...] = ()
    """The positions of those that matter most: at least half as much as the first."""
    share: float | None = None
    """Of the map's weight that is on them."""
    even_share: float | None = None
    luck: float | None = None
    """The share of the map's shuffles that score at least as well: the test's p-value."""
    guess: str | None = None
    guess_points: bool | None = None
    too_short: bool = False

    @property
    def details(self) -> tuple[str, ...]:
        if self.luck is None:
            return ()
        outcome = "passes" if self.guess_points else "does not pass"
        return (
            _METHOD,
            f"Of {_SHUFFLES:,} shuffles, {percent(self.luck)} do as well as this map. "
            f"A map made with no model, from {self.guess}, {outcome} the same test.",
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"Does it point at the words that matter? {yes_or_no(self.points)}. {self.reason}"


def measure_pointing(
    attention: PerWord, occlusion: PerWord, words: Sequence[str], side: Side, guess: Guess
) -> Pointing:
    """Words whose `occlusion` is NaN, such as the answer's own, are left out."""
    tested = np.flatnonzero(~np.isnan(occlusion))
    if len(tested) < FEWEST_WORDS:
        besides = " besides the answer" if side == "passage" else ""
        reason = f"The {side} is too short to tell: the test needs {FEWEST_WORDS} tokens{besides}."
        return Pointing(None, reason, too_short=True)
    # As a share of the probability, so that one ruinous deletion does not drown the others.
    effects = -np.expm1(-np.abs(occlusion[tested]))
    if effects.max() < _LEAST_EFFECT:
        return Pointing(None, f"No one word of the {side} moves the answer by {_LEAST_EFFECT:.0%}.")

    weights = _as_shares(attention[tested])
    points, luck = _test(weights, effects)
    guess_points, _ = _test(_as_shares(guess.weights[tested]), effects)
    order = np.argsort(-effects, kind="stable")
    leading = order[effects[order] >= _LEADING * effects.max()]
    positions = tuple(tested[leading].tolist())
    share, even_share = float(weights[leading].sum()), len(leading) / len(tested)
    named = _named([words[i] for i in positions])
    reason = f"{percent(share)} is on {named} (an even map: {percent(even_share)})"
    if points is None:
        reason += (
            f". Over all the words, {percent(luck)} of shuffles do as well: too many for a yes, "
            "and too few for a no."
        )
    elif not points and share > _NEARLY_EVEN * even_share:
        reason += f", but {percent(luck)} of shuffles match it."
    else:
        reason += "."
    if guess_points:
        reason += f" Mere {guess.name} does {'as well' if points else 'better'}."
    return Pointing(points, reason, positions, share, even_share, luck, guess.name, guess_points)


def model_free_guess(
    side: Side, passage: Sequence[str], question: Sequence[str], answer: range
) -> Guess:
    """`answer` holds its tokens in the passage, and is empty for one that the passage lacks."""
    if side == "question":
        asking = (i for i, word in enumerate(question) if word.lower() in _QUESTION_WORDS)
        at = next(asking, 0)
        return Guess(f"closeness to “{question[at]}”", _closeness(len(question), at, at))
    if answer:
        return Guess("closeness to the answer", _closeness(len(passage), answer[0], answer[-1]))
    return Guess("word overlap with the question", word_overlap(passage, question))


def _closeness(length: int, first: int, last: int) -> PerWord:
    positions = np.arange(length)
    return 1 / (1 + np.abs(positions - positions.clip(first, last)))


def _as_shares(weights: PerWord) -> PerWord:
    """A map that has been cut comes out even."""
    floored = weights.astype(np.float64) + 1e-300
    return floored / floored.sum()


def _test(weights: PerWord, effects: PerWord) -> tuple[bool | None, float]:
    if weights.max() < _NEARLY_EVEN / len(weights):
        return False, 1.0
    shuffles = np.random.default_rng(0).permuted(np.tile(weights, (_SHUFFLES, 1)), axis=1)
    luck = float(np.mean(shuffles @ effects >= weights @ effects - 1e-12))
    same_peak = effects[weights.argmax()] == effects.max()
    if luck <= (_RARE_WITH_THE_SAME_PEAK if same_peak else _RARE):
        return True, luck
    # Among five words, one shuffle in five finds the peak: that is no evidence against the map.
    return (None if same_peak or luck <= _COMMON else False), luck


def _named(words: Sequence[str]) -> str:
    if len(words) > _MOST_NAMED:
        return f"the {len(words)} words that matter most"
    *others, last = (f"“{word}”" for word in words)
    if not others:
        return f"{last}, which matters most"
    return f"{', '.join(others)} and {last}, which matter most"
