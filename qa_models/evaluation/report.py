"""A dataset's figures and tables, for the page and as files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..figures.charts import colours_of
from ..figures.standalone import standalone_page
from .predictions import predictions_file
from .report_folder import PAGE, PAGE_MODULE, fill_folder, predictions_name
from .results import Results
from .slices import SLICINGS
from .summary import summarise
from .tables import examples_csv, slices_csv


def report_data(results: Results) -> dict[str, Any]:
    """What `report_view.js` draws."""
    return {
        "summary": summarise(results),
        "titles": {trait: slicing.title for trait, slicing in SLICINGS.items()},
        "colours": colours_of(list(results.marks)),
    }


def write_report(results: Results, folder: Path, sources: Sequence[Path]) -> dict[str, str]:
    """Returns the name that each file got. `sources` were read, and must not be replaced."""
    report = report_data(results)
    files = {
        PAGE: standalone_page("SpanScope report", PAGE_MODULE, report).encode(),
        "summary.json": json.dumps(report["summary"], indent=1).encode(),
        "slices.csv": slices_csv(report["summary"]),
        "examples.csv": examples_csv(results, range(len(results))),
    }
    for number, predictions in enumerate(results.predictions.values(), start=1):
        files[predictions_name(number)] = predictions_file(results.questions, predictions)
    return fill_folder(folder, files, sources)
