"""A passage and a question inside a prompt, as the pieces that a language model reads."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ...attention.maps import Side
from ...errors import InputError
from ...support.wording import listed
from ...text.passage import SEPARATOR, totals
from ..requests import TokenizedPair
from .pieces import Alignment, offsets_of

# Each was the best of several on held-out training articles; see docs/language-models.md.
FOR_ENCODER_DECODER = "Read this and answer the question.\n\n{passage}\n\n{question}"
FOR_PLAIN_DECODER = (
    "Passage: The ferry to Holm leaves at noon and carries eight cars.\n"
    "Question: When does the ferry leave?\nAnswer: at noon\n\n"
    "Passage: {passage}\nQuestion: {question}\nAnswer:"
)
FOR_CHAT = f"Answer in a few words from the passage.\n\n{FOR_PLAIN_DECODER}"

BEFORE_A_DOCUMENT = "Document [{name}]: "
"""Where a passage has several."""

_SLOT = re.compile(r"\{(passage|question)\}")
_CONTROL = re.compile(r"\s*[<\[].+[>\]]\s*")
_LONG_WORD = re.compile(r"\w{4,}")
_MARKER = re.compile(r"<[^<>\s]+>|\[[A-Z_/]+\]")
_OPENS_REASONING = re.compile(r"\s*[<\[]\|?(\w+:)?(think|thought|reason)\w*\|?[>\]]\s*$", re.I)
_REASONS_FIRST = (
    "This model reasons before it answers, and SpanScope explains only an answer that is written "
    "at once. Choose a model that can answer without reasoning, or give a prompt that is already "
    "in this model's chat template and closes the reasoning, as </think> does."
)


class Region(NamedTuple):
    """Where a text's pieces lie in the prompt, and which of our tokens they belong to."""

    at: slice
    alignment: Alignment


class _Stretch(NamedTuple):
    """A user's text in the prompt. It began at `offset` of its side's, unless it is a name."""

    side: Side
    start: int
    stop: int
    offset: int | None


class Prompted(NamedTuple):
    pieces: list[int]
    regions: dict[Side, Region]


