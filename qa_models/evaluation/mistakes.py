"""Sorting wrong answers by kind."""

from ..data.answers import occurrences
from ..data.questions import Question
from ..text.passage import Passage
from .metrics import score_answer, score_question
from .predictions import Prediction

# Stored results hold positions in this tuple, so new kinds go at the end.
KINDS = (
    "right",
    "too long",
    "too short",
    "overlapping",
    "wrong place in the right sentence",
    "wrong sentence",
    "abstained",
    "answered the unanswerable",
    "not in the passage",
    "no prediction",
    "the gold is not a span",
)
_Span = tuple[int, int]


def mistake_kind(question: Question, prediction: Prediction | None) -> str:
    """A wrong span is held against the gold answer that it shares most words with."""
    if prediction is None:
        return "no prediction"
    if score_question(prediction.text, question).exact_match:
        return "right"
    if not prediction.text:
        return "abstained"
    if not question.answers:
        return "answered the unanswerable"
    if question.is_out_of_reach:
        return "the gold is not a span"
    passage, text = question.passage, prediction.text
    spans = [(gold, at) for gold, at in question.answers if at is not None]
    gold, at = max(spans, key=lambda span: score_answer(text, [span[0]]).f1)
    places = [(at, at + len(gold)), *(() if question.offsets_given else occurrences(passage, gold))]
    pairs = []
    for place in places:
        start = prediction.start
        if start is None:
            start = _closest_occurrence(passage, text, place[0])
        if start is None:
            return "not in the passage"
        pairs.append(((start, start + len(text)), place))
    return _compare_spans(Passage.of(question.asked), pairs)


def _closest_occurrence(passage: str, text: str, near: int) -> int | None:
    found = [passage.rfind(text, 0, near + len(text)), passage.find(text, near)]
    return min((at for at in found if at >= 0), key=lambda at: abs(at - near), default=None)


def _compare_spans(passage: Passage, pairs: list[tuple[_Span, _Span]]) -> str:
    """The mildest kind that any pair of a guess and a place of the gold answer allows."""
    if any(guess[0] <= gold[0] and guess[1] >= gold[1] for guess, gold in pairs):
        return "too long"
    if any(guess[0] >= gold[0] and guess[1] <= gold[1] for guess, gold in pairs):
        return "too short"
    if any(guess[0] < gold[1] and gold[0] < guess[1] for guess, gold in pairs):
        return "overlapping"
    sentence_at = passage.sentence_at

    def sentences(span: _Span) -> set[int]:
        return set(range(sentence_at(span[0]), sentence_at(span[1] - 1) + 1))

    together = any(sentences(guess) & sentences(gold) for guess, gold in pairs)
    return "wrong place in the right sentence" if together else "wrong sentence"
