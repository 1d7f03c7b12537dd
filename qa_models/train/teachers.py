"""Distillation: trained models show a student how likely each start and end is."""

from collections.abc import Sequence

import torch
from jaxtyping import Float
from torch import Tensor

from ..data.batch import Batch
from ..errors import TrainingError
from ..networks.base import Scores
from ..networks.model_folder import load_model, require_folder
from ..text.vectors import WordVectors

# Softening brings out the runners-up, which are what a gold answer alone does not teach.
_TEMPERATURE = 2.0


class Teachers:
    def __init__(self, models: Sequence[str], vectors: WordVectors, device: torch.device) -> None:
        self.networks = []
        for name in models:
            model = load_model(require_folder(name))
            if model.vectors.sha256 != vectors.sha256:
                raise TrainingError(f"The teacher {name} was trained on other word vectors.")
            self.networks.append(model.network.to(device).eval())

    def disagreement(self, student: Scores, batch: Batch) -> Float[Tensor, " batch"]:
        """KL divergence from the teachers' mean, on the scale of the gold answer's loss."""
        with torch.no_grad():
            taught = [_softened(network(batch)) for network in self.networks]
            target = torch.stack(taught).exp().mean(dim=0)
        learned = _softened(student).masked_fill(~batch.passage_mask, 0)
        divergence = torch.nn.functional.kl_div(learned, target, reduction="none")
        return _TEMPERATURE**2 * divergence.sum(dim=(0, 2))


def _softened(scores: Scores) -> Float[Tensor, "2 batch passage"]:
    return (torch.stack([scores.start, scores.end]) / _TEMPERATURE).log_softmax(dim=-1)
