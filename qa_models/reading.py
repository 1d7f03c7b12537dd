"""What every model returns: the answer, and how it was found."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from jaxtyping import Float32

from .attention.axes import Axis
from .attention.edits import Edit
from .attention.maps import (
    AttentionMap,
    Direction,
    Lengths,
    MapSpec,
    Side,
    Stage,
    direction_in,
    finite_or_none,
    in_words,
)
from .attention.trace import Trace
from .errors import InputError
from .findings import Check
from .inquiry import Inquiry, Options
from .text.parser import Arc
from .text.tokens import Span, Token

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .viewer.presenter import ViewerPresenter

_MAP_FIELDS = (
    *("name", "title", "direction", "looker", "looked_at", "layer", "head", "step"),
    *("used_by_model", "description", "equation"),
)


@dataclass(frozen=True)
class Outcome:
    """What a model did with a question. If it declined, `span` is the guess that was refused."""

    span: Span
    is_written: bool = False
    """The model chose its own words, even if the passage holds them too."""
    refusal: str | None = None
    """Why there is no answer, as a sentence."""

    @property
    def kind(self) -> Literal["marked", "written", "declined"]:
        return "declined" if self.refusal else "written" if self.is_written else "marked"


@dataclass(frozen=True)
class Round(Span):
    """One guess of a decoder that guesses more than once."""

    confidence: float
    """The decoder's own judgement of it or, if it makes none, its probability."""
    masked: tuple[tuple[int, int], ...]
    """The start and end of each stretch of the passage that was ruled out for this guess."""


