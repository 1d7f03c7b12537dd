"""Challenges to a reader: a reduced question, a distractor, and rival attention."""

# `explain` exports the challenges, which use its probe: it has to load first.
from .. import explain  # noqa: F401
