"""What the Dataset tab shows: a report, and pages of the table of examples."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from qa_models.data.files import QuestionFile
from qa_models.errors import InputError
from qa_models.evaluation.predictions import Prediction, official_form, predict
from qa_models.evaluation.results import Results, mark_predictions, stored_dev_results
from qa_models.evaluation.tables import Filter, example_row, examples_csv, select_rows
from qa_models.explain.probe import Progress
from qa_models.figures.report import report_data

from .bridge import Data, file_data
from .shelf import Shelf

_ROWS_ON_A_PAGE, _PROBLEMS_SHOWN, _QUESTIONS_BETWEEN_REPORTS = 12, 500, 64


@dataclass(frozen=True)
class Study:
    """`charted` differs from `listed` for the stored dev results, which come without text."""

    charted: Results
    listed: Results
    notices: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()

    def overview(self) -> Data:
        hidden = len(self.problems) - _PROBLEMS_SHOWN
        more = [f"And {hidden:,} more, which spanscope predict lists."] if hidden > 0 else []
        return {
            "report": report_data(self.charted),
            "notices": self.notices,
            "problem_count": len(self.problems),
            "problems": [*self.problems[:_PROBLEMS_SHOWN], *more],
            "listing": self.listed.name,
            "models": list(self.listed.marks),
            "page": self.page({}),
        }

    def page(self, request: Data) -> Data:
        rows = select_rows(self.listed, _filter(request))
        pages = max(1, -(-len(rows) // _ROWS_ON_A_PAGE))
        wanted = request.get("page")
        number = min(max(wanted, 0), pages - 1) if isinstance(wanted, int) else 0
        shown = rows[number * _ROWS_ON_A_PAGE :][:_ROWS_ON_A_PAGE]
        examples = [{"row": row, **example_row(self.listed, row)} for row in shown]
        return {"number": number, "pages": pages, "matches": len(rows), "rows": examples}

    def download(self, request: Data) -> Data:
        """One model's predictions if the request names one, or else the rows that match."""
        model = request.get("predictions")
        if isinstance(model, str) and model in self.listed.predictions:
            answers = official_form(self.listed.questions, self.listed.predictions[model])
            return file_data(f"predictions-{model}.json", json.dumps(answers, indent=1).encode())
        rows = select_rows(self.listed, _filter(request))
        return file_data("examples.csv", examples_csv(self.listed, rows))


def _filter(request: Data) -> Filter:
    return Filter(**{each.name: str(request.get(each.name) or "") for each in fields(Filter)})


def study_file(
    shelf: Shelf, file: QuestionFile, models: Sequence[str], progress: Progress
) -> Study:
    if not models:
        raise InputError("Choose at least one model.")
    predictions: dict[str, list[Prediction]] = {model: [] for model in models}
    total = len(file.questions)
    for earlier, (model, answers) in enumerate(predictions.items()):
        coming = predict(shelf.reader(model), file.questions)
        for done in range(total):
            if done % _QUESTIONS_BETWEEN_REPORTS == 0:
                share = (earlier + done / total) / len(predictions)
                progress(f"{model}: {done:,} of {total:,} questions", share)
            answers.append(next(coming))
    progress("Scoring", 1)
    results = mark_predictions(file.name, file.questions, predictions)
    return Study(results, results, problems=tuple(map(str, file.problems)))


def with_stored_dev(examples: Study) -> Study:
    stored = stored_dev_results()
    marks = {model: stored.marks[model] for model in examples.listed.marks if model in stored.marks}
    notices = [
        "The charts show stored results. The table lists the bundled examples; "
        "fetch SQuAD dev to list its own questions."
    ]
    if missing := [model for model in examples.listed.marks if model not in marks]:
        notices.append(f"No dev results are stored for {', '.join(missing)}: fetch dev to run it.")
    if not marks:
        return replace(examples, notices=tuple(notices[1:]))
    return Study(replace(stored, marks=marks), examples.listed, tuple(notices))
