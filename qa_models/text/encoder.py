"""A frozen pretrained encoder, which gives each word of one text a state in that text's context."""

import hashlib
import importlib.util
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import torch
from jaxtyping import Float16
from torch import Tensor
from torch.nn import functional

from ..errors import ModelError
from ..support import hub
from ..support.devices import batch_scale
from ..support.jobs import report_piece
from ..support.progress import Progress
from ..support.storage import sha256_of
from .packing import pack_linear_layers
from .passage import Words
from .piece_states import PieceStates, read_end_to_end, read_padded
from .windows import Window, cut_windows

States = Float16[Tensor, "words layers size"]

# The commit and the hash of the encoder that the bundled reader learned on.
_PINNED = {
    "intfloat/e5-small-v2": (
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        "dfaff3c3b229e8ae1a6b351d33a391abba8ef10846687487ca4049dc59ac867c",
    )
}
_WINDOW_PIECES, _PIECES_PER_BATCH = 384, 768
# Room for the longest passage that is accepted, in the bundled reader's encoder.
_CACHE_BYTES = 256_000_000
_LOADING = threading.Lock()


class Pieces(NamedTuple):
    """A text as the encoder spells it, and the position of the word that each piece is part of."""

    ids: tuple[int, ...]
    owners: tuple[int, ...]
    word_count: int
    cuts: tuple[int, ...] = ()
    """The first piece of each later document. No window reaches across one."""


WindowReader = Callable[[Pieces, Window], PieceStates]


class _Job(NamedTuple):
    """One window of a text, and the words' states that its pieces are added to."""

    text: Pieces
    window: Window
    total: States

    @property
    def ids(self) -> tuple[int, ...]:
        return self.text.ids[self.window.read]


