"""Layouts as Matplotlib figures for print."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import matplotlib
import msgspec
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from ..errors import InputError
from ..support.jobs import raise_if_cancelled, report_piece
from .fonts import fonts_for, needs_font, spelt
from .layout import Cells, FigureLayout, WordRun
from .picture import PALETTES, Heatmap

WORDS_IN_LINE = 48
_LONGEST_LABEL, _POINTS, _FEWEST_POINTS = 22, 7.5, 4.0
# In inches.
_CELL, _LETTER, _LINE, _MAP_TITLE, _SCALE_ROOM, _NARROWEST = 0.14, 0.066, 0.18, 0.26, 0.9, 5.0
_SHORTEST_SCALE, _LONGEST_SCALE, _ARC_ROOM = 0.42, 2.0, 0.7
_DOTS_PER_INCH, _MOST_PIXELS, _MOST_CELLS = 200, 50e6, 600_000
_NO_FONT = "No installed font has the characters written as U+…: install one, or export an SVG."
# Matplotlib's settings and fonts are shared by all threads.
_MATPLOTLIB = threading.Lock()


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show a plain `Figure` only after pyplot has drawn one."""
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=min(110, self.dpi))
        return file.getvalue()


class _Drawn(Artist):
    """Draws nothing, but lets a job stop between one set of axes and the next."""

    def __init__(self, done: int, count: int) -> None:
        super().__init__()
        self.place = done, count

    def draw(self, renderer: object) -> None:
        report_piece("Drawing the figure", *self.place)


def draw_file(layout: FigureLayout, kind: str) -> bytes:
    return figure_bytes(partial(draw_figure, layout, spell_out_missing=kind != "svg"), kind)


def figure_bytes(draw: Callable[[], Figure], kind: str) -> bytes:
    """An SVG, PDF or PNG file."""
    file = io.BytesIO()
    # Text stays text, in the fonts that publishers accept.
    settings = matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42})
    with _MATPLOTLIB, settings, warnings.catch_warnings():
        # An SVG's viewer brings its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw()
        for done, axes in enumerate(figure.axes):
            axes.add_artist(_Drawn(done, len(figure.axes)))
        figure.savefig(file, format=kind)
    return file.getvalue()


def draw_figure(layout: FigureLayout, spell_out_missing: bool = True) -> Figure:
    """Lines of a fixed cell size, so that every label stays legible.

    With `spell_out_missing`, a character that no installed font has is named.
    """
    families, lacking = fonts_for(_all_text(layout))
    layout = _legible(layout, lacking if spell_out_missing else set())
    lines = [line for run in layout.runs for line in _wrap(run)]
    printed = [cells for line in lines for cells in line.cells]
    if sum(cells.values.size for cells in printed) > _MOST_CELLS:
        raise InputError(f"A figure may have {_MOST_CELLS:,} cells; choose fewer maps or tokens.")
    left = 0.25 + _LETTER * max(10, *(len(row) for cells in printed for row in cells.rows))
    widest = _CELL * max(len(line.words) for line in lines) + _SCALE_ROOM
    width = max(
        _NARROWEST, left + max(widest, *(_LETTER * len(each.heatmap.title) for each in printed))
    )
    heading = [part for line in layout.heading for part in textwrap.wrap(line, int(width / 0.075))]
    top = _LINE * (len(heading) + 1)
    height = top + sum(_MAP_TITLE + _room_for(cells) for cells in printed)
    height += sum(_room_for_words(line) + _ARC_ROOM * bool(line.arcs) for line in lines)
    dots = min(_DOTS_PER_INCH, math.sqrt(_MOST_PIXELS / (width * height)))
    figure = NotebookFigure(figsize=(width, height), dpi=dots)

    def place(x: float, y: float, across: float, down: float) -> Axes:
        return figure.add_axes((x / width, 1 - (y + down) / height, across / width, down / height))

    text = "\n".join(heading)
    figure.text(0.1 / width, 1 - 0.1 / height, text, va="top", size=9, parse_math=False)
    for line in lines:
        raise_if_cancelled()
        across = _CELL * len(line.words)
        if line.arcs:
            _draw_arcs(axes := place(left, top, across, _ARC_ROOM), line)
            top += _ARC_ROOM
        # The words are written at the bottom, and the strips belong next to them.
        for cells in sorted(line.cells, key=lambda c: (bool(c.heatmap.strips), c.heatmap.place)):
            top += _MAP_TITLE
            axes = place(left, top, across, _CELL * max(1.5, len(cells.rows)))
            scale = place(left + across + 0.1, top, 0.08, min(_room_for(cells), _LONGEST_SCALE))
            _draw_heatmap(axes, scale, cells, layout.contrast)
            _frame_answers(axes, cells.heatmap, line.start)
            _part_documents(axes, line)
            top += _room_for(cells)
        _label_words(axes, line)
        top += _room_for_words(line)
    _fall_back_on(families, figure)
    return figure


