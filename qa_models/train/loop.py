"""The training loop."""

import time
from collections.abc import Callable, Iterator

from torch.optim import Optimizer

from .checkpoint import RunState
from .display import Display
from .hardware import Team
from .journal import Journal
from .sampling import Sample, Sampler
from .settings import DEFAULT_EPOCHS, Settings
from .start import Start
from .step import Teachers, take_step


def run_loop(
    start: Start,
    sampler: Sampler,
    teachers: Teachers | None,
    optimizer: Optimizer,
    team: Team,
    journal: Journal | None,
    display: Display,
    seconds_spent: Callable[[], float],
    should_stop: Callable[[], bool],
) -> None:
    """Step until the budget is spent or `should_stop`."""
    settings, network, _, state, _ = start
    model = team.wrap(network.train())
    batches = _deal(sampler, settings, state)
    stopping = False
    while True:
        state.seconds = seconds_spent()
        if journal and journal.keep_up():
            display.show_measurement(state)
        if state.progress >= 1 or stopping:
            return
        began = time.monotonic()
        samples, share_of_pool = next(batches)
        loss = take_step(samples, model, start, teachers, optimizer, team)
        if settings.minutes is None:
            pools = (settings.epochs or DEFAULT_EPOCHS) * sampler.pools_per_epoch
            progress = min(1, (state.pool + share_of_pool) / pools)
        else:
            # What remains of the schedule is spread over the time that remains for training.
            took = time.monotonic() - began
            left = (
                60 * settings.minutes - seconds_spent() - (journal.seconds_owed() if journal else 0)
            )
            progress = 1 - (1 - state.progress) * (max(left, 0) / (max(left, 0) + took))
        state.progress, stop_flag = team.leaders(progress, should_stop())
        stopping = bool(stop_flag)
        display.show_step(state, loss)


def _deal(
    sampler: Sampler, settings: Settings, state: RunState
) -> Iterator[tuple[list[Sample], float]]:
    """Batches from where `state` stands, each with the share of its pool that it completes."""
    while True:
        if state.batch_in_pool == 0:
            state.window = settings.window_at(state.progress)
        batches = sampler.pool(state.pool, state.window)
        for samples in batches[state.batch_in_pool :]:
            state.batch_in_pool += 1
            yield samples, state.batch_in_pool / len(batches)
        state.pool, state.batch_in_pool = state.pool + 1, 0
