"""What a figure for print costs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from qa_models.data.files import read_questions

from .timing import Figure, at_most, cost_of, spanscope, typical


def figures(dev: Path) -> Iterator[Figure]:
    """The passage fills the figure's four lines, and the map has a row for each question word."""
    [example] = typical(read_questions(dev).questions)
    passage = f"{example.passage} {example.passage}"
    asking = "ask", "--model", "match-lstm-cb", "--passage", passage, "--question", example.question
    with tempfile.TemporaryDirectory() as folder:
        png, pdf = (
            cost_of(spanscope(*asking, "--export", Path(folder, f"figure.{kind}")))[1]
            for kind in ("png", "pdf")
        )
    detail = f"{pdf:.0f} MB against {png:.0f}"
    yield at_most("Peak memory of a PDF export, against a PNG's", pdf / png, 1.5, detail)
