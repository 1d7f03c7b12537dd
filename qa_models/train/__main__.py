import typer

from ..support.command_line import run_commands
from .command import train

if __name__ == "__main__":
    commands = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    commands.command()(train)
    run_commands(commands, "python -m qa_models.train")
