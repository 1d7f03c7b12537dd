"""A run's progress, on standard error."""

from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from .checkpoint import RunState


class Display(Progress):
    """A live bar on a terminal, and a line at every measurement wherever the output goes."""

    def __init__(self, minutes: float | None, shown: bool) -> None:
        console = Console(stderr=True, quiet=not shown, markup=False, highlight=False)
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        super().__init__(*columns, console=console, transient=True, disable=not console.is_terminal)
        self.minutes = minutes
        self.task = self.add_task("", total=1)

    def say(self, line: str) -> None:
        self.console.print(line, soft_wrap=True)

    def show_step(self, state: RunState, loss: float) -> None:
        status = f"step {state.step:,}  loss {loss:.2f}  {self._time_left(state)}"
        self.update(self.task, completed=state.progress, description=status)

    def show_measurement(self, state: RunState) -> None:
        point = state.stage["curve"][-1]
        figures = "  ".join(
            "{} loss {loss:.2f} EM {exact_match:.1f} F1 {f1:.1f}".format(name, **point[name])
            for name in ("train", "validation")
        )
        self.say(
            f"{state.progress:4.0%}  step {state.step:>6,}  {figures}  {self._time_left(state)}"
        )

    def _time_left(self, state: RunState) -> str:
        if self.minutes is None and not state.progress:
            return ""
        total = 60 * self.minutes if self.minutes else state.seconds / state.progress
        return f"{timedelta(seconds=round(max(0, total - state.seconds)))} left"
