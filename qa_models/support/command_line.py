"""How every command shows its help, and how it ends when the user has made a mistake."""

import io
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import typer

from ..errors import SpanScopeError


def with_flags(message: str) -> str:
    """The library's messages name options as Python does."""
    names = r"\b(max_answer_tokens|no_answer_threshold|top_k)\b( \(--[a-z-]+\))?"
    return re.sub(names, lambda name: "--" + name[1].replace("_", "-"), message)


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
    try:
        sys.exit(commands(arguments, prog_name=name, standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        cause = error.format_message()
    except SpanScopeError as error:
        cause = with_flags(str(error))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    typer.echo("Error: " + " ".join(cause.split()), err=True)
    sys.exit(2)
