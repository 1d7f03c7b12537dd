"""A map for a direction that a model does not show. It is for display, and is labelled so."""

from collections.abc import Callable, Sequence

import numpy as np

from ..attention.maps import (
    CONTEXT_TO_QUESTION,
    DIRECTIONS,
    AttentionMap,
    Direction,
    MapSpec,
    in_words,
)
from ..attention.trace import Trace
from .requests import TokenizedPair, without


def missing_maps(own: Sequence[MapSpec], directions: Sequence[Direction]) -> tuple[MapSpec, ...]:
    specs = []
    for direction in directions:
        if any(spec.direction == direction for spec in own):
            continue
        if source := mirror_source(own):
            title = "Turned around"
            method = f"{in_words(source.name)}, each column divided by its sum"
            equation = "A[i, j] / Σᵢ A[i, j]"
        else:
            title = "By deletion"
            method = "how much deleting each question word moves each passage word's chance to "
            method += "start or end the unedited answer"
            measure = "log p" if direction == CONTEXT_TO_QUESTION else "p"
            equation = f"|{measure}(t) − {measure}(t without word j)|, each row divided by its sum"
        description = f"Derived, as the model gives no attention this way: {method}."
        specs.append(
            MapSpec(
                name=direction,
                direction=direction,
                title=title,
                used_by_model=False,
                description=description,
                equation=equation,
            )
        )
    return tuple(specs)


def mirror_source(own: Sequence[MapSpec]) -> MapSpec | None:
    """A full map of one direction, from which the other can be had at no cost."""
    return next((spec for spec in own if spec.direction in DIRECTIONS and not spec.pooled), None)


def derive(
    missing: Sequence[MapSpec],
    own: Sequence[AttentionMap],
    request: TokenizedPair,
    run: Callable[[list[TokenizedPair]], list[Trace]],
) -> list[AttentionMap]:
    if source := mirror_source(own):
        return [spec.filled(_shares(own[own.index(source)].weights.T)) for spec in missing]
    words = request.lengths[1]
    shorter = [without(request, "question", [word]) for word in range(words)] if words > 1 else []
    whole, *rest = (np.stack([each.start, each.end]) for each in run([request, *shorter]))
    # Without its only word, a question points nowhere.
    after = np.array(rest or [np.full_like(whole, -np.log(whole.shape[1]))])
    # Far from the answer every probability is near zero, so those rows compare logarithms.
    by_passage_word = np.abs(after - whole).sum(axis=1).T
    by_question_word = np.abs(np.exp(after) - np.exp(whole)).sum(axis=1)
    return [
        spec.filled(_shares(by_passage_word if spec.looker == "passage" else by_question_word))
        for spec in missing
    ]


def _shares(rows: np.ndarray) -> np.ndarray:
    """A row of zeros comes out even."""
    floored = rows.astype(np.float32) + np.float32(1e-30)
    return floored / floored.sum(axis=1, keepdims=True)
