"""Harder questions from a file's own: look-alikes with no answer, and passages that mislead."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..data.questions import GoldAnswer, Question
from ..explain.challenges import word_lists as lists
from ..explain.challenges.false_answers import false_answers
from ..explain.challenges.lexicon import cosines
from ..explain.challenges.sentences import filled, holds
from ..explain.challenges.statements import statement
from ..explain.challenges.swaps import Swapper
from ..text.passage import Passage
from ..text.tokens import split_words
from .changes import Changer

DISTRACTOR, TRUE_ECHO, CUT = "a distractor", "a distractor’s own question", "no answer’s sentence"
_CUT_SHARE = 0.22
# Without these, a model would learn that a sentence which echoes its question is never right.
_TRUE_ECHO_SHARE = 0.2
_CHANGE_COUNTS = (1, 1, 1, 2, 2, 3)
_LONGEST_FALSE_ANSWER, _FALSE_ANSWERS_DRAWN = 5, 24

Place = tuple[int, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Altered(Question):
    """A passage holds the distractors of all its questions, so that it is encoded only once."""

    kind: str = ""
    unread: tuple[Place, ...] = ()
    """The sentences that are left out of the passage for this question."""
    distractor: Place | None = None

    @property
    def as_read(self) -> str:
        passage = self.passage
        for start, end in sorted(self.unread, reverse=True):
            passage = passage[:start] + passage[end:].lstrip()
        return passage.strip()


class _Distractor(NamedTuple):
    """The sentence gives the false answer, and that truly answers the changed question."""

    sentence: str
    false_answer: str
    question: str


def altered(
    questions: Sequence[Question], seed: int, *, look_alikes: float = 0, distractors: float = 0
) -> list[Altered]:
    """The questions, and those made from them. One share does not change what the other makes."""
    articles: dict[str, dict[str, list[Question]]] = defaultdict(lambda: defaultdict(list))
    for question in questions:
        articles[question.article][question.passage].append(question)
    answers = _answers_by_sort(questions)
    rngs = random.Random(f"{seed} distractors"), random.Random(f"{seed} look-alikes")
    made: list[Altered] = []
    for article in articles.values():
        passages = list(article)
        for passage, its_questions in article.items():
            first, second = (Changer(passage, passages, rng) for rng in rngs)
            written = [
                _write(each, first, answers)
                if each.span and first.rng.random() < distractors
                else None
                for each in its_questions
            ]
            for each in _inserted(its_questions, written, first.rng):
                made.append(each)
                if each.span and each.kind != TRUE_ECHO and second.rng.random() < look_alikes:
                    made += filter(None, [_look_alike(each, second)])
    return made


def describe(made: Sequence[Altered]) -> Iterator[str]:
    """How many there are of each kind, with one of them."""
    kinds = defaultdict(list)
    for each in made:
        kinds[each.kind].append(each)
    for kind in sorted(kinds.keys() - {""}):
        each = kinds[kind][0]
        added = f" + “{each.passage[slice(*each.distractor)]}”" if each.distractor else ""
        answer = f"“{each.answers[0].text}”" if each.answers else "no answer"
        yield f"{len(kinds[kind]):,} with {kind}, such as “{each.question}”{added} → {answer}"


def _look_alike(real: Altered, changer: Changer) -> Altered | None:
    assert real.span and real.answers
    passage, unanswered = Passage.of(real.passage), replace(real, id=f"{real.id}-", answers=())
    first, last = (
        passage.sentences[passage.sentence_at(at)] for at in (real.span[0], real.span[1] - 1)
    )
    if changer.rng.random() < _CUT_SHARE:
        cut = replace(unanswered, kind=CUT, unread=(*real.unread, (first.start, last.end)))
        if split_words(cut.as_read) and not holds(cut.as_read, real.answers[0].text):
            return cut
    change = changer.of_any_kind(real.question, real.passage[first.start : last.end])
    if change is None:
        return None
    if real.distractor and change.new in real.passage[slice(*real.distractor)]:
        unanswered = replace(unanswered, unread=(*real.unread, real.distractor), distractor=None)
    return replace(unanswered, question=change.question, kind=change.kind)


def _write(real: Question, changer: Changer, answers: dict[str, list[str]]) -> _Distractor | None:
    rng, golds = changer.rng, [answer.text for answer in real.answers or ()]
    question, gained = real.question, list[str]()
    for _ in range(rng.choice(_CHANGE_COUNTS)):
        if change := changer.of_subject(question, kept=gained):
            question = change.question
            gained.append(change.new)
    if not gained or not (asked := statement(question)):
        return None
    if asked.wants not in ("thing", "person", "place") or rng.random() < 0.1:
        options = false_answers(
            asked, golds[0], real.passage, Swapper(real.passage, question, golds)
        )
        drawn = rng.sample(options, len(options))
    else:
        options = answers.get(rng.choice([real.article, ""]) + _sort_of(real), [])
        drawn = _likest_first(
            rng.sample(options, min(len(options), _FALSE_ANSWERS_DRAWN)), golds[0]
        )
    for false in drawn:
        sentence = filled(asked, false)
        is_new = false not in real.passage and not holds(golds[0], false.split()[-1])
        if is_new and not any(holds(sentence, gold) for gold in golds):
            return _Distractor(sentence, false, question)
    return None


def _likest_first(options: list[str], answer: str) -> list[str]:
    """By their last words, so that a college is offered for a college."""
    likenesses = cosines(answer.split()[-1], [option.split()[-1] for option in options])
    return [option for _, option in sorted(zip(likenesses, options, strict=True), reverse=True)]


def _answers_by_sort(questions: Sequence[Question]) -> dict[str, list[str]]:
    """Short answers that would fit another question's gap: of each article, and of all."""
    found = defaultdict(list)
    for question in questions:
        words = question.answers[0].text.rstrip(".,").split() if question.answers else []
        if 0 < len(words) <= _LONGEST_FALSE_ANSWER and words[0].lower() not in lists.PREPOSITIONS:
            for article in {question.article, ""}:
                found[article + _sort_of(question)].append(" ".join(words))
    return found