def draw_on(ax: Axes | Sequence[Axes], layout: FigureLayout) -> Figure:
    """Each map on axes of the caller's. A single set of axes is divided among all the maps."""
    families, lacking = fonts_for(_all_text(replace(layout, heading=())))
    layout = _legible(layout, lacking)
    maps = [(run, cells) for run in layout.runs for cells in run.cells]
    given = list(np.ravel(np.array(ax, dtype=object)))
    if len(given) not in (1, len(maps)) or not all(isinstance(each, Axes) for each in given):
        raise InputError("ax is a Matplotlib Axes, or a list with one for each map.")
    is_divided = len(given) < len(maps)
    places = _divide(given[0], [len(cells.rows) + 1 for _, cells in maps]) if is_divided else given
    for axes, (run, cells) in zip(places, maps, strict=True):
        _draw_heatmap(axes, axes.inset_axes((1.02, 0, 0.025, 1)), cells, layout.contrast)
        if not is_divided or cells is run.cells[-1]:
            _label_words(axes, run, advice=f"\n{_NO_FONT}" * needs_font(lacking))
        _part_documents(axes, run)
        _fall_back_on(families, axes)
    # Axes may belong to a subfigure, whose own `figure` is the whole.
    return given[0].figure.figure


def _divide(axes: Axes, heights: Sequence[int]) -> list[Axes]:
    axes.set_axis_off()
    gap = min(0.4 / len(heights), _MAP_TITLE / _inches(axes)[1])
    unit = (1 - gap * (len(heights) - 1)) / sum(heights)
    parts, top = [], 1.0
    for height in heights:
        parts.append(axes.inset_axes((0, top - height * unit, 1, height * unit)))
        top -= height * unit + gap
    return parts


def _wrap(run: WordRun) -> list[WordRun]:
    """Lines of even length."""
    size = math.ceil(len(run.words) / math.ceil(len(run.words) / WORDS_IN_LINE))
    return [
        WordRun(
            run.words[first : first + size],
            tuple(replace(s, values=s.values[:, first : first + size]) for s in run.cells),
            {position - first: colour for position, colour in run.marked.items()},
            run.axis,
            tuple((source - first, target - first) for source, target in run.arcs),
            run.start + first,
            {max(at - first, 0): name for at, name in run.documents.items() if at < first + size},
        )
        for first in range(0, len(run.words), size)
    ]


def _room_for(cells: Cells) -> float:
    return max(_SHORTEST_SCALE, _CELL * len(cells.rows))


def _room_for_words(line: WordRun) -> float:
    return 0.4 + _LETTER * max(map(len, line.words))


