"""Shows a reading as the interactive viewer where that can work, and as a picture elsewhere."""

import sys
from importlib.util import find_spec

from ..figures.presenter import FigurePresenter
from ..reading import Reading


class NotebookPresenter(FigurePresenter):
    def display(self, reading: Reading) -> None:
        """`NotImplementedError` tells IPython to go on to the reading's HTML, or its text."""
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if not (hasattr(shell, "kernel") and reading.attention and find_spec("anywidget")):
            raise NotImplementedError
        from .widget import display_reading

        display_reading(reading, self.html(reading))
