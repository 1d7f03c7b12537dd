"""Each document's own answer, and whether they disagree."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..checking.checker import Checker, usual_checker
from ..checking.wording import NOT, content_words, is_refusal, numbers_in
from ..errors import InputError
from ..findings import worst
from ..inquiry import Inquiry
from ..reader import Reader
from ..reading import Reading
from ..support.progress import Progress, no_progress
from ..support.wording import listed, percent
from ..text.passage import PassageLike
from . import display

Agreement = Literal["agree", "disagree", "one", "none", "can't tell"]
_SIGNS = re.compile(r"[$€£¥]|(?<!\w)[-−](?=\d)|(?<=\w)[+#]+")
_LISTED = 4


class DocumentAnswer(Struct, frozen=True):
    """`answer` is None if the document has none. `remark` says whose answer it is, and how sure."""

    document: str
    answer: str | None
    remark: str
    page: int | None = None
    is_checked: bool = False


class DocumentAnswers(Struct, frozen=True):
    finding: Agreement
    summary: str
    answers: tuple[DocumentAnswer, ...]

    def to_dict(self) -> dict[str, Any]:
        return msgspec.json.decode(msgspec.json.encode(self))

    def rows(self) -> list[tuple[str, str, str]]:
        return [
            (
                each.document + f", page {each.page}" * bool(each.page),
                each.answer or "(none)",
                each.remark,
            )
            for each in self.answers
        ]

    def __str__(self) -> str:
        return "\n".join(
            [self.summary, *("  {}: {}. {}".format(*row).rstrip() for row in self.rows())]
        )

    def _repr_html_(self) -> str:
        rows = ([*map(display.cell, row)] for row in self.rows())
        table = display.table(["Document", "Its answer", ""], rows)
        return display.section(display.paragraph("", self.summary), table)


def document_answers(
    reader: Reader,
    passage: PassageLike,
    question: str,
    *,
    checker: Checker | bool = True,
    progress: Progress = no_progress,
    **asking: Any,
) -> DocumentAnswers:
    """Ask each document alone, without edits.

    A model tends to answer from a document that does not say, so each answer is checked, unless
    `checker` is False.
    """
    inquiry = Inquiry.of(passage, question, **asking)
    options = inquiry.options.changed(edits=(), attention=False, top_k=1)
    if checker is True:
        checker = reader.checker or usual_checker(str(reader.device))
    answers, documents = [], inquiry.passage.documents
    for done, document in enumerate(documents):
        progress("Asking each document", done / len(documents))
        try:
            [reading] = reader.with_check(False).read_each([(document, question)], options)
        except InputError as error:
            answers.append(DocumentAnswer(document.name, None, str(error)))
        else:
            answers.append(_own_answer(document.name, reading, checker or None))
    return DocumentAnswers(*_judge(answers), tuple(answers))


def _own_answer(name: str, reading: Reading, checker: Checker | None) -> DocumentAnswer:
    found, span = checker.check_reading(reading) if checker else None, reading.answer
    if span:
        span = None if is_refusal(span.text) else replace(span, text=" ".join(span.text.split()))
    gave = f"“{span.text}”" if span else "none"
    if found and found.finding == "not said":
        return DocumentAnswer(name, None, f"The model guessed {gave}." * bool(span), None, True)
    if found and found.instead:
        page = worst(found.claims).evidence[0].quotes[0].page
        remark = f"The checker’s answer; the model gave {gave}."
        return DocumentAnswer(name, found.instead, remark, page, True)
    if span is None:
        return DocumentAnswer(name, None, "Unchecked.")
    is_checked = found is not None and found.finding == "supported"
    remark = f"{percent(span.probability)}, {'and supported' if is_checked else 'unchecked'}."
    return DocumentAnswer(name, span.text, remark, span.page, is_checked)


def _judge(answers: Sequence[DocumentAnswer]) -> tuple[Agreement, str]:
    camps: list[list[DocumentAnswer]] = []
    for each in (each for each in answers if each.answer is not None):
        own = (camp for camp in camps if all(_is_same(each, other) for other in camp))
        if camp := next(own, None):
            camp.append(each)
        else:
            camps.append([each])
    said = [f"“{camp[0].answer}” ({_some([each.document for each in camp])})" for camp in camps]
    if not camps:
        return "none", "No document answers this by itself."
    if sum(any(each.is_checked for each in camp) for camp in camps) > 1:
        return "disagree", f"The documents disagree: {_some(said)}."
    if len(camps) > 1:
        doubt = "An unchecked answer may be a guess, from a document that does not say."
        return "can't tell", f"Asked alone, the documents give {_some(said)}. {doubt}"
    if len(camps[0]) == 1:
        return "one", f"Only {camps[0][0].document} has an answer: “{camps[0][0].answer}”."
    return "agree", f"The documents that have an answer agree: {said[0]}."


def _is_same(first: DocumentAnswer, second: DocumentAnswer) -> bool:
    """“Within thirty days” is “30 days”. What one adds may not be a number or a negation."""
    texts = first.answer or "", second.answer or ""
    fewer, more = sorted((content_words(text) or {text.casefold()} for text in texts), key=len)
    signs, others = (set(_SIGNS.findall(text)) for text in texts)
    added = more - fewer
    return fewer <= more and signs == others and NOT not in added and not numbers_in(added)


def _some(items: list[str]) -> str:
    rest = len(items) - _LISTED
    return listed([*items[:_LISTED], f"{rest} more"] if rest > 1 else items)
