"""What deleting each sentence of a passage does to an answer."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from jaxtyping import Float

from ..reading import Reading
from ..text.sentences import sentence_ranges
from ..text.tokens import Token
from .answer_scorer import AnswerScorer

MOST_DELETED = 40
# A lookahead, since one break may lie within another's match.
_BREAK = re.compile(
    r"""(?=(
      \n[^\S\n]*\n | ^.{1,50}\n(?![a-z])  # a blank line, or a short one
    | [。！？]
    | \b[a-z]{4,}[.!?]\s                  # after a word too long to be an abbreviation
    ))""",
    re.VERBOSE | re.MULTILINE,
)
BySentence = Float[np.ndarray, "*other sentences"]


def sentences_of(reading: Reading) -> list[range]:
    return sentences_in(reading.passage, reading.passage_tokens)


def sentences_in(passage: str, tokens: Sequence[Token]) -> list[range]:
    """The breaks of edited prose, and those of messages, lists and text without capitals."""
    starts = {words.start for words in sentence_ranges([token.text for token in tokens])}
    offsets = [token.start for token in tokens]
    starts |= {bisect_left(offsets, found.end(1)) for found in _BREAK.finditer(passage)}
    return [range(*ends) for ends in pairwise(sorted({*starts, len(tokens)}))]


def by_sentence(
    values: Float[np.ndarray, "*other tokens"], sentences: Sequence[range]
) -> BySentence:
    return np.add.reduceat(values.astype(float), [words.start for words in sentences], axis=-1)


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
