"""A model under an edit, which the Dataset tab scores as one more model, named `MODEL (EDIT)`."""

from collections.abc import Iterable, Iterator

from qa_models import Reader, Reading
from qa_models.attention.edits import Edit
from qa_models.attention.maps import in_words
from qa_models.explain.trials import TRIALS
from qa_models.inquiry import AnswerToExplain, Options

from .served_models import ServedModels


class EditedReader(Reader):
    def __init__(self, model: str, reader: Reader, edit: Edit) -> None:
        super().__init__(reader.name, reader.engine)
        self.model, self.edit = model, edit

    def read_each(
        self,
        pairs: Iterable[tuple[str, str]],
        options: Options,
        top_k: int = 1,
        *,
        answer: AnswerToExplain | None = None,
    ) -> Iterator[Reading]:
        edited = options.changed(edits=(*options.edits, self.edit))
        return super().read_each(pairs, edited, top_k, answer=answer)


def edits_for(reader: Reader) -> dict[str, Edit]:
    """Those that fit every text, by their names on the page."""
    return {
        f"{in_words(direction)} {name}": kind(direction)
        for direction in reader.can.edit
        for name, kind in TRIALS.items()
    }


def readers_named(names: Iterable[str], served: ServedModels) -> dict[str, Reader]:
    """A model is left out under an edit that it does not allow."""
    readers: dict[str, Reader] = {}
    for name in names:
        model, _, edit = name.removesuffix(")").rpartition(" (")
        if name in served.readers or model not in served.readers:
            readers[name] = served.reader(name)
        elif found := edits_for(reader := served.reader(model)).get(edit):
            readers[name] = EditedReader(model, reader, found)
    return readers


def paler(colour: str) -> str:
    """From `#rrggbb`."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, 0.45)"
