"""A statement is judged by entailment: does it follow from the sentences, or clash with them?"""

from msgspec.structs import replace

from ..findings import Evidence, Quote, Support
from .excerpts import Excerpt, joined
from .models import EntailmentModel
from .wording import (
    LEANS_BACK,
    asked_statement,
    changes_a_unit,
    content_words,
    names_in,
    numbers_in,
)

_ENTAILED, _CONTRADICTED = 0.5, 0.9


def judge(claim: str, excerpt: Excerpt, model: EntailmentModel) -> Evidence:
    """A small model is surest of a sentence or two, but some claims rest on more."""
    words = content_words(claim)
    # The first word has a capital even if it is no name.
    particulars = numbers_in(words) | names_in(claim.partition(" ")[2])

    def held(quotes: tuple[Quote, ...]) -> set[str]:
        return words & content_words(joined(quotes))

    closest = max(range(len(excerpt.quotes)), key=lambda at: len(held(excerpt.quotes[at : at + 1])))
    premises = _premises(excerpt.quotes, closest)
    judged = dict(zip(premises, model.judge(tuple(map(joined, premises)), claim), strict=True))
    for quotes, (entailment, _) in judged.items():
        # The model overlooks a changed number or name in a sentence that is otherwise the same.
        if entailment > _ENTAILED and particulars <= held(quotes):
            if changes_a_unit(claim, joined(quotes)):
                return Evidence("disputed", excerpt.document, quotes)
            needed = tuple(each for each in quotes if held((each,)) - held(premises[0]))
            deciding = sorted({*premises[0], *needed}) if len(quotes) > 2 else quotes
            return Evidence("supported", excerpt.document, tuple(deciding))
    topic = words - (particulars - held(excerpt.quotes))
    for quotes, (_, contradiction) in judged.items():
        # It also takes a sentence about something else for a contradiction.
        clashes = contradiction > _CONTRADICTED and 2 * len(held(quotes)) >= len(topic)
        if len(quotes) <= 2 and (clashes or _differs_in_a_number(words, quotes)):
            return Evidence("disputed", excerpt.document, quotes)
    return Evidence("not said", excerpt.document, excerpt.quotes)


def _differs_in_a_number(words: set[str], quotes: tuple[Quote, ...]) -> bool:
    theirs = content_words(joined(quotes))
    lacking = words - theirs
    return bool(lacking and lacking == numbers_in(lacking) and numbers_in(theirs - words))


def _premises(quotes: tuple[Quote, ...], closest: int) -> list[tuple[Quote, ...]]:
    """The closest sentence, then with each neighbour that a pronoun ties it to, then all."""
    tied = (at for at in (closest, closest + 1) if 0 < at < len(quotes))
    pairs = [quotes[at - 1 : at + 1] for at in tied if LEANS_BACK.search(quotes[at].text)]
    return list(dict.fromkeys([quotes[closest : closest + 1], *pairs, quotes]))


def judge_yes_or_no(
    is_yes: bool, question: str, excerpt: Excerpt, model: EntailmentModel
) -> Evidence:
    found = judge(asked_statement(question), excerpt, model)
    if found.finding == "not said":
        return found
    holds = found.finding == "supported"
    finding: Support = "supported" if holds == is_yes else "disputed"
    return replace(found, finding=finding, says="yes" if holds else "no")
