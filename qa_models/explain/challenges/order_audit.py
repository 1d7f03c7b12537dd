"""The curve of “lost in the middle”: a model's score by the place of the answer's document."""

import random
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ...data.answers import occurrences
from ...data.files import read_questions
from ...data.questions import Question, counted
from ...errors import InputError
from ...evaluation.display import format_interval
from ...evaluation.intervals import bootstrap
from ...evaluation.metrics import score_question
from ...reader import Reader
from ...reading import Reading
from ...support.defaults import CHALLENGE_SAMPLE
from ...support.progress import Progress, shown
from ...text.passage import Document
from ..audit_result import Means, Part, Row, means, texts_of
from .challenge import answer_text
from .order import curves_figure, in_each_place

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUAL_DOCUMENTS, _MOST_DOCUMENTS = 5, 10
_UNNAMED = re.compile(r"Document \d+")


class OrderAudit(Means):
    columns = "model", "place", "answer", "f1", "probability"
    labels = {"f1": "F1", "probability": "Gold answer's probability, %"}  # noqa: RUF012

    def parts(self) -> Iterator[Part]:
        for place, figures in enumerate(self["places"], 1):
            yield f"Place {place}", "Mean (95% interval)", figures

    def headline(self) -> str:
        among = f"among {len(self['places'])} documents, on {counted(self['sample'])}"
        lines = [f"{self['model']}: the answer's document in each place {among}."]
        for name, title in (("first", "First against last"), ("middle", "Middle against the ends")):
            if change := self.get(name):
                is_clear = change["low"] > 0 or change["high"] < 0
                doubt = "" if is_clear else ", which may be chance"
                lines.append(f"{title}: {format_interval(change)} points of F1{doubt}.")
        if self["refused"]:
            lines.append(f"{counted(self['refused'])} could not be read. {self['refusal']}")
        return "\n".join(lines)

    def figure(self, *others: "OrderAudit") -> "Figure":
        """With the curves of other models' audits, if any are given."""
        curves = [
            (audit["model"], [[*place["f1"].values()] for place in audit["places"]])
            for audit in (self, *others)
        ]
        return curves_figure(curves, "Place of the answer's document", "F1, with 95% intervals")


def audit_order(
    reader: Reader,
    questions: Any,
    sample: int = CHALLENGE_SAMPLE,
    progress: Progress | None = None,
    *,
    documents: int | None = None,
) -> OrderAudit:
    """Each question of a seeded `sample` is asked with its gold's document in every place.

    The other `documents` are the question's own that lack the gold, and then other questions'.
    By default there are as many as the file lists, up to 10, or else 5.
    """
    everything = read_questions(questions).questions
    listed = int(np.median([len(each.documents) for each in everything]))
    count = documents or (min(listed, _MOST_DOCUMENTS) if listed > 1 else _USUAL_DOCUMENTS)
    if not (isinstance(sample, int) and isinstance(count, int) and sample > 0 and count > 1):
        raise InputError("This audit needs a sample of 1 or more, and 2 documents or more.")
    everything = random.Random(0).sample(everything, len(everything))
    arranged = ((each, _documents_for(each, everything, count)) for each in everything if each.span)
    chosen = [*islice((pair for pair in arranged if len(pair[1]) == count), sample)]
    rows: list[Row] = []
    refusals = []
    with shown(progress) as report:
        for done, (question, (own, *rest)) in enumerate(chosen):
            report("Moving the documents", done / len(chosen))
            pairs = [(order, question.question) for order in in_each_place(own, rest)]
            try:
                readings = reader.ask_many(pairs, top_k=1, attention=False)
            except InputError as error:
                refusals.append(str(error))
                continue
            for place, reading in enumerate(readings, 1):
                rows.append({"place": place} | _row(reader, question, reading))
    if not rows:
        lack = "No question has its gold answer in one document, and enough others without it."
        raise InputError(f"{refusals[0] if refusals else lack} Try fewer than {count} documents.")
    f1 = np.array([row["f1"] for row in rows]).reshape(-1, count)
    middle = f1[:, count // 3 : count - count // 3].mean(1) - f1[:, [0, -1]].mean(1)
    result = OrderAudit(
        model=reader.name,
        sample=len(f1),
        places=[means(rows, OrderAudit.labels, place=place + 1) for place in range(count)],
        first=bootstrap(f1[:, 0] - f1[:, -1])._asdict(),
        middle=bootstrap(middle)._asdict() if count > 2 else None,
        refused=len(refusals),
        refusal=refusals[0] if refusals else None,
    )
    result.rows = rows
    return result


def _row(reader: Reader, question: Question, reading: Reading) -> Row:
    text = answer_text(reading)
    row = {"model": reader.name, "answer": text, "f1": 100 * score_question(text, question).f1}
    with suppress(InputError):  # The gold may end inside one of the model's words.
        row["probability"] = 100 * reader.probability_of(reading, (question.answers or ())[0].text)
    return texts_of(question) | row


def _documents_for(question: Question, others: Sequence[Question], count: int) -> list[Document]:
    """The gold's document, and then as many as `count` allows that lack the gold, shuffled."""

    def holds_gold(document: Document) -> bool:
        return any(occurrences(document.text, gold.text) for gold in question.answers or ())

    def of(each: Question) -> Iterator[Document]:
        for document in each.documents or [Document(each.passage)]:
            # A number for a name would tell where the document first stood.
            yield Document(document.text) if _UNNAMED.fullmatch(document.name) else document

    found = {each.text: each for each in islice(filter(holds_gold, of(question)), 1)}
    # Passages of the same article distract most.
    near = (each for each in others if question.article and each.article == question.article)
    for document in chain.from_iterable(map(of, chain([question], near, others))) if found else ():
        if document.text not in found and not holds_gold(document):
            found[document.text] = document
        if len(found) == count:
            break
    own, rest = [*found.values()][:1], [*found.values()][1:]
    return own + random.Random(question.question).sample(rest, len(rest))