class Prompter:
    def __init__(self, tokenizer: Any, is_encoder_decoder: bool) -> None:
        self.tokenizer = tokenizer
        self.is_chat = bool(tokenizer.chat_template)
        self.continues_text = not (self.is_chat or is_encoder_decoder)
        """Such a model has not learned to end an answer, so the line's end does."""
        decoders = FOR_CHAT if self.is_chat else FOR_PLAIN_DECODER
        self.default = FOR_ENCODER_DECODER if is_encoder_decoder else decoders
        self._controls = {
            number
            for number, added in tokenizer.added_tokens_decoder.items()
            if added.special or _CONTROL.fullmatch(added.content)
        }

    def encode(self, request: TokenizedPair) -> Prompted:
        text, stretches = self._filled(request)
        encoded = self.tokenizer(
            text, add_special_tokens=not self.is_chat, return_offsets_mapping=True, verbose=False
        )
        pieces: list[int] = []
        owned: dict[Side, list[tuple[int, int, int]]] = {each.side: [] for each in stretches}
        for piece, (start, end) in zip(encoded.input_ids, offsets_of(encoded), strict=True):
            # A piece that begins with the space after a name is the document's.
            within = stretches[bisect_left(stretches, end, key=attrgetter("start")) - 1]
            if not (start < within.stop and end > within.start):
                pieces.append(piece)
                continue
            for part, first, last in self._as_text(piece, text, start, end):
                if within.offset is not None:
                    shift = within.start - within.offset
                    owned[within.side].append((len(pieces), first - shift, last - shift))
                elif owned["passage"]:
                    owned["passage"].append((len(pieces), -1, -1))
                pieces.append(part)
        if not all(owned.values()):
            raise InputError("This model's tokenizer finds nothing to read in the input.")
        regions = {
            side: Region(
                slice(own[0][0], own[-1][0] + 1),
                Alignment([offsets[1:] for offsets in own], request.texts[side].tokens),
            )
            for side, own in owned.items()
        }
        return Prompted(pieces, regions)

    def encode_answer(self, text: str) -> list[int]:
        encoded = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        pieces = zip(encoded.input_ids, encoded.offset_mapping, strict=True)
        return [part[0] for piece, at in pieces for part in self._as_text(piece, text, *at)]

    def refuse_reasoning(self, prompted: Prompted) -> None:
        last = max(region.at.stop for region in prompted.regions.values())
        if _OPENS_REASONING.search(self.tokenizer.decode(prompted.pieces[last:])):
            raise InputError(_REASONS_FIRST)

    def ends_line(self, written: Sequence[int]) -> bool:
        """Whether an answer has ended without the model's end token."""
        text = self.tokenizer.decode(written)
        if _OPENS_REASONING.match(text):
            raise InputError(_REASONS_FIRST)
        return self.continues_text and "\n" in text.lstrip()

    def is_copied(self, answer: str, request: TokenizedPair) -> bool:
        """Whether most of an answer's longer words come from the prompt, and not from the texts."""
        texts = answer, request.prompt or self.default, f"{request.passage.text} {request.question}"
        written, prompt, read = ({*_LONG_WORD.findall(_SLOT.sub("", t).lower())} for t in texts)
        return len((written & prompt) - read) > len(written) / 2

    def _in_template(self, prompt: str) -> str:
        """A prompt that is in the chat template already lacks at most the template's two ends."""
        opening, _, closing = self._as_message("{passage}").partition("{passage}")
        bare, cue = prompt.strip(), closing.rstrip()
        is_cued = bool(cue) and bare.endswith(cue)
        if not (is_cued or bare.startswith(tuple(_MARKER.findall(opening)))):
            return self._as_message(prompt)
        start = self.tokenizer.bos_token or ""
        start = start if opening.startswith(start) and not bare.startswith(start) else ""
        return start + (bare.removesuffix(cue) + closing if is_cued else prompt.lstrip())

    def _as_message(self, text: str) -> str:
        return str(
            self.tokenizer.apply_chat_template(
                [{"role": "user", "content": text}],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        )

    def _filled(self, request: TokenizedPair) -> tuple[str, list[_Stretch]]:
        """The user's texts go in last, so that nothing in them is taken for a slot."""
        prompt = request.prompt or self.default
        text, *rest = _SLOT.split(self._in_template(prompt) if self.is_chat else prompt)
        if sorted(rest[::2]) != ["passage", "question"]:
            raise InputError("The prompt must hold {passage} and {question}, once each.")
        stretches = []
        for side, after in zip(rest[::2], rest[1::2], strict=True):
            for own, offset in _parts(request, side):
                stretches.append(_Stretch(side, len(text), len(text) + len(own), offset))
                text += own
            text += after
        return text, stretches

    def _as_text(self, piece: int, text: str, start: int, end: int) -> list[tuple[int, int, int]]:
        """A control piece in the passage or question, such as <|im_end|>, is spelt out."""
        typed = text[start:end].strip()
        if piece not in self._controls or typed != self.tokenizer.convert_ids_to_tokens(piece):
            return [(piece, start, end)]
        return [
            (part, position, position + 1)
            for position in range(start, end)
            for part in self.tokenizer(text[position], add_special_tokens=False).input_ids
        ]


def _parts(request: TokenizedPair, side: Side) -> Iterator[tuple[str, int | None]]:
    """Each with its offset in that side's text. Several documents are set apart by name."""
    passage = request.passage
    if side != "passage" or len(passage.documents) == 1:
        yield request.texts[side].text, 0
        return
    for document, start in zip(passage.documents, passage.starts, strict=True):
        yield BEFORE_A_DOCUMENT.format(name=document.name), None
        yield document.text + SEPARATOR * (start < passage.starts[-1]), start


def what_to_switch_off(request: TokenizedPair, prompted: Prompted, excess: int) -> str:
    """As few documents as will save that many pieces."""
    passage, tokens = request.passage, request.tokens.passage
    if len(passage.documents) == 1 or not prompted.regions:
        return ""
    alignment = prompted.regions["passage"].alignment
    by_token = alignment.total(np.ones((alignment.piece_count, 1), np.float32))[:, 0]
    counts = totals(by_token, passage.document_tokens(tokens)).round().astype(int).tolist()
    left = sorted(zip(counts, (document.name for document in passage.documents), strict=True))
    off = []
    while excess > 0 and left:
        count, name = left.pop(min(bisect_left(left, (excess, "")), len(left) - 1))
        off.append(f"“{name}” ({count:,} pieces)")
        excess -= count
    if not left:
        return f" Even “{name}” is too long alone: keep one document, and shorten it."
    return f" Switch off or leave out {listed(off)}."
