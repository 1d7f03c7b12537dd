"""What one set of choices shows of a `Picture`, cut to its window and headed, for `drawing.py`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from ..attention.maps import in_words
from ..errors import InputError
from ..reading import Reading
from ..support.wording import percent
from ..text.tokens import Span
from .compose import picture_of
from .marks import choosable_spans, chosen_span
from .pane import Pane, positions_of
from .picture import WINDOW, Choices, Comparison, Heatmap, Likeness, Picture, floats

_MOST_TOKENS, _TOKENS_IN_SQUARE = 1000, 48
_ANSWER_COLOUR = "#b45309"
_OWN_SCALES = "Each model has its own colour scale."
_SHARED_SCALES = "The models share their colour scales."
Tokens = range | slice | tuple[int, int]


@dataclass(frozen=True, eq=False)
class Cells:
    """The part of a heatmap that is printed, with a column for each of its run's words."""

    heatmap: Heatmap
    rows: tuple[str, ...]
    values: Float[np.ndarray, "rows words"]


@dataclass(frozen=True, eq=False)
class WordRun:
    """Heatmaps over one run of words. `marked` gives colours to positions in `words`.

    `arcs` holds such positions too, and `start` is the first word's in its whole text.
    """

    words: tuple[str, ...]
    cells: tuple[Cells, ...]
    marked: Mapping[int, str] = field(default_factory=dict)
    axis: str = "Passage"
    arcs: tuple[tuple[int, int], ...] = ()
    start: int = 0
    documents: Mapping[int, str] = field(default_factory=dict)
    """The name of the document that runs from each of these positions."""


@dataclass(frozen=True, eq=False)
class FigureLayout:
    heading: tuple[str, ...]
    runs: tuple[WordRun, ...]
    contrast: float = 1.0
    comparison: Comparison | None = None


