"""What every challenge gives."""

from dataclasses import dataclass
from typing import Any

from ...reading import Reading
from ...support.wording import percent
from ..display import paragraph, section


@dataclass(frozen=True, eq=False, repr=False)
class Challenge:
    """`reading` is the challenged one. `summary` says what was found, or that nothing was."""

    found: bool
    summary: str
    before: Reading
    reading: Reading

    def to_dict(self) -> dict[str, Any]:
        """For JSON, with the answers in place of the readings."""
        return {
            "found": self.found,
            "summary": self.summary,
            "answer_before": answer_text(self.before),
            "answer": answer_text(self.reading),
        }

    def _details(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self._details()])

    def _repr_html_(self) -> str:
        return section(paragraph("", self.summary), *map(paragraph, self._details()))


def answer_text(reading: Reading) -> str:
    return reading.answer.text if reading.answer else ""


def has_same_answer(before: Reading, after: Reading) -> bool:
    return before.answer.is_same_answer(after.answer) if before.answer else after.answer is None


def quoted_answer(reading: Reading) -> str:
    return f"“{reading.answer.text}”" if reading.answer else "no answer"


def about_chosen(before: Reading, after: Reading) -> str:
    """Opens a summary where another answer than the model's own is being explained."""
    if not before.chosen or before.chosen.is_same_answer(before.answer):
        return ""
    was, now = (percent(each.explained.probability) for each in (before, after))
    return f"The answer that you chose, “{before.chosen.text}”, goes from {was} to {now}. "
