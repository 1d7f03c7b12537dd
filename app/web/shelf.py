"""The models that a server offers. Visitors can name these and nothing else."""

import copy
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any

from qa_models import Reader, Reading
from qa_models.errors import InputError, ModelError, SpanScopeError
from qa_models.networks.model_folder import BUNDLED_MODELS, RECORD_FILE, bundled_names, find_folder
from qa_models.reader import DEFAULT_MODEL
from qa_models.support.devices import choose_device, describe_device

from .model_cards import GROUPS, Card, bundled_card, own_card, short_name

Model = str | Path | Reader
BEST_MODEL = "bidaf-context"
QUESTIONS_AT_ONCE = 4
# Each thread that runs a network keeps buffers of its own, and Gradio takes turns among forty.
_READING_THREADS = ThreadPoolExecutor(QUESTIONS_AT_ONCE, "reading")


@dataclass
class Shelf:
    """`readers` are the models that are ready, and `extras` names the host's own among them.

    `runs` holds the folders with a training record. `notice` says how to get a better reader.
    """

    device: str
    readers: dict[str, Reader] = field(default_factory=dict)
    runs: dict[str, Path] = field(default_factory=dict)
    extras: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    notice: str | None = None
    loading: bool = False
    _cards: dict[str, Card] = field(default_factory=dict)

    @classmethod
    def load(cls, extra_models: Sequence[Model], device: str) -> "Shelf":
        """A model that fails to load is noted and left out, so that the others still serve."""
        shelf = cls(describe_device(choose_device(device)))
        bundled = bundled_names()
        for model in dict.fromkeys([*bundled, *extra_models]):
            try:
                if isinstance(model, str) and model in bundled:
                    shelf._add_bundled(model, device)
                else:
                    shelf._add_extra(model, device)
            except SpanScopeError as error:
                shelf.failures.append(str(error))
            # A host's own file may raise anything, or exit.
            except (Exception, SystemExit) as error:
                shelf.failures.append(f"Cannot load {model}: {error!r}")
        if not shelf.readers:
            raise ModelError(f"No model could be loaded. {' '.join(shelf.failures[:1])}")
        return shelf

    def _add_bundled(self, name: str, device: str) -> None:
        folder = BUNDLED_MODELS / name
        self._add(Reader.load(name, device), bundled_card(name, folder), folder)

    def _add_extra(self, model: Model, device: str) -> None:
        if isinstance(model, Reader):
            reader, folder = copy.copy(model), None
        else:
            reader, folder = Reader.load(model, device), find_folder(model)
        # A user's run may well be called `bidaf`.
        names = chain([reader.name], (f"{reader.name}-{number}" for number in count(2)))
        taken = {*bundled_names(), *self.readers}
        reader.name = next(name for name in names if name not in taken)
        card = own_card(reader.name, folder, reader.engine.head_grid is not None)
        self._add(reader, card, folder)
        self.extras.append(reader.name)

    def _add(self, reader: Reader, card: Card, folder: Path | None) -> None:
        """Replaces the dictionaries, as other threads may be going through them."""
        self._cards = self._cards | {reader.name: card}
        if folder and (folder / RECORD_FILE).exists():
            self.runs = self.runs | {reader.name: folder}
        self.readers = self.readers | {reader.name: reader}

    @property
    def names(self) -> list[str]:
        return list(self.readers)

    @property
    def default(self) -> str:
        """The model for a program that names none. It never changes while the server runs."""
        return DEFAULT_MODEL if DEFAULT_MODEL in self.readers else self.names[0]

    @property
    def opening(self) -> str:
        """The model that the page opens on: the best one that is ready."""
        return BEST_MODEL if BEST_MODEL in self.readers else self.default

    @property
    def first_choices(self) -> list[str]:
        """What a tab that compares opens with: the host's own models, or two families of ours."""
        rivals = self.extras or [name for name in self.names if name == "match-lstm-cb"]
        return list(dict.fromkeys([self.opening, *(rivals or self.names[:2])]))

    def catalogue(self) -> dict[str, Any]:
        """What a page needs to know of the models that are ready now, in the picker's order."""
        loading, names = self.loading, self.names
        cards = [self._cards.get(name) or own_card(name, None, False) for name in names]
        cards.sort(key=lambda card: (GROUPS.index(card.group), card.name != BEST_MODEL))
        return {
            "models": [
                card._asdict() | {"short_name": short_name(card.name, names)} for card in cards
            ],
            "opening": self.opening,
            "first_choices": self.first_choices,
            "runs": list(self.runs),
            "notice": self.notice,
            "loading": loading,
            "device": self.device,
        }

    def reader(self, name: object) -> Reader:
        if not isinstance(name, str) or name not in self.readers:
            offered = ", ".join(self.readers)
            raise InputError(f"This server has no model {str(name)[:60]!r}. It has {offered}.")
        return self.readers[name]

    def ask(self, name: object, passage: str, question: str, **options: Any) -> Reading:
        return _READING_THREADS.submit(self.reader(name).ask, passage, question, **options).result()
