"""A reading as a Matplotlib figure for print."""

import math
import textwrap
from collections.abc import Callable

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..attention.maps import CONTEXT_TO_QUESTION, DIRECTIONS, AttentionMap
from ..reading import Reading
from ..text.tokens import tokens_within
from .view_data import along_passage

_MOST_TOKENS_IN_STRIP, _MOST_STRIPS, _LONGEST_LABEL = 48, 4, 22
_POINTS, _ANSWER_COLOUR = 7.5, "#b45309"
# In inches.
_CELL, _LETTER, _LINE, _MAP_TITLE, _SCALE_ROOM, _NARROWEST = 0.14, 0.066, 0.18, 0.26, 0.85, 5.0


def paper_figure(reading: Reading, spell_out_missing: bool = True) -> Figure:
    """Both directions in strips of fixed cell size, so that every label stays legible.

    With `spell_out_missing`, a character that the font lacks is written as its code point.
    """
    legible = _spell_out_missing if spell_out_missing else str
    best = reading.candidates[0]
    answer = tokens_within(reading.passage_tokens, best.start, best.end)
    strips = _strips(len(reading.passage_tokens), answer)
    passage, question = (
        [_shorten(legible(token.text)) for token in tokens]
        for tokens in (reading.passage_tokens, reading.question_tokens)
    )
    maps = [reading.map(direction) for direction in DIRECTIONS]
    heights = [_CELL * (1.5 if found.pooled else len(question)) for found in maps]
    left = 0.4 + _LETTER * max(10, *map(len, question))
    width = max(_NARROWEST, left + _CELL * len(strips[0]) + _SCALE_ROOM)
    heading = _heading(reading, strips, legible, letters=int(width / 0.075))
    label_rooms = [0.4 + _LETTER * max(len(passage[i]) for i in strip) for strip in strips]
    top = _LINE * (len(heading) + 1)
    height = top + len(strips) * (sum(heights) + 2 * _MAP_TITLE) + sum(label_rooms)
    figure = Figure(figsize=(width, height), dpi=200)

    def place(x: float, y: float, across: float, down: float) -> Axes:
        return figure.add_axes((x / width, 1 - (y + down) / height, across / width, down / height))

    text = "\n".join(heading)
    figure.text(0.1 / width, 1 - 0.1 / height, text, va="top", size=9, parse_math=False)
    for strip, label_room in zip(strips, label_rooms, strict=True):
        for found, map_height in zip(maps, heights, strict=True):
            top += _MAP_TITLE
            axes = place(left, top, _CELL * len(strip), map_height)
            scale = place(left + _CELL * len(strip) + 0.1, top, 0.08, max(map_height, 0.5))
            _draw_map(axes, scale, found, strip, question)
            top += map_height
        _label_passage(axes, strip, passage, answer)
        top += label_room
    return figure


def _strips(length: int, answer: range) -> list[range]:
    shown = min(length, _MOST_TOKENS_IN_STRIP * _MOST_STRIPS)
    first = max(0, min(length - shown, answer.start - shown // 2))
    size = math.ceil(shown / math.ceil(shown / _MOST_TOKENS_IN_STRIP))
    return [range(i, min(i + size, first + shown)) for i in range(first, first + shown, size)]


def _heading(
    reading: Reading, strips: list[range], legible: Callable[[str], str], letters: int
) -> list[str]:
    best, tokens = reading.candidates[0], (reading.passage_tokens, reading.question_tokens)
    says = "answers" if reading.answer else "finds no answer; its best guess is"
    lines = [reading.question, f"{reading.model} {says} “{best.text}” (p = {best.probability:.2f})"]
    if reading.edits:
        lines.append("Edited: " + "; ".join(edit.describe(*tokens) for edit in reading.edits))
    if sum(map(len, strips)) < len(tokens[0]):
        lines.append(f"Tokens {strips[0].start + 1} to {strips[-1].stop} of {len(tokens[0]):,}")
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    plain = (legible(" ".join(line.split())) for line in printable)
    return [part for line in plain for part in textwrap.wrap(line, letters)]


def _draw_map(
    axes: Axes, scale: Axes, found: AttentionMap, strip: range, question: list[str]
) -> None:
    weights = along_passage(found.direction, found.weights)
    cells = weights[:, strip.start : strip.stop]
    mesh = axes.pcolormesh(cells, cmap="Blues", vmin=0, vmax=weights.max(), ec="white", lw=0.3)
    axes.invert_yaxis()
    labels = ["all words"] if found.pooled else question
    axes.set_yticks([row + 0.5 for row in range(len(labels))], labels, parse_math=False)
    axes.set_xticks([])
    axes.set_ylabel("" if found.pooled else "Question", size=_POINTS)
    sums = "columns sum" if found.direction == CONTEXT_TO_QUESTION else "rows sum"
    usage = "used" if found.used_by_model else "derived"
    title = f"{found.direction.replace('_', '-').capitalize()} ({usage}; {sums} to 1)"
    axes.set_title(title, loc="left", size=_POINTS + 0.5, pad=3)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(mesh, cax=scale).set_label("weight", size=_POINTS)
    for each in (axes, scale):
        each.tick_params(length=0, labelsize=_POINTS)


def _label_passage(axes: Axes, strip: range, passage: list[str], answer: range) -> None:
    centres = [column + 0.5 for column in range(len(strip))]
    axes.set_xticks(centres, [passage[i] for i in strip], rotation=90, parse_math=False)
    axes.set_xlabel("Passage", size=_POINTS)
    for position, label in zip(strip, axes.get_xticklabels(), strict=True):
        if position in answer:
            label.set(color=_ANSWER_COLOUR, weight="bold")


def _shorten(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _spell_out_missing(text: str) -> str:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return "".join(c if font.get_char_index(ord(c)) else f"U+{ord(c):04X}" for c in text)
