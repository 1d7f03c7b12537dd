"""How every command shows its help, and how it ends when the user has made a mistake."""

import io
import sys
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any

import typer

from ..errors import SpanScopeError
from .wording import FRONT_END


def _show_flags_as_flags(command: Any) -> None:
    """Typer prints <bool> after a flag, as if it took a value."""
    for option in command.get_params(typer.Context(command)):
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for each in getattr(command, "commands", {}).values():
        _show_flags_as_flags(each)


def run_commands(
    name: str,
    functions: Sequence[Callable[..., None]],
    arguments: list[str] | None = None,
    summary: str | None = None,
) -> None:
    """A mistake is one line on standard error and exit status 2, never a traceback.

    A command imports torch, and whatever else is slow, only once it has checked its flags.
    """
    program = typer.Typer(help=summary, add_completion=False)
    for function in functions:
        program.command()(function)
    commands = typer.main.get_command(program)
    _show_flags_as_flags(commands)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    context = copy_context()
    context.run(FRONT_END.set, "command line")
    try:
        sys.exit(context.run(commands, arguments, prog_name=name, standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        cause = error.format_message()
    except SpanScopeError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    typer.echo("Error: " + " ".join(cause.split()), err=True)
    sys.exit(2)
