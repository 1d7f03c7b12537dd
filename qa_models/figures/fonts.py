"""Installed fonts for the characters that Matplotlib's own lacks."""

import unicodedata
from contextlib import suppress
from functools import cache

import regex
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_EMOJI = regex.compile(
    r"(?P<picture>\p{Extended_Pictographic})|(?P<flag>\p{RI})|\p{Emoji_Component}"
)


def fonts_for(text: str) -> tuple[list[str], set[str]]:
    """The families to fall back on, and the characters that no installed font has."""
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    lacking = {each for each in set(text) if not usual.get_char_index(ord(each))}
    families = []
    for family, path in _installed().items() if lacking else ():
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            if found := {each for each in lacking if font.get_char_index(ord(each))}:
                families.append(family)
                lacking -= found
        if not lacking:
            break
    return families, lacking


def spelt(character: str) -> str:
    """In place of one that no font has. Matplotlib cannot draw the usual fonts of emoji."""
    if not (emoji := _EMOJI.match(character)):
        return f"U+{ord(character):04X}"
    name = unicodedata.name(character, "emoji")
    return f"[{name.lower()}]" if emoji["picture"] else name[-1] if emoji["flag"] else ""


def needs_font(lacking: set[str]) -> bool:
    return not all(map(_EMOJI.match, lacking))


@cache
def _installed() -> dict[str, str]:
    """Each family's plainest face, sans-serif families first."""
    manager = font_manager.fontManager
    # Matplotlib lists the fonts once, so it misses one that was installed on our advice.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    # "Last Resort" has every character, each drawn as a box.
    names = {
        font.name for font in manager.ttflist if "LastResort" not in font.name.replace(" ", "")
    }
    return {
        name: manager.findfont(font_manager.FontProperties(family=[name]))
        for name in sorted(names, key=lambda name: ("Sans" not in name, name))
    }
