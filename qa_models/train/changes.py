"""Changes that put a question about something else, in the words of the training file itself.

The Challenge tool's short word lists would not do: a model would learn the lists.
"""

import random
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ..data.batch import stem
from ..explain.challenges import word_lists as lists
from ..explain.challenges.lexicon import cosines, is_known, is_name, usual_class
from ..explain.challenges.swaps import Swapper, with_article
from ..text.vectors import bundled_vectors
from .opposites import opposites
from .rewording import Reworder

_NAME = re.compile(r"(?<=[^.!?\"] )[A-Z][\w-]+(?: (?:of )?[A-Z][\w-]+)*")
_WORD = re.compile(r"(?<![\w'’-])(?:\d[\w,.]*\w|\w+)(?![\w-])")
_NEGATION = re.compile(r"(?<!ca)(?<!wo)n['’]t\b| not\b| never\b")
# The likest of so many words takes another's place, unless it is so like as to mean the same.
_WORDS_DRAWN = 14
# A name that is less like than this is of another sort, as a person is to a town.
_LEAST_NAME_COSINE = 0.25
_SYNONYM_COSINES = {"noun": 0.45, "plural": 0.45, "adjective": 0.45, "past": 0.3}
# In `when it first sailed` no other ordinal would do, and in `one of them` no other number.
_NOT_COUNTING = re.compile(r"(?<!the )(?<!'s )(?<!its )(?<!his )(?<!her )first|one")
# What a sentence would hold, if it answered a question that began with the word.
_SIGNS = {
    "When": r"\d|\b(after|before|during|when|while|century|ago|since|until|time|day)",
    "Where": r"\b(in|at|from|near|to|on|of) (the )?[A-Z]",
    "Why": r"\b(because|due|so|since|as|to|for|result|reason|cause|after)\b",
}


class Change(NamedTuple):
    """`new` holds the words that the question has gained."""

    kind: str
    question: str
    new: str


