"""The viewer's one edit of the passage itself. The model is simply asked about a shorter text."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from ..attention.axes import Axis
from ..attention.edits import Edit, edit_from_dict, quoted_words
from ..attention.rewrites import carry_edits
from ..engines.requests import without
from ..errors import InputError
from ..reader import Reader
from ..text.passage import PassageLike
from .calls import converted

DELETE = "delete"


class Deletion(Struct, tag_field="kind", tag=DELETE, forbid_unknown_fields=True):
    """From token `word` to token `last`, of the passage that earlier deletions left."""

    word: Annotated[int, Meta(ge=0)]
    last: Annotated[int, Meta(ge=0)]


class Shortened(NamedTuple):
    """The other edits stay on their own words. `lines` go into their list, each at its place."""

    passage: PassageLike
    edits: tuple[dict[str, Any], ...]
    lines: tuple[tuple[int, str], ...] = ()


def checked_edit(edit: dict[str, Any]) -> dict[str, Any]:
    if edit.get("kind") == DELETE:
        return msgspec.to_builtins(converted(edit, Deletion))
    return edit_from_dict(edit).to_dict()


def shortened(
    reader: Reader, passage: PassageLike, question: str, edits: Sequence[dict[str, Any]]
) -> Shortened:
    if all(edit.get("kind") != DELETE for edit in edits):
        return Shortened(passage, tuple(edits))
    others, lines = tuple[Edit, ...](), []
    for place, edit in enumerate(edits):
        if edit.get("kind") != DELETE:
            others += (edit_from_dict(edit),)
            continue
        deletion, request = converted(edit, Deletion), reader.request(passage, question)
        words, tokens = range(deletion.word, deletion.last + 1), request.tokens.passage
        if not words or words.stop > len(tokens):
            raise InputError(f"The deletion lies outside the passage's {len(tokens)} words.")
        if len(words) == len(tokens):
            raise InputError("That would delete the whole passage.")
        quote = quoted_words(Axis("passage", request.passage.text, tuple(tokens)), words)
        lines.append((place, f"Delete {quote} from the passage"))
        kept = [position for position in range(len(tokens)) if position not in words]
        others = carry_edits(others, reader.engine.edit_points, "passage", kept)
        passage = without(request, "passage", words).passage.documents
    return Shortened(passage, tuple(edit.to_dict() for edit in others), tuple(lines))
