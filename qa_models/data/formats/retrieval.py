"""Tools and datasets that give each question a list of documents.

Their fields are matched by name, so that a table of them reads as their JSON does.
"""

import re
from typing import Any

from .base import Fields, Layout, as_records, first

_CITATION = re.compile(r" ?\[\d+\]")


def _has(record: Fields, question: str, *others: str) -> bool:
    """A list under the question's name is a whole column; its rows are recognised one by one."""
    return isinstance(record.get(question), str) and any(name in record for name in others)


def _lists(record: Fields, name: str, text: str) -> bool:
    return text in first(record.get(name)) and ("question" in record or "query" in record)


def _is_ragas(record: Fields) -> bool:
    is_old = "contexts" in record and _has(record, "question", "ground_truth", "ground_truths")
    return is_old or _has(record, "user_input", "retrieved_contexts", "reference_contexts")


def _is_hotpot(record: Fields) -> bool:
    match record.get("context"):
        case [[str(), list()], *_] | {"title": list(), "sentences": list()}:
            return True
    return False


def _hotpot(record: Fields) -> Fields:
    listed = record["context"]
    if isinstance(listed, dict):
        listed = [(each["title"], each["sentences"]) for each in as_records(listed)]
    documents = [{"title": title, "text": " ".join(map(str.strip, its))} for title, its in listed]
    return record | {"context": documents}


def _alce(record: Fields) -> Fields:
    """Citations are no part of an answer. ASQA's scorer looks for any of the short answers."""
    written = {name: record[name] for name in ("answer", "output") if record.get(name)}
    record = record | {name: _uncited(text) for name, text in written.items()}
    if short := [text for pair in record.get("qa_pairs") or () for text in pair["short_answers"]]:
        record["answers"] = short
    unread = ("annotations", "answer" if "answers" in record else "")
    return {name: value for name, value in record.items() if name not in unread}


def _uncited(answer: Any) -> Any:
    return _CITATION.sub("", answer) if isinstance(answer, str) else answer


def _layout(name: str, recognises: Any, **more: Any) -> Layout:
    """A search may well miss the answer, so one that the documents lack is no slip."""
    return Layout(name, recognises, "", written_answers=True, **more)


HOTPOTQA = Layout("HotpotQA", _is_hotpot, "answer", _hotpot, written_answers=True)
RETRIEVAL = (
    _layout("ragas", _is_ragas),
    _layout(
        "DeepEval",
        lambda record: _has(
            record, "input", "retrieval_context", "expected_output", "actual_output"
        ),
        separator="|",
    ),
    _layout("FiD and DPR", lambda record: _has(record, "question", "ctxs")),
    _layout(
        "DPR",
        lambda record: _has(record, "question", "positive_ctxs"),
        notice="The documents that hold the answer come first, and then the others.",
    ),
    _layout("ALCE", lambda record: _lists(record, "docs", "text"), rewrite=_alce),
    _layout("MuSiQue", lambda record: _lists(record, "paragraphs", "paragraph_text")),
    _layout("Haystack", lambda record: _lists(record, "documents", "content")),
)
