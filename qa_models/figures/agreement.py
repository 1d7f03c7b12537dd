"""Compared models, grouped by their answers, and a sentence on whether they agree."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

from ..reading import Reading
from ..text.tokens import Span, telling_words
from .pane import Pane, positions_of
from .picture import Group

_WORDS_AROUND = 2
_NO_ANSWER_COLOUR = "#8795a8"
# A second blue or orange comes late, as a thin line of it cannot be told from the first.
_GROUP_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#8f5bd9", "#9c6b4f"),
    *("#c2185b", "#6a8f1f", "#3fb8af", "#56b4e9", "#d55e00", "#b5a800"),
)


def groups_of(panes: Sequence[Pane]) -> list[Group]:
    """The first wording's come first. Within a wording the largest leads, and no answer is last."""
    groups = []
    for is_changed in (False, True):
        camps = _camps({at: p.reading for at, p in enumerate(panes) if p.is_changed == is_changed})
        leaders = [panes[camp[0]].reading for camp in camps]
        for camp, leader in zip(camps, leaders, strict=True):
            text = leader.answer.text if leader.answer else None
            groups.append(Group(tuple(camp), text, _remark(leader, leaders), is_changed))
    return groups


def coloured(panes: Sequence[Pane]) -> list[Pane]:
    """Each group has a colour of its own, and no answer is grey."""
    unused, colours = cycle(_GROUP_COLOURS), dict[int, str]()
    for group in groups_of(panes):
        colours |= dict.fromkeys(
            group.panes, _NO_ANSWER_COLOUR if group.text is None else next(unused)
        )
    return [replace(pane, colour=colours[at]) for at, pane in enumerate(panes)]


def agreement_of(panes: Sequence[Pane]) -> str:
    """Models are compared on one wording at a time, and a lone model with itself."""
    plain = [pane.reading for pane in panes if not pane.is_changed]
    changed = [pane.reading for pane in panes if pane.is_changed]
    if len(panes) == 1:
        return "Tick another model, or change the question or the passage."
    if len(plain) == 1:
        return _effect_of_change(plain[0], changed[0])
    after = f" After the change they {_agreement(changed)}" if changed else ""
    return f"They {_agreement(plain)}{after}"


def _words(answer: Span | None) -> tuple[str, ...] | None:
    return None if answer is None else telling_words(answer.text)


def _is_with(reading: Reading, leader: Reading) -> bool:
    # A writer points at no place, so its words alone say which answer it gives.
    if reading.outcome.kind == "marked":
        return reading.outcome.span.is_same_answer(leader.answer)
    return _words(reading.answer) == _words(leader.answer)


def _camps(readings: dict[int, Reading]) -> list[list[int]]:
    """The keys of the readings that share an answer. The first one's answer stands for them."""

    def is_vague(key: int) -> tuple[bool, bool]:
        return readings[key].outcome.is_written, readings[key].candidates[0].start is None

    camps: list[list[int]] = []
    for key in sorted(readings, key=is_vague):
        if own := [camp for camp in camps if _is_with(readings[key], readings[camp[0]])]:
            # Where its words have several places, a writer joins those at the one found for it.
            best = readings[key].candidates[0]
            exact = [camp for camp in own if best.is_same_answer(readings[camp[0]].answer)]
            max(exact or own, key=len).append(key)
        else:
            camps.append([key])
    return sorted(camps, key=lambda camp: (readings[camp[0]].answer is None, -len(camp)))


def _remark(leader: Reading, leaders: Sequence[Reading]) -> str:
    if not (answer := leader.answer):
        return ""
    if answer.start is None:
        return "In the model’s own words."
    if sum(_words(each.answer) == _words(answer) for each in leaders) == 1:
        return answer.place and f"In {answer.place}."
    positions = positions_of(leader, answer)
    first, stop = max(0, positions.start - _WORDS_AROUND), positions.stop + _WORDS_AROUND
    around = leader.passage_tokens[first:stop]
    before, after = "…" * (first > 0), "…" * (stop < len(leader.passage_tokens))
    where = answer.place and f" in {answer.place}"
    return f"At “{before}{leader.passage[around[0].start : around[-1].end]}{after}”{where}"


def _agreement(readings: Sequence[Reading]) -> str:
    camps = _camps(dict(enumerate(readings)))
    answers = [readings[camp[0]].answer for camp in camps]
    quoted = [f"“{answer.text}”" if answer else "no answer" for answer in answers]
    if len(camps) == 1:
        return f"agree: {quoted[0]}."
    places = [(a.start, a.end) for a in answers if a and a.start is not None and a.end is not None]
    if len(places) == len(answers):
        start, end = max(start for start, _ in places), min(end for _, end in places)
        if start < end:
            return f"overlap on “{readings[0].passage[start:end]}”."
    words = [*map(_words, answers)]
    repeated = [text for text, own in zip(quoted, words, strict=True) if words.count(own) > 1]
    if len({*words}) == 1:
        return f"give the same words, {quoted[0]}, from different places."
    count = f": {len({*words})} different answers" if len(readings) > 2 else ""
    return f"disagree{count}" + (
        f", and {repeated[0]} is from different places." if repeated else "."
    )


def _effect_of_change(plain: Reading, changed: Reading) -> str:
    if _words(plain.answer) != _words(changed.answer):
        return "The change alters the answer."
    if plain.passage == changed.passage and not _is_with(changed, plain):
        return "The change gives the same words, from a different place."
    return "The change keeps the answer."
