from .attention.maps import AttentionMap
from .data.files import read_questions
from .errors import SpanScopeError
from .evaluation.evaluate import evaluate
from .reader import Reader
from .reading import Reading
from .text.tokens import Span, Token

__all__ = [
    "AttentionMap",
    "Reader",
    "Reading",
    "Span",
    "SpanScopeError",
    "Token",
    "evaluate",
    "read_questions",
]
