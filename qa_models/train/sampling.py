"""Training examples, and the order and the windows in which a run sees them."""

import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..data.batch import stem
from ..data.questions import Question
from ..networks.base import NO_ANSWER
from ..text.passage import Passage
from ..text.tokens import Token, plain_spelling, split_words, tokenize, tokens_within
from .alterations import Altered
from .rewording import Reworder

_POOL_BATCHES = 96
_REWORDED_SHARE = 0.1
_SHORTEST_CONTENT_WORD = 4


@dataclass(frozen=True, slots=True)
class Paragraph:
    article: str
    words: list[str]
    sentences: list[range]
    sentence_stems: list[frozenset[str]]


class Example(NamedTuple):
    """`first` and `last` are the answer's token positions, or `NO_ANSWER`."""

    paragraph: Paragraph
    question: list[str]
    first: int
    last: int
    unread: frozenset[int] = frozenset()
    """The paragraph's sentences that are left out for this question."""
    distractor: int | None = None
    is_altered: bool = False


class Excerpt(list[str]):
    """Some words of a passage, which remember where they stood."""

    def __init__(self, source: Sequence[str], positions: list[int]) -> None:
        super().__init__(source[position] for position in positions)
        self.source, self.positions = source, positions


class Sample(NamedTuple):
    """An example as the network sees it once: windowed, and perhaps retyped."""

    passage: Sequence[str]
    question: Sequence[str]
    first: int
    last: int
    sentence: range = range(0)
    """The positions of the sentences that the answer is in."""
    distractor: range = range(0)


def prepare_examples(questions: Sequence[Question]) -> list[Example]:
    by_passage: dict[str, list[Question]] = {}
    for question in questions:
        by_passage.setdefault(question.passage, []).append(question)
    examples = []
    for passage, its_questions in by_passage.items():
        tokens = tokenize(passage)
        words = [sys.intern(token.text) for token in tokens]
        sentences = _sentences(passage, tokens, its_questions)
        stems = [_content_stems(words[part.start : part.stop]) for part in sentences]
        paragraph = Paragraph(its_questions[0].article, words, sentences, stems)
        examples += [_locate(paragraph, tokens, question) for question in its_questions]
    return examples


def _sentences(passage: str, tokens: list[Token], questions: Sequence[Question]) -> list[range]:
    """A distractor is a sentence of its own, even beside text with no capital or full stop."""
    edges = {part.start for part in Passage.of(passage).sentence_tokens(tokens)} | {len(tokens)}
    for question in questions:
        if isinstance(question, Altered) and question.distractor:
            run = tokens_within(tokens, *question.distractor)
            edges = edges - set(run) | {run.start, run.stop}
    return [range(*ends) for ends in pairwise(sorted(edges))]


def _locate(paragraph: Paragraph, tokens: list[Token], question: Question) -> Example:
    words = [sys.intern(word) for word in split_words(question.question)]
    span = tokens_within(tokens, *question.span) if question.span else [NO_ANSWER]
    example = Example(paragraph, words, span[0], span[-1])
    if not isinstance(question, Altered):
        return example

    def sentences_at(*places: tuple[int, int] | None) -> frozenset[int]:
        runs = (tokens_within(tokens, *place) for place in places if place)
        found = (_overlapping(paragraph, run[0], run[-1]) for run in runs)
        return frozenset[int]().union(*found) - {*_overlapping(paragraph, span[0], span[-1])}

    unread = sentences_at(*question.unread)
    distractor = min(sentences_at(question.distractor) - unread, default=None)
    return example._replace(unread=unread, distractor=distractor, is_altered=bool(question.kind))


def _overlapping(paragraph: Paragraph, first: int, last: int) -> list[int]:
    parts = enumerate(paragraph.sentences)
    return [index for index, part in parts if part.start <= last and part.stop > first]


def _content_stems(words: Sequence[str]) -> frozenset[str]:
    return frozenset(
        sys.intern(stem(plain_spelling(word)))
        for word in set(words)
        if len(word) >= _SHORTEST_CONTENT_WORD
    )


