"""How often a verdict says yes: for real maps, and for maps whose worth is known beforehand."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from qa_models import Reader, read_questions
from qa_models.attention.maps import DIRECTIONS, in_words
from qa_models.explain.answer_scorer import AnswerScorer
from qa_models.explain.importance import measure_saliency
from qa_models.explain.pointing import measure_pointing, model_free_guess
from qa_models.explain.trials import measure_necessity

from .timing import Figure

_QUESTIONS, _SHUFFLED_COPIES = 200, 5
# The least and the most percentage of yes.
_TARGETS: dict[tuple[str, str], tuple[int, int]] = {
    ("needed", DIRECTIONS[0]): (90, 100),
    ("needed", DIRECTIONS[1]): (0, 20),
    **{("shuffled copy points", direction): (0, 10) for direction in DIRECTIONS},
    **{("map of the effects points", direction): (90, 100) for direction in DIRECTIONS},
}


def controls(dev: Path) -> Iterator[Figure]:
    reader = Reader.load("bidaf", "cpu")
    findings: dict[tuple[str, str], list[bool | None]] = defaultdict(list)
    rng = np.random.default_rng(1)
    for question in random.Random(0).sample(read_questions(dev).questions, _QUESTIONS):
        for test, direction, found in _findings(
            AnswerScorer(reader, question.passage, question.question), rng
        ):
            findings[test, direction].append(found)
    for (test, direction), each in findings.items():
        yes, unsure, no = (100 * each.count(kind) / len(each) for kind in (True, None, False))
        name = f"{in_words(direction).capitalize()}: {test}"
        value = f"{yes:.1f}% yes, {unsure:.1f}% can't tell, {no:.1f}% no"
        if target := _TARGETS.get((test, direction)):
            yield Figure(
                name, value, "{} to {}% yes".format(*target), target[0] <= yes <= target[1]
            )
        else:
            yield Figure(name, value)


def _findings(
    scorer: AnswerScorer, rng: np.random.Generator
) -> Iterator[tuple[str, str, bool | None]]:
    occlusion = measure_saliency(scorer).occlusion
    for direction in DIRECTIONS:
        tested = scorer.reading.map(direction)
        yield "needed", direction, measure_necessity(scorer, tested).needed
        side, own = tested.looked_at, tested.weights.mean(axis=0)
        effects = getattr(occlusion, side)
        guess = model_free_guess(side, *scorer.request.words, scorer.answer)
        for name, weights in (
            ("own map", own),
            ("model-free guess", guess.weights),
            ("map of the effects", np.nan_to_num(np.abs(effects))),
            *(("shuffled copy", rng.permutation(own)) for _ in range(_SHUFFLED_COPIES)),
        ):
            pointing = measure_pointing(weights, effects, scorer.words[side], side, guess)
            yield f"{name} points", direction, pointing.points
