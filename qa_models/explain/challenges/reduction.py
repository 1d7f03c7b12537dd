"""Input reduction (Feng et al., 2018): drop a question's words while its answer stays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...engines.requests import without
from ...errors import InputError
from ...inquiry import Inquiry
from ...reader import Reader
from ...reading import Reading
from ...support.progress import Progress, no_progress
from ...support.wording import percent
from ...text.passage import PassageLike
from ..answer_scorer import AnswerScorer
from .challenge import Challenge, has_same_answer
from .reading_many import read_many

_STAGE = "Dropping words"
_WIDEST_BEAM = 20
# For each place in the beam. A question of ordinary length needs fewer, and so has all tried.
_READINGS = 60


class Step(NamedTuple):
    """The question once the token `removed` is gone, and the probability of its answer."""

    question: str
    removed: str
    position: int
    """Among the tokens of the whole question."""
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Reduction(Challenge):
    steps: tuple[Step, ...]

    @property
    def question(self) -> str:
        return self.reading.question

    @property
    def kept(self) -> tuple[int, ...]:
        removed = _removed(self.steps)
        return tuple(i for i in range(len(self.before.question_tokens)) if i not in removed)

    @property
    def share_left(self) -> float:
        """Of the words; punctuation does not count."""
        words = _word_positions(self.before)
        return len(words - _removed(self.steps)) / len(words)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "question": self.question,
            "steps": [step._asdict() for step in self.steps],
            "kept": list(self.kept),
            "share_left": self.share_left,
        }

    def _details(self) -> list[str]:
        return [f"{percent(step.probability):>6}  {step.question}" for step in self.steps]


_Path = tuple[Step, ...]


def reduce_question(
    reader: Reader,
    passage: PassageLike,
    question: str,
    *,
    beam: int = 3,
    floor: float = 0.5,
    progress: Progress = no_progress,
    **asking: Any,
) -> Reduction:
    """The shortest question found that gets the very same answer. One word always stays.

    The answer keeps at least `floor` times its probability. Given another `answer` to explain,
    only that has to hold.
    """
    if not isinstance(floor, int | float) or not 0 <= floor <= 1:
        raise InputError("The floor must be a share of the answer's probability, from 0 to 1.")
    if not isinstance(beam, int) or not 1 <= beam <= _WIDEST_BEAM:
        raise InputError(f"The beam must be a whole number from 1 to {_WIDEST_BEAM}.")
    progress(_STAGE, 0)
    scorer = AnswerScorer(reader, passage, question, progress, **asking)
    before = scorer.reading
    if before.answer is None and before.chosen is None:
        summary = "Nothing to reduce: the model gives no answer, so there is none to keep."
        return Reduction(False, summary, before, before, ())
    search = _Search(scorer, beam, floor)
    steps = search.longest_path()
    words = _word_positions(before)
    left = len(words - _removed(steps))
    if left == len(words):
        harm = f"changes the answer, or leaves it under {floor:.0%} of its probability"
        cause = f"dropping any one word {harm}" if left > 1 else "it has only one word"
        return Reduction(False, f"No shorter question was found: {cause}.", before, before, ())
    after = reader.read(search.inquiry_without(_removed(steps)))
    return Reduction(True, finding(before, steps), before, after, steps)


def finding(before: Reading, steps: Sequence[Step]) -> str:
    """What the last of these steps shows, in a sentence."""
    words, answer = _word_positions(before), before.explained
    verb = "gets" if answer.is_same_answer(before.answer) else "keeps the chance of"
    return (
        f"With {len(words - _removed(steps))} of its {len(words)} words, “{steps[-1].question}” "
        f"still {verb} “{answer.text}”, at {percent(steps[-1].probability)} "
        f"(before: {percent(answer.probability)})."
    )


class _Search:
    def __init__(self, scorer: AnswerScorer, beam: int, floor: float) -> None:
        self.scorer, self.beam, self.least = scorer, beam, floor * scorer.span.probability
        self.before = before = scorer.reading
        self.words = _word_positions(before)
        tokens = before.question_tokens
        self.removable = range(len(tokens) - (tokens[-1].text == "?"))
        self.ease = dict.fromkeys(self.removable, 1.0)
        """The answer's probability when each token was last dropped, or 0 if it was lost."""

    def longest_path(self) -> _Path:
        paths: list[_Path] = [()]
        width = self.beam * max(1, _READINGS // max(1, len(self.removable)))
        while moves := self._moves(paths):
            # The first round tries every token. Later ones try the most promising first.
            size = width if paths[0] else len(moves)
            batches = (moves[start : start + size] for start in range(0, len(moves), size))
            longer = next(filter(None, map(self._survivors, batches)), None)
            if longer is None:
                break
            paths = sorted(longer, key=lambda path: -path[-1].probability)[: self.beam]
        return min(paths, key=lambda path: len(self.words - _removed(path)))

    def _moves(self, paths: Sequence[_Path]) -> list[tuple[_Path, int]]:
        moves: dict[frozenset[int], tuple[_Path, int]] = {}
        for path in paths:
            removed = _removed(path)
            for position in self.removable:
                if position not in removed and self.words - removed - {position}:
                    moves.setdefault(removed | {position}, (path, position))
        return sorted(moves.values(), key=lambda move: -self.ease[move[1]])

    def inquiry_without(self, removed: frozenset[int]) -> Inquiry:
        inquiry = self.scorer.inquiry.with_options(
            edits=self.scorer.edits_without("question", removed)
        )
        return replace(inquiry, question=without(self.scorer.request, "question", removed).question)

    def _survivors(self, moves: Sequence[tuple[_Path, int]]) -> list[_Path]:
        scorer, done = self.scorer, len(moves[0][0]) / len(self.removable)
        inquiries = [self.inquiry_without(_removed(path) | {at}) for path, at in moves]
        readings = read_many(
            scorer.reader, inquiries, self.before, lambda _: scorer.progress(_STAGE, done)
        )
        survivors = []
        self.ease |= dict.fromkeys((position for _, position in moves), 0.0)
        for (path, position), reading in zip(moves, readings, strict=True):
            if reading and self._holds(reading):
                word, probability = (
                    scorer.words["question"][position],
                    reading.explained.probability,
                )
                self.ease[position] = max(self.ease[position], probability)
                survivors.append((*path, Step(reading.question, word, position, probability)))
        return survivors

    def _holds(self, reading: Reading) -> bool:
        must_win = self.scorer.span.is_same_answer(self.before.answer)
        if must_win and not has_same_answer(self.before, reading):
            return False
        return reading.explained.probability >= self.least


def _removed(path: Sequence[Step]) -> frozenset[int]:
    return frozenset(step.position for step in path)


def _word_positions(reading: Reading) -> frozenset[int]:
    tokens = reading.question_tokens
    words = frozenset(i for i, token in enumerate(tokens) if any(map(str.isalnum, token.text)))
    return words or frozenset(range(len(tokens)))
