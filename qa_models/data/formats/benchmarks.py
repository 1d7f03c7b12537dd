"""Published datasets, each as its authors release it and as the Hugging Face hub has it."""

import re
from itertools import accumulate
from typing import Any

from ..answers import YES_OR_NO
from ..cells import as_text, whole_number
from ..contents import check_row_size
from .base import Fields, Layout, as_records, first
from .squad import NO_HISTORY

_HTML_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_HUB_YES_OR_NO = {0: "NO", 1: "YES"}
_ANNOTATORS_IN_DEV = 5


def _is_coqa(record: Fields) -> bool:
    answers = record.get("answers")
    on_the_hub = isinstance(answers, dict) and "input_text" in answers
    return "story" in record and (on_the_hub or "turn_id" in first(record.get("questions")))


def _coqa(story: Fields) -> Fields:
    annotators = [story.get("answers"), *(story.get("additional_answers") or {}).values()]
    answers = [as_records(each) for each in annotators if each]
    turns = []
    for number, (question, *golds) in enumerate(zip(story["questions"], *answers, strict=True), 1):
        turn = question if isinstance(question, dict) else {"input_text": question}
        turns.append(
            {
                "id": f"{story['id']}_{as_text(turn.get('turn_id', number))}"
                if "id" in story
                else None,
                "question": turn["input_text"],
                "input_text": list(map(_coqa_answer, golds)) or None,
            }
        )
    return {"story": story["story"], "qas": turns}


def _coqa_answer(answer: Fields) -> Fields:
    """The span is only a rationale, but it tells which occurrence of the answer is meant."""
    text = as_text(answer["input_text"])
    start = whole_number(answer.get("span_start", answer.get("answer_start")))
    if start is None or text.lower() in YES_OR_NO:
        return {"text": text}
    return {"text": text, "start": start + max(0, answer.get("span_text", "").find(text))}


def _is_drop(record: Fields) -> bool:
    answer = record.get("answer")
    return isinstance(answer, dict) and answer.keys() >= {"number", "spans"}


def _drop(question: Fields) -> Fields:
    answer = question["answer"]
    parts = [answer["number"], *(answer.get("date") or {}).values()]
    return question | {"answer": answer["spans"] or " ".join(filter(None, map(as_text, parts)))}


def _mrqa(question: Fields) -> Fields:
    """Each answer is there twice: in `answers`, and with its offset in `detected_answers`."""
    golds = []
    for detected in as_records(question["detected_answers"]):
        spans = detected.get("char_spans", ())
        starts = spans["start"] if isinstance(spans, dict) else [start for start, _ in spans]
        golds.append({"text": detected["text"], "start": starts})
    placed = {gold["text"].lower() for gold in golds}
    others = [text for text in question.get("answers") or () if text.lower() not in placed]
    parts = {"detected_answers": golds, "answers": others}
    return question | {"detected_answers": [x for name in question for x in parts.get(name, ())]}


def _is_natural_questions(record: Fields) -> bool:
    has_page = not record.keys().isdisjoint(("document_text", "document_tokens", "document"))
    annotations = record.get("annotations")
    annotation = annotations if isinstance(annotations, dict) else first(annotations)
    return has_page and ("long_answer_candidates" in record or "short_answers" in annotation)


def _natural_questions(record: Fields) -> Fields:
    """The passage is the whole page without its HTML tags, and the gold its short answer."""
    if "document_text" in record:
        check_row_size(len(record["document_text"]))
        tokens = record["document_text"].split(" ")
    else:
        listed = record.get("document_tokens") or record["document"]["tokens"]
        tokens = [each["token"] for each in as_records(listed)]
    words = ["" if _HTML_TAG.fullmatch(token) else f"{token} " for token in tokens]
    passage, offsets = "".join(words), [0, *accumulate(map(len, words))]
    annotations = as_records(record.get("annotations"))
    golds: list[Any] = []
    for annotation in annotations:
        yes_or_no = annotation.get("yes_no_answer")
        if spans := as_records(annotation["short_answers"]):
            # Several spans are the items of one answer.
            start = offsets[min(span["start_token"] for span in spans)]
            end = offsets[max(span["end_token"] for span in spans)]
            golds.append({"start": start, "end": end - 1})
        elif (word := _HUB_YES_OR_NO.get(yes_or_no, yes_or_no)) in ("YES", "NO"):
            golds.append(word.lower())
    # As in its own scorer, one annotator of five is not enough.
    if len(annotations) >= _ANNOTATORS_IN_DEV and len(golds) == 1:
        golds = []
    return {
        "id": record.get("example_id", record.get("id")),
        "title": record.get("document_title"),
        "passage": passage.rstrip(),
        "question": record.get("question_text") or record["question"]["text"],
        "short_answers": golds if annotations else None,
    }


def _newsqa(question: Fields) -> Fields:
    agreed = question["consensus"]
    gold = [{"start": agreed["s"], "end": agreed["e"]}] if "s" in agreed else None
    return question | {"consensus": [] if agreed.get("noAnswer") else gold}


COQA = Layout(
    "CoQA",
    _is_coqa,
    "input_text",
    _coqa,
    written_answers=True,
    no_answer_text=("unknown",),
    notice=NO_HISTORY,
)
DROP = Layout("DROP", _is_drop, "answer", _drop, written_answers=True)
MRQA = Layout("MRQA", lambda record: "detected_answers" in record, "detected_answers", _mrqa)
NATURAL_QUESTIONS = Layout(
    "Natural Questions",
    _is_natural_questions,
    "short_answers",
    _natural_questions,
    written_answers=True,
)
NEWSQA = Layout("NewsQA", lambda record: record.keys() >= {"q", "consensus"}, "consensus", _newsqa)
