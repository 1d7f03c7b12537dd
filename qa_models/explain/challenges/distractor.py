"""A distracting sentence (Jia and Liang, 2017), appended to the passage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...attention.rewrites import carry_edits
from ...data.questions import GoldAnswer
from ...errors import InputError
from ...evaluation.metrics import score_answer
from ...inquiry import Inquiry
from ...reader import Reader
from ...reading import Reading
from ...support.progress import Progress, no_progress
from ...support.wording import percent
from ...text.passage import PassageLike
from ...text.tokens import telling_words
from .challenge import Challenge, about_chosen, answer_text, quoted_answer
from .reading_many import read_many
from .sentences import Candidate, holds, write_distractors
from .swaps import Change

_STAGE = "Trying sentences"


@dataclass(frozen=True, eq=False, repr=False)
class Distraction(Challenge):
    """`sentence` is empty if none could be written. A user's own has no `changes` to tell of."""

    sentence: str
    false_answer: str
    changes: tuple[Change, ...]
    tried: int

    @property
    def passage(self) -> str:
        return self.reading.passage

    @property
    def start(self) -> int:
        return len(self.passage) - len(self.sentence)

    def to_dict(self) -> dict[str, Any]:
        names = ("sentence", "passage", "start", "false_answer", "tried")
        own = {name: getattr(self, name) for name in names}
        return super().to_dict() | own | {"changes": list(map(list, self.changes))}

    def _details(self) -> list[str]:
        return [self.sentence] if self.sentence else []


def distract(
    reader: Reader,
    passage: PassageLike,
    question: str,
    *,
    sentence: str | None = None,
    answers: str | Sequence[str | GoldAnswer] | None = None,
    progress: Progress = no_progress,
    **asking: Any,
) -> Distraction:
    """Write several sentences and keep the one that does most harm, or read your own `sentence`.

    Without gold `answers`, the explained answer counts as the real one.
    """
    if sentence is not None and not (isinstance(sentence, str) and sentence.strip()):
        raise InputError("The distracting sentence is empty. Leave it out to have one written.")
    progress(_STAGE, 0)
    before = reader.ask(passage, question, **asking)
    real = _real_answers(before, answers)
    if sentence is None:
        candidates = write_distractors(before.passage, question, real or [before.explained.text])
    else:
        candidates = [Candidate(sentence.strip(), "", ())]
    if not candidates:
        summary = (
            "No distractor could be written that is grammatical and keeps the answer out. Write "
            "one yourself: echo the question, change what it is about, and give a false answer."
        )
        return Distraction(False, summary, before, before, "", "", (), 0)
    worst = candidates[0]
    if len(candidates) > 1:
        inquiries = [_lengthened(reader, before, each.sentence) for each in candidates]
        readings = read_many(reader, inquiries, before, lambda share: progress(_STAGE, share))
        harms = [_harm(before, reading or before, real) for reading in readings]
        worst = candidates[harms.index(max(harms))]
    after = reader.read(_lengthened(reader, before, worst.sentence))
    found, summary = _judge(before, after, real, len(candidates))
    summary = about_chosen(before, after) + summary
    if any(holds(worst.sentence, each) for each in real):
        found = False
        summary += " The sentence holds the real answer, so it is no fair test."
    return Distraction(found, summary, before, after, *worst, len(candidates))


def _real_answers(before: Reading, answers: str | Sequence[str | GoldAnswer] | None) -> list[str]:
    if answers is None:
        return [before.explained.text] if before.answer or before.chosen else []
    given = [answers] if isinstance(answers, str | GoldAnswer) else answers
    texts = [each.text if isinstance(each, GoldAnswer) else each for each in given]
    if not all(isinstance(text, str) for text in texts):
        raise InputError("answers must be a list of the gold answers' texts.")
    return [text for text in texts if text.strip()]


def _lengthened(reader: Reader, before: Reading, sentence: str) -> Inquiry:
    """The passage stays as it is, so that its offsets and its edits hold."""
    last, count = before.passage[-1], len(before.passage_tokens)
    joint = "." * last.isalnum() + " " * (not last.isspace())
    passage = before.inquiry.passage.extended(joint + sentence)
    added = max(0, len(reader.engine.tokenize(passage.text)) - count)
    edits = carry_edits(before.edits, reader.engine.edit_points, "passage", range(count), added)
    return replace(before.inquiry.with_options(edits=edits), passage=passage)


def _f1(reading: Reading, real: Sequence[str]) -> float:
    return score_answer(answer_text(reading), real).f1


def _is_lured(before: Reading, after: Reading) -> bool:
    return after.answer is not None and (after.answer.end or 0) > len(before.passage)


def _harm(before: Reading, after: Reading, real: Sequence[str]) -> tuple[float, bool, float]:
    """By F1 first, and then by how much of the belief has gone to the new sentence."""
    lure = float(after.start_probabilities[len(before.passage_tokens) :].sum())
    return -_f1(after, real), _is_lured(before, after), lure


def _judge(before: Reading, after: Reading, real: Sequence[str], tried: int) -> tuple[bool, str]:
    was, now = quoted_answer(before), quoted_answer(after)
    answer, is_lured = after.answer, _is_lured(before, after)
    if answer and is_lured and telling_words(answer.text) not in map(telling_words, real):
        takes = f"it takes {now} from the new sentence"
        if (answer.start or 0) < len(before.passage):
            takes = f"its answer, {now}, runs on from the old text into the new sentence"
        chance = percent(answer.probability)
        return True, f"The model is fooled: {takes}, at {chance} (before: {was})."
    if _f1(after, real) < min(_f1(before, real), 0.5):
        return True, f"The answer is lost, though not to the new sentence: {was} becomes {now}."
    subject = f"None of {tried} sentences fooled" if tried > 1 else "The sentence did not fool"
    outcome = f"it still gives {now}" if was == now else f"it gives {now} (before: {was})"
    return False, f"{subject} the model: {outcome}."
