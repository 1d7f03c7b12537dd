"""What a reader is asked. A reading keeps its own, and every tool takes the same options."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from operator import index
from typing import Any, NamedTuple, TypedDict, Unpack

from .attention.edits import Edit, edit_from_dict
from .errors import InputError
from .support import limits
from .text.tokens import Span

AnswerToExplain = str | Span | tuple[int, int]
"""An answer to explain: its text, a candidate, or where it starts and ends in the passage."""
Edits = Iterable[Edit | Mapping[str, Any]]
Heads = Sequence[tuple[int, int]]
"""Pairs of a layer and a head, each counted from 1."""


class Asking(TypedDict, total=False):
    """The keyword arguments of `Reader.ask`."""

    top_k: int
    edits: Edits
    layer: int | None
    head: int | None
    max_answer_tokens: int | None
    distinct: bool
    no_answer_threshold: float | None
    prompt: str | None
    heads: Heads | None
    answer: AnswerToExplain | None


class Options(NamedTuple):
    """The part of an inquiry that a whole batch of questions can share."""

    attention: bool = True
    edits: tuple[Edit, ...] = ()
    layer: int | None = None
    head: int | None = None
    max_answer_tokens: int | None = None
    distinct: bool = False
    no_answer_threshold: float | None = None
    top_k: int = 5
    prompt: str | None = None
    heads: tuple[tuple[int, int], ...] | None = None
    detailed: bool = False
    """Keep the arithmetic behind the maps, as `work_out` does."""

    def checked(self) -> "Options":
        if not isinstance(self.top_k, int) or not 1 <= self.top_k <= limits.CANDIDATES:
            raise InputError(f"top_k must be a whole number from 1 to {limits.CANDIDATES}.")
        longest: object = self.max_answer_tokens
        if longest is not None and (
            isinstance(longest, bool) or not isinstance(longest, Integral) or longest < 1
        ):
            raise InputError("max_answer_tokens must be a whole number, 1 or more.")
        least: object = self.no_answer_threshold
        if least is not None and not (isinstance(least, Real) and 0 <= float(least) <= 1):
            raise InputError("no_answer_threshold must be a probability, from 0 to 1.")
        prompt: object = self.prompt
        if prompt is not None and not (
            isinstance(prompt, str) and len(prompt) <= limits.QUESTION_CHARACTERS
        ):
            raise InputError(
                f"A prompt is text of {limits.QUESTION_CHARACTERS:,} characters at most."
            )
        if self.heads and (self.layer or self.head):
            raise InputError("Give either heads, or layer and head.")
        return self._replace(edits=listed_edits(self.edits), heads=_listed_heads(self.heads))

    def narrowed(self, edit: Edit) -> tuple[Edit, ...]:
        """An edit of just the heads that these options put in view."""
        places = self.heads or [(self.layer, self.head)]
        return tuple(replace(edit, layer=layer, head=head) for layer, head in places)


@dataclass(frozen=True)
class Inquiry:
    passage: str
    question: str
    options: Options
    answer: AnswerToExplain | None = None
    """What tools explain, in place of the model's best answer."""

    @classmethod
    def of(cls, passage: str, question: str, **asking: Unpack[Asking]) -> "Inquiry":
        if unknown := asking.keys() - Asking.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        options: dict[str, Any] = dict(asking)
        answer = options.pop("answer", None)
        return cls(passage, question, Options(**options).checked(), answer)

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments with which `ask`, or any tool, asks the same again."""
        options = self.options._asdict()
        del options["attention"], options["detailed"]
        return options | {"answer": self.answer}

    def with_options(self, **changes: Any) -> "Inquiry":
        return replace(self, options=self.options._replace(**changes))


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


def _listed_heads(heads: Heads | None) -> tuple[tuple[int, int], ...] | None:
    try:
        pairs = [(index(layer), index(head)) for layer, head in heads or ()]
    except (TypeError, ValueError) as error:
        raise InputError("heads must be a list of (layer, head) pairs.") from error
    return tuple(dict.fromkeys(pairs)) or None
