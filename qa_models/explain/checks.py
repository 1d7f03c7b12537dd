"""Whether the passage says what an answer says, by a second model."""

from typing import Any

from ..checking.checker import Checker, usual_checker
from ..findings import Check
from ..inquiry import Inquiry
from ..reader import Reader
from ..text.passage import PassageLike
from ..text.places import place_of
from ..text.tokens import Span


def check(
    reader: Reader,
    passage: PassageLike,
    question: str,
    *,
    checker: Checker | None = None,
    **asking: Any,
) -> Check:
    """Checks the reader's own answer, or any `answer=`, even one that it could not give."""
    inquiry = Inquiry.of(passage, question, **asking)
    checker = checker or reader.checker or usual_checker(str(reader.device))
    if inquiry.answer is None:
        reading = reader.with_check(False).read(inquiry.with_options(attention=False))
        return checker.check_reading(reading)
    text, place = inquiry.passage.text, place_of(inquiry.passage.text, inquiry.answer)
    answer = place if isinstance(place, str) else Span(text[slice(*place)], *place, 1.0)
    return checker.check(inquiry.passage, question, answer)
