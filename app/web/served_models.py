"""The models that a server offers. Visitors can name these and nothing else."""

import copy
import importlib.util
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from qa_models import Reader
from qa_models.checking.checker import Checker
from qa_models.errors import InputError, ModelError, SpanScopeError
from qa_models.figures.charts import colours_of
from qa_models.model_folders.files import BUNDLED_MODELS, CONFIG_FILE, RECORD_FILE, bundled_names
from qa_models.model_folders.records import read_json
from qa_models.networks.bidaf_context import unavailable
from qa_models.support import hub
from qa_models.support.defaults import DEFAULT_MODEL
from qa_models.support.devices import choose_device, choose_dtype, describe_device
from qa_models.support.progress import Progress
from qa_models.text.encoder import encoder_is_ready, fetch_encoder
from qa_models.viewer.checks import Checks

from .model_cards import Card, bundled_card, group_order, own_card, short_name

Model = str | Path | Reader
BEST_MODEL, _USUAL_RIVAL = "bidaf-context", "match-lstm-cb"
_NEEDS_EXTRA = (
    "{} is unavailable without the transformers extra. Run pip install '.[transformers]' in the "
    "checkout and restart, or use {}."
)
_DOWNLOADING = "{} is unavailable while its encoder is being downloaded. Until then, use {}."
_ONE_LOAD = threading.Lock()


