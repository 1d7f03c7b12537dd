"""A short answer is set against the one that the checker finds for itself."""

import re

from msgspec.structs import replace

from ..findings import Evidence, Support
from ..text.tokens import Span
from .excerpts import Excerpt, joined
from .models import EntailmentModel, Found
from .wording import NOT, changes_a_unit, content_words, lacks_the_number, names_in, numbers_in

# The first is the checker's own. It abstains too readily on a question that shares hardly a word
# with the sentence, so there it must be surer before it doubts the very answer that it would guess.
_NO_ANSWER, _NO_ANSWER_IF_REWORDED = 0.5, 0.9995
# Of the probability of the checker's best answer, what another of its answers needs to count.
_RIVAL_SHARE = 0.1


def compare(answer: str, question: str, excerpt: Excerpt, found: Found) -> Evidence:
    """It can't tell where the two answers differ in words that may mean the same.

    An empty answer stands for "there is none".
    """

    def evidence(finding: Support, span: Span) -> Evidence:
        quotes = excerpt.quotes_over(span.start or 0, span.end or 0)
        return Evidence(finding, excerpt.document, quotes, span.text)

    best, places = found.candidates[0], places_of(answer, excerpt.text)
    for span in found.candidates if not lacks_the_number(question, answer) else ():
        agreed = evidence("supported", span)
        around = joined(agreed.quotes)
        is_reworded = _is_reworded(question, around, excerpt)
        if (
            found.no_answer <= (_NO_ANSWER_IF_REWORDED if is_reworded else _NO_ANSWER)
            and span.probability >= _RIVAL_SHARE * best.probability
            and _agrees(answer, places, span, question, around)
        ):
            return agreed
    if found.no_answer > _NO_ANSWER or lacks_the_number(question, best.text):
        return Evidence("not said", excerpt.document, excerpt.quotes)
    other = evidence("disputed", best)
    if not answer or places or _clashes(answer, best.text):
        return other
    if changes_a_unit(answer, joined(other.quotes)):
        return _disputed(answer, other)
    return replace(other, finding="can't tell")


def compare_meanings(answer: str, unsure: Evidence, model: EntailmentModel) -> Evidence:
    """Whether the sentence still holds with the answer in place of the checker's own."""
    sentence, own = joined(unsure.quotes), unsure.says or ""
    claim = sentence.replace(own, answer.rstrip("."), 1)
    [(entailment, contradiction)] = model.judge((sentence,), claim)
    if entailment > 0.5:
        return replace(unsure, finding="supported")
    if contradiction < 0.5 and content_words(own) <= content_words(answer):
        return replace(unsure, finding="not said")
    return _disputed(answer, unsure)


def _disputed(answer: str, evidence: Evidence) -> Evidence:
    """The checker's "30" does not show what is wrong with "30 weeks", but its sentence does."""
    shows_why = content_words(evidence.says or "") - content_words(answer)
    return replace(evidence, finding="disputed", says=evidence.says if shows_why else None)


def places_of(answer: str, text: str) -> list[tuple[int, int]]:
    pattern = r"\s+".join(map(re.escape, answer.rstrip(".").split()))
    matches = re.finditer(rf"(?i)(?<!\w)(?<!\d[.,:]){pattern}(?!\w|[.,:]\d)", text)
    return [match.span() for match in matches if pattern]


def _is_reworded(question: str, around: str, excerpt: Excerpt) -> bool:
    """A question that has more words of another sentence is about that one, and is not reworded."""
    asked = content_words(question)
    most = max(len(asked & content_words(quote.text)) for quote in excerpt.quotes)
    return most <= len(asked & content_words(around)) <= 1


def _agrees(
    answer: str, places: list[tuple[int, int]], span: Span, question: str, around: str
) -> bool:
    """The answer may be longer or shorter than the span, if the passage has all that it adds."""
    given, own, asked = map(content_words, (answer, span.text, question))
    if not own:
        return answer.casefold() == span.text.casefold()
    # "Days" is no answer to "How many days?".
    if given.isdisjoint(own - asked or own) or NOT in own - given:
        return False
    added = given - own
    # "12" stands in "-12" and "1.2" in "1.2 million", but they are other numbers.
    if numbers_in(added) and numbers_in(own - given):
        return False
    if any(start < (span.end or 0) and (span.start or 0) < end for start, end in places):
        return True
    if NOT in added or (numbers_in(added) and numbers_in(own)) or changes_a_unit(answer, around):
        return False
    return not added or (own - asked <= given and added <= content_words(around) | asked)


def _clashes(answer: str, own: str) -> bool:
    """Each has a number, or a name, that the other lacks."""
    numbers = numbers_in(content_words(answer)), numbers_in(content_words(own))
    return any(
        these - those and those - these
        for these, those in (numbers, (names_in(answer), names_in(own)))
    )
