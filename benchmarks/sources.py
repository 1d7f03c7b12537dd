"""What Sources costs on a long passage, in plain questions."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from qa_models import Reader, read_questions
from qa_models.explain import sources

from .timing import Figure, at_most, race

_WORDS, _PASSAGES = 700, 3


def long_sources(dev: Path) -> Iterator[Figure]:
    """Each passage is the opening of an article, asked about its second paragraph."""
    questions = read_questions(dev).questions
    asked = []
    for article in [*dict.fromkeys(each.article for each in questions)][:_PASSAGES]:
        paragraphs = {each.passage: each.question for each in questions if each.article == article}
        asked.append((" ".join(" ".join(paragraphs).split()[:_WORDS]), [*paragraphs.values()][1]))
    for name in ("google/flan-t5-small", "bidaf"):
        reader, ratios = Reader.load(name, "cpu"), []
        for pair in asked:
            traced, plain = partial(sources, reader, *pair), partial(reader.ask, *pair)
            seconds = race({"sources": traced, "ask": plain}, rounds=1)
            ratios.append(seconds["sources"] / seconds["ask"])
        label = f"{name}: Sources on {_WORDS} words, against a plain question"
        yield at_most(label, max(ratios), 8, f"worst of {_PASSAGES}; best {min(ratios):.1f}×")
