"""The frozen encoder's states for a run's texts, so that each text is encoded only once."""

import hashlib
import math
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch

from ..errors import TrainingError
from ..networks.base import Network
from ..networks.bidaf_context import BiDAFContext
from ..networks.bidaf_parse import BiDAFParse
from ..text.encoder import Encoder, States
from ..text.parser import Parser
from .sampling import Excerpt

# A byte a number, in steps of an eighth: normalised states seldom pass ±16.
_STEPS = 8
_SECONDS_TO_WAIT = 120


def store_states(network: Network, path: Path | None) -> None:
    """From now on, a network with an encoder or a parser keeps all that they give it."""
    if isinstance(network, BiDAFParse):
        network.parser = Parser(remembered_words=math.inf)
    if isinstance(network, BiDAFContext) and isinstance(network.source, Encoder):
        network.source = StoredStates(network.source, path)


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
        """An excerpt gets the states that its words have in their whole passage."""
        wholes = [tuple(text.source if isinstance(text, Excerpt) else text) for text in texts]
        keys = list(map(self._key, wholes))
        try:
            stored = {key: numbers for key in keys if (numbers := self._fetch(key))}
            missing = {k: words for k, words in zip(keys, wholes, strict=True) if k not in stored}
            stored.update(self._store(missing))
        except sqlite3.Error as error:
            raise self._failure(error) from error
        return [self._unpack(stored[key], text) for key, text in zip(keys, texts, strict=True)]

    def _key(self, words: tuple[str, ...]) -> bytes:
        """By pieces, so that texts which the encoder cannot tell apart are stored once."""
        if words not in self.keys:
            identity = f"{self.encoder.sha256} {self.encoder.depth} {self.encoder.spell(words)}"
            self.keys[words] = hashlib.sha256(identity.encode()).digest()
        return self.keys[words]

    def _fetch(self, key: bytes) -> bytes | None:
        row = self.database.execute("SELECT numbers FROM states WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def _store(self, texts: dict[bytes, tuple[str, ...]]) -> Iterable[tuple[bytes, bytes]]:
        encoded = self.encoder.encode(list(map(self.encoder.spell, texts.values())))
        rows = [
            (key, (states.float() * _STEPS).round().clamp(-127, 127).char().numpy().tobytes())
            for key, states in zip(texts, encoded, strict=True)
        ]
        with self.database:
            self.database.executemany("INSERT OR IGNORE INTO states VALUES (?, ?)", rows)
        return rows

    def _unpack(self, stored: bytes, text: Sequence[str]) -> States:
        numbers = np.frombuffer(stored, np.int8).reshape(-1, self.encoder.depth, self.encoder.size)
        chosen = numbers[text.positions] if isinstance(text, Excerpt) else numbers.copy()
        return torch.from_numpy(chosen).float().div_(_STEPS)

    def _failure(self, error: sqlite3.Error) -> TrainingError:
        return TrainingError(
            f"Cannot keep the encoder's states in {self.place}: {error}. "
            "Name a file on a disk with room for them with --states."
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self
