"""One sentence on what to notice in a map. It describes the weights, and claims no effect."""

from collections.abc import Sequence

import numpy as np

from ..attention.maps import AttentionMap
from ..reading import Reading
from ..support.wording import percent
from ..text.passage import totals
from .pane import positions_of

# A word is a stripe when this many of the rows have their peak on it, and there are enough rows.
_STRIPE_SHARE, _FEWEST_ROWS = 0.4, 8
# How many times an even share a row's peak must be, to count as a peak.
_LEAST_PEAK = 1.25
_LEAST_CHANGE = 5e-4
_WORDS_QUOTED = 4


def remark_on(reading: Reading, found: AttentionMap) -> str:
    weights, (lookers, words) = found.weights, _words_of(reading, found)
    if not weights.size:
        return ""
    if not found.is_attention:
        return _most_alike(weights, lookers, words)
    if not weights.any():
        return "This map is cut: no attention flows this way."
    if len(words) == 1:
        return f"The {found.looked_at} has one word, so it gets all the attention."
    has_peak = weights.max(axis=1) * len(words) >= _LEAST_PEAK
    if not has_peak.any():
        evenly = "evenly" if np.ptp(weights) < 1e-6 else "almost evenly"
        return f"Attention is spread {evenly}, so no {found.looked_at} word stands out."
    peaks = np.where(has_peak, weights.argmax(axis=1), -1)
    if found.looker == found.looked_at and not found.pooled:
        selves = int((peaks == np.arange(len(peaks))).sum())
        if 2 * selves > len(peaks):
            return f"{selves:,} of {len(peaks):,} words look most at themselves: the diagonal."
    elif found.looked_at == "passage":
        return _in_passage(reading, found)
    elif found.looker == "passage" and (stripe := _stripe(peaks, lookers, words)):
        # A block of a larger attention has other places for a word to look at.
        lead = "Of the passage’s words," if found.partial else "Every word must look somewhere:"
        return f"{lead} {stripe}"
    shares = weights.sum(axis=0) / weights.sum()
    return (
        f"“{words[shares.argmax()]}” draws the most attention: {percent(shares.max())}, "
        f"where an even spread would give it {percent(1 / len(words))}."
    )


def remark_on_change(reading: Reading, found: AttentionMap, before: AttentionMap) -> str:
    change = found.weights - before.weights
    if np.abs(change).max(initial=0) < _LEAST_CHANGE:
        return "The edits leave this map as it was."
    cell = np.unravel_index(np.abs(change).argmax(), change.shape)
    return (
        f"The largest change is {_link(reading, found, *map(int, cell))}, "
        f"from {before.weights[cell]:.2f} to {found.weights[cell]:.2f}."
    )


def remark_on_scores(reading: Reading, found: AttentionMap) -> str:
    scores = found.scores
    if scores is None or not np.isfinite(scores).any():
        return "This map is cut, so it has no scores."
    cell = np.unravel_index(scores.argmax(), scores.shape)
    highest = f"The top score is {_link(reading, found, *map(int, cell))}, at {scores[cell]:.2f}."
    if scores.min() == scores.max():
        highest = "All scores are the same."
    return highest if found.partial else f"{found.description} {highest}"


def _words_of(reading: Reading, found: AttentionMap) -> tuple[list[str], list[str]]:
    lookers, looked_at = reading.tokens(found.looker), reading.tokens(found.looked_at)
    return [token.text for token in lookers], [token.text for token in looked_at]


def _link(reading: Reading, found: AttentionMap, row: int, column: int) -> str:
    lookers, words = _words_of(reading, found)
    return f"{'on' if found.pooled else f'“{lookers[row]}” →'} “{words[column]}”"


def _most_alike(cosines: np.ndarray, lookers: Sequence[str], words: Sequence[str]) -> str:
    differs = np.not_equal.outer(np.char.lower(lookers), np.char.lower(words))
    if not differs.any():
        return "Both texts are one and the same word."
    row, column = divmod(int(np.where(differs, cosines, -np.inf).argmax()), len(words))
    pair = f"“{lookers[row]}” and “{words[column]}”"
    return f"Of two different words, {pair} are the most alike: {cosines[row, column]:.2f}."


def _stripe(peaks: np.ndarray, lookers: Sequence[str], words: Sequence[str]) -> str:
    counts = np.bincount(peaks[peaks >= 0])
    if len(peaks) < _FEWEST_ROWS or counts.max() < _STRIPE_SHARE * len(peaks):
        return ""
    favourite = int(counts.argmax())
    found_again = dict.fromkeys(
        words[peak]
        for looker, peak in zip(lookers, peaks, strict=True)
        if peak not in (-1, favourite) and looker.lower() == words[peak].lower()
    )
    longest = [f"“{word}”" for word in sorted(found_again, key=len, reverse=True)[:2]]
    verb = "finds its twin" if len(longest) == 1 else "find their twins"
    others = f"; {' and '.join(longest)} {verb}" if longest else ""
    return (
        f"{counts.max():,} of {len(peaks):,} look most at “{words[favourite]}”, "
        f"which makes the stripe{others}."
    )


def _in_passage(reading: Reading, found: AttentionMap) -> str:
    weights, words = found.weights, [token.text for token in reading.passage_tokens]
    cell = np.unravel_index(weights.argmax(), weights.shape)
    strongest = f"strongest look is {_link(reading, found, *map(int, cell))}"
    sentences = reading.sentences
    if len(sentences) == 1:
        return f"The {strongest}, at {weights[cell]:.2f}."
    shares = totals(weights.sum(axis=0), sentences)
    sentence = sentences[shares.argmax()]
    answer = positions_of(reading, reading.answer) if reading.answer else range(0)
    where = "the answer’s sentence"
    if set(answer).isdisjoint(sentence):
        opening = [reading.passage_tokens[at] for at in sentence[:_WORDS_QUOTED]]
        where = f"the sentence “{reading.passage[opening[0].start : opening[-1].end]}…”"
        where += ", not the answer’s" if answer else ""
    return (
        f"{percent(shares.max() / shares.sum())} of this map is on {where} "
        f"({percent(len(sentence) / len(words))} of the text); the {strongest}."
    )
