"""The frozen encoder's states for a run's texts, so that each text is encoded only once."""

import hashlib
import math
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from jaxtyping import Int8
from torch import Tensor

from ..errors import TrainingError
from ..networks.base import Network
from ..networks.bidaf_context import BiDAFContext, StateSource
from ..networks.bidaf_parse import BiDAFParse
from ..text.encoder import Encoder, States
from ..text.parser import Parser
from .sampling import Excerpt

# A byte a number, in steps of an eighth: normalised states seldom pass ±16.
_STEPS = 8
_SECONDS_TO_WAIT = 120

_Bytes = Int8[Tensor, "words layers size"]


def store_states(networks: Sequence[Network], path: Path | None, *, bfloat16: bool) -> None:
    """From now on, networks with an encoder or a parser keep, and share, all that they get."""
    stores: dict[Encoder, StateSource] = {}
    for network in networks:
        if isinstance(network, BiDAFParse):
            network.parser = Parser(remembered_words=math.inf)
        if isinstance(network, BiDAFContext) and isinstance(encoder := network.source, Encoder):
            if encoder not in stores:
                on_disk = path is not None or encoder.device.type == "cpu"
                used = encoder
                if bfloat16:  # It errs by a fifth of what rounding to a byte does.
                    used = Encoder(encoder.name, encoder.depth, encoder.device, torch.bfloat16)
                stores[encoder] = StoredStates(used, path) if on_disk else FreshStates(used)
            network.source = stores[encoder]


class FreshStates:
    """On a GPU, states are made where they are used, and rounded as stored ones would be."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def states(self, texts: Sequence[Sequence[str]]) -> list[States]:
        wholes = self.encoder.states(list(map(_whole, texts)))
        return [
            _unpack(_pack(states), text, self.encoder.device)
            for states, text in zip(wholes, texts, strict=True)
        ]


class StoredStates:
    """Stands in for the encoder while training. The states lie on disk, as SQuAD's take 8 GB."""

    def __init__(self, encoder: Encoder, path: Path | None) -> None:
        """Without a path, SQLite uses a temporary file that goes with the process."""
        self.encoder = encoder
        self.keys: dict[tuple[str, ...], bytes] = {}
        self.place = path or "the temporary folder"
        try:
            self.database = sqlite3.connect(path or "", timeout=_SECONDS_TO_WAIT)
            self.database.executescript(
                "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS states (key BLOB PRIMARY KEY, numbers BLOB)"
            )
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def states(self, texts: Sequence[Sequence[str]]) -> list[States]:
        wholes = list(map(_whole, texts))
        keys = list(map(self._key, wholes))
        try:
            stored = {key: numbers for key in keys if (numbers := self._fetch(key)) is not None}
            missing = {k: words for k, words in zip(keys, wholes, strict=True) if k not in stored}
            stored.update(self._store(missing) if missing else {})
        except sqlite3.Error as error:
            raise self._failure(error) from error
        device = self.encoder.device
        return [_unpack(stored[key], text, device) for key, text in zip(keys, texts, strict=True)]

    def _key(self, words: tuple[str, ...]) -> bytes:
        """By pieces, so that texts which the encoder cannot tell apart are stored once."""
        if words not in self.keys:
            identity = f"{self.encoder.sha256} {self.encoder.depth} {self.encoder.spell(words)}"
            self.keys[words] = hashlib.sha256(identity.encode()).digest()
        return self.keys[words]

    def _fetch(self, key: bytes) -> _Bytes | None:
        row = self.database.execute("SELECT numbers FROM states WHERE key = ?", [key]).fetchone()
        if row is None:
            return None
        numbers = torch.from_numpy(np.frombuffer(row[0], np.int8).copy())
        return numbers.view(-1, self.encoder.depth, self.encoder.size)

    def _store(self, texts: dict[bytes, tuple[str, ...]]) -> dict[bytes, _Bytes]:
        """Returns them on the encoder's device; the disk gets a copy."""
        spelled = list(map(self.encoder.spell, texts.values()))
        packed = list(map(_pack, self.encoder.encode(spelled)))
        copies = torch.cat(packed).cpu().split(list(map(len, packed)))
        rows = [(key, copy.numpy().tobytes()) for key, copy in zip(texts, copies, strict=True)]
        with self.database:
            self.database.executemany("INSERT OR IGNORE INTO states VALUES (?, ?)", rows)
        return dict(zip(texts, packed, strict=True))

    def _failure(self, error: sqlite3.Error) -> TrainingError:
        return TrainingError(
            f"Cannot keep the encoder's states in {self.place}: {error}. "
            "Name a file on a disk with room for them with --states."
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _whole(text: Sequence[str]) -> tuple[str, ...]:
    """An excerpt gets the states that its words have in their whole passage."""
    return tuple(text.source if isinstance(text, Excerpt) else text)


def _pack(states: States) -> _Bytes:
    return (states.float() * _STEPS).round().clamp(-127, 127).char()


def _unpack(whole: _Bytes, text: Sequence[str], device: torch.device) -> States:
    chosen = whole[text.positions] if isinstance(text, Excerpt) else whole
    return chosen.to(device).float().div_(_STEPS)
