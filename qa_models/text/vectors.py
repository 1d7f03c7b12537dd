"""A frozen table of word vectors, stored at four bits a number."""

import hashlib
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from jaxtyping import Float32, Int64
from safetensors import SafetensorError
from safetensors.numpy import load

from ..errors import ModelError
from ..support.storage import ASSETS

VECTORS_FILE = "vectors.safetensors"
BUNDLED_VECTORS = ASSETS / "vectors"
UNKNOWN = -1

# The sixteen values that lose least when they stand for a unit Gaussian (Lloyd-Max).
_POSITIVE_LEVELS = np.array([0.128, 0.388, 0.657, 0.942, 1.256, 1.618, 2.069, 2.733], np.float32)
LEVELS = np.concatenate([-_POSITIVE_LEVELS[::-1], _POSITIVE_LEVELS])
_LEVELS_OF_BYTE = np.stack([np.repeat(LEVELS, 16), np.tile(LEVELS, 16)], axis=1)
_SPREAD_OF_BYTE = float(np.arange(256).std())


def is_number(spelling: str) -> bool:
    return spelling[0].isdigit()


class WordVectors:
    """Looks up plain spellings. A vector is `mean + spread * row_scale * LEVELS[code]`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            content = path.read_bytes()
            table = load(content)
            words = table["words"].tobytes().decode().split("\n")
            self._codes, self._row_scales = table["codes"], table["row_scales"]
            self._mean, self._spread = table["mean"], table["spread"]
            self._unknown_centres = table["unknown_centres"]
        except (OSError, SafetensorError, KeyError, UnicodeDecodeError) as error:
            raise ModelError(f"Cannot read the word vectors in {path}: {error}") from error
        self.sha256 = hashlib.sha256(content).hexdigest()
        self.size = len(self._mean)
        self._rows = {word: row for row, word in enumerate(words)}

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, spelling: str) -> bool:
        return spelling in self._rows

    def commonest(self, count: int) -> list[str]:
        return list(islice(self._rows, count))

    def rows(self, spellings: Sequence[str]) -> Int64[np.ndarray, " words"]:
        """Each word's rank in the table, commonest first, or `UNKNOWN`."""
        return np.array([self._rows.get(spelling, UNKNOWN) for spelling in spellings], np.int64)

    def lookup(self, spellings: Sequence[str]) -> Float32[np.ndarray, "words size"]:
        rows = self.rows(spellings)
        levels = _LEVELS_OF_BYTE.take(self._codes[rows], axis=0).reshape(len(rows), -1)
        scales = self._row_scales[rows, None].astype(np.float32)
        vectors: np.ndarray = self._mean + self._spread * scales * levels[:, : self.size]
        for position in np.flatnonzero(rows == UNKNOWN).tolist():
            vectors[position] = self._invent(spellings[position])
        return vectors

    def _invent(self, spelling: str) -> Float32[np.ndarray, " size"]:
        """A typical rare word or number, moved by a hash, so that a rare name matches itself."""
        digest = hashlib.shake_128(spelling.encode()).digest(self.size)
        noise = (np.frombuffer(digest, np.uint8) - np.float32(127.5)) / _SPREAD_OF_BYTE
        vector: np.ndarray = self._unknown_centres[int(is_number(spelling))]
        return vector + np.float32(0.8) * self._spread * noise


@cache
def bundled_vectors() -> WordVectors:
    """One copy serves every model that was trained on it."""
    return WordVectors(BUNDLED_VECTORS / VECTORS_FILE)
