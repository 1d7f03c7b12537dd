"""The bundled example passages."""

from functools import cache

from ..support.storage import ASSETS
from .files import QuestionFile, read_questions


@cache
def bundled_examples() -> QuestionFile:
    return read_questions(ASSETS / "examples.json")
