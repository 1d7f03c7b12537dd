"""The Dataset tab: models judged over SQuAD dev, the bundled examples, or a visitor's file."""

import threading
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple

from cachetools import TTLCache
from msgspec import Meta, Struct

from qa_models.data.download import download, downloaded
from qa_models.data.examples import bundled_examples
from qa_models.data.files import ColumnError, QuestionFile, parse_questions, read_questions
from qa_models.errors import InputError
from qa_models.evaluation.results import stored_dev_results
from qa_models.support.jobs import MINUTES, SECONDS
from qa_models.support.progress import Progress
from qa_models.viewer.calls import Data, Download

from .calls import Call, Message, Upload
from .dataset_data import Readers, Study
from .dataset_edits import EditedReader, edits_for, paler, readers_named
from .served_models import ServedModels

_DEV = "dev-v1.1"
# For all visitors' files together. The one that was used longest ago makes room.
_BYTES_KEPT, _SECONDS_KEPT = 500_000_000, 3600
# Roughly what a question takes besides its text, with a few models' answers.
_BYTES_FOR_A_QUESTION = 2000
_GONE = "Your file is no longer on the server; open it again."
# The browser names each reading of a file, as a duplicated tab has its original's `visitor`.
_Key = Annotated[str, Meta(max_length=100)]


class _Choice(Struct):
    source: Literal["dev", "examples", "file"]
    models: list[str]
    filter: dict[str, Any] = {}
    page: int = 0
    key: _Key = ""


class _Reading(Struct):
    """How to read a file. If none is sent, it is the one that was opened under `earlier_key`."""

    key: _Key = ""
    earlier_key: _Key = ""
    columns: dict[str, str] = {}
    no_answer_text: str = ""
    header_row: int | None = None


class _Opened(NamedTuple):
    """The bytes are kept, so that other columns can be chosen after a reload."""

    upload: Upload
    study: Study | None


class DatasetTab:
    """Results on the public questions are shared. A file is its uploader's alone, in memory."""

    def __init__(self, served: ServedModels) -> None:
        self._served = served
        self._dev = Study(None, stored_dev_results())
        self._examples = Study(replace(bundled_examples(), name="Bundled examples"))
        self._files: TTLCache[tuple[str, str], _Opened]
        self._files = TTLCache(_BYTES_KEPT, _SECONDS_KEPT, getsizeof=_size)
        self._files_lock, self._dev_lock = threading.Lock(), threading.Lock()

    def calls(self) -> dict[str, Call]:
        return {
            "dataset.open": Call(self._open, SECONDS),
            "dataset.fetch": Call(self._fetch, MINUTES, shared=True),
            "dataset.run": Call(self._run),
            "dataset.overview": Call(self._overview, SECONDS),
            "dataset.page": Call(self._page, SECONDS),
            "dataset.save": Call(self._save, SECONDS),
        }

    def _open(self, request: Message) -> Data:
        how = request.read(_Reading)
        earlier = self._opened(request.visitor, how.earlier_key)
        upload = request.file or (earlier and earlier.upload)
        if not upload:
            raise InputError(_GONE)
        request.progress(f"Reading {upload.name}", 0)
        found: QuestionFile | ColumnError
        try:
            found = parse_questions(
                *upload,
                columns=how.columns,
                no_answer_text=how.no_answer_text or (),
                header_row=how.header_row,
                progress=request.progress,
            )
            study, said = Study(found), {"description": found.description}
        except ColumnError as error:
            found, study, said = error, None, {"cause": f"{error.cause} {error.remedy}"}
        # This raises if the visitor has opened another file in the meantime.
        request.progress(f"Reading {upload.name}", 1)
        with self._files_lock:
            self._files[request.visitor, how.key] = _Opened(upload, study)
        return said | {
            "columns": found.columns,
            "roles": dict(found.roles),
            "header_row": found.header_row,
            "first_rows": found.first_rows,
        }

    def _fetch(self, request: Message) -> Data:
        request.progress("Fetching SQuAD dev", 0)
        download(_DEV, _DownloadBar(request.progress))
        return {}

    def _run(self, request: Message) -> Data:
        study, readers = self._chosen(request)
        for model, reader in readers.items():
            study.run(model, reader, request.progress)
        return {}

    def _overview(self, request: Message) -> Data:
        choice = request.read(_Choice)
        study = self._study(choice, request.visitor)
        readers, colours = self._readers(choice), dict(self._served.colours)
        edited = {name: each for name, each in readers.items() if isinstance(each, EditedReader)}
        colours |= {name: paler(colours[each.model]) for name, each in edited.items()}
        editing = {
            "edits": list(dict.fromkeys(e for each in readers.values() for e in edits_for(each))),
            "edited": {
                name: {"model": each.model, "edits": [each.edit.to_dict()]}
                for name, each in edited.items()
            },
        }
        return {"overview": study and study.overview(list(readers), colours) | editing}

    def _page(self, request: Message) -> Data:
        (study, readers), choice = self._chosen(request), request.read(_Choice)
        return study.page(readers, choice.filter, choice.page)

    def _save(self, request: Message) -> Download:
        """The rows that match or, with `predictions`, the answers of the only model named."""
        study, readers = self._chosen(request)
        if request.data.get("predictions") and len(readers) == 1:
            [(model, reader)] = readers.items()
            answers = study.predictions(model, reader, request.progress)
            return Download(f"predictions-{model}.json", answers)
        wanted = request.read(_Choice).filter
        return Download("examples.csv", study.table(readers, wanted, request.progress))

    def _chosen(self, request: Message) -> tuple[Study, Readers]:
        choice = request.read(_Choice)
        study = self._study(choice, request.visitor)
        if study is None:
            raise InputError(_GONE)
        return study, self._readers(choice)

    def _readers(self, choice: _Choice) -> Readers:
        return readers_named(choice.models, self._served)

    def _study(self, choice: _Choice, visitor: str) -> Study | None:
        if choice.source == "examples":
            return self._examples
        if choice.source == "dev":
            return self._dev_study()
        opened = self._opened(visitor, choice.key)
        return opened.study if opened else None

    def _opened(self, visitor: str, key: str) -> _Opened | None:
        with self._files_lock:
            if opened := self._files.get((visitor, key)):
                self._files[visitor, key] = opened  # Its hour starts again.
            return opened

    def _dev_study(self) -> Study:
        with self._dev_lock:
            if self._dev.file is None and (path := downloaded(_DEV)):
                self._dev = Study(read_questions(path), stored_dev_results())
            return self._dev


def _size(opened: _Opened) -> int:
    questions = (opened.study and opened.study.file) or ()
    texts = {text for each in questions for text in (each.passage, each.question)}
    size = len(opened.upload.content) + sum(map(len, texts))
    return min(_BYTES_KEPT, size + _BYTES_FOR_A_QUESTION * (1 + len(questions)))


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
