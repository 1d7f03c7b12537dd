"""An audit as one figure: a row for each model and map, and a panel for each question."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..attention.maps import in_words
from ..errors import InputError
from ..figures.drawing import NotebookFigure
from .trials import TRIALS

# Okabe and Ito's colours, each with a shape of its own for print in grey.
_STYLES = ("#0072b2", "o"), ("#e69f00", "s"), ("#009e73", "^")
# In inches.
_ROW, _MARGINS, _PANEL, _LABELS = 0.55, 1.5, 2.5, 2.2


class _Panel(NamedTuple):
    title: str
    unit: str
    series: Mapping[str, str]
    """Each measure's name in the legend."""


def audit_figure(models: Mapping[str, Mapping[str, Any]], baselines: Mapping[str, str]) -> Figure:
    """`models` has the figures of each one's directions."""
    labels, rows = [], []
    for model, directions in models.items():
        for direction, figures in directions.items():
            note = figures.get("caveat") if figures["used_by_model"] else "derived"
            labels.append("\n".join([model, in_words(direction), *[f"({note})"] * bool(note)]))
            rows.append(figures)
    panels = [each for each in _panels(baselines) if any(each.series.keys() & row for row in rows)]
    if not panels:
        raise InputError("This audit measured no attention, so there is nothing to draw.")
    size = _LABELS + _PANEL * len(panels), _MARGINS + _ROW * len(rows)
    figure = NotebookFigure(figsize=size, dpi=200, layout="constrained")
    [all_axes] = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    for axes, panel in zip(all_axes, panels, strict=True):
        _draw(axes, panel, rows)
    all_axes[0].set_yticks(range(len(rows)), labels, parse_math=False)
    all_axes[0].set_ylim(len(rows) - 0.5, -0.5)
    return figure


def _panels(baselines: Mapping[str, str]) -> list[_Panel]:
    def evidence(part: str) -> dict[str, str]:
        names = {"evidence": "the map", **baselines}
        return {f"{whose}_{part}": name for whose, name in names.items()}

    findings = {
        "needed": "needed",
        "points": "points at what matters",
        "guess_points": "a model-free guess does",
    }
    return [
        _Panel("Without the map", "Change in F1", {f"f1_{test}_change": test for test in TRIALS}),
        _Panel("Verdicts", "% of questions", findings),
        _Panel("On the gold sentence", "% of the weight", evidence("share")),
        _Panel("Gold sentence first", "% of questions", evidence("first")),
    ]


def _draw(axes: Axes, panel: _Panel, rows: Sequence[Mapping[str, Any]]) -> None:
    for place, (measure, name) in enumerate(panel.series.items()):
        found = {number: row[measure] for number, row in enumerate(rows) if measure in row}
        mean, low, high = (
            np.array([each[part] for each in found.values()]) for part in ("mean", "low", "high")
        )
        heights = np.array([*found]) + 0.22 * (place - 1)
        colour, shape = _STYLES[place]
        reach = np.abs([mean - low, high - mean])
        axes.errorbar(mean, heights, xerr=reach, fmt=shape, color=colour, markersize=4, label=name)
    for number in range(1, len(rows), 2):
        axes.axhspan(number - 0.5, number + 0.5, color="0.95", zorder=0)
    if panel.unit.startswith("%"):
        axes.set_xlim(-4, 104)
    else:
        axes.axvline(0, color="0.6", linewidth=0.8, zorder=1)
    axes.set_title(panel.title, size=10)
    axes.set_xlabel(f"{panel.unit}, with 95% intervals", size=8)
    axes.tick_params(labelsize=8, left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    below = -0.45 / (_ROW * len(rows))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, below), fontsize=8, frameon=False)
