"""How far distractors of forms that training never made mislead a reader, and where it looks."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from qa_models import Reader
from qa_models.attention.maps import QUESTION_TO_CONTEXT
from qa_models.data.files import read_questions
from qa_models.data.questions import Question
from qa_models.evaluation.metrics import score_question
from qa_models.explain.challenges.sentences import write_distractors

from .scores import EVERYDAY_ENGLISH

_WRITTEN = EVERYDAY_ENGLISH.with_name("everyday_distractors.json")


def main(
    file: Annotated[Path, typer.Argument(help="dev-v1.1.json")],
    models: Annotated[list[str], typer.Argument()],
    count: Annotated[int, typer.Option(help="Questions to draw from the file.")] = 300,
) -> None:
    readers, rows = [Reader.load(model) for model in models], defaultdict(list)
    for form, question, sentence in [*on_file(read_questions(file).questions, count), *everyday()]:
        for reader in readers:
            rows[form, reader.name].append(measure(reader, question, sentence))
    means = {key: pd.DataFrame(each).mean() for key, each in rows.items()}
    typer.echo((100 * pd.DataFrame(means).T).round(1).to_string())


def on_file(questions: Sequence[Question], count: int) -> Iterator[tuple[str, Question, str]]:
    """The Challenge tool's sentence, from its own word lists, and the same as a quiz item."""
    rng = random.Random(0)
    for each in rng.sample(questions, len(questions)):
        golds = [answer.text for answer in each.answers or ()]
        written = write_distractors(each.passage, each.question, golds) if golds else []
        usable = [
            one for one in written if one.changes[0][0] and one.changes[0][0] in each.question
        ]
        if usable and (count := count - 1) >= 0:
            sentence, false, [(old, new)] = rng.choice(usable)
            yield "none", each, ""
            yield "statement", each, sentence
            yield "quiz", each, f"{each.question.replace(old, new)} The answer is {false}."
        elif usable:
            return


def everyday() -> Iterator[tuple[str, Question, str]]:
    sentences = json.loads(_WRITTEN.read_text("utf-8"))["sentences"]
    for each in read_questions(EVERYDAY_ENGLISH).questions:
        yield "everyday, none", each, ""
        yield "everyday, written", each, sentences[each.question]


def measure(reader: Reader, question: Question, sentence: str) -> dict[str, float]:
    """With the sentence at the end, as in AddSent. `search` is the map's mean weight on it."""
    asked = replace(question, passage=f"{question.passage} {sentence}".rstrip())
    reading = reader.ask(asked.passage, asked.question)
    guess, edge = reading.outcome.span, len(question.passage)
    added = [token.start >= edge for token in reading.passage_tokens]
    f1 = score_question(guess.text, asked).f1
    return {
        "f1": f1 * bool(reading.answer),
        "f1_of_best_guess": f1,
        "abstains": not reading.answer,
        "guesses_in_it": (guess.start or 0) >= edge,
        "search": reading.map(QUESTION_TO_CONTEXT).weights[:, added].sum(axis=1).mean(),
    }


if __name__ == "__main__":
    typer.run(main)
