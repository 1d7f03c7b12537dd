"""The `spanscope` command."""

from qa_models.support.command_line import run_commands
from qa_models.train.command import train

from .ask import ask
from .audit import audit
from .lesson import lesson
from .resources import download, models, vectors
from .scoring import evaluate, predict
from .serve import serve


def main(arguments: list[str] | None = None) -> None:
    summary = "See how a reader finds its answer, and test whether its attention tells the truth."
    every = serve, lesson, models, ask, predict, evaluate, train, vectors, audit, download
    run_commands("spanscope", every, arguments, summary)
