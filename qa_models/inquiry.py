"""What a reader is asked. A reading keeps its own, and every tool takes the same options."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from .attention.edits import Edit, edit_from_dict
from .errors import InputError
from .options import AskOptions, checked_options
from .support import limits
from .text.passage import Passage, PassageLike
from .text.tokens import Span

AnswerToExplain = str | Span | tuple[int, int]
"""An answer to explain: its text, a candidate, or where it starts and ends in the passage."""
Edits = Iterable[Edit | Mapping[str, Any]]


class Options(AskOptions, frozen=True, kw_only=True):
    """All that a pass is told, which a whole batch of questions can share."""

    edits: tuple[Edit, ...] = ()
    attention: bool = True
    detailed: bool = False
    """Keep the arithmetic behind the maps, as `work_out` does."""

    @classmethod
    def of(cls, *, edits: Edits = (), **options: Any) -> "Options":
        """From a caller's keyword arguments, checked."""
        return cls(edits=listed_edits(edits), **checked_options(options))

    @property
    def view(self) -> tuple[tuple[int | None, int | None], ...]:
        """The layers and heads in view. None stands for all."""
        return self.heads or ((self.layer, self.head),)


@dataclass(frozen=True)
class Inquiry:
    passage: Passage
    question: str
    options: Options
    answer: AnswerToExplain | None = None
    """What tools explain, in place of the model's best answer."""

    @classmethod
    def of(
        cls,
        passage: PassageLike,
        question: str,
        *,
        answer: AnswerToExplain | None = None,
        **options: Any,
    ) -> "Inquiry":
        return cls(Passage.of(passage), question, Options.of(**options), answer)

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments with which `ask`, or any tool, asks the same again."""
        return self.options.to_dict() | {"edits": self.options.edits, "answer": self.answer}

    def with_options(self, **changes: Any) -> "Inquiry":
        return replace(self, options=self.options.changed(**changes))


def listed_edits(edits: Edits) -> tuple[Edit, ...]:
    """Edits may be objects, or dictionaries as a reading's JSON holds them."""
    if not isinstance(edits, Iterable) or isinstance(edits, str | Mapping):
        raise InputError("edits must be a list, such as [Flatten('context_to_question')].")
    listed = list(edits)
    check_edit_count(len(listed))
    return tuple(edit_from_dict(edit) if isinstance(edit, Mapping) else edit for edit in listed)


def check_edit_count(count: int) -> None:
    if count > limits.EDITS:
        raise InputError(f"There are {count:,} edits; the limit is {limits.EDITS}.")