def cut_window(example: Example, size: int, rng: random.Random) -> Sample:
    """The answer's sentences, and as many of their likeliest rivals as fit in `size` tokens.

    Most of a passage is easy to rule out, so this teaches nearly as much at a fraction of the cost.
    """
    paragraph, question, first, last, unread, distractor, _ = example
    sentences, asked = paragraph.sentences, _content_stems(question)
    answering = _overlapping(paragraph, first, last)
    misleading = [] if distractor is None else [distractor]
    kept = answering + misleading

    def rivalry(index: int) -> float:
        # The sentence before the answer's often names what "it" or "she" stands for.
        leads_in = index + 1 in answering
        return len(asked & paragraph.sentence_stems[index]) + 0.7 * leads_in + 2 * rng.random()

    length = sum(len(sentences[index]) for index in kept)
    others = [index for index in range(len(sentences)) if index not in kept and index not in unread]
    for index in sorted(others, key=rivalry, reverse=True):
        if kept and length + len(sentences[index]) / 2 > size:
            break
        kept.append(index)
        length += len(sentences[index])
    positions = [position for index in sorted(kept) for position in sentences[index]]

    def placed(indices: list[int]) -> range:
        start = positions.index(sentences[indices[0]].start) if indices else 0
        return range(start, start + sum(len(sentences[index]) for index in indices))

    shift = first - positions.index(first) if first != NO_ANSWER else 0
    words = Excerpt(paragraph.words, positions)
    return Sample(
        words, question, first - shift, last - shift, placed(answering), placed(misleading)
    )


class Sampler:
    """Deals the examples in pools of length-bucketed batches.

    A pool depends only on the seed, its number and its window, so a resumed run and every process
    of a distributed one deal the same batches.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        batch_size: int,
        seed: int,
        mismatch_share: float,
        reworder: Reworder | None = None,
    ) -> None:
        self.examples = examples
        self.batch_size = batch_size
        self.seed = seed
        self.mismatch_share = mismatch_share
        self.reworder = reworder
        self.pools_per_epoch = max(1, round(len(examples) / (batch_size * _POOL_BATCHES)))

    def pool(self, number: int, window: int) -> list[list[Sample]]:
        epoch, part = divmod(number, self.pools_per_epoch)
        order = list(range(len(self.examples)))
        random.Random(f"{self.seed} epoch {epoch}").shuffle(order)
        rng = random.Random(f"{self.seed} pool {number}")
        chosen = order[part :: self.pools_per_epoch]
        examples = [self._example(index, rng) for index in chosen]
        examples += [
            mismatch
            for index in chosen
            if rng.random() < self.mismatch_share and (mismatch := self._mismatch(index, rng))
        ]
        samples = [_retype(cut_window(example, window, rng), rng) for example in examples]
        samples.sort(key=_bucket)
        starts = range(0, len(samples), self.batch_size)
        batches = [samples[start : start + self.batch_size] for start in starts]
        rng.shuffle(batches)
        return batches

    def _example(self, index: int, rng: random.Random) -> Example:
        example = self.examples[index]
        # Rewording could undo the very word on which an altered question turns.
        if self.reworder is None or example.is_altered or rng.random() >= _REWORDED_SHARE:
            return example
        stems = frozenset[str]().union(*example.paragraph.sentence_stems)
        return example._replace(question=self.reworder.reword(example.question, stems, rng))

    def _mismatch(self, index: int, rng: random.Random) -> Example | None:
        """The question with a paragraph that does not answer it, at times one on the same topic."""
        example = self._example(index, rng)
        nearby = rng.random() < 0.3
        offset = rng.randint(-60, 60) if nearby else rng.randrange(len(self.examples))
        other = self.examples[(index + offset) % len(self.examples)]
        answer = " ".join(example.paragraph.words[example.first : example.last + 1])
        if answer.lower() in " ".join(other.paragraph.words).lower():
            return None
        return Example(other.paragraph, example.question, NO_ANSWER, NO_ANSWER, other.unread)


def _bucket(sample: Sample) -> tuple[int, int]:
    """By passage length, then by question length, snaking so that neighbours stay alike."""
    band = len(sample.passage) // 10
    return band, len(sample.question) if band % 2 else -len(sample.question)


def _retype(sample: Sample, rng: random.Random) -> Sample:
    """People drop question marks and capitals far more often than SQuAD does."""
    if rng.random() < 0.1 and len(sample.question) > 1 and sample.question[-1] == "?":
        sample = sample._replace(question=sample.question[:-1])
    if rng.random() < 0.04:
        sample = sample._replace(passage=_lowered(sample.passage))
    return sample


def _lowered(words: Sequence[str]) -> list[str]:
    if isinstance(words, Excerpt):
        return Excerpt(_lowered(words.source), words.positions)
    return [word.lower() for word in words]
