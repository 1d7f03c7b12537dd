"""One training step, from a batch of samples to changed weights."""

from collections.abc import Sequence

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

from ..data.batch import make_batch
from ..errors import TrainingError
from ..model_folders.files import load_model, require_folder
from ..networks.base import NO_ANSWER, Scores, Targets, span_loss
from ..networks.spans import span_mask
from ..text.vectors import WordVectors
from .hardware import Team
from .sampling import Sample
from .start import Start

_TEACHERS_SHARE = 0.6
# Softening brings out the runners-up, which are what a gold answer alone does not teach.
_TEMPERATURE = 2.0


def take_step(
    samples: Sequence[Sample],
    model: nn.Module,
    start: Start,
    teachers: "Teachers | None",
    optimizer: Optimizer,
    team: Team,
) -> float:
    """`model` is the network as the team shares it. Returns this process's loss."""
    settings, network, vectors, state, _ = start
    # A process without a sample of its own must still join the all-reduce, at no weight.
    own = samples[team.rank :: team.size]
    read = own or samples[:1]
    batch = make_batch([(sample.passage, sample.question) for sample in read], vectors, team.device)
    targets = gold_targets(read, team.device)

    with team.precision(mixed=settings.bfloat16):
        scores = model(batch)
        losses = network.loss(scores, targets)
        if teachers:
            losses = taught_losses(losses, teachers.disagreement(scores, read), scores, targets)
    loss = losses.sum() * bool(own) * team.size / len(samples)

    network.zero_grad()
    loss.backward()
    if not nn.utils.clip_grad_norm_(network.parameters(), settings.clip).isfinite():
        raise diverged(state.step)
    for group in optimizer.param_groups:
        group["lr"] = settings.learning_rate_at(state.step, state.progress, group["is_new"])
    optimizer.step()

    state.step += 1
    state.questions_seen += len(samples)
    return loss.item()


def gold_targets(samples: Sequence[Sample], device: torch.device) -> Targets:
    firsts, lasts = torch.tensor([(s.first, s.last) for s in samples], device=device).T
    return Targets(firsts, lasts, _marked([s.sentence for s in samples], samples).to(device))


def _marked(runs: Sequence[range], samples: Sequence[Sample]) -> Bool[Tensor, "batch passage"]:
    firsts, lasts = torch.tensor([(run.start, run.stop - 1) for run in runs]).T
    return span_mask(firsts, lasts, max(len(sample.passage) for sample in samples))


def taught_losses(losses: Tensor, disagreement: Tensor, scores: Scores, targets: Targets) -> Tensor:
    """The teachers take over a share of the gold span's part of the loss."""
    return losses + _TEACHERS_SHARE * (disagreement - span_loss(scores, targets))


class Teachers:
    """Distillation: trained models show a student how likely each start and end is."""

    def __init__(self, models: Sequence[str], vectors: WordVectors, device: torch.device) -> None:
        self.networks, self.vectors = [], vectors
        for name in models:
            model = load_model(require_folder(name))
            if model.vectors.sha256 != vectors.sha256:
                raise TrainingError(f"The teacher {name} was trained on other word vectors.")
            self.networks.append(model.network.to(device).eval())
            model.network.prepare()

    def disagreement(self, student: Scores, samples: Sequence[Sample]) -> Float[Tensor, " batch"]:
        """KL divergence from the teachers' mean, on the scale of the gold answer's loss.

        It is 0 where there is no answer. What a teacher gives to a distractor is ignored.
        """
        zeros, device = torch.zeros_like(student.start[:, 0]), student.start.device
        rows = [row for row, sample in enumerate(samples) if sample.first != NO_ANSWER]
        if not rows:
            return zeros
        taught = [samples[row] for row in rows]
        batch = make_batch([(s.passage, s.question) for s in taught], self.vectors, device)
        misled = _marked([s.distractor for s in taught], taught).to(device)
        with torch.no_grad():
            beliefs = (_both_ends(network(batch)) for network in self.networks)
            softened = [_softened(each.masked_fill(misled, -torch.inf)) for each in beliefs]
            target = torch.stack(softened).exp().mean(dim=0)
        index = torch.tensor(rows, device=device)
        learned = _softened(_both_ends(student)[:, index, : misled.shape[1]])
        divergence = functional.kl_div(
            learned.masked_fill(~batch.passage_mask, 0), target, reduction="none"
        )
        return zeros.index_add(0, index, _TEMPERATURE**2 * divergence.sum(dim=(0, 2)))


def _both_ends(scores: Scores) -> Float[Tensor, "2 batch passage"]:
    return torch.stack([scores.start, scores.end])


def _softened(log_probabilities: Tensor) -> Tensor:
    return (log_probabilities / _TEMPERATURE).log_softmax(dim=-1)


def diverged(step: int) -> TrainingError:
    return TrainingError(
        f"Training diverged at step {step}. The last good checkpoint is kept: "
        "go on with --resume and a lower --learning-rate."
    )