def _sort_of(question: Question) -> str:
    """Its question word, and whether the answer is a name, a number or neither."""
    assert question.answers
    asking = [word for word in question.question.lower().split() if word in lists.QUESTION_WORDS]
    answer = question.answers[0].text
    return f" {asking[:1]} {answer.split()[-1][0].isupper()} {any(map(str.isdigit, answer))}"


def _inserted(
    questions: Sequence[Question], written: Sequence[_Distractor | None], rng: random.Random
) -> Iterator[Altered]:
    """Each distractor goes before a sentence or after the last, but never inside an answer."""
    old, spans = questions[0].passage, [each.span for each in questions if each.span]
    gaps = [sentence.start for sentence in Passage.of(old).sentences] + [len(old)]
    gaps = [gap for gap in gaps if not any(start < gap < end for start, end in spans)]
    additions = sorted(
        (rng.choice(gaps), n, each.sentence) for n, each in enumerate(written) if each
    )
    passage, done, places = "", 0, {}
    for gap, number, sentence in additions:
        passage += old[done:gap] + " " * (gap == len(old))
        places[number], done = (len(passage), len(passage) + len(sentence)), gap
        passage += sentence + " " * (gap < len(old))
    passage += old[done:]

    for number, (question, distractor) in enumerate(zip(questions, written, strict=True)):
        golds = []
        if question.span:
            start, end = question.span
            shift = sum(len(sentence) + 1 for gap, _, sentence in additions if gap <= start)
            golds.append(GoldAnswer(old[start:end], start + shift))
        real = Altered(
            question.id,
            passage,
            question.question,
            tuple(golds),
            question.article,
            kind=DISTRACTOR if distractor else "",
            unread=tuple(place for other, place in places.items() if other != number),
            distractor=places.get(number),
        )
        yield real
        if distractor and rng.random() < _TRUE_ECHO_SHARE:
            sentence, false, changed = distractor
            at = places[number][0] + max(0, sentence.rfind(false))
            gold = GoldAnswer(passage[at : at + len(false)], at)
            yield replace(
                real,
                id=f"{real.id}+",
                question=changed,
                answers=(gold,),
                kind=TRUE_ECHO,
                distractor=None,
            )
