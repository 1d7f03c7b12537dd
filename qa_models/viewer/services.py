"""What the viewer may ask of Python, on any host."""

import inspect
import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import msgspec

from ..inquiry import check_edit_count
from ..support.progress import Progress
from . import tools
from .calls import Data, converted
from .models import Models
from .state import State

Function = TypeVar("Function", bound=Callable[..., Any])
_SERVICES: dict[str, "Service"] = {}


class Service:
    def __init__(self, function: Callable[..., Any]) -> None:
        signature = inspect.signature(function)
        fields = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in signature.parameters.values()
            if p.kind is p.KEYWORD_ONLY
        ]
        self.function, self.reply = function, signature.return_annotation
        self.takes_state = "state" in signature.parameters
        self.fields = msgspec.defstruct("Fields", fields, kw_only=True)

    def __call__(self, data: Data, models: Models, progress: Progress) -> Any:
        fields = msgspec.structs.asdict(converted(data, self.fields))
        if not self.takes_state:
            return self.function(models, progress, **fields)
        state = State.from_dict(data)
        check_edit_count(len(state.edits))
        return self.function(state, models, progress, **fields)


def service(function: Function) -> Function:
    """Offers `function(state, models, progress, *, more fields)` to the browser, by its name.

    One that is not about the question on show leaves out `state`, and one that takes a file from
    the visitor has the field `file: Upload`.
    It runs as a job of `support/jobs.py`: it may be started again, and equal calls share one run.
    If it takes many passes, `models.expect` lets it be refused before the first.
    """
    _SERVICES[function.__name__] = Service(function)
    return function


@cache
def services() -> dict[str, Service]:
    """The view's, and those of every file in `tools/`."""
    import_module(".view", __package__)
    for module in pkgutil.iter_modules(tools.__path__):
        import_module(f"{tools.__name__}.{module.name}")
    return _SERVICES
