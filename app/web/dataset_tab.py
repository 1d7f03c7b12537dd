"""The Dataset tab: models judged over a whole file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import gradio as gr

from qa_models.data.download import download
from qa_models.data.examples import bundled_examples
from qa_models.data.files import QuestionFile, read_questions
from qa_models.data.questions import Question
from qa_models.errors import InputError
from qa_models.explain.probe import Progress, no_progress

from .bridge import SLOW, Data, channel, listen, message, reply, sent, view, with_progress
from .dataset_data import Study, study_file, with_stored_dev
from .inquiry import Inquiry
from .shelf import Shelf
from .uploads import consume

_STORED, _EXAMPLES, _FILE = "SQuAD dev, stored results", "Bundled examples", "Your file"
_EXAMPLES_NAME = "Bundled examples, with model-labelled answers"
Updates = Iterator[tuple[Any, Any, Any]]
"""Of the source, the view and the status line."""


@dataclass
class Desk:
    """One visitor's file and latest study, in memory only."""

    file: QuestionFile | None = None
    study: Study | None = None
    run: object = None


class DatasetTab:
    def __init__(self, shelf: Shelf, downloads: gr.HTML) -> None:
        self.shelf = shelf
        self.desk = gr.State(Desk())
        with gr.Row():
            self.source = gr.Radio(
                [_STORED, _EXAMPLES, _FILE],
                value=_STORED,
                label="Questions",
                min_width=320,
                scale=4,
            )
            self.models = gr.CheckboxGroup(
                shelf.names,
                value=shelf.first_choices,
                label="Models",
                elem_id="dataset-models",
                min_width=320,
                scale=5,
            )
        with gr.Row():
            upload = gr.UploadButton(
                "Open a file: SQuAD JSON, JSON Lines, CSV or TSV", size="md", scale=2
            )
            fetch = gr.Button("Fetch SQuAD dev", size="md")
            run = gr.Button("Run", variant="primary", size="md")
            cancel = gr.Button("Cancel", size="md")
        self.opening = self._study(Desk(), _STORED, shelf.first_choices, no_progress)
        self.view = view(
            "DatasetView", message(self.opening.overview()), ["browse", "save", "open_row"]
        )
        status, page = channel("dataset-status"), channel("dataset-page")

        settings = [self.desk, self.source, self.models]
        outputs = [self.source, self.view, status]
        # Whole files have a queue to themselves, so that not even a verdict waits for one.
        queue = {"concurrency_id": "datasets", "concurrency_limit": 2}
        listen([run.click], self._run, settings, outputs, **queue)
        listen([upload.upload], self._open, [self.desk, upload, self.models], outputs, **queue)
        listen([fetch.click], self._fetch, [self.desk, self.models], outputs, **queue)
        changes = [self.source.select, self.models.input]
        listen(changes, self._preview, settings, outputs, **SLOW)
        listen([cancel.click], self._cancel, [self.desk], [status])
        listen([self.view.browse], self._browse, [self.desk], [page])
        listen([self.view.save], self._save, [self.desk], [downloads], trigger_mode="multiple")

    def chosen_row(self, desk: Desk, request: Data) -> tuple[Inquiry, Question]:
        listed = self._study_on_show(desk, request).listed
        if request.get("row") not in range(len(listed)):
            raise InputError("The table has no such row.")
        question = listed.questions[int(request["row"])]
        models = sorted(listed.marks, key=lambda model: model != request.get("model"))
        return Inquiry(
            question.passage, question.question, tuple(models), str(request.get("tab"))
        ), question

    def _study_on_show(self, desk: Desk, request: Data) -> Study:
        """A restart, or a crowd of later visitors, can empty a desk whose page is still open."""
        study = desk.study or self.opening
        if request.get("listing") != study.listed.name:
            raise InputError("These results are no longer on the server; open the file again.")
        return study

    def _study(self, desk: Desk, source: str, models: Sequence[str], progress: Progress) -> Study:
        file = desk.file if source == _FILE else replace(bundled_examples(), name=_EXAMPLES_NAME)
        if file is None:
            raise InputError("Open a file of questions first, or fetch SQuAD dev.")
        study = study_file(self.shelf, file, models, progress)
        return with_stored_dev(study) if source == _STORED else study

    def _run(self, desk: Desk, source: str, models: Sequence[str]) -> Updates:
        yield from self._follow(desk, source, models, lambda progress: None)

    def _open(self, desk: Desk, upload: str, models: Sequence[str]) -> Updates:
        def load(progress: Progress) -> None:
            desk.file = consume(upload, read_questions)

        yield from self._follow(desk, _FILE, models, load)

    def _fetch(self, desk: Desk, models: Sequence[str]) -> Updates:
        def load(progress: Progress) -> None:
            progress("Fetching SQuAD dev", 0)
            desk.file = read_questions(download("dev-v1.1", _DownloadBar(progress)))

        yield from self._follow(desk, _FILE, models, load)

    def _follow(
        self, desk: Desk, source: str, models: Sequence[str], load: Callable[[Progress], None]
    ) -> Updates:
        """Load and study a source, until it is done, cancelled, or overtaken by a later run."""

        def work(progress: Progress) -> Data:
            load(progress)
            return {"study": self._study(desk, source, models, progress)}

        this_run = desk.run = object()
        yield source, gr.skip(), message({"progress": {"stage": "Starting", "share": 0}})
        for update in with_progress(work):
            if desk.run is not this_run:
                break
            if "study" in update:
                study = desk.study = update["study"]
                yield gr.skip(), message(study.overview()), message({})
            else:
                yield gr.skip(), gr.skip(), message(update)
        else:
            return
        # Gradio sends a stream's last update again when it ends, so this must be the last.
        yield gr.skip(), gr.skip(), gr.skip()

    def _preview(self, desk: Desk, source: str, models: Sequence[str]) -> Updates:
        """The bundled sources are quick enough to redraw at every change; a file waits for Run."""
        if source == _FILE and desk.file:
            yield gr.skip(), gr.skip(), message({"note": f"Press Run to read {desk.file.name}."})
        else:
            yield from self._run(desk, source, models)

    def _cancel(self, desk: Desk) -> str:
        desk.run = None
        return message({"note": "Cancelled. The results below are unchanged."})

    def _browse(self, desk: Desk, event: gr.EventData) -> str:
        return reply(lambda: self._study_on_show(desk, sent(event)).page(sent(event)))

    def _save(self, desk: Desk, event: gr.EventData) -> str:
        return reply(lambda: self._study_on_show(desk, sent(event)).download(sent(event)))


@dataclass
class _DownloadBar:
    """The part of tqdm's interface that pooch uses."""

    progress: Progress
    total: int = 0
    received: int = 0

    def update(self, count: int) -> None:
        self.received += count
        self.progress("Fetching SQuAD dev", min(1, self.received / max(self.total, 1)))

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        pass
