"""What is on show as a record of numbers, as a printed file, or as a notebook's still output."""

import base64
import html
from collections.abc import Sequence
from typing import Any

from ..attention.maps import finite_or_none
from ..reading import Reading
from ..support.wording import percent
from .layout import FigureLayout, layout_of
from .pane import Pane
from .picture import Choices


def record_of(panes: Sequence[Pane], choices: Choices) -> dict[str, Any]:
    """One reading is the whole record, as in `Reading.to_dict`; several are listed by name."""
    record = panes[0].reading.to_dict()
    if len(panes) > 1 or choices.is_comparison:
        record = {"readings": {pane.name: pane.reading.to_dict() for pane in panes}}
    if panes[0].unedited:
        record["before"] = panes[0].unedited.to_dict()
    layout = layout_of(panes, choices)
    if comparison := layout.comparison:
        record["agreement"] = comparison.agreement
        record["left_out"] = comparison.left_out
        record["groups"] = [[panes[at].name for at in each.panes] for each in comparison.groups]
        record["likeness"] = {
            each.subject: {"names": [panes[at].name for at in each.panes], "values": each.values}
            for each in comparison.likeness
        }
    record["shown"] = [
        {
            "title": cells.heatmap.title,
            "rows": cells.rows,
            "columns": run.words,
            "values": finite_or_none(cells.values),
            "scale": cells.heatmap.scale,
        }
        for run in layout.runs
        for cells in run.cells
        if cells.heatmap.quantity != "r"
    ]
    return record


def printed(layout: FigureLayout, kind: str) -> bytes:
    from .drawing import draw_file  # Matplotlib is slow to import, and most runs never print.

    return draw_file(layout, kind)


def notebook_html(reading: Reading, layout: FigureLayout) -> str:
    """Without scripts, so that it is small and shows in any notebook viewer."""
    best, passage = reading.candidates[0], reading.passage
    parts = passage[: best.start], best.text, passage[best.end :]
    before, marked, after = map(html.escape, (passage, "", "") if best.start is None else parts)
    said = *([reading.check.summary] if reading.check else ()), *reading.notices
    notices = "".join(f"<p><em>{html.escape(line)}</em></p>" for line in said)
    figure = ""
    if layout.runs:
        picture = base64.b64encode(printed(layout, "png")).decode()
        figure = f'<img alt="Attention heatmaps" width="760" src="data:image/png;base64,{picture}">'
    found = (
        html.escape(percent(best.probability))
        if reading.answer
        else "no answer found; the best guess"
    )
    if best.start is None:
        found = f"“{html.escape(best.text)}”, {found}"
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><strong>{html.escape(reading.question)}</strong> ({found})</p>"
        '<p style="white-space: pre-wrap; max-height: 20em; overflow-y: auto">'
        f"{before}<mark>{marked}</mark>{after}</p>{notices}{figure}</div>"
    )
