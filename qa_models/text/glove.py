"""Turn a Stanford-format GloVe file into the table that `WordVectors` reads."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from jaxtyping import Float32
from safetensors.numpy import save

from ..errors import DataError, ModelError
from ..support.defaults import VECTOR_WORDS
from ..support.storage import write_atomically
from .tokens import plain_spelling, split_words
from .vectors import LEVELS, VECTORS_FILE, WordVectors, is_number

# The tokenizer splits these off only after a word, so alone they do not come out as one token.
_CLITICS = frozenset({"'s", "'re", "'ve", "'ll", "'d", "'m"})


def convert_glove(source: Path, output: Path, word_count: int = VECTOR_WORDS) -> WordVectors:
    """Keep the first `word_count` distinct single-token words; GloVe lists the commonest first."""
    _refuse_replacing(output)
    words, vectors = _read_commonest(source, word_count)
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0) + 1e-6
    standard = (vectors - mean) / spread
    row_scales = (np.sqrt((standard**2).mean(axis=1)) + 1e-4).astype(np.float16)
    thresholds = (LEVELS[:-1] + LEVELS[1:]) / 2
    codes = np.searchsorted(thresholds, standard / row_scales[:, None]).astype(np.uint8)
    codes = np.pad(codes, [(0, 0), (0, codes.shape[1] % 2)])

    numbers = np.array([is_number(word) for word in words])
    rare = np.arange(len(words)) >= len(words) // 2
    centres = [
        vectors[kind].mean(axis=0) if kind.any() else mean
        for kind in (rare & ~numbers, rare & numbers)
    ]
    table = {
        "words": np.frombuffer("\n".join(words).encode(), np.uint8),
        "codes": codes[:, 0::2] * 16 + codes[:, 1::2],
        "row_scales": row_scales,
        "mean": mean,
        "spread": spread,
        "unknown_centres": np.stack(centres),
    }
    output.mkdir(parents=True, exist_ok=True)
    write_atomically(output / VECTORS_FILE, save(table))
    return WordVectors(output / VECTORS_FILE)


def _refuse_replacing(output: Path) -> None:
    """Only an earlier table may go, and not one that a model's weights depend on."""
    if (path := output / VECTORS_FILE).exists():
        with suppress(ModelError):
            if not (output / "config.json").exists() and WordVectors(path):
                return
        raise DataError(f"{path} belongs to a model or another program; choose another --output.")


def _read_commonest(
    source: Path, word_count: int
) -> tuple[list[str], Float32[np.ndarray, "words size"]]:
    kept: dict[str, np.ndarray] = {}
    size = 0
    with source.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            fields = line.split()
            is_word2vec_header = not size and len(fields) == 2
            if not fields or is_word2vec_header:
                continue
            size = size or len(fields) - 1
            # GloVe 840B has a few entries with spaces inside the word, or only a space.
            word = " ".join(fields[:-size])
            try:
                vector = np.array(fields[-size:], np.float32)
            except ValueError:
                vector = np.empty(0, np.float32)
            if len(vector) != size or not np.isfinite(vector).all():
                raise DataError(f"{source}, line {number}: expected a word and then its numbers.")
            if word in _CLITICS or split_words(word) == [word]:
                kept.setdefault(plain_spelling(word), vector)
            if len(kept) == word_count:
                break
    if not kept:
        raise DataError(f"{source} holds no word vectors.")
    return list(kept), np.stack(list(kept.values()))
