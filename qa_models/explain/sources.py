"""Which sentences did a model use? Its attention, beside the effect of deleting them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..attention.maps import AttentionMap
from ..reader import Reader
from ..reading import Reading
from ..support.progress import Progress, no_progress
from ..support.wording import listed, percent
from ..text.passage import PassageLike, totals
from ..text.places import occurrences
from ..text.tokens import Span, Text, split_words, tokens_within
from .answer_scorer import AnswerScorer
from .diagnosis import (
    Diagnosis,
    Finding,
    diagnose_marked,
    diagnose_written,
    factor,
    named,
    together,
    without_source,
)
from .display import cell, paragraph, section, table
from .evidence import word_overlap
from .sentence_effects import Deletions
from .source_heads import source_heads

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = "Attention", "If deleted", "Sentence"
_NO_CHANGE = 0.05


class Source(NamedTuple):
    """A sentence or a document. A figure is None where it was not measured."""

    start: int
    end: int
    text: str
    attention: float | None
    """Its share of the attention on the passage."""
    deletion: float | None
    """The share of the answer's probability that goes with it; below 0 if the answer gains."""
    effect: float | None
    """The same as a fall in log-probability, which does not saturate."""
    holds_answer: bool
    document: str | None
    page: int | None


class AnswerSentence(NamedTuple):
    """One sentence of a written answer, with each passage sentence's effect on it."""

    text: str
    finding: Finding
    cited: tuple[int, ...]
    summary: str
    effects: tuple[float | None, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Sources:
    reading: Reading
    finding: Finding
    cited: tuple[int, ...]
    """The positions of the sentences that the finding names, from 0."""
    summary: str
    sentences: tuple[Source, ...]
    documents: tuple[Source, ...]
    """Empty unless the passage has several."""
    answer_sentences: tuple[AnswerSentence, ...]
    """Empty unless the answer has several."""
    map: str | None
    """The title of the map that the attention is from."""
    heads: tuple[tuple[int, int], ...] | None
    notices: tuple[str, ...]

    @property
    def span(self) -> Span:
        return self.reading.explained

    def to_dict(self) -> dict[str, Any]:
        own = ("finding", "cited", "summary", "map", "heads", "notices")
        lists = ("sentences", "documents", "answer_sentences")
        return (
            {name: getattr(self, name) for name in own}
            | {name: [each._asdict() for each in getattr(self, name)] for name in lists}
            | {"span": self.span.to_dict()}
        )

    def to_frame(self) -> "pd.DataFrame":
        """A row for each sentence."""
        import pandas as pd

        figures = dict.fromkeys(("attention", "deletion", "effect"), float)
        return pd.DataFrame(self.sentences).astype(figures)

    def __repr__(self) -> str:
        rows = ("{:>9}  {:>12}  {}".format(*row) for row in [_HEADINGS, *self._rows()])
        return "\n".join([self.summary, *rows, *self.notices])

    def _repr_html_(self) -> str:
        rows = table(_HEADINGS, ([*map(cell, row)] for row in self._rows()))
        lines = self.summary.split("\n")
        return section(*map(paragraph, lines), rows, *map(paragraph, self.notices))

    def _rows(self) -> list[tuple[str, str, str]]:
        texts = [(each, f"Document: {each.document}") for each in self.documents]
        texts += [(each, f"{n}. {each.text}") for n, each in enumerate(self.sentences, 1)]
        return [
            (
                "–" if each.attention is None else percent(each.attention),
                effect_in_words(each.effect, each.holds_answer),
                " ".join(text.split()),
            )
            for each, text in texts
        ]


def effect_in_words(effect: float | None, holds_answer: bool = False) -> str:
    if effect is None:
        return "holds it" if holds_answer else "–"
    return "no change" if abs(effect) < _NO_CHANGE else f"{'×÷'[effect > 0]} {factor(effect)}"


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
    reading, whole = scorer.reading, scorer.inquiry.passage
    found, count = _map_onto_passage(reader, reading), len(whole.sentences)
    attention, notices = _attention(reading, found)
    span = reading.explained
    holding = _sentences_of(reading, tokens_within(reading.passage_tokens, span.start, span.end))
    own = _sentences_of(reading, scorer.answer)
    deletions = _deletions(scorer, attention, own)
    texts = [text for text, _ in scorer.target.parts]
    parts: list[Diagnosis] = []
    if diagnosis := without_source(reading):
        holding = []
    elif not delete:
        diagnosis = Diagnosis("can't tell", (), "Can't tell what the model used, without deleting.")
    elif reading.outcome.is_written:
        parts = diagnose_written(deletions)
        diagnosis = together(texts, parts)
    else:
        diagnosis = diagnose_marked(deletions, own)

    def source(numbers: Sequence[int]) -> Source:
        start, end = whole.sentences[numbers[0]].start, whole.sentences[numbers[-1]].end
        effects = deletions.known.get(frozenset(numbers))
        effect = None if effects is None or np.isnan(effects).any() else float(effects.sum())
        return Source(
            start,
            end,
            whole.text[start:end],
            None if attention is None else float(attention[numbers].sum()),
            None if effect is None else -float(np.expm1(-effect)),
            effect,
            not set(holding).isdisjoint(numbers),
            *whole.name_and_page(start),
        )

    documents = _documents(deletions, diagnosis.cited)
    sentences = tuple(source([number]) for number in range(count))
    if deletions.known and (skipped := len(deletions.order) - len(deletions.alone())):
        notices.append(f"To save time, {skipped:,} sentences were deleted only in groups.")
    lines = _documents_used(sentences, diagnosis), diagnosis.summary, _looks(attention, diagnosis)
    answer_sentences = [
        AnswerSentence(text, *part, tuple(map(deletions.alone(at).get, range(count))))
        for at, (text, part) in enumerate(zip(texts, parts, strict=False))
    ]
    return Sources(
        reading,
        diagnosis.finding,
        diagnosis.cited,
        ("\n" if len(parts) > 1 else " ").join(filter(None, lines)),
        sentences,
        tuple(source(numbers)._replace(page=None) for numbers in documents),
        tuple(answer_sentences) if len(parts) > 1 else (),
        found.title if found else None,
        scorer.options.heads,
        tuple(notices),
    )


def _map_onto_passage(reader: Reader, reading: Reading) -> AttentionMap | None:
    """A map that is itself derived by deletion cannot be set against deletion."""
    directions = (each for each in reader.can.directions if each in reader.can.verdict)
    return next((m for m in map(reading.map, directions) if m.looked_at == "passage"), None)


def _attention(reading: Reading, found: AttentionMap | None) -> tuple[np.ndarray | None, list[str]]:
    """Each sentence's share, and what should be said of it."""
    if found is None:
        return None, ["This model has no attention onto the passage, so only deletion is shown."]
    if not found.weights.any():
        return None, []
    shares = totals(found.share @ found.weights, reading.sentences)
    derived = "The attention here is derived for display; the model does not use it."
    return shares / shares.sum(), [] if found.used_by_model else [derived]


def _sentences_of(reading: Reading, *places: range) -> list[int]:
    tokens, sentence_at = reading.passage_tokens, reading.inquiry.passage.sentence_at
    return sorted({sentence_at(tokens[position].start) for place in places for position in place})


def _deletions(scorer: AnswerScorer, attention: np.ndarray | None, own: Sequence[int]) -> Deletions:
    """Those with the answer's words go first, then those that are attended or echo the question."""
    reading, answer = scorer.reading, scorer.span.text
    asked = split_words(f"{reading.question} {answer}")
    overlap = totals(word_overlap(scorer.words["passage"], asked), reading.sentences)
    priority = overlap / overlap.sum() / 2 + (0 if attention is None else attention)
    places = occurrences(Text(reading.passage, reading.passage_tokens), answer)
    echoes = _sentences_of(reading, *places)
    priority[echoes] += 2
    order = [n for n in np.argsort(-priority, kind="stable").tolist() if n not in own]
    return Deletions(scorer, order, len({*echoes} - {*own}))


def _documents(deletions: Deletions, cited: Sequence[int]) -> list[list[int]]:
    """The sentences of each. As many as time allows are deleted, the cited ones first."""
    sentences = deletions.scorer.inquiry.passage.sentences
    groups = [[*own] for _, own in groupby(range(len(sentences)), lambda n: sentences[n].document)]
    if len(groups) == 1:
        return []
    for group in sorted(groups, key=set(cited).isdisjoint) if deletions.known else ():
        if set(group) <= set(deletions.order) and deletions.affords(group):
            deletions.effect(group)
    return groups


def _documents_used(sentences: Sequence[Source], diagnosis: Diagnosis) -> str:
    places: dict[tuple[str, int | None], list[int]] = {}
    for number in diagnosis.cited:
        if name := sentences[number].document:
            places.setdefault((name, sentences[number].page), []).append(number)
    used = [
        f"“{name}” ({f'page {page}, ' * bool(page)}{named(numbers)})"
        for (name, page), numbers in places.items()
    ]
    return f"The model drew on {listed(used)}." if used else ""


def _looks(attention: np.ndarray | None, diagnosis: Diagnosis) -> str:
    if attention is None or len(attention) == 1 or diagnosis.finding in ("declined", "unlikely"):
        return ""
    most = np.flatnonzero(np.isclose(attention, attention.max(), rtol=1e-3)).tolist()
    share = percent(attention.max())
    if len(most) > 1:
        return f"Its attention ties between {named(most)}, at {share} each."
    return f"It looks most at {named(most)}, with {share} of its attention on the passage."
