"""A dataset's figures and tables, for the page and as files."""

from pathlib import Path
from typing import Any

from ..evaluation.predictions import official_form
from ..evaluation.results import Results
from ..evaluation.summary import summarise
from ..evaluation.tables import examples_csv, slices_csv
from ..storage import write_atomically, write_json
from .dataset_charts import dataset_charts
from .viewer import standalone_page


def report_data(results: Results) -> dict[str, Any]:
    summary = summarise(results)
    return {"summary": summary, "charts": dataset_charts(summary)}


def write_report(results: Results, folder: Path) -> None:
    report = report_data(results)
    folder.mkdir(parents=True, exist_ok=True)
    page = standalone_page("SpanScope report", "ReportView", report)
    write_atomically(folder / "report.html", page.encode())
    write_json(folder / "summary.json", report["summary"])
    write_atomically(folder / "slices.csv", slices_csv(report["summary"]))
    write_atomically(folder / "examples.csv", examples_csv(results, range(len(results))))
    for number, predictions in enumerate(results.predictions.values(), start=1):
        name = "predictions.json" if number == 1 else f"predictions-{number}.json"
        write_json(folder / name, official_form(results.questions, predictions))