def _draw_heatmap(axes: Axes, scale: Axes, cells: Cells, contrast: float) -> None:
    (rows, columns), (across, down) = cells.values.shape, _inches(axes)
    low, high = cells.heatmap.scale
    grid = 0.3 if min(across / columns, down / rows) > _CELL / 3 else 0
    colours = _colours(cells.heatmap, contrast)
    mesh = axes.pcolormesh(cells.values, cmap=colours, vmin=low, vmax=high, ec="white", lw=grid)
    axes.set(xlim=(0, columns), ylim=(rows, 0), xticks=[])
    step, points = _fitting(rows, down)
    centres = np.arange(rows) + 0.5
    axes.set_yticks(centres[::step], cells.rows[::step], parse_math=False, size=points)
    axes.set_title(cells.heatmap.title, loc="left", size=_POINTS + 0.5, pad=5, parse_math=False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    bar = axes.figure.colorbar(mesh, cax=scale, ticks=[low, (low + high) / 2, high], format="%.2g")
    bar.set_label(cells.heatmap.quantity, size=_POINTS)
    scale.tick_params(length=0, labelsize=_POINTS)
    if bar.solids is not None:
        # Each rasterised bar would cost a PDF or SVG a bitmap as large as the whole figure.
        bar.solids.set(rasterized=False, edgecolor="face")


def _frame_answers(axes: Axes, heatmap: Heatmap, start: int) -> None:
    for row, (strip, name) in enumerate(zip(heatmap.strips, axes.get_yticklabels(), strict=False)):
        name.set(color=strip.colour)
        if width := strip.last + 1 - strip.first:
            corner = strip.first - start, row + 0.05
            axes.add_patch(Rectangle(corner, width, 0.9, fill=False, ec=strip.colour, lw=0.9))


def _part_documents(axes: Axes, line: WordRun) -> None:
    for position in filter(None, line.documents):
        axes.axvline(position, color="#1f2937", lw=0.9)


def _draw_arcs(axes: Axes, line: WordRun) -> None:
    widest = max(abs(target - source) for source, target in line.arcs)
    angles = np.linspace(0, math.pi, 40)
    for source, target in line.arcs:
        xs = 0.5 + source + (target - source) * (1 - np.cos(angles)) / 2
        ys = np.sin(angles) * math.sqrt(abs(target - source) / widest)
        axes.plot(xs, ys, color="#5b6472", lw=0.6, marker="v", ms=2.5, markevery=[-1])
    axes.set(xlim=(0, len(line.words)), ylim=(-0.05, 1.05), yticks=[])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def _colours(heatmap: Heatmap, contrast: float) -> LinearSegmentedColormap:
    colours, is_diverging = PALETTES["light"][heatmap.palette], heatmap.palette == "diverging"
    even = np.linspace(-1 if is_diverging else 0, 1, len(colours))
    places = np.sign(even) * np.abs(even) ** contrast
    stops = zip((places + 1) / 2 if is_diverging else places, colours, strict=True)
    return LinearSegmentedColormap.from_list("attention", list(stops), N=127)


def _label_words(axes: Axes, line: WordRun, advice: str = "") -> None:
    step, points = _fitting(len(line.words), _inches(axes)[0])
    positions = range(0, len(line.words), step)
    centres = [position + 0.5 for position in positions]
    axes.set_xticks(centres, line.words[::step], rotation=90, parse_math=False, size=points)
    names = "  |  ".join(line.documents.values())
    axes.set_xlabel((names or line.axis) + advice, size=_POINTS, parse_math=False)
    for position, label in zip(positions, axes.get_xticklabels(), strict=True):
        if position in line.marked:
            label.set(color=line.marked[position], weight="bold")


def _fitting(count: int, inches: float) -> tuple[int, float]:
    """Every how many labels are written, and at what size, so that none overlap."""
    points = 72 * inches / count / 1.2
    step = math.ceil(_FEWEST_POINTS / points)
    return step, min(_POINTS, points * step)


def _inches(axes: Axes) -> tuple[float, float]:
    box = axes.get_window_extent()
    return box.width / axes.figure.dpi, box.height / axes.figure.dpi


def _printable(text: str) -> str:
    # A control character would make an SVG unreadable. A joiner belongs to its emoji or word.
    kept = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)
    return " ".join(kept.split())


def _all_text(layout: FigureLayout) -> str:
    parts = list(layout.heading)
    for run in layout.runs:
        parts += *run.words, *run.documents.values()
        parts += (text for cells in run.cells for text in (cells.heatmap.title, *cells.rows))
    return _printable(" ".join(parts))


def _fall_back_on(families: Sequence[str], drawing: Artist) -> None:
    for text in drawing.findobj(Text) if families else ():
        text.set_fontfamily([*text.get_fontfamily(), *families])


class Lettering(NamedTuple):
    """Makes users' text fit for print. The characters in `spelt_out` have no font."""

    spelt_out: set[str]

    def line(self, text: str) -> str:
        return "".join(spelt(c) if c in self.spelt_out else c for c in _printable(text))

    def labels(self, words: Sequence[str]) -> tuple[str, ...]:
        return tuple(
            word if len(word) <= _LONGEST_LABEL else word[: _LONGEST_LABEL - 1] + "…"
            for word in map(self.line, words)
        )

    def heading(self, lines: Sequence[str]) -> tuple[str, ...]:
        return *map(self.line, lines), *([_NO_FONT] if needs_font(self.spelt_out) else [])


def _legible(layout: FigureLayout, spelt_out: set[str]) -> FigureLayout:
    if not layout.runs:
        raise InputError("This reading has no map to draw.")
    lettering = Lettering(spelt_out)
    line, labels = lettering.line, lettering.labels

    def cells(old: Cells) -> Cells:
        heatmap = msgspec.structs.replace(old.heatmap, title=line(old.heatmap.title))
        return Cells(heatmap, labels(old.rows), old.values)

    def run(old: WordRun) -> WordRun:
        names = {at: labels([name])[0] for at, name in old.documents.items()}
        drawn = tuple(map(cells, old.cells))
        return replace(old, words=labels(old.words), cells=drawn, documents=names)

    heading = lettering.heading(layout.heading)
    return replace(layout, heading=heading, runs=tuple(map(run, layout.runs)))
