"""A PDF's text, as PDFium finds it, with the lines that the page wrapped joined again."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate, pairwise

from ..errors import DataError
from ..support import limits
from ..text.vectors import bundled_vectors
from .contents import check_text_size, damage_reported, tidy

_PDFIUM = threading.Lock()  # It crashes if two threads call it at once.
# PDFium puts U+0002 in place of most hyphens that end a line, and of that line's end.
_HYPHEN_AT_THE_END = re.compile(r"[-‐\xad](?<=\w.)\r\n")
_BROKEN_WORD = re.compile(r"(?<!\S)(\S{0,40}?)(\w*+)\x02(\w*)")
_ITEM = re.compile(r"[•◦▪‣*–-] |\(?\d{1,2}[.)] ")
# In characters. A shorter line is a heading, an item or a table's row, however narrow the rest.
_SHORTEST_WRAPPED = 30
_FULL = 0.8
_COMMON = 30_000


def pdf_pages(content: bytes) -> list[str]:
    """The text of each page, which ends with whatever parts it from the next."""
    pages = [tidy(_mend_words(text)) for text in _extract(content)]
    lines = [line for page in pages for line in page]
    if not lines:
        raise DataError("it has no text, so it is probably a scan. Run OCR on it first.")
    joined = list(_with_ends(lines))
    places = pairwise(accumulate(map(len, pages), initial=0))
    return ["".join(joined[first:stop]) for first, stop in places]


def _extract(content: bytes) -> list[str]:
    import pypdfium2

    texts, size = [], 0
    with _PDFIUM, damage_reported("PDF"):
        try:
            pdf = pypdfium2.PdfDocument(content)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                raise DataError("it is locked. Save a copy without the password.") from error
            raise
        with closing(pdf):
            if len(pdf) > limits.DOCUMENT_PAGES:
                most = limits.DOCUMENT_PAGES
                raise DataError(f"it has {len(pdf):,} pages; the limit is {most:,}.")
            for page in pdf:
                with closing(page):
                    texts.append(page.get_textpage().get_text_bounded())
                size += len(texts[-1]) - texts[-1].count("\r")
                check_text_size(size, f"by page {len(texts):,} of {len(pdf):,} it")
    return texts


def _mend_words(text: str) -> str:
    """“recti-fication” loses its hyphen, and “twenty-five” keeps it. Either starts a line."""

    def mend(parts: re.Match[str]) -> str:
        (before, first, second), words = parts.groups(), bundled_vectors()
        are_words = all(0 <= rank < _COMMON for rank in words.rows([first.lower(), second.lower()]))
        is_compound = are_words and (first + second).lower() not in words
        keeps = is_compound or not (first.isalpha() and second[:1].islower())
        return f"\n{before}{first}{'-' * keeps}{second}"

    text = _HYPHEN_AT_THE_END.sub("\x02", text)
    return _BROKEN_WORD.sub(mend, text) if "\x02" in text else text


def _with_ends(lines: Sequence[str]) -> Iterator[str]:
    """A line was wrapped if it runs on in lower case, or the next word would hardly have fitted."""
    width = max(sorted(map(len, lines))[3 * len(lines) // 4], 2 * _SHORTEST_WRAPPED)
    for line, after in pairwise(lines):
        is_full = len(line) + len(after.partition(" ")[0]) >= _FULL * width
        runs_on = len(line) >= _SHORTEST_WRAPPED and after[0].islower()
        before_heading = line.endswith(".") and len(after) < width / 2 and after[-1].isalnum()
        is_wrapped = runs_on or (is_full and not before_heading and not _ITEM.match(after))
        yield line + (" " if is_wrapped else "\n\n")
    yield lines[-1]
