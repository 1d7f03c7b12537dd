"""Text as a model's tokenizer sees it. T5's has no "ñ", and reads the ligature "ﬂ" as "fl"."""

import unicodedata
from collections.abc import Iterable
from typing import Any

from ...text.places import whole_occurrences
from ...text.tokens import Text, Token


def as_seen(tokenizer: Any, texts: Iterable[str]) -> dict[str, str]:
    distinct = list(dict.fromkeys(texts))
    pieces = tokenizer(distinct, add_special_tokens=False, verbose=False).input_ids
    seen = (tokenizer.decode(each, skip_special_tokens=True) for each in pieces)
    return {text: " ".join(each.split()) for text, each in zip(distinct, seen, strict=True)}


def unreadable_characters(tokenizer: Any, text: str) -> list[str]:
    seen = as_seen(tokenizer, unicodedata.normalize("NFC", text))
    return [own for own, read in seen.items() if not read and own.strip() and own.isprintable()]


def places_as_seen(tokenizer: Any, passage: Text, written: str) -> list[range]:
    """The tokens of each place that the model, if it copied them, would write like this."""
    seen = as_seen(tokenizer, (token.text for token in passage.tokens))
    kept = [(at, token) for at, token in enumerate(passage.tokens) if seen[token.text]]
    text, tokens, previous_end = "", [], 0
    for _, token in kept:
        text += " " * any(map(str.isspace, passage.text[previous_end : token.start]))
        word, previous_end = seen[token.text], token.end
        tokens.append(Token(word, len(text), len(text) + len(word)))
        text += word
    places = whole_occurrences(Text(text, tokens), " ".join(written.split()))
    return [range(kept[at[0]][0], kept[at[-1]][0] + 1) for at in places]
