"""How the viewer's calls share the processor, so that no visitor stalls the rest.

Every job starts as a small one. Work tells it what is coming, through `expect` and
`raise_if_cancelled`, and so it moves to the queue of its size. At each call of the second it may be
stopped, or pause for smaller jobs.
Outside a job, these functions do nothing.

A cost is in tokens read, each weighted by its engine's `cost_per_token`.
"""

import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..errors import BusyError
from . import limits
from .progress import Progress

# The highest cost of each size but the last: a question, a few seconds, and a minute or two.
SIZES = 5_000, 40_000, 1_000_000
AT_ONCE = 4, 2, 2, 2
# What to expect of slow work that runs no model, such as drawing a figure or a download.
SECONDS, MINUTES = 20_000, 2_000_000
# So that a stream of small jobs cannot hold a large one, or a lock that it has, for good.
_LONGEST_PAUSE, _SECONDS_BETWEEN_PAUSES = 1.0, 0.25

_CURRENT: ContextVar["_Job | None"] = ContextVar("job", default=None)
_Result = TypeVar("_Result")


def expect(cost: float) -> None:
    """Says roughly what is about to be done. The job may have to wait, and then start again."""
    if job := _CURRENT.get():
        job.expected = max(job.expected, job.spent + cost)
        job.queue.resize(job, job.expected)


def raise_if_cancelled(cost: float = 0) -> None:
    """Comes before each pass, with its cost, and between the steps of a pass."""
    if job := _CURRENT.get():
        # A rough estimate must not send work that is nearly done to another queue.
        if cost and job.spent + cost > 2 * job.expected:
            job.queue.resize(job, job.spent + cost)
        job.spent += cost
        job.queue.give_way(job)


def report_piece(stage: str, done: int, count: int) -> None:
    """One step of a pass. It shows as progress, unless a tool reports its own."""
    raise_if_cancelled()
    if (job := _CURRENT.get()) and count > 1 and not job.has_own_progress:
        job.tell(stage, done / count)


class _Interrupted(BaseException):
    """Not an `Exception`, which the work might take for a model's fault."""


@dataclass(eq=False)
class _Job:
    queue: "JobQueue"
    work: Callable[[Progress], Any]
    key: Hashable
    askers: dict[Future[Any], Progress] = field(default_factory=dict)
    """With none left, it stops."""
    size: int = 0
    spent: float = 0
    expected: float = 0
    told: tuple[str, float] | None = None
    has_own_progress: bool = False
    next_pause: float = 0

    def run(self) -> Any:
        _CURRENT.set(self)
        self.spent, self.expected, self.has_own_progress = 0, 0, False
        raise_if_cancelled()
        return self.work(self._progress)

    def tell(self, stage: str, share: float) -> None:
        with self.queue.changed:
            if self.told != (stage, share):
                self.told = stage, share
                for progress in list(self.askers.values()):
                    progress(stage, share)

    def _progress(self, stage: str, share: float) -> None:
        self.queue.give_way(self)
        self.has_own_progress = True
        self.tell(stage, share)


class JobQueue:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self._waiting: list[list[_Job]] = [[] for _ in AT_ONCE]
        self._running: list[list[_Job]] = [[] for _ in AT_ONCE]
        self._shared: dict[Hashable, _Job] = {}
        # Few, as each thread that runs a network keeps buffers of its own.
        self._threads = ThreadPoolExecutor(sum(AT_ONCE), "job")

    def submit(
        self, work: Callable[[Progress], _Result], progress: Progress, key: Hashable = None
    ) -> Future[_Result]:
        """Cancel the future to stop. Those who give the same `key` share one run.

        `work` must bear being started again. `progress` must be quick, and never raise.
        """
        outcome: Future[_Result] = Future()
        with self.changed:
            job = self._shared.get(key) or _Job(self, work, key)
            job.askers[outcome] = progress
            if key is not None:
                self._shared[key] = job
            if len(job.askers) == 1:
                self._line_up(job)
            elif job.told:
                progress(*job.told)
        outcome.add_done_callback(lambda _: self._leave(job, outcome))
        return outcome

    def resize(self, job: _Job, cost: float) -> None:
        with self.changed:
            size = bisect_left(SIZES, cost)
            if size <= job.size:
                return
            if len(self._running[size]) < AT_ONCE[size]:
                self._running[job.size].remove(job)
                self._running[size].append(job)
                job.size = size
                if not job.told:
                    job.tell("Working", 0)
                self._advance()
            # To wait, it gives up its thread and what it has done, unless that is much.
            elif job.spent <= SIZES[1]:
                raise _Interrupted(size)

    def give_way(self, job: _Job) -> None:
        def may_go_on() -> bool:
            return not job.askers or not any(self._running[: job.size])

        if job.size and time.monotonic() >= job.next_pause:
            with self.changed:
                if not self.changed.wait_for(may_go_on, _LONGEST_PAUSE):
                    job.next_pause = time.monotonic() + _SECONDS_BETWEEN_PAUSES
        if not job.askers:
            raise _Interrupted(job.size)

    def _line_up(self, job: _Job) -> None:
        if len(self._waiting[job.size]) < limits.WAITING_JOBS:
            self._waiting[job.size].append(job)
        else:
            self._settle(job, None, BusyError("The server is busy; try again in a moment."))
        self._advance()

    def _advance(self) -> None:
        """Starts the jobs that have room, and tells the others their places."""
        for waiting, running, room in zip(self._waiting, self._running, AT_ONCE, strict=True):
            while waiting and len(running) < room:
                running.append(job := waiting.pop(0))
                if job.told:
                    job.tell("Working", 0)
                self._threads.submit(self._run, job)
            for place, job in enumerate(waiting, 1):
                job.tell(f"Waiting: you are number {place} in the queue", 0)
        self.changed.notify_all()

    def _run(self, job: _Job) -> None:
        result = error = None
        try:
            result = Context().run(job.run)
        except BaseException as raised:  # A host's own function may even exit.
            error = raised
        with self.changed:
            self._running[job.size].remove(job)
            if isinstance(error, _Interrupted) and job.askers:
                [job.size] = error.args
                self._line_up(job)
            else:
                self._settle(job, result, error)
                self._advance()
        # Its traceback holds this frame and the work's tensors, which must not wait for gc.
        del error

    def _settle(self, job: _Job, result: object, error: BaseException | None) -> None:
        for outcome in list(job.askers):
            self._leave(job, outcome)
            if outcome.set_running_or_notify_cancel():
                outcome.set_result(result) if error is None else outcome.set_exception(error)

    def _leave(self, job: _Job, outcome: Future[Any]) -> None:
        with self.changed:
            if job.askers.pop(outcome, None) is None or job.askers:
                return
            self._shared.pop(job.key, None)
            if job in self._waiting[job.size]:
                self._waiting[job.size].remove(job)
            self._advance()


QUEUE = JobQueue()
"""There is one, as the page, its endpoint and a notebook's viewers all use one processor."""
