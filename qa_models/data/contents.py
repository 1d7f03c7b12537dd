"""A file's bytes, unpacked within a limit, and the text that they spell."""

import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from ..errors import DataError
from ..support import limits

WORKBOOK, PARQUET_TABLE = "an Excel workbook", "a Parquet table"
PDF, WORD, WEB_PAGE = "a PDF", "a Word document", "a web page"
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Mac Roman is left out: on a short file, chardet sometimes takes Windows-1252 for it.
_OTHER_ENCODINGS = {"cp1252": "Windows-1252", "gb18030": "GB18030 (GBK)"}
ANY_LANGUAGE = _OTHER_ENCODINGS | {
    **{f"cp{page}": f"Windows-{page}" for page in (1250, 1251, 1253, 1254, 1255, 1256, 1257)},
    "cp932": "Shift-JIS",
    "cp949": "Windows-949",
    "big5hkscs": "Big5",
}
"""For a text that need not be English, as a passage must."""
_GZIP = b"\x1f\x8b"
_KINDS = {
    rb"%PDF-": PDF,
    rb"\{\\rtf": "an RTF document",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[ >])": WEB_PAGE,
    rb"PAR1[\x00-\x1f]": PARQUET_TABLE,
    rb"ARROW1\0|\xff{4}": "an Arrow table",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Word or Excel file",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "an archive other than gzip",
    rb"(?s).{257}ustar[\0 ]": "a tar archive",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"SQLite format 3\0": "an SQLite database",
}
_ZIP = b"PK\x03\x04"
_ZIP_MEMBERS = {
    b"word/document.xml": WORD,
    b"ppt/presentation.xml": "a PowerPoint presentation",
    b"xl/workbook.xml": WORKBOOK,
    b"application/vnd.oasis.opendocument": "an OpenDocument file",
    b"application/epub+zip": "an e-book",
}
_LIGATURE, _SOFT_HYPHEN = re.compile("[\ufb00-\ufb06]"), "\u00ad"


def read_bytes(path: Path, most_bytes: int) -> bytes:
    """A pipe or a device has no size to ask for, so it is read to just past the limit."""
    try:
        size = path.stat().st_size or most_bytes
        check_size(path.name, size, most_bytes)
        with path.open("rb") as file:
            return file.read(size + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error


def unpack(name: str, content: bytes, most_bytes: int) -> bytes:
    check_size(name, len(content), most_bytes)
    if not content.startswith(_GZIP):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(most_bytes + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"{name} is a damaged or incomplete gzip file.") from error
    check_size(f"{name}, unpacked,", len(content), most_bytes)
    return content


def check_size(name: str, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise DataError(f"{name} is larger than the limit of {most_bytes / 1e6:g} MB.")


def check_unpacked_size(size: int) -> None:
    check_size("unpacked, it", size, limits.FILE_BYTES)


def check_text_size(characters: int, what: str) -> None:
    if characters > limits.PASSAGE_CHARACTERS:
        most = limits.PASSAGE_CHARACTERS
        raise DataError(f"{what} has more than the limit of {most:,} characters. Split it.")


def check_row_count(count: int) -> None:
    if count > limits.FILE_ROWS:
        raise DataError(f"it has more than the limit of {limits.FILE_ROWS:,} rows.")


def check_row_size(characters: int) -> None:
    if characters > limits.ROW_CHARACTERS:
        raise DataError(f"a row has more than the limit of {limits.ROW_CHARACTERS:,} characters.")


@contextmanager
def named(name: str) -> Iterator[None]:
    """Puts the file's name before the cause of a refusal."""
    try:
        yield
    except DataError as error:
        error.args = (f"{name}: {error.args[0]}", *error.args[1:])
        raise
    except RecursionError as error:
        raise DataError(f"{name}: it is nested too deeply.") from error


@contextmanager
def damage_reported(kind: str) -> Iterator[None]:
    """A damaged file can make a parser raise anything."""
    try:
        yield
    except DataError:
        raise
    except Exception as error:
        raise DataError(f"it is a damaged or incomplete {kind} file, perhaps cut short.") from error


def kind_of(content: bytes) -> str | None:
    """What a file is, going by its signature, if it is not plain text."""
    if content.startswith(_ZIP):
        kinds = (kind for member, kind in _ZIP_MEMBERS.items() if member in content)
        return next(kinds, "a zip archive")
    return next((kind for sign, kind in _KINDS.items() if re.match(sign, content[:512])), None)


def decode(
    name: str, content: bytes, advice: str, others: dict[str, str] = _OTHER_ENCODINGS
) -> tuple[str, list[str]]:
    """The text, and a notice if its encoding had to be guessed."""
    if kind := kind_of(content):
        raise DataError(f"{name} is {kind}; {advice}.")
    known = [*_UNICODE, *others]
    found = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=known, compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    text = content.decode(encoding, "replace")
    if "\0" in text[:100] or (not found["encoding"] and "\ufffd" in text):
        raise DataError(f"{name} is not text; {advice}.")
    if encoding in _UNICODE:
        return text, []
    return text, [
        f"The file is not in Unicode, and was read as {others[encoding]}. "
        "If some letters look wrong, save it as UTF-8."
    ]


def tidy(text: str) -> list[str]:
    """The lines that hold something, without what only a typesetter needs."""
    plain = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    lines = plain.replace(_SOFT_HYPHEN, "").splitlines()
    return [" ".join(words) for line in lines if (words := line.split())]
