"""The three challenges over a dataset."""

import random
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...data.files import read_questions
from ...data.questions import Question
from ...errors import InputError
from ...evaluation.display import Table, format_interval
from ...evaluation.intervals import bootstrap
from ...evaluation.metrics import score_question
from ...reader import Reader
from ...support.defaults import CHALLENGE_SAMPLE
from ...support.progress import Progress, shown
from ..audit_result import Means, Row, texts_of
from .challenge import Challenge, answer_text
from .distractor import distract
from .reduction import reduce_question
from .rival import rival_attention

if TYPE_CHECKING:
    import pandas as pd

_MOST_MOVED = 0.6
_FIGURES = {
    "words_left": "Words left, %",
    "f1_before": "F1 before",
    "f1": "F1 with it",
    "f1_change": "F1 change",
    "moved": "Weight moved, %",
    "moved_most": f"Moved over {_MOST_MOVED:.0%}, %",
    "divergence": "Jensen-Shannon divergence",
    "output_change": "Output change",
    "found": "Found, %",
}
_DIGITS = {"divergence": 2, "output_change": 3}
_COLUMNS = (
    *("id", "model", "test", "map", "text", "answer_before", "answer", *_FIGURES, "summary"),
    *("question", "passage", "gold"),
)


class ChallengeAudit(Means):
    def to_frame(self) -> "pd.DataFrame":
        """A row for each question and test: reduction, distractor, or rival."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=list(_COLUMNS)).assign(model=self["model"])

    def table(self) -> Table:
        parts = {"Reduced question": self["reduction"], "Distractor": self["distractor"]}
        parts |= {f"Rival {name}": figures for name, figures in self["rival"].items()}
        table = [[f"{self['model']}, {self['sample']} questions", "", "Mean (95% interval)"]]
        for title, figures in parts.items():
            for number, (name, interval) in enumerate(figures.items()):
                mean = format_interval(interval, _DIGITS.get(name, 1))
                table.append([title * (number == 0), _FIGURES[name], mean])
        return table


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
            rows += (texts_of(question) | row for row in _rows(reader, question))
    maps = dict.fromkeys(row["map"] for row in rows if row["test"] == "rival")
    result = ChallengeAudit(
        model=reader.name,
        sample=len(chosen),
        reduction=_means([row for row in rows if row["test"] == "reduction"]),
        distractor=_means([row for row in rows if row["test"] == "distractor"]),
        rival={name: _means([row for row in rows if row.get("map") == name]) for name in maps},
    )
    result.rows = rows
    return result


def _rows(reader: Reader, question: Question) -> Iterator[Row]:
    texts = reader, question.passage, question.question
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


def _means(rows: Sequence[Row]) -> dict[str, dict[str, float]]:
    means = {}
    for name in _FIGURES:
        scale = 100 if name == "found" else 1
        if values := [scale * row[name] for row in rows if name in row]:
            means[name] = bootstrap(values)._asdict()
    return means
