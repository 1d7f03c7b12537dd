"""Figures use any installed font that has a character, and say when none has."""

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.text import Text

from qa_models.figures import fonts

# A letter of a script that a machine is most unlikely to have a font for.
RARE = "\U00018b00"


def write_font(path):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((250, 700))
    pen.lineTo((500, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "rare"], pen.glyph())
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(RARE): "rare"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (600, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Rare Sans", "styleName": "Regular", "psName": "RareSans"})
    font.setupOS2()
    font.setupPost()
    font.save(path)


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("is_installed", [True, False])
def test_a_rare_letter_is_drawn_or_explained(load, tmp_path, monkeypatch, is_installed):
    write_font(path := str(tmp_path / "rare.ttf"))
    manager = font_manager.fontManager
    own = [font for font in manager.ttflist if font.name.startswith(("DejaVu", "Last"))]
    monkeypatch.setattr(manager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [path] * is_installed)
    monkeypatch.setattr(fonts, "_installed", fonts._installed.__wrapped__)
    reading = load("bidaf").ask(f"Ann wrote {RARE} on the door.", "Who wrote?")
    figure = reading.figure()
    figure.savefig(tmp_path / "figure.png", dpi=40)
    words = " ".join(text.get_text() for text in figure.findobj(Text))
    assert (RARE in words) == is_installed
    assert ("U+18B00" in words and "No installed font" in words) != is_installed


@pytest.mark.filterwarnings("error:Glyph")
def test_an_emoji_with_no_font_is_named_and_gets_no_warning(load, monkeypatch):
    monkeypatch.setattr(fonts, "_installed", dict)
    figure = load("bidaf").ask("Ann flew a 🚀 to 🇩🇪 and said 👍🏽.", "Who flew the 🚀?").figure()
    words = " ".join(text.get_text() for text in figure.findobj(Text))
    assert "Who flew the [rocket]?" in words and "[thumbs up sign]" in words
    assert "U+" not in words and "No installed font" not in words
