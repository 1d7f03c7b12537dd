"""Dependency parses of our own tokens, by spaCy."""

import importlib.util
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from jaxtyping import Int

from ..errors import ModelError
from ..support.jobs import report_piece
from .parser_sentences import sentence_ranges

if TYPE_CHECKING:
    from spacy.language import Language

PIPELINE = "en_core_web_sm"
HOW_TO_GET = (
    "It needs spaCy's parser. In the SpanScope checkout run pip install '.[parse]' and "
    f"python -m spacy download {PIPELINE}."
)
# Weights depend on this order. Any other label counts as the first, spaCy's own catch-all.
RELATIONS = (
    *("dep", "ROOT", "acl", "acomp", "advcl", "advmod", "agent", "amod", "appos", "attr", "aux"),
    *("auxpass", "case", "cc", "ccomp", "compound", "conj", "csubj", "csubjpass", "dative", "det"),
    *("dobj", "expl", "intj", "mark", "meta", "neg", "nmod", "npadvmod", "nsubj", "nsubjpass"),
    *("nummod", "oprd", "parataxis", "pcomp", "pobj", "poss", "preconj", "predet", "prep", "prt"),
    *("punct", "quantmod", "relcl", "xcomp"),
)
_NUMBERS = {relation: number for number, relation in enumerate(RELATIONS)}
_LONGEST_SENTENCE, _SENTENCES_PER_BATCH = 200, 64
_REMEMBERED_WORDS = 100_000
# spaCy's pipelines are not safe across threads.
_LOCK = threading.Lock()


class Parse(NamedTuple):
    """Each token's head, which for a root is itself, and the number of its relation."""

    heads: Int[np.ndarray, " tokens"]
    relations: Int[np.ndarray, " tokens"]


class Arc(NamedTuple):
    """`head` and `dependent` are positions among the passage's tokens."""

    head: int
    dependent: int
    label: str


class Parser:
    """Each sentence is parsed alone, so one that is remembered serves in any passage."""

    def __init__(self, remembered_words: float) -> None:
        self._pipeline = _load_pipeline()
        from cachetools import LRUCache

        self._known: LRUCache[tuple[str, ...], Parse] = LRUCache(remembered_words, _word_count)

    def parse(self, texts: Sequence[Sequence[str]]) -> list[Parse]:
        cut = [_sentences(words) for words in texts]
        sentences = list(dict.fromkeys(words for text in cut for words in text.values()))
        parsed: dict[tuple[str, ...], Parse] = {}
        starts = range(0, len(sentences), _SENTENCES_PER_BATCH)
        for done, start in enumerate(starts):
            report_piece("Parsing the passage", done, len(starts))
            with _LOCK:
                parsed |= self._parse_once(sentences[start : start + _SENTENCES_PER_BATCH])
        return [
            Parse(
                np.concatenate([parsed[words].heads + start for start, words in text.items()]),
                np.concatenate([parsed[words].relations for words in text.values()]),
            )
            for text in cut
        ]

    def _parse_once(self, sentences: list[tuple[str, ...]]) -> dict[tuple[str, ...], Parse]:
        from spacy.tokens import Doc

        parsed = {words: self._known[words] for words in sentences if words in self._known}
        new = [words for words in sentences if words not in parsed]
        # Outside this zone, spaCy would keep every word that it has ever seen.
        with self._pipeline.memory_zone():
            docs = (Doc(self._pipeline.vocab, words=list(words)) for words in new)
            done = self._pipeline.pipe(docs, batch_size=_SENTENCES_PER_BATCH)
            for words, doc in zip(new, done, strict=True):
                rows = [(token.head.i, _NUMBERS.get(token.dep_, 0)) for token in doc]
                parsed[words] = self._known[words] = Parse(*np.array(rows, np.int32).T.copy())
        return parsed

    def __deepcopy__(self, memo: object) -> Self:
        return self


def load_parser() -> Parser:
    return Parser(_REMEMBERED_WORDS)


def parser_is_ready() -> bool:
    return all(map(importlib.util.find_spec, ("spacy", PIPELINE)))


def arcs_around(parse: Parse, words: Sequence[str], first: int, last: int) -> tuple[Arc, ...]:
    """The arcs of the sentences that these tokens lie in."""
    return tuple(
        Arc(int(parse.heads[position]), position, RELATIONS[parse.relations[position]])
        for start, sentence in _sentences(words).items()
        if start <= last and first < start + len(sentence)
        for position in range(start, start + len(sentence))
        if parse.heads[position] != position
    )


@cache
def _load_pipeline() -> "Language":
    if not parser_is_ready():
        raise ModelError(HOW_TO_GET)
    import spacy

    return spacy.load(PIPELINE, exclude=["tagger", "attribute_ruler", "lemmatizer", "ner"])


def _sentences(words: Sequence[str]) -> dict[int, tuple[str, ...]]:
    """By where they start. Text with no full stops is cut, which keeps the parser's work level."""
    return {
        start: tuple(words[start : min(start + _LONGEST_SENTENCE, sentence.stop)])
        for sentence in sentence_ranges(words)
        for start in sentence[::_LONGEST_SENTENCE]
    }


def _word_count(parse: Parse) -> int:
    return len(parse.heads)
