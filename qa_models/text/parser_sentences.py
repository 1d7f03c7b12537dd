"""The sentence rule that `bidaf-parse` was trained on. All else uses `Passage.sentences`."""

from collections.abc import Sequence
from itertools import pairwise

_STOPS = frozenset(".!?")
_CLOSERS = frozenset("\"”’')]")
_ABBREVIATIONS = frozenset({"mr", "mrs", "ms", "dr", "st", "prof", "no", "vs", "mt", "jr", "gen"})


def sentence_ranges(words: Sequence[str]) -> list[range]:
    """Token positions of each sentence; together they cover every token."""
    starts = [position for position in range(2, len(words)) if _starts_sentence(words, position)]
    return [range(start, stop) for start, stop in pairwise([0, *starts, len(words)])]


def _starts_sentence(words: Sequence[str], position: int) -> bool:
    stop = position - 2 if words[position - 1] in _CLOSERS else position - 1
    if words[stop] not in _STOPS or not words[position][0].isupper():
        return False
    before = words[stop - 1]
    is_initial = len(before) == 1 and before.isalpha()
    return not is_initial and before.lower() not in _ABBREVIATIONS
