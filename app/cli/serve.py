"""`spanscope serve`."""

from typing import Annotated

from typer import Option, echo

from qa_models.errors import InputError

from .terminal import Device, tell


def serve(
    host: Annotated[
        str, Option(envvar="GRADIO_SERVER_NAME", help="0.0.0.0 opens it to your network.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        Option(
            envvar="GRADIO_SERVER_PORT", min=1, max=65535, show_default="7860, or the next free"
        ),
    ] = None,
    model: Annotated[
        list[str] | None, Option(help="A model folder or Hugging Face id to offer as well.")
    ] = None,
    login: Annotated[
        str | None, Option(envvar="SPANSCOPE_LOGIN", help="Ask visitors for this USER:PASSWORD.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Serve the web page and the /answer endpoint."""
    user, _, password = (login or "").partition(":")
    if login is not None and not (user and password):
        raise InputError("--login takes USER:PASSWORD.")
    # Gradio takes seconds to import, so only this command does.
    from ..web.server import launch
    from ..web.shelf import Shelf

    shelf = Shelf.load(model or (), device)
    for failure in shelf.failures:
        tell(f"Left out: {failure}")
    server = launch(shelf, host, port, (user, password) if login else None)
    echo(f"Running on {server.local_url} with {len(shelf.names)} models on the {shelf.device}.")
    server.block_thread()
