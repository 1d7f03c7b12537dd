"""Is a map needed? The answer's probability with the map flattened, shuffled and cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ..attention.edits import Cut, Edit, Flatten, Shuffle
from ..attention.maps import AttentionMap
from ..attention.trace import Trace
from ..errors import InputError
from ..reader import Reader
from ..support.devices import using
from ..support.progress import Progress, no_progress
from ..support.wording import percent
from ..text.passage import PassageLike
from .answer_scorer import AnswerScorer
from .display import paragraph, section, yes_or_no

TRIALS: dict[str, type[Edit]] = {"flattened": Flatten, "shuffled": Shuffle, "cut": Cut}
_KEPT_SHARE, _FAINT = 0.5, 0.01
_METHOD = (
    "The model runs again with the map flattened, shuffled and cut. The map is needed if two of "
    "these halve the answer's probability, and not needed if none does."
)


@dataclass(frozen=True)
class Trial:
    """One pass of the model. `probability` is the answer's, supposing that the model answers."""

    name: str
    edits: tuple[Edit, ...]
    probability: float
    no_answer_probability: float | None
    abstains: bool

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"edits": [edit.to_dict() for edit in self.edits]}


@dataclass(frozen=True)
class Necessity:
    """`needed` is None where the trials disagree. A map that the model does not use has none."""

    map: str
    needed: bool | None
    reason: str
    before: Trial
    trials: tuple[Trial, ...]

    @property
    def remark(self) -> str:
        """Why the finding is what it is, where the figures alone would not say."""
        before = self.before.probability
        if self.trials and not before:
            return "The answer is too unlikely for a fall to be measured."
        if self.needed is None:
            [halving] = (each.name for each in self.trials if _halves(each, self.before))
            return f"Only the {halving} map halves it, and a yes takes two of the three."
        helping = [each.name for each in self.trials if _KEPT_SHARE * each.probability >= before]
        if helping and not self.needed:
            return (
                f"The map works against this answer, which gains with it {' or '.join(helping)}. "
                "To be needed, a map must help."
            )
        return ""

    @property
    def details(self) -> tuple[str, ...]:
        if not self.trials:
            return ()
        if self.before.no_answer_probability is None:
            return (_METHOD,)
        return _METHOD, "Abstaining is kept apart: the probabilities suppose that it answers."

    def to_dict(self) -> dict[str, Any]:
        trials = [trial.to_dict() for trial in self.trials]
        return vars(self) | {"before": self.before.to_dict(), "trials": trials}

    def __str__(self) -> str:
        return f"Is it needed? {yes_or_no(self.needed)}. {self.reason} {self.remark}".strip()

    def _repr_html_(self) -> str:
        return section(paragraph(str(self), f"{self.map}:"))


def necessity(
    reader: Reader,
    passage: PassageLike,
    question: str,
    map: str | None = None,
    *,
    progress: Progress = no_progress,
    **asking: Any,
) -> Necessity:
    """The first of a verdict's two questions, alone. It takes four passes."""
    scorer = AnswerScorer(reader, passage, question, progress, **asking)
    return measure_necessity(scorer, tested_map(scorer, map))


def tested_map(scorer: AnswerScorer, name: str | None) -> AttentionMap:
    """By default, the first that the model leads with."""
    found = scorer.reading.map(name or scorer.engine.directions[0])
    if not found.is_attention:
        raise InputError(f"{found.name} holds similarities, not attention, so it gets no verdict.")
    return found


def measure_necessity(scorer: AnswerScorer, tested: AttentionMap) -> Necessity:
    before = _trial(scorer, "before", (), scorer.target.trace)
    if not tested.editable:
        reason = "The model does not use this map: it is derived for display."
        return Necessity(tested.name, False, reason, before, ())
    trials: list[Trial] = []
    for name, kind in TRIALS.items():
        scorer.progress("Flattening, shuffling and cutting", len(trials) / len(TRIALS))
        edits = scorer.engine.narrowed(kind(tested.name), scorer.options)
        trials.append(_trial(scorer, name, edits, _read_under(scorer, edits)))
    halved = sum(_halves(trial, before) for trial in trials)
    needed = None if halved == 1 or not before.probability else halved > 1
    reason = _reason(scorer.span.text, before, trials)
    return Necessity(tested.name, needed, reason, before, tuple(trials))


def _halves(trial: Trial, before: Trial) -> bool:
    return trial.probability <= _KEPT_SHARE * before.probability


@torch.inference_mode()
def _read_under(scorer: AnswerScorer, edits: tuple[Edit, ...]) -> Trace:
    """The explained answer is only measured, so a language model need not write again."""
    engine, requests = scorer.engine, [scorer.request]
    options = scorer.options.changed(edits=(*scorer.options.edits, *edits))
    embedded = scorer.embedded
    with using(engine.device):
        tap = engine.tap_for(requests, options)
        return engine.traces(requests, engine.read_checked(embedded, tap), tap, options)[0]


def _trial(scorer: AnswerScorer, name: str, edits: tuple[Edit, ...], trace: Trace) -> Trial:
    answered = scorer.engine.target(trace._replace(no_answer=None), scorer.options, scorer.span)
    answers = scorer.engine.answers(trace, scorer.options)
    doubt = answers.no_answer_probability
    return Trial(name, edits, answered.span.probability, doubt, bool(answers.refusal))


def outcomes(before: Trial, trials: Sequence[Trial]) -> tuple[str, list[str]]:
    """What becomes of the answer, and a figure for each trial.

    A long or unlikely answer would read "<0.1%" throughout, so it gets factors.
    """
    if not 0 < before.probability < _FAINT:
        figures = [percent(trial.probability) for trial in trials]
        return f"goes from {percent(before.probability)} to", figures
    factors = (trial.probability / before.probability for trial in trials)
    figures = [
        "<0.01" if each < 0.01 else ">99" if each > 99 else f"{each:.2g}" for each in factors
    ]
    return f"has {percent(before.probability)}, which is multiplied by", figures


def _reason(answer: str, before: Trial, trials: list[Trial]) -> str:
    lead, figures = outcomes(before, trials)
    named = (f"{figure} {trial.name}" for figure, trial in zip(figures, trials, strict=True))
    reason = f"“{answer}” {lead} {', '.join(named)}."
    if before.abstains:
        return f"{reason} That is its best span: the model abstains."
    if abstaining := [trial.name for trial in trials if trial.abstains]:
        return f"{reason} The model abstains with it {' or '.join(abstaining)}."
    return reason
