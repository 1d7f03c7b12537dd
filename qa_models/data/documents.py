"""Read a user's document: a PDF, a Word file, a web page, Markdown or plain text."""

import io
import os
import re
import warnings
import zipfile
from itertools import accumulate
from pathlib import Path

from ..errors import DataError
from ..support import limits
from ..text.passage import Document
from .contents import (
    PDF,
    WEB_PAGE,
    WORD,
    check_size,
    check_text_size,
    damage_reported,
    decode,
    kind_of,
    named,
    read_bytes,
    tidy,
    unpack,
)
from .pdf import pdf_pages

_MARKDOWN = "Markdown"
_BY_ENDING = {".pdf": PDF, ".docx": WORD, ".md": _MARKDOWN, ".markdown": _MARKDOWN}
_BY_ENDING |= dict.fromkeys((".html", ".htm", ".xhtml"), WEB_PAGE)
_TEXT_BYTES = 4 * limits.PASSAGE_CHARACTERS  # The longest character has four bytes.
_FRONT_MATTER = re.compile(r"\A---\s*?\n[\w-]+:.*?\n---\s*?\n", re.DOTALL)
# The last two are the links to and from a Word file's notes.
_NOT_TEXT = (
    "head, script, style, template, noscript, iframe, svg, nav, select, [hidden], "
    "[style*='display:none'], [style*='display: none'], "
    "a[id*='note-ref-'], a[href*='note-ref-']"
)
_PAGES_LISTED = 10


def read_document(path: str | os.PathLike[str]) -> Document:
    """The text of a PDF, Word, HTML, Markdown or text file, under the file's name.

    It warns of what may be missing or misread, such as a scanned page.
    """
    document, notices = open_document(Path(path).expanduser())
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return document


def open_document(path: Path) -> tuple[Document, list[str]]:
    """`read_document`, with its warnings as notices."""
    return parse_document(path.name, read_bytes(path, limits.DOCUMENT_BYTES))


def parse_document(name: str, content: bytes) -> tuple[Document, list[str]]:
    """`open_document` for a file that is already in memory."""
    content = unpack(name, content, limits.DOCUMENT_BYTES)
    ending = Path(name.lower().removesuffix(".gz")).suffix
    kind = kind_of(content) or _BY_ENDING.get(ending)
    starts: tuple[int, ...] = ()
    notices: list[str] = []
    if kind not in (PDF, WORD, WEB_PAGE):
        if kind in (None, _MARKDOWN):
            check_size(name, len(content), _TEXT_BYTES)
        text, notices = decode(name, content, "save it as PDF, .docx or plain text")
    with named(name):
        if kind == PDF:
            pages = pdf_pages(content)
            text, notices = "".join(pages), _about_scans(pages)
            starts = tuple(accumulate(map(len, pages[:-1]), initial=0))
        elif kind == WORD:
            text = _html_as_text(_word_as_html(content))
        elif kind == WEB_PAGE:
            check_size("it", len(content), limits.MARKUP_BYTES)
            text = _html_as_text(content)
        elif kind == _MARKDOWN:
            text = _html_as_text(_markdown_as_html(text))
        check_text_size(len(text), "it")
        if not text.strip():
            raise DataError("it has no text.")
    return Document(text, name, starts), [f"{name}: {notice}" for notice in notices]


def _about_scans(pages: list[str]) -> list[str]:
    empty = [str(number) for number, page in enumerate(pages, 1) if not page]
    listed = ", ".join(empty[:_PAGES_LISTED]) + ", …" * (len(empty) > _PAGES_LISTED)
    which = f"Pages {listed} have" if len(empty) > 1 else f"Page {listed} has"
    return [f"{which} no text. Words in a scan or a picture are not read."] if empty else []


def _word_as_html(content: bytes) -> str:
    import mammoth

    with damage_reported("Word"):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        markup = (part for part in parts if part.filename.endswith((".xml", ".rels")))
        check_size("unpacked, it", sum(part.file_size for part in parts), limits.FILE_BYTES)
        check_size("unpacked, its text", sum(p.file_size for p in markup), limits.MARKUP_BYTES)
        return mammoth.convert_to_html(
            io.BytesIO(content),
            convert_image=lambda picture: [],
            include_embedded_style_map=False,
            external_file_access=False,
        ).value


def _markdown_as_html(text: str) -> str:
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table", "strikethrough"]).render(_FRONT_MATTER.sub("", text))


def _html_as_text(html: str | bytes) -> str:
    """Each heading, paragraph, item and row stands apart, and so is a sentence of its own."""
    import turbohtml

    page = turbohtml.parse(html, detect_encoding=isinstance(html, bytes))
    for element in page.select(_NOT_TEXT):
        element.extract()
    for raised in page.select("sup"):
        if raised.text.lstrip("-−").isdigit():  # Or 10 to the power of 3 would read as 103.
            raised.insert_before(turbohtml.Text("^"))
    layout = turbohtml.PlainText(table_cell_separator=" | ", bullet="")
    return "\n\n".join(tidy(page.to_text(layout)))
