"""The snapshots that a run recorded, as readings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..attention.maps import DIRECTIONS, QUESTION_TO_CONTEXT, AttentionMap, MapSpec
from ..errors import ModelError
from ..inquiry import Inquiry
from ..reading import Outcome, Reading
from ..text.tokens import Span, tokenize, tokens_within

Record = Mapping[str, Any]
_DAMAGED = "This run’s snapshots do not fit their own text."


def recorded_reading(run: str, example: Record, specs: Sequence[MapSpec]) -> Reading:
    """`specs` give the maps their titles and descriptions, which are not recorded."""
    passage, question = (tuple(tokenize(example[side])) for side in ("passage", "question"))
    best = example["answer"]
    answer = Span(best["text"], best["start"], best["end"], best["probability"])
    maps = tuple(_map(each, specs, len(passage), len(question)) for each in example["attention"])
    if not maps or not tokens_within(passage, answer.start, answer.end):
        raise ModelError(_DAMAGED)
    unrecorded = np.zeros(len(passage), np.float32)
    return Reading(
        model=run,
        inquiry=Inquiry.of(example["passage"], example["question"]),
        outcome=Outcome(answer),
        no_answer_probability=None,
        candidates=(answer,),
        passage_tokens=passage,
        question_tokens=question,
        start_probabilities=unrecorded,
        end_probabilities=unrecorded,
        attention=maps,
        layers=(),
        notices=(),
    )


def _map(stored: Record, specs: Sequence[MapSpec], passage: int, question: int) -> AttentionMap:
    rows, direction = stored["weights"], stored["direction"]
    if direction not in DIRECTIONS:
        raise ModelError(_DAMAGED)
    pooled = direction == QUESTION_TO_CONTEXT and len(rows) == 1
    facts: dict[str, Any] = {key: stored[key] for key in ("name", "direction", "used_by_model")} | {
        "pooled": pooled
    }
    # An earlier stage may have had another architecture, with other maps.
    alike = (spec for spec in specs if facts.items() <= vars(spec).items())
    spec = next(alike, None) or MapSpec(**facts)
    height, width = spec.shape({"passage": passage, "question": question})
    if len(rows) != height or any(len(row) != width for row in rows):
        raise ModelError(_DAMAGED)
    return spec.filled(np.array(rows, np.float32))
