from ..support.command_line import run_commands
from .command import train

if __name__ == "__main__":
    run_commands("python -m qa_models.train", [train])
