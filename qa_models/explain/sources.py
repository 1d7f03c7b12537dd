"""Which sentence did the answer come from? Attention beside the effect of deleting each one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..attention.maps import AttentionMap
from ..reader import Reader
from ..reading import Reading
from ..support.progress import Progress, no_progress
from ..support.wording import percent
from ..text.passage import PassageLike, totals
from ..text.tokens import Span
from .answer_scorer import AnswerScorer
from .display import cell, paragraph, section, table
from .sentence_effects import MOST_DELETED, deletion_effects
from .source_heads import source_heads

if TYPE_CHECKING:
    import pandas as pd

_MATTERS = 0.5
# Smaller changes are within the noise of rounding.
_LEAST_GAIN = 0.005


class Source(NamedTuple):
    """One sentence. A figure is None where it was not measured."""

    start: int
    end: int
    text: str
    attention: float | None
    """Its share of the attention on the passage."""
    deletion: float | None
    """The share of the answer's probability that goes with it; below 0 if the answer gains."""


@dataclass(frozen=True, eq=False, repr=False)
class Sources:
    reading: Reading
    sentences: tuple[Source, ...]
    summary: str
    map: str | None
    """The title of the map that the attention is from."""
    heads: tuple[tuple[int, int], ...] | None
    notices: tuple[str, ...]

    @property
    def span(self) -> Span:
        return self.reading.explained

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("summary", "map", "heads", "notices")}
        sentences = [sentence._asdict() for sentence in self.sentences]
        return own | {"span": self.span.to_dict(), "sentences": sentences}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each sentence."""
        import pandas as pd

        return pd.DataFrame(self.sentences).astype({"attention": float, "deletion": float})

    def __repr__(self) -> str:
        rows = ("{:>9}  {:>8}  {}".format(*row) for row in [_HEADINGS, *self._rows()])
        return "\n".join([self.summary, *rows, *self.notices])

    def _repr_html_(self) -> str:
        rows = ([*map(cell, row)] for row in self._rows())
        return section(
            paragraph(self.summary), table(_HEADINGS, rows), *map(paragraph, self.notices)
        )

    def _rows(self) -> list[tuple[str, str, str]]:
        return [(_figure(s.attention), _figure(s.deletion), s.text) for s in self.sentences]


_HEADINGS = "Attention", "Deletion", "Sentence"


def sources(
    reader: Reader,
    passage: PassageLike,
    question: str,
    *,
    choose_heads: bool = True,
    delete: bool = True,
    progress: Progress = no_progress,
    **asking: Any,
) -> Sources:
    """A transformer's attention is that of its `source_heads`, unless the options name others or
    `choose_heads` is off. Without `delete`, it takes no pass beyond the answer's own."""
    is_narrowed = any(asking.get(name) for name in ("layer", "head", "heads"))
    if choose_heads and not is_narrowed and reader.can.heads:
        asking["heads"] = source_heads(reader, progress=progress)
    scorer = AnswerScorer(reader, passage, question, progress, **asking)
    sentences, found = scorer.reading.sentences, _map_onto_passage(reader, scorer.reading)
    attention = effects = np.full(len(sentences), np.nan)
    notices = []
    if found is None:
        notices.append("This model has no attention onto the passage, so only deletion is shown.")
    elif found.weights.any():
        attention = totals(found.share @ found.weights, sentences)
        attention /= attention.sum()
        if not found.used_by_model:
            notices.append("The attention here is derived for display; the model does not use it.")
    if delete and len(sentences) > 1:
        effects = deletion_effects(scorer, sentences, np.nan_to_num(attention))
        if len(sentences) > MOST_DELETED:
            notices.append(f"Only {MOST_DELETED} sentences, the most attended, were deleted.")
    text, rows = scorer.reading.passage, []
    places = scorer.inquiry.passage.sentences
    for (start, end, _), *figures in zip(places, attention.tolist(), effects.tolist(), strict=True):
        looked, lost = (None if np.isnan(figure) else figure for figure in figures)
        rows.append(Source(start, end, text[start:end], looked, lost))
    summary = _summary(scorer, rows)
    title = found.title if found else None
    return Sources(
        scorer.reading, tuple(rows), summary, title, scorer.options.heads, tuple(notices)
    )


def _map_onto_passage(reader: Reader, reading: Reading) -> AttentionMap | None:
    """A map that is itself derived by deletion cannot be set against deletion."""
    directions = (each for each in reader.can.directions if each in reader.can.verdict)
    return next((m for m in map(reading.map, directions) if m.looked_at == "passage"), None)


def _summary(scorer: AnswerScorer, rows: Sequence[Source]) -> str:
    if len(rows) == 1:
        return "The passage has one sentence, so there are none to choose between."
    looked = {n: row.attention for n, row in enumerate(rows, 1) if row.attention is not None}
    lost = {n: row.deletion for n, row in enumerate(rows, 1) if row.deletion is not None}
    attended = max(looked, key=looked.__getitem__, default=None)
    if not lost:
        return f"Sentence {attended} has the most attention." if attended else "Nothing to show."
    needed = max(lost, key=lost.__getitem__)
    if lost[needed] < _MATTERS:
        which = "sentence" if len(lost) == len(rows) else "tested sentence"
        causes = "answered from memory, or made it up" if scorer.reading.outcome.is_written else ""
        if scorer.span.start is not None:
            causes = f"found it in more than one{causes and ', '}{causes}"
        return (
            f"No single {which} matters: deleting any one takes at most "
            f"{percent(max(lost[needed], 0))} of the answer's probability. The model {causes}."
        )
    finding = (
        f"The answer rests most on sentence {needed}: deleting it takes "
        f"{percent(lost[needed])} of its probability."
    )
    if attended == needed:
        return f"{finding} The attention agrees, with {percent(looked[needed])} on it."
    return f"{finding} The attention favours sentence {attended}." if attended else finding


def _figure(share: float | None) -> str:
    return "–" if share is None else "gains" if share < -_LEAST_GAIN else percent(abs(share))
