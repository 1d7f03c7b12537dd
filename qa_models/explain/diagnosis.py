"""What a model used to reach its answer, as one finding. It never says that the answer is right."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ..engines.requests import without
from ..errors import InputError
from ..reading import Reading
from ..support.wording import listed, percent
from ..text.tokens import split_words, tokens_within
from .sentence_effects import HALVED, Deletions

Finding = Literal[
    "one", "several", "repeated", "memory", "own words", "declined", "unlikely", "can't tell"
]
# Of the probability of the model's own answer.
_UNLIKELY = 0.01
# A needed sentence has at least this share of the whole passage's effect.
_LEAST_SHARE = 0.1
_TIE = 0.01
_MOST_REPEATS = 4
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Diagnosis(NamedTuple):
    finding: Finding
    cited: tuple[int, ...]
    """The positions of the sentences that it names, from 0."""
    summary: str


def without_source(reading: Reading) -> Diagnosis | None:
    """Where there is nothing to trace, so that deleting would only measure noise."""
    explained, outcome = reading.explained, reading.outcome
    if reading.chosen is None and (outcome.refusal or not explained.text):
        why = outcome.refusal or "It wrote nothing."
        return Diagnosis("declined", (), f"There is no answer to trace. {why}")
    if explained.probability < _UNLIKELY * (reading.answer.probability if reading.answer else 1):
        own = f"answers “{outcome.span.text}”" if reading.answer else "finds no answer"
        summary = (
            "This answer is too unlikely for this model to have a source: it has "
            f"{percent(explained.probability)}. The model itself {own}."
        )
        return Diagnosis("unlikely", (), summary)
    return None


def diagnose_marked(deletions: Deletions, own: Sequence[int]) -> Diagnosis:
    """`own` hold the span. Deleting them takes it away by construction, which shows nothing."""
    deletions.search(np.array([HALVED]))
    holders, instead = _other_answers(deletions, own)
    holds = f"{named(own).capitalize()} {'holds' if len(own) == 1 else 'hold'} the model's answer"
    if repeats := sorted({*holders} - {*own}):
        summary = (
            f"The passage repeats it. {holds}, and without that the model finds the same answer "
            f"in {named(repeats)}."
        )
        return Diagnosis("repeated", tuple(sorted(holders)), summary)
    needed = {number: effect for number, effect in deletions.alone().items() if effect >= HALVED}
    if needed:
        summary = f"{holds}, and the model also needs {named(needed)}. {_losses(deletions, needed)}"
    elif len(deletions.alone()) < len(deletions.order):
        summary = f"{holds}, and no other was found that the model needs."
    else:
        summary = f"{holds}, and the model needs no other."
    cited = tuple(sorted({*own, *needed}))
    summary += instead and f" Without {named(own)}, it {instead}."
    return Diagnosis("one" if len(cited) == 1 else "several", cited, summary)


def diagnose_written(deletions: Deletions) -> list[Diagnosis]:
    """One for each sentence of the answer."""
    whole = deletions.effect(deletions.order)
    least = np.maximum(HALVED, _LEAST_SHARE * whole)
    scorer, parts = deletions.scorer, range(len(whole))
    deletions.search(least)
    survives = scorer.is_written_without(deletions.tokens(deletions.order))
    return [
        _from_memory(whole[part], survives)
        if survives or whole[part] < HALVED
        else _from_passage(deletions, part, least[part])
        for part in parts
    ]


def together(texts: Sequence[str], parts: Sequence[Diagnosis]) -> Diagnosis:
    """A whole answer has the finding of its least grounded sentence."""
    if len(parts) == 1:
        return parts[0]
    cited = tuple(sorted({number for part in parts for number in part.cited}))
    order: list[Finding] = ["memory", "own words", "can't tell", "several"]
    found = {part.finding for part in parts}
    if len({part.cited for part in parts}) > 1:
        found.add("several")
    lines = (f"“{text}” {part.summary}" for text, part in zip(texts, parts, strict=True))
    return Diagnosis(
        next(filter(found.__contains__, order), parts[0].finding), cited, "\n".join(lines)
    )


def named(sentences: Collection[int]) -> str:
    numbers = listed([str(number + 1) for number in sorted(sentences)])
    return f"sentence{'s' * (len(sentences) > 1)} {numbers}"


def factor(effect: float) -> str:
    """An effect as a ratio of probabilities, which never saturates as a percentage does."""
    if (power := abs(effect) / math.log(10)) >= 6:
        return f"10{str(round(power)).translate(_SUPERSCRIPTS)}"
    return f"{float(f'{10**power:.2g}'):,.{int(power < 0.997)}f}"


def _from_memory(effect: float, survives: bool) -> Diagnosis:
    how = "still writes it" if survives else "finds it at least half as likely"
    helps = f" The passage makes it {factor(effect)} times as likely." if effect >= HALVED else ""
    return Diagnosis("memory", (), f"From memory: with no passage at all, the model {how}.{helps}")


def _from_passage(deletions: Deletions, part: int, least: float) -> Diagnosis:
    alone = deletions.alone(part)
    least = max(least, _LEAST_SHARE * max(alone.values()))
    if needed := {number: effect for number, effect in alone.items() if effect >= least}:
        cited, losses = sorted(needed), _losses(deletions, needed)
        finding: Finding = "one" if len(cited) == 1 else "several"
    elif cited := deletions.smallest_group(part, least):
        joint = deletions.effect(cited)[part]
        losses = (
            "It can do without any one of them, but with all of them gone the answer is "
            f"{factor(joint)} times less likely."
        )
        # Sentences that stand in for each other matter far more together than apart.
        apart = sum(max(0, alone.get(number, 0)) for number in cited)
        finding = "repeated" if joint >= 2 * apart else "several"
    else:
        summary = "Can't tell: the model needs the passage, but no small part of it stands out."
        return Diagnosis("can't tell", (), summary)
    if not _is_in_passage(deletions, part):
        opening, finding = (
            f"These are the model's own words, prompted by {named(cited)}.",
            "own words",
        )
    elif finding == "repeated":
        opening = f"The passage repeats it: the model can take it from {named(cited)}."
    else:
        opening = f"The model used {named(cited)}{' together' * (len(cited) > 1)}."
    return Diagnosis(finding, tuple(cited), f"{opening} {losses}")


def _is_in_passage(deletions: Deletions, part: int) -> bool:
    scorer = deletions.scorer
    text = scorer.target.parts[part][0].rstrip(".!?")
    return scorer.span.start is not None or _holds(scorer.reading.passage, text)


def _losses(deletions: Deletions, needed: dict[int, float]) -> str:
    first, *others = ranked = sorted(needed, key=lambda number: -needed[number])
    width = max(deletions.scorer.target.rounding, _TIE * needed[first])
    times = f"the answer is {factor(needed[first])} times less likely"
    if len(tied := [number for number in ranked if needed[first] - needed[number] <= width]) > 1:
        return f"{named(tied).capitalize()} tie: without any one of them, {times}."
    opening = f"It needs {named([first])} most: without" if others else "Without"
    return f"{opening} that, {times}."


def _other_answers(deletions: Deletions, own: Sequence[int]) -> tuple[list[int], str]:
    """The sentences in which a span reader finds its answer, and what it does without them."""
    scorer, holders = deletions.scorer, list(own)
    reading, passage = scorer.reading, scorer.inquiry.passage
    while len(holders) < min(len(passage.sentences), len(own) + _MOST_REPEATS):
        gone = set(deletions.tokens(holders))
        inquiry = scorer.inquiry.with_options(
            edits=scorer.edits_without("passage", gone), attention=False
        )
        shorter = without(scorer.request, "passage", gone).passage
        try:
            after = scorer.reader.read(replace(inquiry, passage=shorter, answer=None))
        except InputError:  # Only blocked words are left.
            break
        if not (other := after.answer):
            return holders, "finds no answer"
        if not (_holds(other.text, scorer.span.text) or _holds(scorer.span.text, other.text)):
            return holders, f"answers “{other.text}”, at {percent(other.probability)}"
        kept = [token for at, token in enumerate(reading.passage_tokens) if at not in gone]
        first = tokens_within(after.passage_tokens, other.start, other.end)[0]
        holders.append(passage.sentence_at(kept[min(first, len(kept) - 1)].start))
    return holders, ""


def _holds(text: str, wanted: str) -> bool:
    """In whole words, and in any letter case."""
    outer, inner = (" ".join(split_words(each.casefold())) for each in (text, wanted))
    return f" {inner} " in f" {outer} "
