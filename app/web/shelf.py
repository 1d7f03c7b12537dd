"""The models that a server offers. Visitors can name these and nothing else."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qa_models import Reader, Reading
from qa_models.errors import InputError, ModelError
from qa_models.networks.model_folder import RECORD_FILE, bundled_names, find_folder
from qa_models.reader import add_reader
from qa_models.support.devices import choose_device, describe_device

QUESTIONS_AT_ONCE = 4
# Each thread that runs a network keeps buffers of its own, and Gradio takes turns among forty.
_READING_THREADS = ThreadPoolExecutor(QUESTIONS_AT_ONCE, "reading")


@dataclass
class Shelf:
    """`runs` holds the folders with a training record; `extras` names the host's own models."""

    device: str
    readers: dict[str, Reader] = field(default_factory=dict)
    runs: dict[str, Path] = field(default_factory=dict)
    extras: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, extra_models: Sequence[str], device: str) -> "Shelf":
        """A model that fails to load is noted and left out, so that the others still serve."""
        shelf = cls(describe_device(choose_device(device)))
        bundled = bundled_names()
        for model in dict.fromkeys([*bundled, *extra_models]):
            try:
                name = add_reader(shelf.readers, Reader.load(model, device))
            except ModelError as error:
                shelf.failures.append(str(error))
                continue
            if model not in bundled:
                shelf.extras.append(name)
            folder = find_folder(model)
            if folder and (folder / RECORD_FILE).exists():
                shelf.runs[name] = folder
        if not shelf.readers:
            raise ModelError(f"No model could be loaded. {' '.join(shelf.failures[:1])}")
        return shelf

    @property
    def names(self) -> list[str]:
        return list(self.readers)

    @property
    def first_choices(self) -> list[str]:
        """What a tab that compares opens with: the host's own models, or two families of ours."""
        rivals = self.extras or [name for name in self.names if name == "match-lstm-cb"]
        return list(dict.fromkeys([self.names[0], *(rivals or self.names[1:2])]))

    def reader(self, name: object) -> Reader:
        if not isinstance(name, str) or name not in self.readers:
            offered = ", ".join(self.readers)
            raise InputError(f"This server has no model {str(name)[:60]!r}. It has {offered}.")
        return self.readers[name]

    def ask(self, name: object, passage: str, question: str, **options: Any) -> Reading:
        return _READING_THREADS.submit(self.reader(name).ask, passage, question, **options).result()
