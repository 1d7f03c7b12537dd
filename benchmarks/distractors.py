"""Readers against forms of distractor that `--distractors` never writes."""

import random
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from qa_models import Reader, read_questions
from qa_models.data.questions import Question
from qa_models.evaluation.intervals import bootstrap
from qa_models.evaluation.metrics import score_question
from qa_models.explain.challenges.false_answers import false_answers
from qa_models.explain.challenges.sentences import filled, holds, write_distractors
from qa_models.explain.challenges.statements import statement
from qa_models.explain.challenges.swaps import Swapper
from qa_models.reading import Reading
from qa_models.text.passage import Passage
from qa_models.text.vectors import bundled_vectors

_TRIES, _COMMON_WORDS = 3, 60_000
_NAME_OR_NUMBER = re.compile(r"(?<= )(?:[A-Z][a-z]+|\d+)\b")


def main(
    dev: Annotated[Path, typer.Argument(help="dev-v1.1.json")],
    models: Annotated[list[str], typer.Argument(help="Names or folders.")],
    sample: Annotated[int, typer.Option(help="Questions for each form.")] = 200,
) -> None:
    """Each question keeps the worst of up to three sentences, put at the end as in AddSent."""
    questions = read_questions(dev).questions
    questions = random.Random(0).sample(questions, len(questions))
    readers = [Reader.load(model) for model in models]
    for form in (from_word_lists, with_nearest_words, as_a_copied_sentence):
        rows = []
        for question in questions:
            golds = [answer.text for answer in question.answers or ()]
            fair = [each for each in form(question) if not any(holds(each, g) for g in golds)]
            if sentences := random.Random(0).sample(fair, min(len(fair), _TRIES)):
                rows.append([_worst(reader, question, sentences) for reader in readers])
            if len(rows) == sample:
                break
        typer.echo(f"{form.__name__}, {len(rows)} questions")
        for model, (clean, misled, search) in zip(
            models, np.transpose(rows, (1, 2, 0)), strict=True
        ):
            typer.echo(
                "  {}: F1 {:.1f} → {:.1f} ({:.1f} to {:.1f}); the search is mostly on the "
                "distractor in {:.0%}".format(
                    model, clean.mean(), *bootstrap(misled), search.mean()
                )
            )


def from_word_lists(question: Question) -> list[str]:
    """The Challenge tool's."""
    written = write_distractors(question.passage, question.question, [_gold(question)])
    return [each.sentence for each in written]


def with_nearest_words(question: Question) -> list[str]:
    """Every name and number becomes its nearest word in GloVe, as in Jia and Liang's first step."""
    changed = _NAME_OR_NUMBER.sub(lambda word: _nearest(word[0]), question.question)
    asked = statement(changed) if changed != question.question else None
    return [filled(asked, false) for false in _false_answers(question)] if asked else []


def as_a_copied_sentence(question: Question) -> list[str]:
    """The answer's own sentence, about other names and numbers than the question's."""
    assert question.span
    passage, (start, end) = Passage.of(question.passage), question.span
    sentence = passage.sentences[passage.sentence_at(start)]
    asked = set(_NAME_OR_NUMBER.findall(question.question))
    sides = f" {passage.text[sentence.start : start]}", passage.text[end : sentence.end]
    before, after = (
        _NAME_OR_NUMBER.sub(lambda word: _nearest(word[0]) if word[0] in asked else word[0], side)
        for side in sides
    )
    if (before, after) == sides:
        return []
    return [f"{before}{false}{after}".strip() for false in _false_answers(question)]


def _gold(question: Question) -> str:
    return question.answers[0].text if question.answers else ""


def _false_answers(question: Question) -> list[str]:
    asked, gold = statement(question.question), _gold(question)
    swapper = Swapper(question.passage, question.question, [gold])
    return false_answers(asked, gold, question.passage, swapper) if asked else []


@cache
def _table() -> tuple[list[str], np.ndarray]:
    words = bundled_vectors().commonest(_COMMON_WORDS)
    vectors = bundled_vectors().lookup(words)
    return words, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@cache
def _nearest(word: str) -> str:
    """Of those that are no mere other spelling."""
    (words, vectors), old = _table(), word.lower()
    others = (words[row] for row in np.argsort(vectors @ -bundled_vectors().lookup([old])[0]))
    fits = str.isdigit if old.isdigit() else str.isalpha
    return next(new for new in others if fits(new) and new[:4] != old[:4]).capitalize()


def _worst(
    reader: Reader, question: Question, sentences: Sequence[str]
) -> tuple[float, float, bool]:
    """F1 without and with it, and whether it draws more of the search than any other sentence."""

    def f1(reading: Reading) -> float:
        return 100 * score_question(reading.answer.text if reading.answer else "", question).f1

    passages = [question.passage, *(f"{question.passage} {each}" for each in sentences)]
    clean, *misled = reader.ask_many([(each, question.question) for each in passages], top_k=1)
    worst = min(misled, key=f1)
    weights = worst.map("question_to_context").weights.mean(axis=0)
    drawn = max(worst.sentences, key=lambda run: weights[run.start : run.stop].sum())
    return f1(clean), f1(worst), drawn.stop > len(clean.passage_tokens)


if __name__ == "__main__":
    typer.run(main)
