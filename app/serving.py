"""Starting the server, from Python or from the command line."""

import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from qa_models.errors import InputError
from qa_models.support.defaults import checks_by_default

if TYPE_CHECKING:
    import gradio as gr

    from qa_models import Checker, Reader


def serve(
    models: Sequence["str | Path | Reader"] = (),
    *,
    host: str | None = None,
    port: int | None = None,
    login: str | None = None,
    device: str = "auto",
    dtype: str = "auto",
    code: Sequence[str | Path] = (),
    lesson: str | Path | None = None,
    block: bool = True,
    downloads: bool = True,
    check: "bool | Checker | None" = None,
) -> "gr.Blocks":
    """Serve the page and `/answer`, with `models` beside the bundled ones.

    `login` is "USER:PASSWORD", and `code` holds the files that define folders' own networks.
    On loopback the menu offers a few hub models to fetch, unless `downloads` is off.
    The page checks each answer, unless `check` is False; a `Checker` names other models for that.
    `lesson` is a Markdown file of steps, on which the page opens.
    With `block=False`, as in a notebook, it returns once the server is listening; the result has
    `local_url` and `close()`.
    """
    host = host or os.environ.get("GRADIO_SERVER_NAME") or "127.0.0.1"
    user, _, password = (login or "").partition(":")
    if login is not None and not (user and password):
        raise InputError("--login takes USER:PASSWORD.")
    # Gradio and torch take seconds to import, so only serving does.
    from qa_models import Checker, Reader
    from qa_models.viewer.lessons.lesson import read_lesson
    from qa_models.viewer.lessons.readers import check_steps, outside_readers
    from qa_models.viewer.models import Models

    from .web.addresses import network_urls
    from .web.offered_models import offers
    from .web.served_models import ServedModels
    from .web.server import launch

    models = [models] if isinstance(models, str | Path | Reader) else models
    taught = None if lesson is None else read_lesson(lesson)
    if taught:
        sys.stderr.writelines(f"{notice}\n" for notice in taught.notices)
        given = [model.name if isinstance(model, Reader) else str(model) for model in models]
        models = [*models, *outside_readers(taught, given, device)]
    served = ServedModels.load(
        models, device, code=[code] if isinstance(code, str | Path) else code, dtype=dtype
    )
    if downloads:
        served.offer(offers(host))
    if check or (check is None and checks_by_default()):
        checker = check if isinstance(check, Checker) else Checker(device=device, download=False)
        served.await_checker(checker, may_download=downloads and bool(offers(host)))
    for failure in served.failures:
        print(f"Left out: {' '.join(failure.split())}", file=sys.stderr)
    if taught:
        check_steps(taught, Models(served.reader), unready=served.missing)
    server = launch(served, host, port, (user, password) if login else None, taught)
    print(f"Running on {server.local_url} with {len(served.names)} models on the {served.device}.")
    if urls := network_urls(host, server.server_port):
        print(f"Others on your network can open {' or '.join(urls)}")
    if served.notice:
        print(served.notice)
    sys.stdout.flush()
    threading.Thread(target=served.fetch_awaited, daemon=True).start()
    if block:
        server.block_thread()
    return server
