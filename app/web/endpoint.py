"""`/answer`, for programs."""

import asyncio
import re
from typing import Any

import gradio as gr
from fastapi import HTTPException, Request
from gradio.context import LocalContext
from gradio.events import api
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qa_models.errors import BusyError, InputError, SpanScopeError
from qa_models.support import jobs
from qa_models.support.progress import Progress, no_progress

from .served_models import ServedModels

# Taken from Gradio's queue into ours, where the short ones go first.
QUESTIONS_AT_ONCE = 40
_SECONDS_BETWEEN_LOOKS = 0.1
_CALL = re.compile(r"/gradio_api/(run/|api/|call/|queue/join)")
_PARAMETERS = ("passage", "question", "model")
_STATUSES, _AMENDMENTS = ((BusyError, 503), (InputError, 400)), "spanscope.amendments"


def add_endpoint(page: gr.Blocks, served: ServedModels) -> None:
    async def answer(passage: str, question: str, model: str = served.default) -> dict[str, Any]:
        """Find the answer to a question in a passage, with candidates and attention maps."""

        def work(progress: Progress) -> dict[str, Any]:
            reader = served.reader(served.default if model is None else model)
            return reader.ask(passage, question).to_dict()

        outcome = asyncio.wrap_future(jobs.QUEUE.submit(work, no_progress))
        try:
            while not (await asyncio.wait([outcome], timeout=_SECONDS_BETWEEN_LOOKS))[0]:
                if await _has_hung_up(page):
                    raise gr.Error("Stopped.", print_exception=False)
            return outcome.result()
        except SpanScopeError as error:
            if (request := LocalContext.request.get(None)) and request.request:
                status = next((n for kind, n in _STATUSES if isinstance(error, kind)), 500)
                request.request.scope[_AMENDMENTS]["status"] = status
            raise gr.Error(str(error), print_exception=False) from error
        finally:
            outcome.cancel()

    with page:
        api(answer, api_name="answer", concurrency_limit=QUESTIONS_AT_ONCE)


def with_own_status(app: ASGIApp) -> ASGIApp:
    """Middleware through which `answer` sets a status. Gradio gives 500 for every error."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        amendments: dict[str, int] = {}

        async def amend(message: Message) -> None:
            await send({**message, **amendments} if message.get("status") == 500 else message)

        await app({**scope, _AMENDMENTS: amendments}, receive, amend)

    return serve


async def _has_hung_up(page: gr.Blocks) -> bool:
    """Gradio lets a function run on, whether it was called through its queue or directly."""
    if event_id := LocalContext.event_id.get(None):
        event = page._queue.event_ids_to_events.get(event_id)
        return event is None or not event.alive
    request = LocalContext.request.get(None)
    return bool(request and request.request and await request.request.is_disconnected())


async def prepare_call(request: Request) -> None:
    """Runs before Gradio's routes, which then read the same parsed body."""
    if request.method != "POST" or not _CALL.search(request.scope["path"]):
        return
    try:
        body = await request.json()
    except (ValueError, RecursionError) as error:
        raise HTTPException(422, "The request must be JSON.") from error
    if _names_a_file(body):
        raise HTTPException(422, "Arguments must be text, not files or their addresses.")
    arguments = body.get("data") if isinstance(body, dict) else None
    if (name := request.path_params.get("api_name", "answer")) != "answer":
        raise HTTPException(404, f"There is no endpoint {name[:60]!r}, only /answer.")
    # Gradio knows of defaults only in its own client.
    if request.path_params and isinstance(arguments, list):
        arguments += [None] * (len(_PARAMETERS) - len(arguments))


def _names_a_file(body: object) -> bool:
    """Gradio downloads whatever looks like a file, wherever among the arguments it stands."""
    unseen = [body]
    while unseen:
        value = unseen.pop()
        if isinstance(value, dict):
            if "path" in value and "meta" in value:
                return True
            unseen.extend(value.values())
        elif isinstance(value, list):
            unseen.extend(value)
    return False
