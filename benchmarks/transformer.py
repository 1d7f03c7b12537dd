"""What the lab costs with DistilBERT."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from qa_models import Reader, read_questions
from qa_models.explain import heads
from qa_models.text.tokens import split_words

from .timing import Figure, at_most, cost_of, race, spanscope, typical

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"


def transformer(dev: Path) -> Iterator[Figure]:
    [example] = typical(read_questions(dev).questions)
    asked = Reader.load(DISTILBERT, "cpu"), example.passage, example.question
    seconds = race({"grid": partial(heads, *asked), "plain": partial(Reader.ask, *asked)}, rounds=5)
    detail = "{grid:.2f} s against {plain:.2f}".format_map(seconds)
    yield at_most("Head grid: against a plain pass", seconds["grid"] / seconds["plain"], 4, detail)

    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "passage.txt")
        for tokens in (2000, 20_000):
            copies = round(tokens / len(split_words(example.passage)))
            file.write_text(" ".join([example.passage] * copies), "utf-8")
            asking = "--passage-file", file, "--question", example.question
            peaks.append(cost_of(spanscope("ask", "--model", DISTILBERT, *asking))[1])
    detail = "{:.0f} to {:.0f} MB".format(*peaks)
    yield at_most(
        "DistilBERT: peak memory, 2,000 to 20,000 tokens", peaks[1] / peaks[0], 1.5, detail
    )
