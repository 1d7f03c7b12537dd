"""English words: their forms, from LemmInflect, and their usual use, from the bundled vectors."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from jaxtyping import Float32

from ...text.tokens import plain_spelling
from ...text.vectors import bundled_vectors
from .word_lists import FUNCTION_WORDS

_CLASS_OF_TAG = {"NN": "noun", "NNS": "plural", "VB": "verb", "VBZ": "present", "VBG": "gerund"}
_CLASS_OF_TAG |= {"VBD": "past", "VBN": "past", "ADJ": "adjective", "ADV": "adverb"}
_CLASSES = ("name", *dict.fromkeys(_CLASS_OF_TAG.values()))
_COMMON_WORDS, _WORDS_REMEMBERED = 8000, 50_000


@lru_cache(_WORDS_REMEMBERED)
def lemmas(word: str) -> dict[str, str]:
    """For each class that the dictionary allows the word, its plain form."""
    # Imported late, because it imports spaCy where that is installed.
    from lemminflect import getAllInflections, getAllLemmas

    if not word.islower() or word in FUNCTION_WORDS:
        return {}
    found: dict[str, str] = {}
    for part, plain_forms in getAllLemmas(word).items():
        for lemma in plain_forms:
            tagged = getAllInflections(lemma, part) | {part: (word,)}
            for tag, forms in tagged.items():
                # A noun that is sometimes uncounted is listed as its own second plural.
                if tag in _CLASS_OF_TAG and word in (forms[:1] if tag == "NNS" else forms):
                    found.setdefault(_CLASS_OF_TAG[tag], lemma)
    return found


def inflected(lemma: str, tag: str) -> str:
    """`tag` is the Penn Treebank's. A word that has no such form stays as it is."""
    from lemminflect import getInflection

    # To guess at a word outside its dictionary, LemmInflect would unpickle a model.
    return next(iter(getInflection(lemma, tag, inflect_oov=False)), lemma)


@lru_cache(_WORDS_REMEMBERED)
def usual_class(word: str) -> str:
    """The likeliest of its classes, whatever the sentence; empty for a word of none of them."""
    if word in FUNCTION_WORDS or not word[:1].isalpha():
        return ""
    if not word.islower():
        return "name"
    allowed = list(lemmas(word))
    if len(allowed) > 1 and is_known(word):
        return max(allowed, key=_class_scores(word).__getitem__)
    return allowed[0] if allowed else ""


def is_plural(word: str) -> bool:
    """Not for `percent` or `series`, which may be either."""
    return usual_class(word) == "plural" and (lemmas(word)["plural"] != word or word == "people")


def is_known(word: str) -> bool:
    return plain_spelling(word) in bundled_vectors()


def is_name(word: str) -> bool:
    """Whether it is a name even without its capital, as `Oslo` is and `Church` is not."""
    if not lemmas(word.lower()):
        return True
    scores = _class_scores(word)
    return max(scores, key=scores.__getitem__) == "name"


def cosines(word: str, others: Sequence[str]) -> list[float]:
    vectors = _unit([word, *others])
    return (vectors[1:] @ vectors[0]).tolist()


def likeness(word: str, kind: Sequence[str]) -> float:
    """Its mean cosine with the two nearest words of that kind."""
    return float(np.sort(cosines(word, kind))[-2:].mean()) if is_known(word) else 0.0


def without_nearest(word: str, kind: Sequence[str]) -> list[str]:
    """The nearest may be a synonym, which would leave the question answered."""
    nearest = kind[int(np.argmax(cosines(word, kind)))]
    return [each for each in kind if each != nearest]


def _class_scores(word: str) -> dict[str, float]:
    return dict(zip(_CLASSES, (_unit([word])[0] @ _class_weights()).tolist(), strict=True))


@cache
def _class_weights() -> Float32[np.ndarray, "size classes"]:
    """A ridge regression on common words of just one class. Those of none are mostly names."""
    words = bundled_vectors().commonest(_COMMON_WORDS)
    classes = {
        word: list(lemmas(word)) or ["name"]
        for word in words
        if word.isalpha() and word not in FUNCTION_WORDS
    }
    labels = {word: _CLASSES.index(each[0]) for word, each in classes.items() if len(each) == 1}
    examples, wanted = _unit(list(labels)), np.eye(len(_CLASSES))[list(labels.values())]
    # Small classes weigh more, as few words can only be a verb.
    weighted = examples.T * (wanted @ wanted.mean(axis=0) ** -0.5)
    return np.linalg.solve(weighted @ examples + np.eye(examples.shape[1]), weighted @ wanted)


def _unit(words: Sequence[str]) -> Float32[np.ndarray, "words size"]:
    vectors = bundled_vectors().lookup([plain_spelling(word) for word in words]) - _centre()
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@cache
def _centre() -> Float32[np.ndarray, " size"]:
    return bundled_vectors().lookup(bundled_vectors().commonest(_COMMON_WORDS)).mean(axis=0)
