"""A whole attention as a Matplotlib figure for print."""

import textwrap
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.text import Text

from .drawing import Lettering, NotebookFigure, figure_bytes
from .fonts import fonts_for
from .picture import PALETTES
from .square import SquareChoice, SquareHead, SquareOverview, cells_of

_COLOURS = LinearSegmentedColormap.from_list("above", PALETTES["light"]["above"])
# In inches.
_CELL, _MARGIN, _WIDEST, _THUMBNAIL = 0.13, 2.6, 13, 0.95


def square_figure(
    overview: SquareOverview,
    head: SquareHead | None,
    choice: SquareChoice,
    heading: Sequence[str],
    spell_out_missing: bool = True,
) -> Figure:
    """Of one head, or else of all in small."""
    pieces = [*overview.rows.labels, *overview.columns.labels] if head else []
    families, lacking = fonts_for("".join([*heading, *pieces]))
    lettering = Lettering(lacking if spell_out_missing else set())
    if head is None:
        figure = _all_heads(overview, choice)
    else:
        figure = _one_head(overview, head, choice, lettering)
    width = int(12 * figure.get_figwidth())
    lines = (part for line in lettering.heading(heading) for part in textwrap.wrap(line, width))
    figure.suptitle("\n".join(lines), size=9, x=0.01, ha="left", parse_math=False)
    for text in figure.findobj(Text):
        text.set_fontfamily([*text.get_fontfamily(), *families])
    return figure


def square_bytes(
    overview: SquareOverview,
    head: SquareHead | None,
    choice: SquareChoice,
    heading: Sequence[str],
    kind: str,
) -> bytes:
    return figure_bytes(lambda: square_figure(overview, head, choice, heading, kind != "svg"), kind)


def _one_head(
    overview: SquareOverview, head: SquareHead, choice: SquareChoice, lettering: Lettering
) -> Figure:
    rows, columns, values, top = cells_of(overview, head, choice)
    cell = min(_CELL, _WIDEST / max(values.shape))
    height, width = (max(4.5, _MARGIN + cell * count) for count in values.shape)
    figure = NotebookFigure(figsize=(width, height), dpi=200, layout="constrained")
    axes = figure.add_subplot()
    image = axes.imshow(values, cmap=_COLOURS, vmin=0, vmax=top, interpolation="none")
    figure.colorbar(image, shrink=0.4, extend="max" if choice.without_sinks else "neither")
    step = int(np.ceil(0.07 / cell))
    for axis, labels, pieces, divide in (
        (axes.yaxis, rows, overview.rows, axes.axhline),
        (axes.xaxis, columns, overview.columns, axes.axvline),
    ):
        shown = lettering.labels(labels[::step])
        size = min(7.5, 62 * cell * step)
        axis.set_ticks(range(0, len(labels), step), shown, size=size, parse_math=False)
        parts = [pieces.parts[at] for at, _ in pieces.words] if choice.words else pieces.parts
        runs = [(part, len([*run])) for part, run in groupby(parts)]
        for edge in np.cumsum([count for _, count in runs[:-1]]):
            divide(edge - 0.5, color="#94a3b8", linewidth=0.4)
        texts = " · ".join(part for part, _ in groupby(p for p in parts if p != "special"))
        axis.set_label_text(f"{'Looks' if axis is axes.yaxis else 'Looked at'}: {texts}", size=8)
    axes.tick_params(length=0)
    axes.tick_params(axis="x", labelrotation=90)
    return figure


def _all_heads(overview: SquareOverview, choice: SquareChoice) -> Figure:
    """In one set of axes, as hundreds would take many seconds."""
    down, across = (max(getattr(h, part) for h in overview.heads) for part in ("layer", "head"))
    pictures = np.frombuffer(overview.thumbnails, np.uint8).reshape(-1, 2, *overview.thumbnail_size)
    size = 1 + _THUMBNAIL * max(across, 4), 1.4 + _THUMBNAIL * down
    figure = NotebookFigure(figsize=size, dpi=150, layout="constrained")
    axes = figure.add_subplot()
    for head, picture in zip(overview.heads, pictures[:, int(choice.without_sinks)], strict=True):
        place = head.head - 0.38, head.head + 0.38, head.layer + 0.28, head.layer - 0.48
        axes.imshow(picture, cmap=_COLOURS, vmin=0, vmax=255, extent=place, interpolation="none")
        words = ", ".join(head.names).replace("_", " ")
        axes.text(head.head, head.layer + 0.3, words, size=5.5, ha="center", va="top")
    axes.set(xlim=(0.5, across + 0.5), ylim=(down + 0.5, 0.5), xlabel="Head", ylabel="Layer")
    axes.set(xticks=range(1, across + 1), yticks=range(1, down + 1), frame_on=False)
    axes.tick_params(length=0)
    return figure