class Changer:
    """For the questions of one passage. New words come from it, or from another of `others`."""

    def __init__(self, passage: str, others: Sequence[str], rng: random.Random) -> None:
        self.passage, self.others, self.rng = passage, others, rng
        self.stems = {stem(word.lower()) for word in _WORD.findall(passage)}
        self.series = Swapper("", "", ()).next_in_series

    def of_subject(self, question: str, kept: Collection[str] = ()) -> Change | None:
        """A name, a number or a word that is not among the `kept` gives way to another."""
        return self._one_of(self._of_subject(question, kept))

    def of_any_kind(self, question: str, sentence: str) -> Change | None:
        """`sentence` answers the question as it is."""
        negated = (0.8, lambda: self._negated(question, sentence))
        reopened = (0.7, lambda: self._reopened(question, sentence))
        return self._one_of([*self._of_subject(question, ()), negated, reopened])

    def _of_subject(
        self, question: str, kept: Collection[str]
    ) -> list[tuple[float, Callable[[], Change | None]]]:
        def swap(
            kind: str, pattern: re.Pattern[str], new_for: Callable[[str], str]
        ) -> Change | None:
            places = list(pattern.finditer(question, 1))
            for place in self.rng.sample(places, len(places)):
                before, old, after = question[: place.start()], place[0], question[place.end() :]
                # `Which river` could become `which lake`, and still be answered.
                is_asked = before.lower().endswith(("what ", "which "))
                # Few other words would fit `began to` or `known as`.
                is_bound = old.islower() and after.startswith((" to ", " as "))
                if is_asked or is_bound or any(old in each for each in kept):
                    continue
                if kind == "another number" and _NOT_COUNTING.fullmatch(question, *place.span()):
                    continue
                if (new := new_for(old)) and new.lower() not in question.lower():
                    article = re.search(r"\b([Aa]n?) $", before)
                    before = before[: article.start()] if article else before
                    shown = with_article(article[1], new) if article else new
                    return Change(kind, before + shown + after, new)
            return None

        return [
            (2.8, lambda: swap("another name", _NAME, self._other_name)),
            (1.2, lambda: swap("a like name", _NAME, self._like_name)),
            (4, lambda: swap("another number", _WORD, lambda old: self._any(self.series(old)))),
            (3, lambda: swap("an opposite", _WORD, lambda old: self._any(opposites().get(old)))),
            (1.6, lambda: swap("another word", _WORD, self._other_word)),
        ]

    def _one_of(self, ways: list[tuple[float, Callable[[], Change | None]]]) -> Change | None:
        """Each has a weight. Those that few questions allow weigh more."""
        ways.sort(key=lambda way: self.rng.expovariate(way[0]))
        return next(filter(None, (make() for _, make in ways)), None)

    def _any(self, words: Sequence[str] | None) -> str:
        return self.rng.choice(words) if words else ""

    def _other_name(self, old: str) -> str:
        if old in lists.MONTHS or old in lists.WEEKDAYS:
            return ""
        parts = {word[:4] for word in old.split()}
        drawn = [
            name for name in self._drawn("name") if parts.isdisjoint(w[:4] for w in name.split())
        ]
        likenesses = cosines(old.split()[-1], [name.split()[-1] for name in drawn])
        return max([(_LEAST_NAME_COSINE, ""), *zip(likenesses, drawn, strict=True)])[1]

    def _like_name(self, old: str) -> str:
        """Its proper words give way to their GloVe neighbours, as `Oslo Zoo` to `Bergen Zoo`."""

        def neighbour(word: str) -> str:
            is_proper = word[0].isupper() and is_known(word) and is_name(word)
            related = _reworder().related(word.lower()) if is_proper else []
            names = [each for each in related if is_name(each) and each[:3] != word[:3].lower()]
            return (str.upper if word.isupper() else str.title)(self._any(names)) or word

        return " ".join(map(neighbour, old.split()))

    def _other_word(self, old: str) -> str:
        if stem(old) not in self.stems or not (kind := _class_of(old)):
            return ""
        drawn = [word for word in self._drawn(kind) if stem(word) != stem(old)]
        pairs = zip(cosines(old, drawn), drawn, strict=True)
        unlike = (pair for pair in pairs if pair[0] < _SYNONYM_COSINES[kind])
        return max(unlike, default=(0, ""))[1]

    def _drawn(self, kind: str) -> list[str]:
        is_own = self.rng.random() < 0.6
        passages = [self.passage] if is_own else self.rng.choices(self.others, k=2)
        words = [word for passage in passages for word in _words_by_class(passage).get(kind, ())]
        return self.rng.sample(words, min(len(words), _WORDS_DRAWN))

    def _negated(self, question: str, sentence: str) -> Change | None:
        if _NEGATION.search(question):
            return Change("no negation", _NEGATION.sub("", question), "")
        if re.search(r"n['’]t\b|\b(not|never|no|cannot|without)\b", sentence):
            return None
        words = question.split()
        auxiliaries = [at for at, word in enumerate(words) if word in lists.AUXILIARIES]
        classes = ("past", "verb") if auxiliaries else ("past", "present")
        first = auxiliaries[0] if auxiliaries else 0
        verbs = [
            at
            for at in range(first + 1, len(words))
            if usual_class(words[at].strip("?")) in classes
            and words[at - 1] not in lists.BEFORE_A_NOUN
        ]
        can_contract = auxiliaries and words[first] not in lists.MODALS
        if verbs and not (can_contract and self.rng.random() < 0.2):
            words.insert(
                verbs[0], self.rng.choice(["not", "not", "never"]) if auxiliaries else "never"
            )
        elif can_contract:
            words[first] += self.rng.choice(["n't", " not"])
        else:
            return None
        return Change("a negation", " ".join(words), "")

    def _reopened(self, question: str, sentence: str) -> Change | None:
        """`When did it close?` becomes `Why did it close?`, if the sentence does not say."""
        opening = re.match(
            r"(When|Where|Why|(In w|W)hat year)(?= (did|was|were|does|do) )", question
        )
        unsaid = [
            word
            for word, sign in _SIGNS.items()
            if not re.search(sign, sentence, re.I * (word != "Where"))
        ]
        if not opening or not (new := self._any([w for w in unsaid if w != opening[0]])):
            return None
        return Change("another question word", new + question[opening.end() :], new)


def _class_of(word: str) -> str:
    """Empty for a word whose change would not change a question's meaning."""
    if not word.islower() or word.removesuffix("s") in lists.VAGUE_NOUNS:
        return ""
    return kind if (kind := usual_class(word)) in _SYNONYM_COSINES else ""


@lru_cache(1024)
def _words_by_class(passage: str) -> dict[str, list[str]]:
    names = dict.fromkeys(name.removeprefix("The ") for name in _NAME.findall(passage))
    found = {"name": [name for name in names if " " in name or is_name(name)]}
    for word in dict.fromkeys(_WORD.findall(passage)):
        found.setdefault(_class_of(word), []).append(word)
    return found


@cache
def _reworder() -> Reworder:
    return Reworder(bundled_vectors())
