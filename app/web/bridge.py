"""How Python and the page's own JavaScript reach each other.

Every view is a `gr.HTML` with a fixed template, since templates would evaluate `${...}` in users'
text. Data travels as its value, a JSON string; the view answers with named events.
"""

import base64
import json
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any
from urllib.parse import quote

import gradio as gr

from qa_models import SpanScopeError
from qa_models.explain.probe import Progress
from qa_models.figures.viewer import plotly_script

from .shelf import QUESTIONS_AT_ONCE

Data = dict[str, Any]
# Slow work waits in queues of its own, so that plain questions never wait behind it.
QUICK: Data = {"concurrency_id": "quick", "concurrency_limit": QUESTIONS_AT_ONCE}
SLOW: Data = {"concurrency_id": "slow", "concurrency_limit": 2}
FILES: Data = {"concurrency_id": "files", "concurrency_limit": 2}
DATASETS: Data = {"concurrency_id": "datasets", "concurrency_limit": 2}


def view(name: str, first_message: str, events: Sequence[str] = ()) -> gr.HTML:
    """`name` is a class in `static`. Gradio offers the events that the script names."""
    script = f"SpanScope.mount('{name}', element, props, watch, trigger, {list(events)})"
    # Gradio waits for a component's own `head` to load before it runs the script.
    gr.set_static_paths([plotly_script()])
    head = f'<script src="gradio_api/file={quote(plotly_script().as_posix())}"></script>'
    return _component(script, first_message, elem_id=name, head=head)


def channel(name: str) -> gr.HTML:
    """An unseen output whose values go to whichever view listens for `name`."""
    script = f"watch('value', () => SpanScope.deliver('{name}', props.value))"
    return _component(script, "", elem_classes="ss-channel")


def _component(script: str, value: str, **options: Any) -> gr.HTML:
    return gr.HTML(
        value, html_template="<div></div>", js_on_load=script, apply_default_css=False, **options
    )


def message(data: Data) -> str:
    """`serial` orders messages, and makes a repeat count as a change. Gradio warns of `<script`."""
    return json.dumps({"serial": time.time(), **data}).replace("<", "\\u003c")


def reply(build: Callable[[], Data], **echoed: Any) -> str:
    """What `build` gives, or the visitor's mistake; a slow reply keeps its request's place."""
    echoed["serial"] = time.time()
    try:
        return message(build() | echoed)
    except SpanScopeError as error:
        return message({"error": str(error), **echoed})


def sent(event: gr.EventData) -> Data:
    return event._data if isinstance(event._data, dict) else {}


def file_data(name: str, content: bytes) -> Data:
    """A download that never touches the server's disk."""
    return {"name": name, "base64": base64.b64encode(content).decode()}


def listen(
    triggers: Sequence[Any],
    handler: Callable[..., Any] | None,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    **options: Any,
) -> list[Any]:
    """Returns triggers that fire after the handler, to be listened to in turn.

    `always_last`, because Gradio's default drops a click that comes while it is busy.
    """
    options = {"trigger_mode": "always_last", "show_progress": "hidden", **QUICK, **options}
    return [
        trigger(handler, list(inputs), list(outputs), api_visibility="private", **options).then
        for trigger in triggers
    ]


def with_progress(work: Callable[[Progress], Data]) -> Iterator[Data]:
    """Yields `work`'s progress and then its result. Closing the iterator stops the work."""
    updates: queue.SimpleQueue[Data | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def report(stage: str, share: float) -> None:
        if abandoned.is_set():
            raise CancelledError
        updates.put({"progress": {"stage": stage, "share": share}})

    worker = ThreadPoolExecutor(1)
    result = worker.submit(work, report)
    result.add_done_callback(lambda _: updates.put(None))
    worker.shutdown(wait=False)
    try:
        while update := updates.get():
            if updates.empty():
                yield update
        yield result.result()
    except SpanScopeError as error:
        yield {"error": str(error)}
    finally:
        abandoned.set()
