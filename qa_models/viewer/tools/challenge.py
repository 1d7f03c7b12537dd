"""A challenge run for the viewer, with what it found in a form that a state can hold."""

from typing import Any, Literal

import numpy as np

from ...errors import InputError
from ...explain import distract, reduce_question, reorder, rival_attention
from ...explain.challenges.order import SHUFFLES, place_lines
from ...explain.challenges.reduction import finding
from ...support.progress import Progress
from ..models import Models
from ..panes import challenged, expected_of
from ..services import service
from ..state import Finding, State

# A link holds a rival's weights, at some three bytes each.
_MOST_RIVAL_WEIGHTS = 100_000
_LONGEST_QUOTATION = 600
_USUAL_PASSES = {"reduce": 120, "distract": 20, "rival": 120}


@service
def challenge(
    state: State,
    models: Models,
    progress: Progress,
    *,
    kind: Literal["reduce", "distract", "rival", "order"],
    map: str = "",
    sentence: str | None = None,
) -> Finding:
    """`map` is a rival's, and `sentence` the user's own distractor."""
    reader = models.reader(state.model)
    passes = _USUAL_PASSES | {"order": SHUFFLES * len(state.documents)}
    models.expect(state, passes=2 if sentence else passes[kind])
    asked: dict[str, Any] = state.arguments(reader) | {"progress": progress}
    if kind == "reduce":
        reduced = reduce_question(reader, **asked)
        steps = tuple((step.question, step.removed, step.probability) for step in reduced.steps)
        paths = (reduced.steps[: done + 1] for done in range(len(steps)))
        return Finding(
            kind,
            reduced.summary,
            steps,
            reduced.question if reduced.found else None,
            summaries=tuple(finding(reduced.before, path) for path in paths),
            positions=tuple(step.position for step in reduced.steps),
        )
    if kind == "order":
        moved = reorder(reader, **asked)
        return Finding(
            kind, moved.summary, order=moved.order, places=moved.places, moved=moved.document
        )
    if kind == "distract":
        expected = expected_of(state)
        answers = [expected.text or "", *expected.others] if expected and not state.answer else None
        lure = distract(reader, sentence=sentence, answers=answers, **asked)
        appended = lure.passage.removeprefix(models.read(state).reading.passage)
        return Finding(kind, lure.summary, appended=appended or None)
    if models.read(state).reading.map(map).weights.size > _MOST_RIVAL_WEIGHTS:
        raise InputError(
            f"This map has over {_MOST_RIVAL_WEIGHTS:,} cells, too many for a link to hold its "
            "rival. Shorten the passage, or call rival_attention in Python."
        )
    rival = rival_attention(reader, map=map, **asked)
    if not (rival.found and rival.edit):
        return Finding(kind, rival.summary)
    weights = np.asarray(rival.edit.weights, float).round(6).tolist()
    return Finding(kind, rival.summary, edit=rival.edit.to_dict() | {"weights": weights})


@service
def take_finding(state: State, models: Models, progress: Progress) -> State:
    """The state that holds a challenge's result as its own, if the model can read that."""
    models.read(taken := challenged(state, models))
    return taken


def finding_lines(found: Finding) -> list[str]:
    """For a figure's heading, as the added sentence may lie outside its window."""
    if not found.appended:
        return [found.summary, *filter(None, ["; ".join(place_lines(found.places))])]
    # A full stop may have been put between the passage and the sentence.
    sentence = " ".join(found.appended.removeprefix(".").split())
    if len(sentence) > _LONGEST_QUOTATION:
        sentence = f"{sentence[:_LONGEST_QUOTATION]}…"
    return [f"Added to the passage: “{sentence}”", found.summary]
