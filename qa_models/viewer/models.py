"""The models that a viewer may ask, and the results that it last had from them."""

import threading
import time
from collections.abc import Callable
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

import msgspec
from cachetools import LRUCache
from torch import Tensor

from ..errors import InputError
from ..explain import SelfAttention
from ..figures.pane import CANDIDATES_SHOWN
from ..reader import Reader
from ..reading import Reading
from ..support import jobs, limits
from ..support.devices import batch_scale
from .calls import plain
from .checks import Checks
from .state import State
from .studies import Studies

_BYTES_KEPT, _BYTES_IN_TOKEN = 32_000_000, 300
_RESULTS_KEPT, _PASS_BYTES_KEPT = 64, 250_000_000
_Result = TypeVar("_Result")


class Timed(NamedTuple):
    reading: Reading
    milliseconds: float


class Models:
    """`reader` finds a model by name, or raises. `label` gives its short name."""

    def __init__(
        self,
        reader: Callable[[str], Reader],
        label: Callable[[str], str] = str,
        checks: Checks | None = None,
    ) -> None:
        self.reader, self.label, self.checks = reader, label, checks or Checks()
        self.studies = Studies()
        self._unedited: LRUCache[bytes, Timed] = LRUCache(_BYTES_KEPT, _size)
        self._results: LRUCache[bytes, Any] = LRUCache(_RESULTS_KEPT)
        self._passes: LRUCache[bytes, SelfAttention] = LRUCache(_PASS_BYTES_KEPT, _pass_size)
        self._lock = threading.Lock()

    def read(self, state: State) -> Timed:
        """Unedited readings are kept, so that an edit costs the model one pass and not two."""
        reader = self.reader(state.model)
        arguments = state.arguments(reader)
        key = msgspec.msgpack.encode([state.model, arguments], enc_hook=plain)
        with self._lock:
            if kept := self._unedited.get(key):
                return kept
        began = time.perf_counter()
        arguments.update(top_k=2 * CANDIDATES_SHOWN, distinct=True)
        reading = reader.ask(**arguments)
        timed = Timed(reading, 1000 * (time.perf_counter() - began))
        if not state.edits and _size(timed) <= _BYTES_KEPT:
            with self._lock:
                self._unedited[key] = timed
        return timed

    def reads_alone(self, state: State) -> bool:
        """Whether there is no answer to show, but only the model's whole attention."""
        if state.is_comparison:
            return False
        can = self.reader(state.model).can
        return bool(can.squares) and not (can.answer and state.question.strip())

    def expect(self, state: State, passes: int) -> None:
        """A tool says first how often it will read the texts. It may then wait, or be refused."""
        reader = self.reader(state.model)
        request = reader.request(state.asked, state.question)
        cost, tokens = passes * reader.engine.cost(request), sum(request.lengths)
        if cost > (limit := limits.TOOL_COST * batch_scale(reader.device)):
            raise InputError(
                f"This would take too long here: {state.model} would read {tokens:,} tokens about "
                f"{passes} times, and the limit for that is {tokens * limit // cost:,} tokens. "
                "Shorten the passage, choose a smaller model, or use qa_models.explain in Python."
            )
        jobs.expect(cost)

    def remember(self, state: State, name: object, work: Callable[[], _Result]) -> _Result:
        """What a tool's slow `work` last gave for this state's inquiry, or else gives now."""
        return self._kept(self._results, state, name, work)

    def kept_pass(
        self, state: State, around: int, read: Callable[[], SelfAttention]
    ) -> SelfAttention:
        return self._kept(self._passes, state, around, read)

    def _kept(
        self, cache: LRUCache[bytes, Any], state: State, name: object, work: Callable[[], _Result]
    ) -> _Result:
        arguments = state.arguments(self.reader(state.model))
        key = sha256(
            msgspec.msgpack.encode([name, state.model, arguments], enc_hook=plain)
        ).digest()
        with self._lock:
            result: _Result | None = cache.get(key)
        if result is None:
            result = work()
            with self._lock:
                cache[key] = result
        return result


def _pass_size(whole: SelfAttention) -> int:
    """One that is too large takes the place of all others."""
    layers = (layer for square in whole.squares.values() for layer in square.layers.values())
    tensors = {id(part): part for layer in layers for part in layer if isinstance(part, Tensor)}
    return min(_PASS_BYTES_KEPT, 100_000 + sum(each.nbytes for each in tensors.values()))


def _size(timed: Timed) -> int:
    maps = sum(2 * found.weights.nbytes for found in timed.reading.attention)
    return maps + _BYTES_IN_TOKEN * len(timed.reading.passage_tokens) + 10_000
