"""`spanscope serve`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from qa_models.support.defaults import ANSWER_CHECKER, STATEMENT_CHECKER

from .. import serving
from .terminal import AnswerChecker, Code, Device, Dtype, StatementChecker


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
        bool, Option(envvar="SPANSCOPE_DOWNLOADS", help="On loopback, offer a few hub models.")
    ] = True,
    check: Annotated[
        bool, Option(envvar="SPANSCOPE_CHECK", help="Say whether the passage supports each answer.")
    ] = True,
    checker: AnswerChecker = ANSWER_CHECKER,
    statement_checker: StatementChecker = STATEMENT_CHECKER,
) -> None:
    """Serve the web page and the /answer endpoint."""
    checking: Any = check
    if check and (checker, statement_checker) != (ANSWER_CHECKER, STATEMENT_CHECKER):
        from qa_models import Checker

        checking = Checker(checker, statement_checker, device=device, download=False)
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
        check=checking,
    )
