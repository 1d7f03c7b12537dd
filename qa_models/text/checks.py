"""Whether a passage and a question can be read, and what their author should be told."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from ..errors import InputError
from ..support import limits
from .language import is_foreign
from .tokens import Token, tokenize

_WORD_CHARACTER = regex.compile(r"[\p{L}\p{N}]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LONGEST_TRAINING_PASSAGE = 800
_ALWAYS_SHORT_ENOUGH = limits.TOKEN_PAIRS // limits.QUESTION_TOKENS


class TokenPair(NamedTuple):
    passage: list[Token]
    question: list[Token]


def _check_text(field: str, text: object, most_characters: int) -> None:
    """The checks that need no tokens, so that a refusal costs nothing."""
    if not isinstance(text, str):
        raise InputError(f"The {field} must be text, not {type(text).__name__}.")
    if len(text) > most_characters:
        raise InputError(
            f"The {field} has {len(text):,} characters; the limit is {most_characters:,}."
        )
    if not text.strip():
        raise InputError(f"The {field} is empty.")
    if not _WORD_CHARACTER.search(text):
        raise InputError(f"The {field} has no words, only symbols or invisible characters.")
    if not text.isascii() and (broken := _SURROGATE.search(text)):
        raise InputError(f"The {field} has a broken character at position {broken.start()}.")


def check_pair(passage: str, question: str) -> None:
    """Raise what `tokenize_pair` would, tokenizing only texts long enough to pass a limit."""
    check_texts(passage, question)
    if len(question) > limits.QUESTION_TOKENS or len(passage) > _ALWAYS_SHORT_ENOUGH:
        tokenize_pair(passage, question)


def check_texts(passage: object, question: object) -> None:
    _check_text("passage", passage, limits.PASSAGE_CHARACTERS)
    _check_text("question", question, limits.QUESTION_CHARACTERS)


def tokenize_pair(
    passage: str, question: str, *, split: Callable[[str], list[Token]] = tokenize
) -> TokenPair:
    check_texts(passage, question)
    pair = TokenPair(split(passage), split(question))
    for field, tokens, limit in (
        ("passage", pair.passage, limits.PASSAGE_TOKENS),
        ("question", pair.question, limits.QUESTION_TOKENS),
    ):
        if len(tokens) > limit:
            raise InputError(f"The {field} has {len(tokens):,} tokens; the limit is {limit:,}.")
    if len(pair.passage) * len(pair.question) > limits.TOKEN_PAIRS:
        raise InputError(
            f"The question has {len(pair.question)} tokens; with a passage this long the limit is "
            f"{limits.TOKEN_PAIRS // len(pair.passage)}."
        )
    return pair


def input_notices(
    passage: str, question: str, passage_tokens: Sequence[Token], is_english_only: bool
) -> list[str]:
    notices = []
    unknown = sum(not token.known for token in passage_tokens)
    if is_english_only and (is_foreign(passage) or is_foreign(question)):
        notices.append("This model reads English only, so this answer means little.")
    elif unknown >= 5 and unknown > len(passage_tokens) / 5:
        notices.append(
            f"{unknown} of the passage's {len(passage_tokens)} tokens are unknown to the model"
            f"{', which reads English only' * is_english_only}."
        )
    if len(passage_tokens) > _LONGEST_TRAINING_PASSAGE:
        notices.append(
            f"All {len(passage_tokens):,} tokens were read. Models learn from single paragraphs, "
            "and make more mistakes on long passages."
        )
    return notices
