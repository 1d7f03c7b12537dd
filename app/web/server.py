"""Serving the page, with everything it needs coming from this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import gradio as gr
from fastapi import Depends
from starlette.middleware import Middleware
from starlette.routing import Route

from qa_models.errors import InputError
from qa_models.viewer.lessons.lesson import Lesson

from .endpoint import add_endpoint, prepare_call, with_own_status
from .gradio_memory import releasing_memory
from .guards import close_unused_routes, limit_requests, log_out
from .page import build_page, head
from .served_models import ServedModels

_WAITING_REQUESTS = 200
# Gradio keeps a record for each visitor, and every API call without a session is a visitor.
_VISITORS_REMEMBERED = 300
_THEME = gr.themes.Default(
    primary_hue="blue",
    neutral_hue="slate",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(
    layout_gap="10px",
    button_primary_background_fill="*primary_600",
    button_primary_background_fill_hover="*primary_700",
    checkbox_label_padding="4px 9px",
    checkbox_label_gap="5px",
)


@contextmanager
def _without_proxies() -> Iterator[None]:
    """Gradio calls its own server as it starts, and a proxy cannot reach that."""
    before = os.environ.get("no_proxy")
    os.environ.update(no_proxy="*")
    try:
        yield
    finally:
        os.environ.pop("no_proxy")
        if before is not None:
            os.environ.update(no_proxy=before)


@_without_proxies()
def launch(
    served: ServedModels,
    host: str,
    port: int | None,
    login: tuple[str, str] | None,
    lesson: Lesson | None = None,
) -> gr.Blocks:
    """Returns once the server is listening."""
    page = build_page(served, lesson)
    add_endpoint(page, served)
    page.queue(max_size=_WAITING_REQUESTS)
    amendments = {
        "routes": [Route("/logout", log_out)],
        "middleware": [Middleware(limit_requests), Middleware(with_own_status)],
        "dependencies": [Depends(close_unused_routes), Depends(prepare_call)],
        "lifespan": releasing_memory,
    }
    try:
        page.launch(
            server_name=host,
            server_port=port,
            auth=login,
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            ssr_mode=False,
            run_history=False,
            enable_monitoring=False,
            footer_links=["api", "settings"],
            state_session_capacity=_VISITORS_REMEMBERED,
            app_kwargs=amendments,
            theme=_THEME,
            head=head(),
        )
    except OSError as error:
        where = f"{host}:{port}" if port else host
        raise InputError(
            f"Cannot listen on {where}: the port is taken, or the host is wrong."
        ) from error
    return page
