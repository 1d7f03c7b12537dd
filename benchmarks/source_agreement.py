"""The table of docs/sources.md: scores, the effect of Cut, and where sources agree."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

from qa_models import Reader, read_questions
from qa_models.data.questions import Question
from qa_models.engines.huggingface.writer import WriterEngine
from qa_models.evaluation.metrics import contains_answer, score_question
from qa_models.explain import Cut, sources
from qa_models.explain.whole_attention import read_whole
from qa_models.reading import Reading
from qa_models.text.passage import Passage, totals
from qa_models.text.tokens import split_words

_MOST_TOKENS = 120
_HEADINGS = (
    "Model",
    "F1",
    "Contains",
    "F1 with Cut",
    "Chosen heads",
    "Mean of heads",
    "Rollout",
    "Word overlap",
)


def main(
    dev: Path,
    models: list[str],
    count: int = 100,
) -> None:
    everything = read_questions(dev).questions
    drawn = random.Random(0).sample(everything, len(everything))
    questions = [each for each in drawn if _is_short(each.passage)]
    typer.echo(f"| {' | '.join(_HEADINGS)} |\n{'|---' * len(_HEADINGS)}|")
    for model in models:
        reader = Reader.load(model)
        means = 100 * np.mean([[*_figures(reader, each)] for each in questions[:count]], axis=0)
        typer.echo(f"| `{model}` | {' | '.join(f'{mean:.0f}' for mean in means)} |")


def _is_short(passage: str) -> bool:
    """Four to six sentences to choose between, and quick enough for a CPU."""
    sentences = Passage.of(passage).sentences
    return len(split_words(passage)) <= _MOST_TOKENS and 4 <= len(sentences) <= 6


def _figures(reader: Reader, question: Question) -> Iterator[float]:
    """Word overlap is the control: a guess at the source that needs no attention."""
    asked = question.passage, question.question
    found = sources(reader, *asked)
    yield score_question(found.span.text, question).f1
    yield contains_answer(found.span.text, [gold.text for gold in question.answers or ()])
    cut = reader.ask(*asked, edits=[Cut(reader.can.directions[0])])
    yield score_question(cut.explained.text, question).f1

    frame = found.to_frame()
    # A span reader's answer cannot outlast its own sentence, so that one stands for the needed.
    needed = (frame.effect if found.reading.outcome.is_written else frame.holds_answer).idxmax()
    yield frame.attention.idxmax() == needed
    # A language model's trace has the mean of all heads already, which spares writing again.
    if found.reading.trace and "overall" in found.reading.trace.tensors:
        mean = totals(found.reading.trace.tensors["overall"], found.reading.sentences)
    else:
        mean = sources(reader, *asked, choose_heads=False, delete=False).to_frame().attention
    yield np.argmax(mean) == needed
    flow = _rolled_out(reader, found.reading)
    yield np.nan if flow is None else np.argmax(totals(flow, found.reading.sentences)) == needed
    words = set(split_words(question.question.lower()))
    yield np.argmax([len(words & set(split_words(text.lower()))) for text in frame.text]) == needed


def _rolled_out(reader: Reader, reading: Reading) -> np.ndarray | None:
    """What reaches each token of the passage from the question, or from the rows that write."""
    engine, request = reader.engine, reader.target(reading).request
    if not reader.can.heads:
        return None
    whole = read_whole(reader, reading.inquiry, reading=reading)
    flow, parts = whole.rollout(), np.array(whole.parts)
    if not isinstance(engine, WriterEngine):
        by_piece = flow[parts == "question"].mean(axis=0)[parts == "passage"]
        return engine.embed([request]).per_token("passage", by_piece)
    if engine.runner.has_encoder:
        cross = whole["cross_attention"]
        looks = np.mean([cross.weights(*head) for head in cross.square.spec.heads], axis=0)
        flow = looks @ flow
    else:
        flow = flow[-1 - (parts == "answer").sum() :]
    # The last row writes nothing but the answer's end.
    at, alignment = engine.prompter.encode(request).regions["passage"]
    return alignment.total(flow[: max(1, len(flow) - 1), at].T).mean(axis=1)


if __name__ == "__main__":
    typer.run(main)
