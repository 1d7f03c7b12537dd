"""The check as the viewer shows it: after the answer, and at once where it is already known."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

import msgspec
from cachetools import LRUCache

from ..checking.checker import Checker, with_finding
from ..figures.pane import Pane
from ..findings import Check
from ..reading import Reading
from .state import State

_KEPT = 512


class Checks:
    """With no checker, the host has switched the check off."""

    def __init__(self, checker: Checker | None = None, *, may_download: bool = True) -> None:
        self.checker, self.may_download = checker, may_download
        self.arriving: tuple[str, float] | None = None
        """While the host fetches the checker: the stage, and the share of it that is done."""
        self._known: LRUCache[bytes, Check] = LRUCache(_KEPT)
        self._lock = threading.Lock()

    def shown(self, state: State, panes: Sequence[Pane], *, waits: bool = True) -> list[Pane]:
        """The panes with their findings. Without `waits`, only with those found earlier.

        An edit, a challenge and a comparison are about the model, so they hide no answer.
        """
        abstain = len(panes) == 1 and not (state.is_comparison or state.edits)

        def checked(pane: Pane) -> Pane:
            reading = pane.reading
            own = reading.check or self._of(reading, own=True, waits=waits)
            check = self._of(reading, own=False, waits=waits) if reading.chosen else own
            if own:
                reading = with_finding(reading, own, abstain=abstain)
            return replace(pane, reading=reading, check=own and check)

        return [*map(checked, panes)]

    def _of(self, reading: Reading, *, own: bool, waits: bool) -> Check | None:
        if self.checker is None:
            return None
        span = reading.answer if own else reading.chosen
        asked = reading.inquiry.passage.documents, reading.question, own and reading.model
        key = sha256(msgspec.msgpack.encode([asked, span and (span.text, span.start)])).digest()
        with self._lock:
            found = self._known.get(key)
        if found or not waits or self.arriving:
            return found
        found = self.checker.check_reading(reading, own=own)
        if not found.missing:
            with self._lock:
                self._known[key] = found
        return found
