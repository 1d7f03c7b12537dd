"""How a browser's call is answered, on any host; `js/calls.js` is the other half.

The reply is lines of JSON: any number of `progress`, and then a `result` or an `error`.
"""

import base64
import logging
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, NamedTuple, TypeVar

import msgspec

from ..errors import InputError, SpanScopeError
from ..figures.picture import Floats
from ..support.progress import Progress

Data = dict[str, Any]
Shape = TypeVar("Shape")


class Upload(NamedTuple):
    name: str
    content: bytes


class Download(msgspec.Struct):
    """A file that never touches the server's disk."""

    name: str
    content: bytes


def converted(sent: Any, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(sent, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"The request cannot be read: {error}.") from error


def plain(value: Any) -> Any:
    """NumPy's values, as JSON can hold them."""
    if isinstance(value, Floats):
        return base64.b64encode(value.tobytes()).decode()
    return value.tolist()


def line(**content: Any) -> bytes:
    """NaN goes as null, which a browser can parse."""
    return msgspec.json.encode(content, enc_hook=plain) + b"\n"


def progress_lines(send: Callable[[bytes], object]) -> Progress:
    return lambda stage, share: send(line(progress={"stage": stage, "share": float(share)}))


def last_line(
    outcome: Callable[[], bytes],
    fault: str = "Something went wrong on the server; its log has the details.",
) -> bytes:
    """The line of a result, or of what was raised in its place. `fault` may name the {error}."""
    try:
        return outcome()
    except SpanScopeError as error:
        return line(error=str(error))
    except CancelledError:
        return line(error="Stopped.")
    except (Exception, SystemExit) as error:
        logging.getLogger(__name__).exception("A call from the viewer failed.")
        return line(error=fault.format(error=repr(error)))