class Encoder:
    """The lowest `depth` layers of a BERT-like model. Threads may share it."""

    def __init__(
        self, name: str, depth: int, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> None:
        folder = fetch_encoder(name)
        from cachetools import LRUCache
        from transformers import AutoConfig, AutoModel

        try:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            available = config.num_hidden_layers
            config.num_hidden_layers = min(depth or available, available)
            with hub.quiet_loading():
                model, loading = AutoModel.from_pretrained(
                    folder,
                    config=config,
                    trust_remote_code=False,
                    use_safetensors=True,
                    dtype=dtype,
                    output_loading_info=True,
                )
            tokenizer = _load_tokenizer(folder)
        except Exception as error:  # Each library that loads a part raises its own kinds.
            raise ModelError(f"Cannot load the encoder {name}: {_first_line(error)}") from error
        marks = tokenizer("").input_ids
        if config.is_encoder_decoder or len(marks) != 2 or not tokenizer.is_fast:
            raise ModelError(f"{name} is not a BERT-like encoder.")
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ModelError(f"The encoder {name} has no tokenizer files.")
        if any("pooler" not in key for key in loading["missing_keys"]):
            raise ModelError(f"The encoder {name} lacks some of its weights.")
        if depth > available:
            raise ModelError(f"The encoder {name} has only {available} layers.")

        self.name, self.device = name, device
        self.depth, self.size = config.num_hidden_layers, config.hidden_size
        self.heads: int = config.num_attention_heads
        self.sha256 = _sha256(folder)
        self._model = model.eval().requires_grad_(False).to(device)
        # Other families may reach into a layer for its weights.
        if device.type == "cpu" and config.model_type in ("bert", "distilbert", "roberta"):
            pack_linear_layers(model)
        is_plain_bert = config.model_type == "bert" and not config.is_decoder
        self._is_padded = device.type != "cpu" or not is_plain_bert
        self.tokenizer, (self._opening, self._closing) = tokenizer.backend_tokenizer, marks
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self._room = min(_WINDOW_PIECES, config.max_position_embeddings - 2) - len(marks)
        self._cache: LRUCache[tuple[str, ...], States] = LRUCache(_CACHE_BYTES, _bytes_held)
        self._cache_lock = threading.Lock()

    def states(self, texts: Sequence[Sequence[str]]) -> list[States]:
        """On the encoder's device. Equal texts get the same tensor, and new ones share batches.

        A passage's documents are encoded apart, so each is encoded once wherever it stands.
        """
        documents = [
            tuple(tuple(words[low:high]) for low, high in pairwise([0, *_cuts(words), len(words)]))
            for words in texts
        ]
        keys = [*chain(*documents)]
        with self._cache_lock:
            known = {key: self._cache[key] for key in keys if key in self._cache}
        new = [key for key in dict.fromkeys(keys) if key not in known]
        # Made outside inference mode, as saliency may later take gradients through them.
        with torch.inference_mode(False):
            known.update(zip(new, self.encode(list(map(self.spell, new))), strict=True))
        with self._cache_lock:
            self._cache.update({k: known[k] for k in new if _bytes_held(known[k]) <= _CACHE_BYTES})
        whole = {
            own: torch.cat([known[key] for key in own]) if len(own) > 1 else known[own[0]]
            for own in set(documents)
        }
        return [whole[own] for own in documents]

    def forget(self) -> None:
        with self._cache_lock:
            self._cache.clear()

    def spell(self, words: Sequence[str]) -> Pieces:
        spelled = self.tokenizer.encode(list(words), is_pretokenized=True, add_special_tokens=False)
        # Only special tokens belong to no word.
        owners = cast(list[int], spelled.word_ids)
        cuts = tuple(bisect_left(owners, word) for word in _cuts(words))
        return Pieces(tuple(spelled.ids), tuple(owners), len(words), cuts)

    def windows(self, text: Pieces) -> list[Window]:
        edges = pairwise([0, *text.cuts, len(text.ids)])
        return [w.moved(low) for low, high in edges for w in cut_windows(high - low, self._room)]

    def marked(self, ids: Sequence[int]) -> list[int]:
        return [self._opening, *ids, self._closing]

    def read_window(self, text: Pieces, window: Window) -> PieceStates:
        """Alone, and by the model's own forward pass."""
        return read_padded(self._model, [self.marked(text.ids[window.read])])[0]

    def encode(self, texts: Sequence[Pieces], read: WindowReader | None = None) -> list[States]:
        """A word's state in a layer is the normalised mean of its pieces."""
        shapes = ((text.word_count, self.depth, self.size) for text in texts)
        totals = [torch.zeros(shape, dtype=torch.half, device=self.device) for shape in shapes]
        jobs = [
            _Job(text, window, total)
            for text, total in zip(texts, totals, strict=True)
            for window in self.windows(text)
        ]
        batches = list(self._batches(jobs))
        for done, batch in enumerate(batches):
            report_piece("Encoding the passage", done, len(batches))
            self._add_to_words(batch, read)
        for total in totals:
            for part in total.split(_PIECES_PER_BATCH):
                part.copy_(functional.layer_norm(part.float(), (self.size,)))
        return totals

    def _batches(self, jobs: Sequence[_Job]) -> Iterator[list[_Job]]:
        """Longest first, so that a padded batch is as wide as its first window."""
        room = _PIECES_PER_BATCH * batch_scale(self.device)
        batch: list[_Job] = []
        used = 0
        for job in sorted(jobs, key=lambda job: -len(job.ids)):
            width = len(batch[0].ids if batch and self._is_padded else job.ids) + 2
            if batch and used + width > room:
                yield batch
                batch, used, width = [], 0, len(job.ids) + 2
            batch.append(job)
            used += width
        if batch:
            yield batch

    def _add_to_words(self, batch: Sequence[_Job], read: WindowReader | None) -> None:
        together = read_padded if self._is_padded else read_end_to_end
        with torch.inference_mode(), torch.autocast("cpu", enabled=False):
            if read:
                states: Sequence[PieceStates] = [read(job.text, job.window) for job in batch]
            else:
                states = together(self._model, [self.marked(job.ids) for job in batch])
        owners = [job.text.owners[job.window.owned] for job in batch]
        # In one piece, as every copy to a device has its own delay.
        sent = torch.tensor([*chain(*owners)], dtype=torch.long, device=self.device)
        for job, words, pieces in zip(batch, sent.split([*map(len, owners)]), states, strict=True):
            job.total.index_add_(0, words, pieces[1:][job.window.owned_within].half())

    def __deepcopy__(self, memo: object) -> Self:
        return self


def load_encoder(name: str, depth: int, device: torch.device, *, sha256: str = "") -> Encoder:
    """One copy serves every model that reads with it. A `depth` of 0 means all its layers."""
    folder = fetch_encoder(name, sha256=sha256)
    with _LOADING:
        return _shared_encoder(str(folder), depth, device)


_shared_encoder = lru_cache(maxsize=2)(Encoder)


def encoder_is_ready(name: str) -> bool:
    """Whether it would load without a download. This never touches the network."""
    if importlib.util.find_spec("transformers") is None:
        return False
    folder = Path(name).expanduser()
    return hub.is_whole(folder) if folder.is_dir() else _cached_copy(name, "") is not None


def fetch_encoder(name: str, *, sha256: str = "", progress: Progress | None = None) -> Path:
    """The folder of an encoder with that hash, which is downloaded from the hub if need be."""
    if importlib.util.find_spec("transformers") is None:
        raise ModelError(
            f"The encoder {name} needs the transformers extra. In the SpanScope checkout run "
            "pip install '.[transformers]'."
        )
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _cached_copy(name, sha256) or _download(name, sha256, progress)
    if not hub.is_whole(folder):
        raise ModelError(
            f"The encoder {name} needs a config.json, model.safetensors and a tokenizer."
        )
    if (wanted := _wanted_hash(name, sha256)) and _sha256(folder) != wanted:
        raise ModelError(f"The copy in {folder} is not the encoder that this model learned on.")
    return folder


def _wanted_hash(name: str, sha256: str) -> str:
    return sha256 or (_PINNED[name][1] if name in _PINNED else "")


def _cached_copy(name: str, sha256: str) -> Path | None:
    """Any revision will do that has the right hash."""
    if not (wanted := _wanted_hash(name, sha256)):
        return hub.cached(name)
    for copy in hub.cached_copies(name):
        with suppress(ModelError):
            if _sha256(copy) == wanted:
                return copy
    return None


def _download(name: str, sha256: str, progress: Progress | None) -> Path:
    if name in _PINNED and sha256 in ("", _PINNED[name][1]):
        # A mirror may have only the main branch.
        with suppress(hub.NotOnHub):
            return hub.download(name, _PINNED[name][0], progress=progress)
    return hub.download(name, progress=progress)


def _load_tokenizer(folder: Path) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False, add_prefix_space=True)


def _sha256(folder: Path) -> str:
    """Of the weights and the vocabulary, which decide the states; a model card may change."""
    changed = max(path.stat().st_ctime_ns for path in folder.iterdir() if path.exists())
    return _sha256_as_of(folder.resolve(), changed)


@lru_cache
def _sha256_as_of(folder: Path, changed: int) -> str:
    try:
        vocabulary = _load_tokenizer(folder).get_vocab()
        weights = [sha256_of(path) for path in sorted(folder.glob("model*.safetensors"))]
    except Exception as error:  # As in `Encoder`.
        raise ModelError(f"Cannot load the encoder in {folder}: {_first_line(error)}") from error
    pieces = sorted(vocabulary, key=vocabulary.__getitem__)
    return hashlib.sha256("\n".join(weights + pieces).encode()).hexdigest()


def _cuts(words: Sequence[str]) -> tuple[int, ...]:
    return words.cuts if isinstance(words, Words) else ()


def _bytes_held(states: States) -> int:
    """With an allowance for the words that are its key."""
    return states.nbytes + 100 * len(states) + 1000


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
