"""A share link's fragment, and the fields in it. `app/web/js/address.js` writes links too."""

import base64
import re
import zlib
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..errors import InputError

_PREFIX, _FIRST_PREFIX = "#v2.", "#v1."
# Chromium refuses addresses over 2 MB; the longest passage, twice, as JSON, is under 8 MB.
_LONGEST_LINK, _LARGEST_CONTENT = 2_000_000, 8_000_000
_NEWER_LINK = "This share link is from a newer SpanScope; upgrade to open it."
DAMAGED_LINK = "This share link is damaged or cut short; ask for it again."


def link_of(fields: dict[str, Any]) -> str:
    """Browsers send no fragment in a GET, so it stays out of servers' logs."""
    packed = zlib.compress(msgspec.json.encode({"passage": "", "question": ""} | fields))
    return _PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def fields_in(fragment: str) -> dict[str, Any]:
    if not fragment.startswith((_PREFIX, _FIRST_PREFIX)):
        raise InputError(_NEWER_LINK if re.match(r"#v\d+\.", fragment) else DAMAGED_LINK)
    if len(fragment) > _LONGEST_LINK:
        raise InputError(f"A share link may have {_LONGEST_LINK:,} characters at most.")
    try:
        packed = base64.urlsafe_b64decode(fragment[len(_PREFIX) :] + "==")
        inflater = zlib.decompressobj()
        content = inflater.decompress(packed, _LARGEST_CONTENT)
        fields = msgspec.json.decode(content, type=dict[str, Any])
        if not inflater.eof or "passage" not in fields:
            raise InputError(DAMAGED_LINK)
        is_first = fragment.startswith(_FIRST_PREFIX)
        return msgspec.convert(fields, _FirstLink).fields() if is_first else fields
    except (ValueError, msgspec.DecodeError, zlib.error, RecursionError) as error:
        raise InputError(DAMAGED_LINK) from error


class _FirstLink(Struct):
    """What a `#v1.` link holds."""

    passage: str
    question: str
    models: Annotated[tuple[str, ...], Meta(min_length=1)]
    tab: str = "read"
    second_question: str = ""
    edits: tuple[dict[str, Any], ...] = ()
    layer: int | None = None
    head: int | None = None

    def fields(self) -> dict[str, Any]:
        model, is_comparison = self.models[0], self.tab == "compare"
        return {
            "tab": "compare" if is_comparison else "read",
            "passage": self.passage,
            "question": self.question,
            "model": model,
            "edits": self.edits,
            "compared": self.models if is_comparison else (),
            "second_question": self.second_question,
            "heads": {model: (self.layer, self.head)} if self.layer or self.head else {},
        }
