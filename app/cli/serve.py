"""`spanscope serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .. import serving
from .terminal import Code, Device, Dtype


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
        list[str] | None,
        Option("--model", "-m", help="A folder, Hugging Face id or FILE.py:READER to offer too."),
    ] = None,
    login: Annotated[
        str | None, Option(envvar="SPANSCOPE_LOGIN", help="Ask visitors for this USER:PASSWORD.")
    ] = None,
    device: Device = "auto",
    dtype: Dtype = "auto",
    code: Code = None,
    lesson: Annotated[Path | None, Option(help="A lesson in Markdown to open on.")] = None,
    downloads: Annotated[
        bool, Option(envvar="SPANSCOPE_DOWNLOADS", help="On loopback, offer two hub models.")
    ] = True,
) -> None:
    """Serve the web page and the /answer endpoint."""
    serving.serve(
        model or (),
        host=host,
        port=port,
        login=login,
        device=device,
        dtype=dtype,
        code=code or (),
        lesson=lesson,
        downloads=downloads,
    )
