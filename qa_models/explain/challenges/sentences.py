"""Sentences that echo a question, are about something else, and offer a false answer."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from ...evaluation.metrics import answer_words
from ...text.tokens import plain_spelling, split_words
from . import word_lists as lists
from .clauses import until
from .false_answers import false_answers, time_preposition
from .statements import GAP, Statement, statement
from .swaps import Change, Swapper, with_article

_FALSE_ANSWERS, _CHANGES = 5, 4
# Put first in a statement that has no word to change.
_ELSEWHERE = ("", "in a different case,")


class Candidate(NamedTuple):
    sentence: str
    false_answer: str
    changes: tuple[Change, ...]


def write_distractors(passage: str, question: str, answers: Sequence[str]) -> list[Candidate]:
    """None holds any of the `answers`, the first of which gives the false answers their type.

    There are none where they might not be grammatical.
    """
    asked = statement(question)
    if asked is None:
        return []
    swapper = Swapper(passage, question, answers)
    changes = swapper.changes(_changeable_words(asked)) or [_ELSEWHERE]
    wrong = false_answers(asked, answers[0], passage, swapper)
    candidates = [
        Candidate(_sentence(asked, change, false), false, (change,))
        for change, false in product(changes[:_CHANGES], wrong[:_FALSE_ANSWERS])
        if not holds(false, change[1])
    ]
    return [each for each in candidates if not any(holds(each.sentence, real) for real in answers)]


def holds(text: str, answer: str) -> bool:
    """In whole words, as the scorer would see them or as the tokenizer does."""
    for words in (answer_words, _plain_words):
        if (wanted := " ".join(words(answer))) and f" {wanted} " in f" {' '.join(words(text))} ":
            return True
    return False


def _plain_words(text: str) -> list[str]:
    return [plain_spelling(word) for word in split_words(text) if word[0].isalnum()]


def _changeable_words(asked: Statement) -> list[str]:
    """The verb could pass for a noun, and a change to `which river` leaves it answered."""
    kept = until(lists.PREPOSITIONS, asked.noun) if asked.wants == "thing" else []
    stand_ins = {word: "thing" for word in kept if word.islower()}
    stand_ins |= {asked.verb: "does", GAP: "some"}
    words = (re.sub(r"(?<!\d)'s$", "", word.strip(',"“”')) for word in asked.words)
    return [stand_ins.get(word, word) for word in words if word]


def _sentence(asked: Statement, change: Change, false_answer: str) -> str:
    old, new = change
    text = " ".join(asked.words)
    if old:
        pattern = rf"(?<![\w'.-])(?:([Aa]n?) )?{re.escape(old)}(?![\w-])"
        text = re.sub(pattern, lambda match: with_article(match[1], new) if match[1] else new, text)
    else:
        text = f"{new} {text}"
    return filled(asked._replace(words=text.split()), false_answer)


def filled(asked: Statement, false_answer: str) -> str:
    """The statement as a sentence, with this in its gap."""
    text = " ".join(asked.words)
    if asked.wants == "time":
        text = re.sub(rf"\b(in|on|at) {GAP}", f"{time_preposition(false_answer)} {GAP}", text)
    text = text.replace(GAP, false_answer)
    return f"{text[0].upper()}{text[1:].removesuffix('.')}."