def presenter() -> "ViewerPresenter":
    """Figures are built on `Reading`, so this is the one import that runs the other way."""
    from .viewer.presenter import ViewerPresenter

    return ViewerPresenter()


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    model: str
    inquiry: Inquiry
    outcome: Outcome
    no_answer_probability: float | None
    candidates: tuple[Span, ...]
    passage_tokens: tuple[Token, ...]
    question_tokens: tuple[Token, ...]
    start_probabilities: Float32[np.ndarray, " passage"]
    end_probabilities: Float32[np.ndarray, " passage"]
    attention: tuple[AttentionMap, ...]
    layers: tuple[Stage, ...]
    notices: tuple[str, ...]
    rounds: tuple[Round, ...] = ()
    arcs: tuple[Arc, ...] = ()
    """The dependency parse of the best candidate's sentence, from a model that reads one."""
    _: KW_ONLY
    answer_tokens: tuple[Token, ...] = ()
    """Of the explained answer, if the model wrote it. Their offsets are into its own text."""
    other_outputs: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    lacking: Mapping[Direction, str] = field(default_factory=dict)
    """Why the model has no map in a direction."""
    edited: tuple[MapSpec, ...] = ()
    """For each edit, the first map that it reaches."""
    trace: Trace | None = None
    check: Check | None = None
    """Of the model's own answer, if it was checked."""

    @property
    def reader(self) -> Any:
        """The `Reader` that made it. It is no field, so that a copy or a pickle is plain data."""
        return vars(self).get("_reader")

    def made_by(self, reader: Any) -> "Reading":
        vars(self)["_reader"] = reader
        return self

    @property
    def passage(self) -> str:
        """The one text that offsets index. `inquiry.passage` has its documents and sentences."""
        return self.inquiry.passage.text

    @property
    def question(self) -> str:
        return self.inquiry.question

    @property
    def options(self) -> Options:
        return self.inquiry.options

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.options.edits

    @property
    def answer(self) -> Span | None:
        return None if self.outcome.refusal else self.outcome.span

    @property
    def is_overruled(self) -> bool:
        """The model gave an answer, and the check took it away."""
        return self.check is not None and self.outcome.refusal == self.check.remark

    @property
    def chosen(self) -> Span | None:
        """The answer that `ask` was told to explain."""
        return self.inquiry.answer if isinstance(self.inquiry.answer, Span) else None

    @property
    def explained(self) -> Span:
        """What tools explain: the best candidate, unless `answer=` named another."""
        return self.chosen or self.outcome.span

    @property
    def sentences(self) -> list[range]:
        """The positions of each sentence's tokens."""
        return self.inquiry.passage.sentence_tokens(self.passage_tokens)

    @property
    def prompt(self) -> str | None:
        """That of a language model, with its slots unfilled."""
        return self.options.prompt if self.outcome.is_written else None

    @property
    def outputs(self) -> dict[str, list[dict[str, Any]]]:
        """The rounds, the arcs and any other kind that the model has, ready for JSON."""
        kinds = {"rounds": self.rounds, "arcs": self.arcs, **self.other_outputs}
        return {name: [*map(_fields_of, items)] for name, items in kinds.items() if items}

    @property
    def attention_shares(self) -> list[dict[str, float]]:
        """For each of the `answer_tokens`, where its step's attention went; as in the JSON."""
        return self.outputs.get("attention_shares", [])

    @cached_property
    def axes(self) -> dict[Side, Axis]:
        """By name: the passage, the question, a written answer, and any of the model's own."""
        texts = [
            Axis("passage", self.passage, self.passage_tokens),
            Axis("question", self.question, self.question_tokens),
            Axis("answer", self.explained.text, self.answer_tokens),
        ]
        return {axis.name: axis for axis in texts} | {**(self.trace.axes if self.trace else {})}

    @property
    def lengths(self) -> Lengths:
        return {name: len(axis) for name, axis in self.axes.items()}

    def text(self, side: Side) -> str:
        return self.axes[side].text

    def tokens(self, side: Side) -> Sequence[Token]:
        return self.axes[side].tokens

    def map(self, name: str) -> AttentionMap:
        """The map with this name or, given a direction, its first map."""
        by_name = [found for found in self.attention if found.name == name]
        by_direction = [found for found in self.attention if found.direction == name]
        if not by_name and not by_direction:
            known = ", ".join(found.name for found in self.attention) or "none"
            reasons = (reason for direction, reason in self.lacking.items() if direction == name)
            reason = next(reasons, f"It has: {known}.")
            raise InputError(f"This reading has no map called {name!r}. {reason}")
        return (by_name or by_direction)[0]

    def describe_edits(self) -> list[str]:
        """An edit of one map of several names it by its title."""
        lines = []
        for edit, spec in zip(self.edits, self.edited, strict=True):
            if edit.target == (spec.head_of or spec.name) != spec.direction:
                title = spec.title.lower()
                needs_direction = direction_in(spec.name) and title != in_words(edit.target)
                edit = replace(
                    edit, target=f"{spec.direction} ({title})" if needs_direction else title
                )
            lines.append(edit.describe(self.axes[spec.looker], self.axes[spec.looked_at]))
        return lines

    def to_dict(self) -> dict[str, Any]:
        axes = (
            {name: [*each.labels] for name, each in self.trace.axes.items()} if self.trace else {}
        )
        return {
            "model": self.model,
            "passage": self.passage,
            **({"documents": named} if (named := self.inquiry.passage.outline()) else {}),
            "question": self.question,
            "edits": [edit.to_dict() for edit in self.edits],
            "answer": self.answer.to_dict() if self.answer else None,
            "no_answer_probability": self.no_answer_probability,
            "candidates": [span.to_dict() for span in self.candidates],
            "passage_tokens": [token._asdict() for token in self.passage_tokens],
            "question_tokens": [token._asdict() for token in self.question_tokens],
            "start_probabilities": self.start_probabilities.tolist(),
            "end_probabilities": self.end_probabilities.tolist(),
            "attention": [
                {name: getattr(found, name) for name in _MAP_FIELDS}
                | {"weights": found.weights.tolist(), "share": found.share.tolist()}
                | {"scores": finite_or_none(found.scores)}
                for found in self.attention
            ],
            "notices": list(self.notices),
            **(self._written() if self.outcome.is_written else {}),
            **({"explained": self.chosen.to_dict()} if self.chosen else {}),
            **({"check": self.check.to_dict()} if self.check else {}),
            **({"lacking": dict(self.lacking)} if self.lacking else {}),
            **({"axes": axes} if axes else {}),
            **self.outputs,
        }

    def _written(self) -> dict[str, Any]:
        tokens = [token._asdict() for token in self.answer_tokens]
        return {"prompt": self.prompt, "answer_tokens": tokens}

    def export(self, path: str | Path) -> None:
        """Write a figure (.svg, .pdf, .png), an offline page (.html) or `to_dict` (.json)."""
        presenter().export(self, Path(path))

    def figure(
        self,
        maps: str | Sequence[str] | None = None,
        *,
        tokens: range | slice | tuple[int, int] | None = None,
        ax: "Axes | Sequence[Axes] | None" = None,
        scale: float | None = None,
    ) -> "Figure":
        """A Matplotlib figure of `maps` (by default both directions), or the figure of `ax`.

        `tokens` is a stretch of the passage, by default around the answer. `scale` is the top of
        the colour bar; give two figures the same one to compare them.
        """
        return presenter().figure(self, ax, maps=maps, tokens=tokens, scale=scale)

    def view(self) -> Any:
        """The interactive viewer, for a notebook. Its `reading` is what it now shows."""
        return presenter().view(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_reader": None}

    def _ipython_display_(self) -> None:
        presenter().display(self)

    def _repr_html_(self) -> str:
        return presenter().html(self)

    def __repr__(self) -> str:
        return f"Reading(model={self.model!r}, question={self.question!r}, answer={self.answer})"


def _fields_of(item: Any) -> dict[str, Any]:
    if isinstance(item, Round):
        return item.to_dict() | {"confidence": item.confidence, "masked": item.masked}
    return dict(vars(item)) if is_dataclass(item) else item._asdict()
