"""How the page's scripts call Python.

Every call goes through one server function of a `gr.HTML`. Unlike an event's outputs, the lines of
its reply never enter Gradio's record of a session, and a browser that hangs up stops the work.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from starlette.responses import StreamingResponse

from qa_models.support import jobs
from qa_models.support.progress import Progress
from qa_models.support.wording import FRONT_END
from qa_models.viewer.calls import Data, Upload, last_line, line, progress_lines

_Name = Annotated[str, msgspec.Meta(max_length=100)]


Handler = Callable[[Data, Progress], object]
"""Its `progress` raises once the browser has stopped listening."""


class _Envelope(msgspec.Struct):
    """`visitor` names a browser tab, and `replaces` has the tickets of calls that it gave up."""

    name: str
    data: Data
    visitor: _Name
    file: Upload | None = None
    ticket: _Name = ""
    replaces: list[_Name] = []


_Running = dict[tuple[str, str], Future[bytes]]


def server_function(calls: Mapping[str, Handler]) -> Callable[[Any], Any]:
    running: _Running = {}

    async def call(sent: Any) -> StreamingResponse:
        # The last header keeps nginx from holding back the lines of progress.
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        lines = _answer(calls, running, sent)
        return StreamingResponse(lines, 200, headers, "application/x-ndjson")

    return call


async def _answer(
    calls: Mapping[str, Handler], running: _Running, sent: Any
) -> AsyncIterator[bytes]:
    try:
        message = msgspec.json.decode(sent, type=_Envelope)
        handler, data = calls[message.name], message.data
        # Equal calls share one run, whoever makes them.
        key = None if message.file else (handler, msgspec.json.encode(data, order="sorted"))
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
        return line(result=handler(data | {"file": message.file}, progress))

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
