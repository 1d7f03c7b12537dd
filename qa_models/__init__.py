"""Extractive question answering with attention that can be seen, edited and tested."""

from .attention import AttentionMap
from .errors import SpanScopeError
from .reader import Reader
from .reading import Reading, Span
from .text.tokens import Token

__all__ = ["AttentionMap", "Reader", "Reading", "Span", "SpanScopeError", "Token"]
