"""A reading as a file to take away, or as a notebook's output."""

import base64
import html
import json

from ..errors import InputError
from ..reading import Reading
from .reading_picture import reading_picture
from .view_data import reading_data
from .viewer import standalone_page

EXPORT_FORMATS = ("svg", "pdf", "png", "html", "json")


def export_bytes(reading: Reading, kind: str) -> bytes:
    if kind not in EXPORT_FORMATS:
        raise InputError(f"An export must end in .{', .'.join(EXPORT_FORMATS)}.")
    if kind == "json":
        return json.dumps(reading.to_dict(), ensure_ascii=False).encode()
    if kind == "html":
        data = {"reading": reading_data(reading)}
        return standalone_page(f"SpanScope: {reading.model}", "ReadingView", data).encode()
    return _figure_bytes(reading, kind)


def _figure_bytes(reading: Reading, kind: str) -> bytes:
    from .paper import picture_bytes  # Matplotlib is slow to import, and most runs never print.

    return picture_bytes(reading_picture(reading), kind)


def notebook_html(reading: Reading) -> str:
    """Without scripts, so that it is small and shows in any notebook viewer."""
    best, passage = reading.candidates[0], reading.passage
    before, marked, after = map(
        html.escape, (passage[: best.start], best.text, passage[best.end :])
    )
    notices = "".join(f"<p><em>{html.escape(notice)}</em></p>" for notice in reading.notices)
    figure = ""
    if reading.attention:
        picture = base64.b64encode(_figure_bytes(reading, "png")).decode()
        figure = f'<img alt="Attention heatmaps" width="760" src="data:image/png;base64,{picture}">'
    found = f"{best.probability:.0%}" if reading.answer else "no answer found; the best guess"
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><strong>{html.escape(reading.question)}</strong> ({found})</p>"
        '<p style="white-space: pre-wrap; max-height: 20em; overflow-y: auto">'
        f"{before}<mark>{marked}</mark>{after}</p>{notices}{figure}</div>"
    )
