from .attention.maps import AttentionMap
from .data.documents import read_document
from .data.files import read_questions
from .errors import SpanScopeError
from .evaluation.evaluate import evaluate
from .reader import Reader
from .reading import Reading
from .text.passage import Document
from .text.tokens import Span, Token

__all__ = [
    "AttentionMap",
    "Document",
    "Reader",
    "Reading",
    "Span",
    "SpanScopeError",
    "Token",
    "evaluate",
    "read_document",
    "read_questions",
]
