"""A reader whose passes are counted, and can be held."""

import threading
from copy import copy

from qa_models import Reader
from qa_models.support.jobs import raise_if_cancelled

PATIENCE = 120
HELD = "Who held the old mill at Fenwick?"


class Watched(Reader):
    """A question that begins as `HELD` does is read until it is released or stopped."""

    def __init__(self, reader):
        super().__init__(reader.name, copy(reader.engine))
        self.passes, self.released = [], threading.Event()
        self.held, self.stopped = threading.Semaphore(0), threading.Semaphore(0)

        def embed(requests):
            self.passes += requests
            if requests[0].question.startswith(HELD) and not self.released.is_set():
                self._hold()
            return reader.engine.embed(requests)

        self.engine.embed = embed

    def _hold(self):
        self.held.release()
        try:
            while not self.released.wait(0.01):
                raise_if_cancelled()
        except BaseException:
            self.stopped.release()
            raise

    def await_held(self, count=1):
        assert all(self.held.acquire(timeout=PATIENCE) for _ in range(count))

    def await_stopped(self):
        assert self.stopped.acquire(timeout=PATIENCE)
