"""The check of one answer, and the loading of the models that it needs."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..engines.loading import is_hub_id
from ..errors import InputError, ModelError
from ..findings import Check, Claim, Evidence, Support, worst
from ..reading import Reading
from ..support import hub, limits
from ..support.defaults import ANSWER_CHECKER, STATEMENT_CHECKER
from ..support.devices import choose_device
from ..support.progress import Progress
from ..text.checks import check_texts
from ..text.language import is_foreign, lacks_english
from ..text.passage import Passage, PassageLike
from ..text.tokens import Span
from . import wording
from .excerpts import Excerpt, excerpts, joined
from .models import AnswerModel, EntailmentModel
from .remarks import credit, remark
from .short_answers import compare, compare_meanings, places_of
from .statements import judge, judge_yes_or_no

# Of several documents, one that supports a claim is enough.
_DECIDING: tuple[Support, ...] = "supported", "disputed", "can't tell", "not said"
_OFF_THE_QUESTION = " But that may not answer the question."


class _CannotTell(Exception):
    def __init__(self, checker: str, reason: str, *, missing: bool = False) -> None:
        said = "This answer is unchecked." if missing else f"Can’t tell: {reason}"
        self.check = Check(
            finding="can't tell",
            remark=said,
            credit=reason * missing,
            checker=checker,
            missing=missing,
        )


class Checker:
    """`answers` marks a short answer or abstains, and `statements` judges entailment.

    Each is a Hugging Face id or a folder, and is loaded when it is first needed. Without
    `download`, only `load` fetches one. Threads may share a checker.
    """

    def __init__(
        self,
        answers: str | Path = ANSWER_CHECKER,
        statements: str | Path = STATEMENT_CHECKER,
        *,
        device: str = "auto",
        download: bool = True,
    ) -> None:
        self.answers, self.statements, self.download = str(answers), str(statements), download
        self.device = choose_device(device)
        self._models: dict[str, Any] = {}
        self._failures: dict[str, str] = {}
        self._lock = threading.Lock()

    def load(self, name: str, progress: Progress | None = None) -> None:
        """Makes one of its two models ready, or raises. Only this tries a failed download again."""
        if name in self._models:
            return
        try:
            if find_spec("transformers") is None:
                raise ModelError("The check needs the transformers extra.")
            source = str(hub.fetch(name, progress=progress)) if is_hub_id(name) else name
            with self._lock:
                if name not in self._models:
                    kind = AnswerModel if name == self.answers else EntailmentModel
                    self._models[name] = kind(name, source, self.device)
        except ModelError as error:
            self._failures[name] = str(error)
            raise

    def check(
        self, passage: PassageLike, question: str, answer: str | Span | None, *, model: str = ""
    ) -> Check:
        """Whether the passage says what the answer says. None stands for "there is no answer".

        `model` names the one that answered, in case that is the checker itself.
        """
        passage = Passage.of(passage)
        check_texts(passage.text, question)
        text = " ".join((answer.text if isinstance(answer, Span) else answer or "").split())
        if len(text) > limits.ANSWER_CHARACTERS:
            raise InputError(f"An answer may have {limits.ANSWER_CHARACTERS:,} characters at most.")
        place = range(answer.start or 0, answer.end or 0) if isinstance(answer, Span) else range(0)
        if not place:
            text = wording.bare(text, question)
            text = "" if wording.is_refusal(text) else text
        try:
            return self._check(passage, question, text, place, model)
        except _CannotTell as unable:
            return unable.check

    def check_reading(self, reading: Reading, *, own: bool = False) -> Check:
        """Of the reading's explained answer or, with `own`, of the model's."""
        chosen = None if own else reading.chosen
        span = chosen or reading.answer
        answer = span.text if span and reading.outcome.is_written else span
        model = "" if chosen else reading.model
        return self.check(reading.inquiry.passage, reading.question, answer, model=model)

    def applied(self, reading: Reading, *, abstain: bool = True) -> Reading:
        """The reading with its `check`, and declined if the passage does not say."""
        return with_finding(reading, self.check_reading(reading, own=True), abstain=abstain)

    def _check(
        self, passage: Passage, question: str, answer: str, place: range, model: str
    ) -> Check:
        # A marked answer brings its own sentence, and any other is looked for by its words.
        read = excerpts(passage, question if place else f"{question} {answer}", place)
        is_quoted = bool(place) or any(_is_part_of_a_sentence(answer, each) for each in read)
        is_yes, rest = wording.yes_or_no(answer, question)
        is_statement = not (is_quoted or wording.is_empty(rest)) and wording.is_statement(rest)
        checker = self.statements if is_statement or is_yes is not None else self.answers
        texts = read[0].text, question, "" if is_quoted else answer
        is_english = not any(map(is_foreign, texts)) and not lacks_english(" ".join(texts))
        if checker in (ANSWER_CHECKER, STATEMENT_CHECKER) and not is_english:
            raise _CannotTell(checker, "the checkers read English only.")
        claims, aside = [], ""
        if is_yes is not None:
            judged = (
                judge_yes_or_no(is_yes, question, each, self._model(checker)) for each in read
            )
            claims.append(_claim("Yes" if is_yes else "No", judged))
        if is_statement:
            claims += self._claims_of(rest, passage)
            if worst(claims).finding == "supported" and self._misses(rest, question, read):
                aside = _OFF_THE_QUESTION
        elif is_yes is None:
            claim, checker = self._short_answer(answer, question, read)
            claims.append(claim)
        deciding, is_own = worst(claims).evidence[0], model == checker
        is_disputed = deciding.finding == "disputed"
        return Check(
            finding=deciding.finding,
            remark=remark(claims, passage, is_statement=is_statement) + aside,
            checker=checker,
            credit=credit(checker, claims, passage, is_own=is_own),
            claims=tuple(claims),
            instead=deciding.says or joined(deciding.quotes) if is_disputed else None,
            is_second_opinion=not is_own,
        )

    def _short_answer(self, answer: str, question: str, read: list[Excerpt]) -> tuple[Claim, str]:
        """With the name of the model that decided."""
        if wording.is_polar(question):
            raise _CannotTell(self.answers, "the question wants a yes or a no.")
        find = self._model(self.answers).find
        try:
            found = [compare(answer, question, each, find(each.text, question)) for each in read]
        except InputError as error:
            raise _CannotTell(self.answers, f"the checker cannot read this. {error}") from error
        if all(each.finding != "can't tell" for each in found):
            return _claim(answer, found), self.answers
        if wording.is_empty(answer):
            raise _CannotTell(self.answers, "the answer says too little to check.")
        model = self._model(self.statements)
        settled = (
            compare_meanings(answer, each, model) if each.finding == "can't tell" else each
            for each in found
        )
        return _claim(answer, settled), self.statements

    def _claims_of(self, answer: str, passage: Passage) -> list[Claim]:
        texts = [answer[start:end] for start, end, _ in Passage.of(answer).sentences]
        if len(texts) > limits.CLAIMS:
            raise _CannotTell(self.statements, f"the answer has over {limits.CLAIMS} sentences.")
        model = self._model(self.statements)
        return [
            _claim(text, (judge(text, each, model) for each in excerpts(passage, text)))
            for text in texts
        ]

    def _misses(self, statement: str, question: str, read: list[Excerpt]) -> bool:
        """A true statement may be beside the point: it lacks the checker's answer, if any."""
        try:
            evidence = self._short_answer("", question, read)[0].evidence
        except _CannotTell:
            return False
        own = " ".join(each.says or "" for each in evidence)
        return wording.content_words(own).isdisjoint(wording.content_words(statement))

    def _model(self, name: str) -> Any:
        if name not in self._models:
            is_at_hand = not is_hub_id(name) or hub.cached(name)
            if is_at_hand or (self.download and name not in self._failures):
                with suppress(ModelError):
                    self.load(name)
            if name not in self._models:
                reason = self._failures.get(name, f"It needs {name}, which is not downloaded.")
                raise _CannotTell(name, reason, missing=True)
        return self._models[name]


def with_finding(reading: Reading, found: Check, *, abstain: bool) -> Reading:
    """Without `abstain`, an answer that an earlier check took away comes back."""
    refusal = None if reading.is_overruled else reading.outcome.refusal
    if abstain and found.finding == "not said":
        refusal = refusal or found.remark
    outcome = replace(reading.outcome, refusal=refusal)
    return replace(reading, outcome=outcome, check=found).made_by(reading.reader)


@cache
def usual_checker(device: str, *, download: bool = True) -> Checker:
    """One for all the readers on a device, which then share its models and its passes."""
    return Checker(device=device, download=download)


def _claim(text: str, evidence: Iterable[Evidence]) -> Claim:
    ranked = sorted(evidence, key=lambda each: _DECIDING.index(each.finding))
    return Claim(text, ranked[0].finding, tuple(ranked))


def _is_part_of_a_sentence(answer: str, excerpt: Excerpt) -> bool:
    """Words lifted from a sentence are a short answer, even if they have a verb."""
    return any(
        end - start < len(quote.text) - 2
        for quote in excerpt.quotes
        for start, end in places_of(answer, quote.text)
    )
