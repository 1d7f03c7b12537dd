"""What single readings warn of, said once for a whole file."""

import re
from collections.abc import Callable, Mapping, Sequence, Sized

from ..checking.wording import is_refusal
from ..data.questions import Question
from ..data.remedies import mark_no_answer
from ..options import option_name
from ..support.wording import FRONT_END
from .predictions import Prediction

# A number, or a list of quoted characters.
_PARTICULARS = re.compile(r"\d[\d,.]*|“.”(, )?")


def reading_notices(
    questions: Sequence[Question], predictions: Sequence[Prediction | None]
) -> list[str]:
    """Notices that differ only in their particulars are one kind, shown by its first example."""
    kinds: dict[str, list[tuple[str, str]]] = {}
    for question, prediction in zip(questions, predictions, strict=True):
        for notice in prediction.notices if prediction else ():
            kinds.setdefault(_PARTICULARS.sub("", notice), []).append((question.id, notice))
    notices = []
    for cases in kinds.values():
        first_id, notice = cases[0]
        if len(cases) < len(questions) or any(each != notice for _, each in cases):
            notice = f"{_count(len(cases), len(questions), first_id)}: {notice}"
        notices.append(notice)
    return notices


def long_gold_notices(
    questions: Sequence[Question], longest: int, tokenize: Callable[[str], Sized]
) -> list[str]:
    answerable = [question for question in questions if question.answers]
    beyond = [
        question
        for question in answerable
        if not question.is_out_of_reach
        and all(len(tokenize(gold.text)) > longest for gold in question.answers or ())
    ]
    if not beyond:
        return []
    # Dataset has no control for the cap.
    remedy = f" Raise {option_name('max_answer_tokens')} to allow it." * (FRONT_END.get() != "page")
    return [
        f"{_count(len(beyond), len(answerable), beyond[0].id)}: The gold answer is longer than "
        f"the {longest} tokens that the model may give.{remedy}"
    ]


def out_of_reach_notices(questions: Sequence[Question]) -> list[str]:
    beyond = [question for question in questions if question.is_out_of_reach]
    if not beyond:
        return []
    scored = sum(question.answers is not None for question in questions)
    notice = (
        f"{_count(len(beyond), scored, beyond[0].id)}: The gold answer is not a span of the "
        "passage. It is scored as text, and is out of reach of a model that picks a span."
    )
    golds = (gold.text for question in beyond for gold in question.answers or ())
    if refusal := next(filter(is_refusal, golds), None):
        notice += f" One gold answer is {refusal[:60]!r}. {mark_no_answer()}"
    return [notice]


def missing_notices(
    questions: Sequence[Question], predictions: Sequence[Prediction | None]
) -> list[str]:
    missing = [each.id for each, found in zip(questions, predictions, strict=True) if not found]
    if not missing:
        return []
    return [f"{len(missing):,} questions have no prediction, and score 0. One is {missing[0]!r}."]


def _count(count: int, total: int, first_id: str) -> str:
    return f"{count:,} of {total:,} questions ({'such as ' * (count > 1)}id {first_id[:60]!r})"


def merge_notices(by_model: Mapping[str, Sequence[str]]) -> list[str]:
    """A notice names its models unless it holds for all."""
    models: dict[str, list[str]] = {}
    for model, notices in by_model.items():
        for notice in notices:
            models.setdefault(notice, []).append(model)
    return [
        notice if len(its) == len(by_model) else f"With {', '.join(its)}: {notice}"
        for notice, its in models.items()
    ]
