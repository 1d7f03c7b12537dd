"""Edit a model's attention, and test whether it explains the answer."""

from ..attention.edits import Assign, Block, Boost, Cut, Flatten, Shuffle
from .arithmetic import work_out
from .audit import Audit, audit
from .challenges.audit import audit_challenges
from .challenges.distractor import distract
from .challenges.order import reorder
from .challenges.order_audit import audit_order
from .challenges.reduction import reduce_question
from .challenges.rival import rival_attention
from .checks import check
from .document_answers import document_answers
from .faithfulness import Verdict, verdict
from .head_grid import Heads, head_effect, heads
from .importance import Saliency, saliency
from .source_heads import source_heads
from .sources import Sources, sources
from .trials import necessity
from .whole_attention import SelfAttention, self_attention

__all__ = [
    "Assign",
    "Audit",
    "Block",
    "Boost",
    "Cut",
    "Flatten",
    "Heads",
    "Saliency",
    "SelfAttention",
    "Shuffle",
    "Sources",
    "Verdict",
    "audit",
    "audit_challenges",
    "audit_order",
    "check",
    "distract",
    "document_answers",
    "head_effect",
    "heads",
    "necessity",
    "reduce_question",
    "reorder",
    "rival_attention",
    "saliency",
    "self_attention",
    "source_heads",
    "sources",
    "verdict",
    "work_out",
]