def layout_of(
    panes: Sequence[Pane],
    choices: Choices,
    findings: Sequence[str] = (),
    *,
    maps: Sequence[str] | None = None,
    tokens: Tokens | None = None,
    top: float | None = None,
    room: int = WINDOW,
) -> FigureLayout:
    """`maps` are printed in place of the chosen ones, and `tokens` in place of the window."""
    picture = picture_of(panes, choices, top)
    heatmaps = picture.heatmaps_on_show(choices)
    if maps is not None:
        after = {each.map: each for each in picture.heatmaps if each.when["version"] == "after"}
        heatmaps = [after[panes[0].reading.map(name).name] for name in maps]
        if any(each.across == each.along for each in heatmaps):
            room = min(room, _TOKENS_IN_SQUARE)
    comparison, runs = picture.comparison, []
    heading = [*(_groups(panes, comparison) if comparison else _answers(panes)), *findings]
    if comparison:
        heading.append(_OWN_SCALES if choices.own_scales else _SHARED_SCALES)
        heading += dict.fromkeys(each.how_to_read for each in heatmaps if each.subtracted)
    heading += [f"{note.kind}: {note.reason}" for note in picture.on_show(picture.notes, choices)]
    if len(panes) == 1 and not choices.is_comparison:
        reading = panes[0].at(choices.version)
        when = picture.chosen(choices)
        choosable = choosable_spans(panes[0], when["version"])
        heading += _rounds(reading, chosen_span(choosable, when["span"]))
        heading += _shares(reading)
        runs += [_parse(reading)] if reading.arcs and maps is None else []
    for along in dict.fromkeys(heatmap.along for heatmap in heatmaps):
        text = picture.texts[along]
        marks = [mark for mark in picture.on_show(picture.marks, choices) if mark.text == along]
        middles = [(mark.first + mark.last) // 2 for mark in marks if mark.is_followed]
        centre = 0 if not middles else middles[0] if choices.centre is None else choices.centre
        length = len(text.words)
        start = max(0, min(centre - room // 2, length - room))
        window = range(length)[start : start + room if text.side == "passage" else WINDOW]
        if tokens is not None and text.side == "passage":
            window = _stretch(tokens, length)
        if len(window) < length:
            heading.append(f"Tokens {window.start + 1:,} to {window.stop:,} of {length:,}")
        answers = [mark for mark in marks if mark.kind in ("answer", "guess", "bar")]
        marked = {
            at - window.start: mark.colour if comparison else _ANSWER_COLOUR
            for mark in sorted(answers, key=lambda mark: mark.first - mark.last)
            for at in window
            if mark.first <= at <= mark.last
        }
        cells = [_cells(picture, each, window) for each in heatmaps if each.along == along]
        words = text.words[window.start : window.stop]
        axis = text.side.capitalize()
        names = {max(at - window.start, 0): name for at, name in text.documents if at < window.stop}
        runs.append(WordRun(words, tuple(cells), marked, axis, start=window.start, documents=names))
    tables = comparison.likeness if comparison else ()
    runs += [_likeness(panes, table) for table in tables if len(table.panes) > 2]
    return FigureLayout(tuple(heading), tuple(runs), choices.contrast, comparison)


def _cells(picture: Picture, heatmap: Heatmap, window: range) -> Cells:
    across, cut = heatmap.across, slice(window.start, window.stop)
    missing = len(picture.texts[heatmap.along].words) - heatmap.values.shape[1]
    values = np.pad(heatmap.values, ((0, 0), (0, missing)), constant_values=np.nan)[:, cut]
    rows = picture.texts[across].words if isinstance(across, int) else across
    kept = cut if across == heatmap.along else slice(None)
    return Cells(heatmap, rows[kept], values[kept])


def _stretch(tokens: Tokens, length: int) -> range:
    try:
        if isinstance(tokens, range | slice):
            chosen = range(length)[tokens.start : tokens.stop : tokens.step]
        else:
            start, stop = tokens
            chosen = range(length)[start:stop]
    except (TypeError, ValueError) as error:
        raise InputError("tokens is a stretch of the passage, such as range(10, 40).") from error
    if not chosen or chosen.step != 1:
        raise InputError(f"tokens must be an unbroken stretch of the passage's {length:,} tokens.")
    if len(chosen) > _MOST_TOKENS:
        raise InputError(f"A figure may show {_MOST_TOKENS:,} tokens at most.")
    return chosen


def _answers(panes: Sequence[Pane]) -> Iterator[str]:
    asked = None
    for pane in panes:
        reading = pane.reading
        if reading.question != asked:
            yield (asked := reading.question)
        is_model = pane.name == reading.model
        yield _says(pane.name if is_model else f"{pane.name}: {reading.model}", reading)
        if not reading.explained.is_same_answer(reading.candidates[0]):
            yield f"The answer being explained is {_quoted(reading.explained)}"
        if pane.check:
            yield pane.check.summary
        if lines := pane.edit_lines:
            yield "Edited: " + "; ".join(lines)
        if pane.unedited:
            yield _says("Before the edits it", pane.unedited)


def _groups(panes: Sequence[Pane], comparison: Comparison) -> Iterator[str]:
    yield panes[0].reading.question
    for was, group in zip([None, *comparison.groups], comparison.groups, strict=False):
        members = [panes[at] for at in group.panes]
        if was and was.is_changed != group.is_changed:
            yield f"After the change: {members[0].reading.question}"
        chances = (
            f"{pane.model_label} ({answer.probability:.2f})"
            if (answer := pane.reading.answer)
            else pane.model_label
            for pane in members
        )
        said = "No answer found" if group.text is None else f"“{group.text}”"
        if (answer := members[0].reading.answer) and answer.place:
            said += f" in {answer.place}"
        yield f"{said}: {', '.join(chances)}. {group.remark}"
        if members[0].check:
            yield members[0].check.summary
    if len(panes) > 1:
        yield comparison.agreement
    yield from comparison.left_out
    yield from (f"{table.subject}. {table.summary}" for table in comparison.likeness)


def _likeness(panes: Sequence[Pane], table: Likeness) -> WordRun:
    names, values = tuple(panes[at].label for at in table.panes), np.array(table.values, float)
    heatmap = Heatmap(
        when={},
        pane=table.panes[0],
        map="",
        kind="Likeness",
        label="",
        title=f"{table.subject}: the correlation of each pair",
        how_to_read="",
        place="below",
        along=0,
        across=names,
        values=floats(values),
        quantity="r",
        palette="diverging",
        scale=(-1, 1),
    )
    return WordRun(names, (Cells(heatmap, names, values),), axis="Model")


def _says(who: str, reading: Reading) -> str:
    says = "answers" if reading.answer else "finds no answer; its best guess is"
    says = "only guesses" if reading.is_overruled else says
    return f"{who} {says} {_quoted(reading.candidates[0])}"


def _quoted(span: Span) -> str:
    return f"“{span.text}” (p = {span.probability:.2f})" + f" in {span.place}" * bool(span.place)


def _rounds(reading: Reading, chosen: Span) -> Iterator[str]:
    for number, guess in enumerate(reading.rounds, 1):
        name = f"Round {number}, marked below" if guess is chosen else f"Round {number}"
        masked = ", ".join(f"“{reading.passage[start:end]}”" for start, end in guess.masked)
        facts = f"confidence {guess.confidence:.2f}" + (masked and f"; masked: {masked}")
        yield f"{name}: “{guess.text}” ({facts})"


def _shares(reading: Reading) -> Iterator[str]:
    if rows := reading.outputs.get("attention_shares"):
        means = {in_words(part): np.mean([row[part] for row in rows]) for part in rows[0]}
        parts = (f"{part} {percent(share)}" for part, share in means.items() if share)
        yield f"The answer's attention goes to: {', '.join(parts)}"


def _parse(reading: Reading) -> WordRun:
    ends = [end for arc in reading.arcs for end in (arc.head, arc.dependent)]
    first, relations = min(ends), {arc.dependent: arc.label for arc in reading.arcs}
    sentence = enumerate(reading.passage_tokens[first : max(ends) + 1], first)
    return WordRun(
        tuple(f"{relations.get(position, 'root')} · {token.text}" for position, token in sentence),
        cells=(),
        marked={at - first: _ANSWER_COLOUR for at in positions_of(reading, reading.explained)},
        axis="Parse of the answer’s sentence",
        arcs=tuple((arc.head - first, arc.dependent - first) for arc in reading.arcs),
    )
