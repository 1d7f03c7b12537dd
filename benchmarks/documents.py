"""What documents cost to open and to read, and how often a disagreement is reported rightly."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pypdfium2

from qa_models import Reader, read_questions
from qa_models.data.documents import parse_document
from qa_models.evaluation.display import format_interval
from qa_models.evaluation.intervals import wilson
from qa_models.explain import document_answers

from .harness import chromium
from .timing import Figure, at_most, cost_of, race, spanscope, typical

_PARAGRAPHS_ON_A_PAGE = 3


def documents(dev: Path) -> Iterator[Figure]:
    examples = typical(read_questions(dev).questions, 1500)
    passages = list(dict.fromkeys(each.passage for each in examples))
    yield from _opening(passages)
    yield from _reading(passages, examples[0].question)


def disagreements(dev: Path) -> Iterator[Figure]:
    """Each question's answer is a number, which one document has changed, or none has."""
    questions, reader = read_questions(dev).questions, Reader.load("bidaf-plus", "cpu")
    numeric = [each for each in questions if each.answers and each.answers[0].text.isdigit()]
    said: dict[str, list[bool]] = {}
    for question in random.Random(0).sample(numeric, 100):
        own, gold = question.passage, (question.answers or ())[0].text
        near = (each.passage for each in questions if each.article == question.article)
        others = random.Random(0).sample([*dict.fromkeys(p for p in near if gold not in p)], 2)
        changed = own.replace(gold, str(int(gold) + 7))
        cases = {"a copy with another number": [changed], "two others of its article": others}
        for case, more in cases.items():
            found = document_answers(reader, [own, *more], question.question)
            said.setdefault(case, []).append(found.finding == "disagree")
    for case, values in said.items():
        share = format_interval(wilson(100 * np.array(values, float))._asdict())
        yield Figure(f"“They disagree”, of a paragraph and {case}, %", share)


def _opening(passages: Sequence[str]) -> Iterator[Figure]:
    def bare(pdf: bytes) -> list[str]:
        return [page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(pdf)]

    paragraphs = [f"<p>{escape(passage)}</p>" for passage in passages]
    style = f"<style>p:nth-child({_PARAGRAPHS_ON_A_PAGE}n) {{ break-after: page }}</style>"
    with chromium() as browser:
        page, pdfs = browser.new_page(), {}
        for count in (3, 30):
            page.set_content(style + "".join(paragraphs[: count * _PARAGRAPHS_ON_A_PAGE]))
            pdfs[count] = page.pdf()
    assert len(bare(pdfs[30])) == 30
    rivals = {str(count): partial(parse_document, "a.pdf", pdf) for count, pdf in pdfs.items()}
    seconds = race({"bare": partial(bare, pdfs[30]), **rivals}, rounds=9)
    detail = f"{1000 * seconds['30']:.0f} ms"
    yield at_most(
        "A 30-page PDF, against PDFium alone", seconds["30"] / seconds["bare"], 1.5, detail
    )
    yield at_most("A 30-page PDF, against 3 pages", seconds["30"] / seconds["3"], 10, detail)


def _reading(passages: Sequence[str], question: str) -> Iterator[Figure]:
    ten, hundred = passages[:10], passages[:100]
    growth = sum(map(len, hundred)) / sum(map(len, ten))
    for name in ("bidaf-plus", "bidaf-context"):
        reader = Reader.load(name, "cpu")
        network: Any = getattr(reader.engine, "network")  # noqa: B009

        def afresh(passage: Any, reader: Reader = reader, network: Any = network) -> None:
            if hasattr(network, "source"):
                network.source.forget()
            reader.ask(passage, question)

        texts = {"one": "\n\n".join(ten), "ten": ten, "hundred": hundred}
        seconds = race({size: partial(afresh, text) for size, text in texts.items()}, rounds=2)
        detail = f"{seconds['ten']:.2f} s"
        ratio = seconds["ten"] / seconds["one"]
        yield at_most(f"{name}: ten documents, against their text as one", ratio, 1.2, detail)
        ratio, detail = seconds["hundred"] / seconds["ten"] / growth, f"{seconds['hundred']:.2f} s"
        yield at_most(f"{name}: time for a word of 100 documents, against 10", ratio, 1, detail)

    afresh(ten)
    with patch.object(network.source, "encode", wraps=network.source.encode) as encode:
        reader.ask(ten[:0:-1], question)
    encoded = [text for call in encode.call_args_list for text in call.args[0]]
    label = "bidaf-context: texts encoded again after moving and dropping documents"
    yield Figure(label, str(len(encoded)), "0", not encoded)

    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.txt") for number in range(100)]
        for file, text in zip(files, hundred, strict=True):
            file.write_text(text, "utf-8")
        flags = [f"--passage-file={file}" for file in files]
        asking = "ask", "-q", question, "--no-check"
        small, large = (cost_of(spanscope(*asking, *flags[:count]))[1] for count in (10, 100))
    label = "Peak memory of ask for 100 documents, against 10"
    yield at_most(label, large / small, 10, f"{large:.0f} MB against {small:.0f}")
