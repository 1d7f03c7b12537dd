"""The three challenges over a dataset."""

import random
from collections.abc import Iterator
from typing import Any

from ...data.files import read_questions
from ...data.questions import Question, counted
from ...errors import InputError
from ...evaluation.metrics import score_question
from ...reader import Reader
from ...support.defaults import CHALLENGE_SAMPLE
from ...support.progress import Progress, shown
from ..audit_result import Means, Part, Row, always_abstaining, beside_abstaining, means, texts_of
from .challenge import Challenge, answer_text
from .distractor import distract
from .reduction import reduce_question
from .rival import rival_attention

_MOST_MOVED = 0.6
_FIGURES = {
    "found": "Found, %",
    "words_left": "Words left, %",
    "f1_before": "F1 before",
    "f1": "F1 with it",
    "f1_change": "F1 change",
    "moved": "Weight moved, %",
    "moved_most": f"Moved over {_MOST_MOVED:.0%}, %",
    "divergence": "Jensen-Shannon divergence",
    "output_change": "Output change",
}


class ChallengeAudit(Means):
    columns = "model", "test", "map", "text", "answer_before", "answer", *_FIGURES, "summary"
    labels = _FIGURES

    def parts(self) -> Iterator[Part]:
        found = {"Reduced question": self["reduction"], "Distractor": self["distractor"]}
        found |= {f"Rival {name}": figures for name, figures in self["rival"].items()}
        return ((name, "Mean (95% interval)", figures) for name, figures in found.items())

    def headline(self) -> str:
        return f"{self['model']}: challenges on {counted(self['sample'])}.{beside_abstaining(self)}"


def audit_challenges(
    reader: Reader, questions: Any, sample: int = CHALLENGE_SAMPLE, progress: Progress | None = None
) -> ChallengeAudit:
    """Each challenge on a seeded `sample`, with a rival for each direction that the model uses."""
    if not isinstance(reader, Reader):
        raise InputError("audit_challenges takes a Reader, such as Reader.load('bidaf').")
    if not isinstance(sample, int) or sample < 0:
        raise InputError("The sample must be a whole number of questions.")
    everything = read_questions(questions).questions
    # The first of a larger sample are a smaller one, so that models of any speed compare.
    chosen = random.Random(0).sample(everything, len(everything))[:sample]
    rows: list[Row] = []
    with shown(progress) as report:
        for done, question in enumerate(chosen):
            report("Challenges", done / len(chosen))
            about = texts_of(question) | {"model": reader.name}
            rows += (about | row for row in _rows(reader, question))
    maps = dict.fromkeys(row["map"] for row in rows if row["test"] == "rival")
    result = ChallengeAudit(
        model=reader.name,
        sample=len(chosen),
        reduction=means(rows, _FIGURES, test="reduction"),
        distractor=means(rows, _FIGURES, test="distractor"),
        rival={name: means(rows, _FIGURES, map=name) for name in maps},
        **always_abstaining(chosen),
    )
    result.rows = rows
    return result


def _rows(reader: Reader, question: Question) -> Iterator[Row]:
    texts = reader, question.asked, question.question
    reduced = reduce_question(*texts)
    left = {"words_left": 100 * reduced.share_left} if reduced.before.answer else {}
    yield _row("reduction", reduced, text=reduced.question, **left)

    scores = {}
    try:
        distracted = distract(*texts, answers=question.answers)
    except InputError as error:  # One more sentence can take a passage past its limit.
        yield {"test": "distractor", "summary": str(error)}
    else:
        if question.answers is not None:
            readings = distracted.before, distracted.reading
            was, now = (100 * score_question(answer_text(each), question).f1 for each in readings)
            scores = {"f1_before": was, "f1": now, "f1_change": now - was}
        yield _row("distractor", distracted, text=distracted.sentence, **scores)

    for direction in reader.can.directions:
        if (found := reduced.before.map(direction)).editable:
            rival = rival_attention(*texts, found.name)
            moved = {"moved": 100 * rival.moved, "moved_most": 100.0 * (rival.moved > _MOST_MOVED)}
            sizes = {"divergence": rival.divergence, "output_change": rival.output_change}
            yield _row("rival", rival, map=rival.map, **moved, **sizes)


def _row(test: str, challenge: Challenge, **figures: Any) -> Row:
    return {"test": test} | Challenge.to_dict(challenge) | figures
