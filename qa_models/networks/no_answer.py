"""A no-answer choice that fits any network, as it needs only the inputs and the span's scores."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn
from torch.nn import functional

from .layers import BiLSTM, SequenceDropout, cosines

_SIZE = 32
# In tokens on either side of the answer. The last takes in any passage.
_REACHES = (0, 4, 10, 25, 10**9)
_ALIGNED_WITHIN = _REACHES.index(25)


class NoAnswerHead(nn.Module):
    """Asks of each question word whether the passage has it, or one like it, near the answer."""

    def __init__(self, word_size: int, dropout: float) -> None:
        super().__init__()
        self.words = nn.Sequential(SequenceDropout(dropout), nn.Linear(word_size, _SIZE))
        self.word_size = word_size
        self.reader = BiLSTM(3 * _SIZE + 2 * len(_REACHES), _SIZE, dropout=0)
        self.from_question = nn.Linear(2 * _SIZE, 1)
        self.from_belief = nn.Parameter(torch.tensor(-0.3))

    def forward(
        self,
        passage: Float[Tensor, "batch passage features"],
        question: Float[Tensor, "batch question features"],
        passage_mask: Bool[Tensor, "batch passage"],
        question_mask: Bool[Tensor, "batch question"],
        start: Float[Tensor, "batch passage"],
        end: Float[Tensor, "batch passage"],
    ) -> Float[Tensor, " batch"]:
        """The logit of there being no answer."""
        # A network's own features follow the word vector, and may also be fewer than it.
        p, q = (functional.pad(x, (0, self.word_size - x.shape[-1])) for x in (passage, question))
        alike = cosines(p, q)
        same = (10 * alike - 9).relu()
        nearness = [each * passage_mask for each in _nearness(start.exp(), end.exp())]
        matches = [(near[..., None] * x).amax(dim=1) for near in nearness for x in (alike, same)]

        weights = (15 * alike).exp() * (nearness[_ALIGNED_WITHIN] + 1e-3 * passage_mask)[..., None]
        asked, found = self.words(q), self.words((weights / weights.sum(1, keepdim=True)).mT @ p)
        clues = torch.cat([asked, found, asked * found, 4 * torch.stack(matches, -1) - 2], -1)
        read = self.reader(clues, question_mask).masked_fill(~question_mask[..., None], -1)
        belief = start.amax(dim=-1) + end.amax(dim=-1)
        return 4 * self.from_question(read.amax(dim=1))[:, 0] + self.from_belief * belief


def _nearness(
    start: Float[Tensor, "batch passage"], end: Float[Tensor, "batch passage"]
) -> list[Float[Tensor, "batch passage"]]:
    """For each reach, the chance that a token lies within it of the answer."""
    begun, not_ended = start.cumsum(-1), 1 - end.cumsum(-1) + end
    places = torch.arange(start.shape[-1], device=start.device)
    return [
        begun[:, (places + reach).clamp(max=len(places) - 1)]
        * not_ended[:, (places - reach).clamp(min=0)]
        for reach in _REACHES
    ]
