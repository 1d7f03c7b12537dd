"""What a visitor is asking. The browser holds it and sends all of it with each request."""

import base64
import json
import zlib
from dataclasses import dataclass, fields
from typing import Any

from qa_models import Reading
from qa_models.attention.edits import Edit, edit_from_dict
from qa_models.errors import InputError
from qa_models.support import limits

from .shelf import Shelf

LINK_PREFIX = "#v1."
# Chromium refuses addresses over 2 MB; the longest passage, as JSON, is under 4 MB.
_LONGEST_LINK, _LARGEST_CONTENT = 2_000_000, 4_000_000
_DAMAGED_LINK = "This share link is damaged or cut short; ask for it again."


@dataclass(frozen=True)
class Inquiry:
    passage: str
    question: str
    models: tuple[str, ...]
    tab: str = "read"
    second_question: str = ""
    edits: tuple[Edit, ...] = ()
    layer: int | None = None
    head: int | None = None

    @classmethod
    def from_dict(cls, sent: Any) -> "Inquiry":
        """Checks the form of what a browser sent; the reader checks the content."""
        try:
            values = {each.name: sent[each.name] for each in fields(cls) if each.name in sent}
            edits = values.get("edits", ())[: limits.EDITS + 1]
            values |= {
                "models": tuple(values["models"]),
                "edits": tuple(map(edit_from_dict, edits)),
            }
            inquiry = cls(**values)
        except (KeyError, TypeError) as error:
            raise InputError("The request lacks a passage, a question or a model.") from error
        texts = inquiry.passage, inquiry.question, inquiry.second_question, *inquiry.models
        if not inquiry.models or not all(isinstance(text, str) for text in texts):
            raise InputError("The request's passage, questions and models must be text.")
        return inquiry

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"edits": [edit.to_dict() for edit in self.edits]}

    @classmethod
    def from_link(cls, fragment: str) -> "Inquiry":
        if not fragment.startswith(LINK_PREFIX):
            raise InputError("This share link is from a newer SpanScope; upgrade to open it.")
        if len(fragment) > _LONGEST_LINK:
            raise InputError(f"A share link may have {_LONGEST_LINK:,} characters at most.")
        try:
            packed = base64.urlsafe_b64decode(fragment.removeprefix(LINK_PREFIX) + "==")
            inflater = zlib.decompressobj()
            content = json.loads(inflater.decompress(packed, _LARGEST_CONTENT))
        except (ValueError, zlib.error, RecursionError) as error:
            raise InputError(_DAMAGED_LINK) from error
        if not inflater.eof:
            raise InputError(_DAMAGED_LINK)
        return cls.from_dict(content)

    def to_link(self) -> str:
        """A URL fragment. Browsers send none in a GET, so it stays out of servers' logs."""
        packed = zlib.compress(json.dumps(self.to_dict(), separators=(",", ":")).encode())
        return LINK_PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def read(self, shelf: Shelf, top_k: int = 5) -> Reading:
        """By the first of its models."""
        return shelf.ask(
            self.models[0],
            self.passage,
            self.question,
            top_k=top_k,
            edits=self.edits,
            layer=self.layer,
            head=self.head,
        )
