"""The colours of models in every chart, and what the line charts for print share."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# First Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800"),
    *("#8f5bd9", "#c2185b", "#9c6b4f", "#3fb8af", "#6a8f1f", "#f08a7a", "#5c6bc0", "#888888"),
)
GREY = "#8795a8"


def colours_of(models: Sequence[str]) -> dict[str, str]:
    return dict(zip(models, cycle(_COLOURS)))


def chart_axes(across: str, *upright: str) -> tuple["Figure", list["Axes"]]:
    """A panel for each of the `upright` labels."""
    from .drawing import NotebookFigure

    figure = NotebookFigure(figsize=(2.5 + 2.5 * len(upright), 3.6), dpi=200, layout="constrained")
    [panels] = figure.subplots(1, len(upright), squeeze=False)
    for axes, label in zip(panels, upright, strict=True):
        axes.set(xlabel=across, ylabel=label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
        axes.locator_params("x", nbins=5)
    return figure, list(panels)


def with_legend(figure: "Figure") -> "Figure":
    legend = figure.legend(
        loc="outside lower center", ncols=len(figure.axes), fontsize=9, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