@dataclass
class ServedModels:
    """`readers` are the models that are ready, and `extras` names the host's own among them.

    `runs` holds the folders with a training record. `missing` says how to get each bundled model
    that is not ready, and `loading` whether one of them is on its way.
    """

    device: str
    readers: dict[str, Reader] = field(default_factory=dict)
    runs: dict[str, Path] = field(default_factory=dict)
    extras: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    loading: bool = False
    costs: dict[str, str] = field(default_factory=dict)
    """Of fetching each missing model that a visitor may ask for."""
    checks: Checks = field(default_factory=Checks)
    _load: Callable[[str], Reader] = Reader.load
    _cards: dict[str, Card] = field(default_factory=dict)
    _awaited: list[Callable[[], None]] = field(default_factory=list)

    @classmethod
    def load(
        cls,
        extra_models: Sequence[Model],
        device: str,
        *,
        code: Sequence[str | Path] = (),
        dtype: str = "auto",
    ) -> "ServedModels":
        """A model that fails to load is noted and left out, so that the others still serve.

        Only a file in `code`, or one named as in `mine.py:reader`, is ever run.
        """
        load = partial(Reader.load, device=device, dtype=choose_dtype(dtype) or "auto")
        served = cls(describe_device(choose_device(device)), _load=load)
        bundled = bundled_names()
        for model in dict.fromkeys([*bundled, *extra_models]):
            try:
                if isinstance(model, str) and model in bundled:
                    served._add_bundled(model, device)
                elif isinstance(model, Reader):
                    served._add_extra(copy.copy(model))
                else:
                    served._add_extra(load(model, code=code))
            except SpanScopeError as error:
                served.failures.append(str(error))
            # A host's own file may raise anything, or exit.
            except (Exception, SystemExit) as error:
                served.failures.append(f"Cannot load {model}: {error!r}")
        if not served.readers:
            raise ModelError(f"No model could be loaded. {' '.join(served.failures[:1])}")
        return served

    def offer(self, costs: Mapping[Card, str]) -> None:
        for card, cost in costs.items():
            if card.name not in self.readers:
                self._cards[card.name], self.costs[card.name] = card, cost
                self.missing[card.name] = f"To get {card.name}, pick it in Read ({cost})."

    def await_checker(self, checker: Checker, *, may_download: bool) -> None:
        """It comes after the encoder, which a visitor needs first."""
        checks = self.checks = Checks(checker, may_download=may_download)

        def report(stage: str, share: float) -> None:
            checks.arriving = stage, share

        def fetch() -> None:
            try:
                checker.load(checker.answers, report)
            except SpanScopeError as error:
                print(f"Answers are unchecked. {error}", file=sys.stderr, flush=True)
            finally:
                checks.arriving = None

        report("Waiting", 0)
        self._awaited.append(fetch)

    def fetch_offered(self, name: object, progress: Progress) -> None:
        if not isinstance(name, str) or name not in self.costs:
            raise InputError("This server does not download that model.")
        if name not in self.readers:
            hub.fetch(name, progress=progress)
            progress(f"Loading {name}", 1)
            with _ONE_LOAD:
                self._add(self._load(name), self._cards[name], None)

    def fetch_awaited(self) -> None:
        """Download what bundled models lack, while other threads serve. Each joins when ready."""
        while self._awaited:
            self._awaited.pop(0)()
        self.loading = False

    def _add_bundled(self, name: str, device: str) -> None:
        folder = BUNDLED_MODELS / name
        encoder = read_json(folder / CONFIG_FILE).get("network", {}).get("encoder")
        if encoder and importlib.util.find_spec("transformers") is None:
            self._lack(name, _NEEDS_EXTRA.format(name, DEFAULT_MODEL))
        elif encoder and not encoder_is_ready(encoder):
            self._lack(name, _DOWNLOADING.format(name, DEFAULT_MODEL))
            self.loading = True
            self._awaited.append(partial(self._download, name, encoder, device))
        else:
            try:
                self._add(Reader.load(name, device), bundled_card(name, folder), folder)
            except SpanScopeError as error:
                self._lack(name, str(error))
                raise

    def _download(self, name: str, encoder: str, device: str) -> None:
        try:
            fetch_encoder(encoder)
            self._add_bundled(name, device)
        except Exception as error:  # Nobody else would hear of it, on this thread.
            is_offline = isinstance(error, hub.HubError)
            self._lack(name, unavailable(name, error) if is_offline else str(error))
            print(f"Left out {name}: {error}", file=sys.stderr, flush=True)
        else:
            opens = ", and the page now opens on it" if name == self.opening else ""
            print(f"{name} is ready{opens}.", flush=True)

    def _add_extra(self, reader: Reader) -> None:
        # This tries a wrapped function, so that one which cannot run fails here.
        _ = reader.can
        # A user's run may well be called `bidaf`.
        names = chain([reader.name], (f"{reader.name}-{number}" for number in count(2)))
        taken = {*bundled_names(), *self.readers}
        reader.name = next(name for name in names if name not in taken)
        self._add(reader, own_card(reader.name, reader), reader.folder)
        self.extras.append(reader.name)

    def _add(self, reader: Reader, card: Card, folder: Path | None) -> None:
        """Replaces the dictionaries, as other threads may be going through them."""
        self._cards = self._cards | {reader.name: card}
        if folder and (folder / RECORD_FILE).exists():
            self.runs = self.runs | {reader.name: folder}
        self.readers = self.readers | {reader.name: reader}
        self.missing = {name: text for name, text in self.missing.items() if name != reader.name}

    def _lack(self, name: str, remedy: str) -> None:
        self._cards = self._cards | {name: bundled_card(name, BUNDLED_MODELS / name)}
        self.missing = self.missing | {name: remedy}

    @property
    def notice(self) -> str | None:
        """Only the best model's absence deserves a line on the first screen."""
        return self.missing.get(BEST_MODEL)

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
    def leading(self) -> list[str]:
        """What the menu shows before “More models”: the host's own, and the best of each kind."""
        usual = [*self.extras, self.opening, "bidaf", _USUAL_RIVAL, *self.costs]
        return [name for name in dict.fromkeys(usual) if name in {*self.readers, *self.costs}]

    @property
    def first_choices(self) -> list[str]:
        """What a tab that compares opens with: the host's own models, or two families of ours."""
        rivals = self.extras or [name for name in self.names if name == _USUAL_RIVAL]
        return list(dict.fromkeys([self.opening, *(rivals or self.names[:2])]))

    @property
    def colours(self) -> dict[str, str]:
        """Each model's colour in every chart, whichever others are shown or ready.

        The clearest go to those that a tab may open with.
        """
        usual = [BEST_MODEL, _USUAL_RIVAL, DEFAULT_MODEL, *self.extras]
        return colours_of(list(dict.fromkeys([*usual, *bundled_names(), *self.costs, *self.names])))

    def label(self, name: str) -> str:
        return short_name(name, [*self.readers, *self.missing])

    def catalogue(self) -> dict[str, Any]:
        """What a page needs to know of the models, in the picker's order."""
        loading, missing, ready, colours = self.loading, self.missing, self.names, self.colours
        names = list(dict.fromkeys([*ready, *missing]))
        cards = [self._cards.get(name) or own_card(name) for name in names]
        cards.sort(key=lambda card: (group_order(card), card.name != BEST_MODEL))
        listed = [
            card._asdict()
            | {"short_name": short_name(card.name, names), "colour": colours[card.name]}
            for card in cards
        ]
        return {
            "models": [each for each in listed if each["name"] in ready],
            "missing": [
                each | {"remedy": missing[each["name"]], "cost": self.costs.get(each["name"])}
                for each in listed
                if each["name"] not in ready
            ],
            "opening": self.opening,
            "leading": self.leading,
            "first_choices": self.first_choices,
            "runs": list(self.runs),
            "extras": self.extras,
            "notice": self.notice,
            "loading": loading,
            "device": self.device,
        }

    def reader(self, name: object) -> Reader:
        if not isinstance(name, str) or name not in self.readers:
            if isinstance(name, str) and (remedy := self.missing.get(name)):
                raise InputError(remedy)
            offered = ", ".join(self.readers)
            raise InputError(f"This server has no model {str(name)[:60]!r}. It has {offered}.")
        return self.readers[name]
