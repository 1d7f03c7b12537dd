"""What every model returns: the answer, and how it was found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
from jaxtyping import Float32

from .attention.edits import Edit
from .attention.maps import AttentionMap, Layer
from .errors import InputError
from .text.parser import Arc
from .text.tokens import Token

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAP_FIELDS = (
    *("name", "title", "direction", "looker", "looked_at", "layer", "head", "step"),
    *("used_by_model", "description", "equation"),
)


@dataclass(frozen=True)
class Span:
    """`text` is `passage[start:end]`; `probability` is the chance that it is the answer."""

    text: str
    start: int
    end: int
    probability: float


@dataclass(frozen=True)
class Round(Span):
    """One guess of a decoder that guesses more than once."""

    confidence: float
    """The decoder's own judgement of it or, if it makes none, its probability."""
    masked: tuple[tuple[int, int], ...]
    """The start and end of each stretch of the passage that was ruled out for this guess."""


class Presenter(Protocol):
    """Draws readings. Figures are built on `Reading`, so the package's root supplies this."""

    def export(self, reading: "Reading", path: Path) -> None: ...

    def figure(self, reading: "Reading", ax: Any, **choices: Any) -> "Figure": ...

    def html(self, reading: "Reading") -> str: ...

    def display(self, reading: "Reading") -> None: ...


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    presenter: ClassVar[Presenter]

    model: str
    passage: str
    question: str
    answer: Span | None
    no_answer_probability: float | None
    candidates: tuple[Span, ...]
    passage_tokens: tuple[Token, ...]
    question_tokens: tuple[Token, ...]
    start_probabilities: Float32[np.ndarray, " passage"]
    end_probabilities: Float32[np.ndarray, " passage"]
    attention: tuple[AttentionMap, ...]
    layers: tuple[Layer, ...]
    notices: tuple[str, ...]
    edits: tuple[Edit, ...]
    rounds: tuple[Round, ...] = ()
    arcs: tuple[Arc, ...] = ()
    """The dependency parse of the best candidate's sentence, from a model that reads one."""

    def map(self, name: str) -> AttentionMap:
        """The map with this name or, given a direction, its first map."""
        by_name = [found for found in self.attention if found.name == name]
        by_direction = [found for found in self.attention if found.direction == name]
        if not by_name and not by_direction:
            known = ", ".join(found.name for found in self.attention) or "none"
            raise InputError(f"This reading has no map called {name!r}. It has: {known}.")
        return (by_name or by_direction)[0]

    def describe_edits(self) -> list[str]:
        directions = {found.name: found.direction for found in self.attention}
        tokens = self.passage_tokens, self.question_tokens
        return [e.describe(*tokens, direction=directions.get(e.target)) for e in self.edits]

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "passage": self.passage,
            "question": self.question,
            "edits": [edit.to_dict() for edit in self.edits],
            "answer": asdict(self.answer) if self.answer else None,
            "no_answer_probability": self.no_answer_probability,
            "candidates": [asdict(span) for span in self.candidates],
            "passage_tokens": [token._asdict() for token in self.passage_tokens],
            "question_tokens": [token._asdict() for token in self.question_tokens],
            "start_probabilities": self.start_probabilities.tolist(),
            "end_probabilities": self.end_probabilities.tolist(),
            "attention": [
                {name: getattr(found, name) for name in _MAP_FIELDS}
                | {"weights": found.weights.tolist(), "share": found.share.tolist()}
                for found in self.attention
            ],
            "notices": list(self.notices),
            **({"rounds": [asdict(span) for span in self.rounds]} if self.rounds else {}),
            **({"arcs": [arc._asdict() for arc in self.arcs]} if self.arcs else {}),
        }

    def export(self, path: str | Path) -> None:
        """Write a figure (.svg, .pdf, .png), an offline page (.html) or `to_dict` (.json)."""
        self.presenter.export(self, Path(path))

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
        return self.presenter.figure(self, ax, maps=maps, tokens=tokens, scale=scale)

    def _ipython_display_(self) -> None:
        self.presenter.display(self)

    def _repr_html_(self) -> str:
        return self.presenter.html(self)

    def __repr__(self) -> str:
        return f"Reading(model={self.model!r}, question={self.question!r}, answer={self.answer})"
