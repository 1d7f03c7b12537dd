from .attention.maps import AttentionMap
from .checking.checker import Checker
from .data.documents import read_document
from .data.files import read_questions
from .errors import SpanScopeError
from .evaluation.evaluate import evaluate
from .figures.training import training_figure
from .reader import Reader
from .reading import Reading
from .text.passage import Document
from .text.tokens import Span, Token

__all__ = [
    "AttentionMap",
    "Checker",
    "Document",
    "Reader",
    "Reading",
    "Span",
    "SpanScopeError",
    "Token",
    "evaluate",
    "read_document",
    "read_questions",
    "training_figure",
]
