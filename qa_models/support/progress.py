"""How long work reports its progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, float], object]
"""Told the name of the current stage, and the share of it that is done."""


def no_progress(stage: str, share: float) -> None:
    pass


@contextmanager
def shown(progress: Progress | None) -> Iterator[Progress]:
    """The caller's own `progress` or, given None, a bar on a terminal or in a notebook."""
    if progress is not None:
        yield progress
        return
    from tqdm import tqdm

    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    watched = in_notebook or sys.stderr.isatty()
    # A notebook paints standard error red, and keeps the strip after the bar has gone.
    stream = sys.stdout if in_notebook else sys.stderr
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(
        total=1, file=stream, bar_format=layout, leave=False, miniters=0, disable=not watched
    ) as bar:

        def report(stage: str, share: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(share - bar.n)

        yield report
