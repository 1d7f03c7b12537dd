"""Attention maps, edits to them, and the tap that records and edits them in any model."""

from .maps import (
    CONTEXT_TO_QUESTION,
    DIRECTIONS,
    QUESTION_TO_CONTEXT,
    AttentionMap,
    Direction,
    MapSpec,
    Stage,
)

__all__ = [
    "CONTEXT_TO_QUESTION",
    "DIRECTIONS",
    "QUESTION_TO_CONTEXT",
    "AttentionMap",
    "Direction",
    "MapSpec",
    "Stage",
]
