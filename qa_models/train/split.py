"""Holding articles out of training, for validation and calibration."""

import hashlib
import random
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..data.questions import Question
from ..errors import TrainingError

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 2500


class Split(NamedTuple):
    """`held_out` holds hashes, so that a model folder carries none of the data's text."""

    train: list[Question]
    validation: list[Question]
    held_out: list[str]


def split_by_article(questions: Sequence[Question], inherited: Collection[str]) -> Split:
    """The same split whatever the seed. A file without titles is split by passage."""
    by_title = len({question.article for question in questions}) > 1
    articles: dict[str, list[Question]] = {}
    for question in questions:
        name = question.article if by_title and question.article else question.passage
        articles.setdefault(hashlib.sha256(name.encode()).hexdigest()[:12], []).append(question)

    held_out = articles.keys() & set(inherited)
    wanted = min(_MOST_HELD_OUT, _HELD_OUT_SHARE * len(questions))
    for key in sorted(articles.keys() - held_out)[:-1]:
        if sum(len(articles[each]) for each in held_out) >= wanted:
            break
        held_out.add(key)
    train = [question for key in articles if key not in held_out for question in articles[key]]
    validation = [question for key in sorted(held_out) for question in articles[key]]
    if not train or not validation:
        raise TrainingError(
            "Training needs answered questions on at least two passages, as one is held out."
        )
    return Split(train, validation, sorted(held_out.union(inherited)))


def some_passages(questions: Sequence[Question], limit: int, seed: int) -> list[Question]:
    """So many of the questions, drawn passage by passage."""
    passages = list(dict.fromkeys(question.passage for question in questions))
    random.Random(seed).shuffle(passages)
    turns = {passage: turn for turn, passage in enumerate(passages)}
    drawn = sorted(range(len(questions)), key=lambda at: turns[questions[at].passage])
    return [questions[at] for at in sorted(drawn[:limit])]
