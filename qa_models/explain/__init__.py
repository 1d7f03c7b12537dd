"""Edit a model's attention, and test whether it explains the answer."""

from ..attention.edits import Block, Boost, Flatten, Shuffle
from .faithfulness import Verdict, verdict
from .importance import Saliency, saliency

__all__ = ["Block", "Boost", "Flatten", "Saliency", "Shuffle", "Verdict", "saliency", "verdict"]
