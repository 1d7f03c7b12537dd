"""The front ends: the command line and the web page."""

from .serving import serve

__all__ = ["serve"]
