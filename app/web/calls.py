"""How the page's scripts call Python.

Every call goes through one server function of a `gr.HTML`. Unlike an event's outputs, the lines of
its reply never enter Gradio's record of a session, and a browser that hangs up stops the work.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import msgspec
from starlette.responses import StreamingResponse

from qa_models.errors import InputError
from qa_models.support import jobs
from qa_models.support.progress import Progress
from qa_models.support.wording import FRONT_END
from qa_models.viewer.calls import Data, Shape, converted, last_line, line, progress_lines

_Name = Annotated[str, msgspec.Meta(max_length=100)]


class Upload(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True)
class Message:
    """`visitor` names a browser tab. `progress` raises once the browser has stopped listening."""

    data: Data
    visitor: str
    progress: Progress
    file: Upload | None = None

    def read(self, shape: type[Shape]) -> Shape:
        return converted(self.data, shape)


class Call(NamedTuple):
    """`cost` is for work that runs no model. A `shared` call is the same for every visitor."""

    handler: Callable[[Message], object]
    cost: int = 0
    shared: bool = False


class _Envelope(msgspec.Struct):
    """`replaces` has the tickets of the calls that the visitor has given up since the last one."""

    name: str
    data: Data
    visitor: _Name
    file: Upload | None = None
    ticket: _Name = ""
    replaces: list[_Name] = []


_Running = dict[tuple[str, str], Future[bytes]]


def server_function(calls: Mapping[str, Call]) -> Callable[[Any], Any]:
    running: _Running = {}

    async def call(sent: Any) -> StreamingResponse:
        # The last header keeps nginx from holding back the lines of progress.
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        lines = _answer(calls, running, sent)
        return StreamingResponse(lines, 200, headers, "application/x-ndjson")

    return call


async def _answer(calls: Mapping[str, Call], running: _Running, sent: Any) -> AsyncIterator[bytes]:
    try:
        message = msgspec.json.decode(sent, type=_Envelope)
        handler, cost, shared = calls[message.name]
        key = (handler, msgspec.json.encode(message.data, order="sorted")) if shared else None
    except (msgspec.DecodeError, KeyError, TypeError, UnicodeError, RecursionError):
        yield line(error="The server does not understand this request; reload the page.")
        return
    # A proxy may keep a call open after the browser has hung up.
    for ticket in message.replaces:
        if earlier := running.get((message.visitor, ticket)):
            earlier.cancel()

    loop = asyncio.get_running_loop()
    updates: asyncio.Queue[bytes | None] = asyncio.Queue()

    def work(progress: Progress) -> bytes:
        FRONT_END.set("page")
        jobs.expect(cost)
        return line(result=handler(Message(message.data, message.visitor, progress, message.file)))

    def send(update: bytes | None) -> None:
        with suppress(RuntimeError):  # The server has closed.
            loop.call_soon_threadsafe(updates.put_nowait, update)

    outcome = jobs.QUEUE.submit(work, progress_lines(send), key)
    outcome.add_done_callback(lambda _: send(None))
    running[message.visitor, message.ticket] = outcome
    try:
        while update := await updates.get():
            if updates.empty():
                yield update
        yield last_line(outcome.result)
    finally:
        outcome.cancel()
        running.pop((message.visitor, message.ticket), None)


def uploaded(request: Message) -> Upload:
    if request.file is None:
        raise InputError("No file came with the request.")
    return request.file
