"""The Dataset tab: models judged over a whole file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gradio as gr

from qa_models import SpanScopeError
from qa_models.data.download import download
from qa_models.data.examples import bundled_examples
from qa_models.data.files import QuestionFile, read_questions
from qa_models.data.questions import Question
from qa_models.errors import InputError
from qa_models.explain.probe import Progress, no_progress

from .bridge import (
    DATASETS,
    FILES,
    SLOW,
    Data,
    channel,
    listen,
    message,
    reply,
    sent,
    view,
    with_progress,
)
from .dataset_data import Study, study_file, with_stored_dev
from .inquiry import Inquiry
from .shelf import Shelf
from .uploads import consume

_STORED, _EXAMPLES, _FILE = "SQuAD dev, stored results", "Bundled examples", "Your file"
_EXAMPLES_NAME = "Bundled examples, with model-labelled answers"
Job = Callable[[Progress], Study]


@dataclass
class Desk:
    """One visitor's file and latest study, in memory only.

    A job waits here until a queue has room for it. Cancelling, or asking for another, drops it.
    """

    file: QuestionFile | None = None
    study: Study | None = None
    waiting: Job | None = None
    running: Job | None = None

    def submit(self, job: Job | None) -> str:
        self.waiting, self.running = job, None
        if job is None:
            return message({"note": "Cancelled. The results below are unchanged."})
        return message({"progress": {"stage": "Waiting to start", "share": 0}})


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
        with_file = [self.source, status]
        opening = [self.desk, upload, self.models]
        whole_files = [
            *listen([run.click], self._run, settings, [status]),
            *listen([upload.upload], self._open, opening, with_file, **FILES),
            *listen([fetch.click], self._fetch, [self.desk, self.models], with_file),
        ]
        previews = listen(
            [self.source.select, self.models.input], self._preview, settings, [status]
        )
        for triggers, queue in ((whole_files, DATASETS), (previews, SLOW)):
            listen(triggers, work_at, [self.desk], [self.view, status], **queue)
        listen([cancel.click], lambda desk: desk.submit(None), [self.desk], [status])
        listen([self.view.browse], self._browse, [self.desk], [page])
        listen(
            [self.view.save], self._save, [self.desk], [downloads], trigger_mode="multiple", **FILES
        )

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

    def _run(self, desk: Desk, source: str, models: Sequence[str]) -> str:
        return desk.submit(partial(self._study, desk, source, models))

    def _preview(self, desk: Desk, source: str, models: Sequence[str]) -> str:
        """The bundled sources are quick enough to redraw at every change; a file waits for Run."""
        if source == _FILE and desk.file:
            return message({"note": f"Press Run to read {desk.file.name}."})
        return self._run(desk, source, models)

    def _open(self, desk: Desk, upload: str, models: Sequence[str]) -> tuple[Any, str]:
        try:
            desk.file = consume(upload, read_questions)
        except SpanScopeError as error:
            return gr.skip(), message({"error": str(error)})
        return _FILE, self._run(desk, _FILE, models)

    def _fetch(self, desk: Desk, models: Sequence[str]) -> tuple[str, str]:
        def job(progress: Progress) -> Study:
            progress("Fetching SQuAD dev", 0)
            desk.file = read_questions(download("dev-v1.1", _DownloadBar(progress)))
            return self._study(desk, _FILE, models, progress)

        return _FILE, desk.submit(job)

    def _browse(self, desk: Desk, event: gr.EventData) -> str:
        return reply(lambda: self._study_on_show(desk, sent(event)).page(sent(event)))

    def _save(self, desk: Desk, event: gr.EventData) -> str:
        return reply(lambda: self._study_on_show(desk, sent(event)).download(sent(event)))


def work_at(desk: Desk) -> Iterator[tuple[Any, Any]]:
    """Updates of the view and of the status line, until the waiting job ends or is dropped."""
    job, desk.waiting = desk.waiting, None
    if job is not None:
        desk.running = job
        for update in with_progress(lambda progress: {"study": job(progress)}):
            if desk.running is not job:
                break
            if "study" in update:
                study = desk.study = update["study"]
                yield message(study.overview()), message({})
            else:
                yield gr.skip(), message(update)
        else:
            return
    # Gradio repeats a stream's last update when it ends, which would hide a newer status.
    yield gr.skip(), gr.skip()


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
