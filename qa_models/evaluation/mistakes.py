"""Sorting wrong answers by kind."""

from ..data.questions import GoldAnswer, Question
from ..text.sentences import sentence_ranges
from ..text.tokens import tokenize, tokens_within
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
)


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
    gold = max(question.answers, key=lambda each: score_answer(prediction.text, [each.text]).f1)
    start = prediction.start
    if start is None:
        start = _closest_occurrence(question.passage, prediction.text, gold.start)
    if start is None:
        return "not in the passage"
    return _compare_spans(question.passage, GoldAnswer(prediction.text, start), gold)


def _closest_occurrence(passage: str, text: str, near: int) -> int | None:
    found = [passage.rfind(text, 0, near + len(text)), passage.find(text, near)]
    return min((at for at in found if at >= 0), key=lambda at: abs(at - near), default=None)


def _compare_spans(passage: str, guess: GoldAnswer, gold: GoldAnswer) -> str:
    if guess.start <= gold.start and guess.end >= gold.end:
        return "too long"
    if guess.start >= gold.start and guess.end <= gold.end:
        return "too short"
    if guess.start < gold.end and gold.start < guess.end:
        return "overlapping"
    tokens = tokenize(passage)
    spans = [set(tokens_within(tokens, span.start, span.end)) for span in (guess, gold)]
    sentences = sentence_ranges([token.text for token in tokens])
    together = any(all(span.intersection(each) for span in spans) for each in sentences)
    return "wrong place in the right sentence" if together else "wrong sentence"
