"""What the Dataset tab shows: a report on a set of questions, and pages of its examples."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from qa_models import Reader, evaluate
from qa_models.data.files import QuestionFile
from qa_models.data.questions import Question
from qa_models.errors import InputError
from qa_models.evaluation.notices import merge_notices
from qa_models.evaluation.predictions import official_form
from qa_models.evaluation.report import report_data
from qa_models.evaluation.results import Results
from qa_models.evaluation.tables import Filter, example_row, examples_csv, select_rows
from qa_models.support import jobs, limits
from qa_models.support.devices import batch_scale
from qa_models.support.progress import Progress, no_progress

Data = dict[str, Any]
Readers = Mapping[str, Reader]
_ROWS_ON_A_PAGE, _PROBLEMS_SHOWN = 12, 500
_CHARACTERS_IN_TOKEN = 5


@dataclass
class Study:
    """A set of questions, and the results of each model that has read them so far.

    `stored` results have marks but no answers. With those, the `file` may be missing too.
    """

    file: QuestionFile | None
    stored: Results | None = None
    evaluations: dict[str, Results] = field(default_factory=dict)
    _last_report: tuple[tuple[str, ...], Data] | None = None

    def run(self, model: str, reader: Reader, progress: Progress) -> None:
        if model not in self.evaluations:
            self.evaluations[model] = _evaluate(self._text(), {model: reader}, progress)

    def overview(self, models: Sequence[str], colours: Mapping[str, str]) -> Data:
        """`pending` names the models that have yet to be run."""
        done = tuple(model for model in models if self._results_of(model) is not None)
        report = self._last_report
        if done and (report is None or report[0] != done):
            report = self._last_report = done, report_data(self._results(done), colours=colours)
        problems = [] if self.file is None else self.file.problems
        hidden = len(problems) - _PROBLEMS_SHOWN
        more = [f"And {hidden:,} more, which spanscope predict lists."] if hidden > 0 else []
        return {
            "report": report[1] if done and report else None,
            "models": done,
            "pending": [model for model in models if model not in done],
            "has_text": self.file is not None,
            "problem_count": len(problems),
            "problems": [*map(str, problems[:_PROBLEMS_SHOWN]), *more],
        }

    def page(self, readers: Readers, wanted: Mapping[str, Any], number: int) -> Data:
        rows = self._rows(readers, wanted)
        pages = max(1, -(-len(rows) // _ROWS_ON_A_PAGE))
        number = min(max(number, 0), pages - 1)
        shown = [] if self.file is None else rows[number * _ROWS_ON_A_PAGE :][:_ROWS_ON_A_PAGE]
        results, places = self._answered(readers, shown, no_progress)
        examples = [
            {"row": row, **example_row(results, place), **_to_open(results.questions[place])}
            for row, place in zip(shown, places, strict=True)
        ]
        return {"number": number, "pages": pages, "matches": len(rows), "rows": examples}

    def table(self, readers: Readers, wanted: Mapping[str, Any], progress: Progress) -> bytes:
        return examples_csv(*self._answered(readers, self._rows(readers, wanted), progress))

    def predictions(self, model: str, reader: Reader, progress: Progress) -> bytes:
        self.run(model, reader, progress)
        answers = official_form(self._text().questions, self.evaluations[model].predictions[model])
        return json.dumps(answers, indent=1).encode()

    def _text(self) -> QuestionFile:
        if self.file is None:
            raise InputError("The stored results come without text; fetch SQuAD dev first.")
        return self.file

    def _results_of(self, model: str) -> Results | None:
        if self.stored is not None and model in self.stored.marks:
            return self.stored
        return self.evaluations.get(model)

    def _results(self, models: Sequence[str]) -> Results:
        parts = {model: self._results_of(model) for model in models}
        found = {model: part for model, part in parts.items() if part is not None}
        if not found or len(found) < len(parts):
            raise InputError("These results are no longer on the server; reload the page.")
        run = {model: part for model, part in found.items() if part.predictions}
        first = next(iter(found.values()))
        return Results(
            first.name if self.stored is None else self.stored.name,
            first.traits,
            {model: part.marks[model] for model, part in found.items()},
            () if self.file is None else self.file.questions,
            {model: part.predictions[model] for model, part in run.items()},
            tuple(merge_notices({name: part.notices for name, part in run.items()})),
        )

    def _rows(self, readers: Readers, wanted: Mapping[str, Any]) -> list[int]:
        results = self._results(list(readers))
        chosen = Filter(**{each.name: str(wanted.get(each.name) or "") for each in fields(Filter)})
        rows = select_rows(results, replace(chosen, search="") if self.file is None else chosen)
        # A bar of scores counts only the questions that have a gold answer.
        scored = results.scored
        return [row for row in rows if scored[row]] if wanted.get("scored") else rows

    def _answered(
        self, readers: Readers, rows: Sequence[int], progress: Progress
    ) -> tuple[Results, Sequence[int]]:
        """Results that have these rows' answers, and the rows' places in them."""
        results = self._results(list(readers))
        if not rows or results.predictions.keys() == readers.keys():
            return results, rows
        part = replace(self._text(), questions=[results.questions[row] for row in rows])
        return _evaluate(part, readers, progress), range(len(rows))


def _evaluate(file: QuestionFile, readers: Readers, progress: Progress) -> Results:
    tokens = sum(len(each.passage) + len(each.question) for each in file) / _CHARACTERS_IN_TOKEN
    cost = tokens * sum(each.engine.cost_per_token for each in readers.values())
    limit = limits.FILE_COST * min(batch_scale(each.device) for each in readers.values())
    if cost > limit:
        raise InputError(
            f"This would take too long here: {' and '.join(readers)} would read {len(file):,} "
            f"questions, and the limit is {int(len(file) * limit / cost):,} of this "
            "length. Open fewer, choose a smaller model, or run spanscope evaluate."
        )
    jobs.expect(cost)
    return evaluate(file, readers, progress=progress)


def _to_open(question: Question) -> Data:
    """What Read and Compare need of a row, besides its question."""
    gold = question.answers[0] if question.answers else None
    # The viewer marks an answer only if the passage has it at that place.
    expected = {"text": gold and gold.text, "start": (gold and gold.start) or 0}
    return {"passage": question.passage, "expected": None if question.answers is None else expected}
