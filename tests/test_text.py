import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_models.errors import DataError
from qa_models.text.glove import convert_glove
from qa_models.text.parser_sentences import sentence_ranges
from qa_models.text.tokens import plain_spelling, split_words, tokenize
from qa_models.text.vectors import bundled_vectors

TRICKY = st.text(st.sampled_from("an't’s.U,1 \r\n\t\u00a0\u200b\u0301\u00adﬁ🙂北"))


@given(st.text() | TRICKY)
def test_tokens_slice_the_text_in_order_and_skip_nothing_visible(text):
    position = 0
    for token in [*tokenize(text), None]:
        gap = text[position : token.start if token else None]
        assert all(unicodedata.category(each)[0] in "ZC" for each in gap)
        if token:
            assert position <= token.start < token.end
            assert text[token.start : token.end] == token.text
            assert plain_spelling(token.text)
            position = token.end
    assert split_words(text) == [token.text for token in tokenize(text)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ann's dog can't, WON'T run.", "Ann 's dog ca n't , WO N'T run ."),
        ("The U.S. paid $1,234.50 (1990s-era).", "The U.S. paid $ 1,234.50 ( 1990s - era ) ."),
        ("a\u200bb\u00a0c\r\n\r\nd\t👩‍🔬 北京", "a b c d 👩‍🔬 北 京"),
    ],
)
def test_splitting(text, words):
    assert split_words(text) == words.split(" ")


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("“Ann’s” ‘dog’ didn’t", "\"Ann's\" 'dog' didn't"),
        ("ﬁnal ofﬁce", "final office"),
        ("Zu\u0308rich cafe\u0301 Zürich", "Zurich cafe zurich"),
        ("WHO DIDN'T WIN", "who didn't win"),
        ("co\u00adoperate 1914–18 ＡＢＣ", "cooperate 1914-18 abc"),
    ],
)
def test_typography_does_not_change_the_vectors(typed, plain):
    spellings = [[plain_spelling(word) for word in split_words(text)] for text in (typed, plain)]
    assert spellings[0] == spellings[1]
    assert all(spelling in bundled_vectors() for spelling in spellings[0])


def test_unknown_words_match_only_themselves_and_never_change():
    first, again, other = bundled_vectors().lookup(["zorvathi", "zorvathi", "ombreluk"])
    assert (first == again).all()
    assert first @ other / np.linalg.norm(first) / np.linalg.norm(other) < 0.5
    np.testing.assert_allclose(first[:3], [-0.1183, -0.1045, 0.1457], atol=1e-4)


def test_the_parsers_sentences_survive_titles_initials_and_quotes():
    words = split_words('Dr. Lee met J. Cole. She said "Stop." He left.')
    assert [words[each[-1]] for each in sentence_ranges(words)] == [".", '"', "."]


def test_a_glove_file_becomes_a_close_table_of_its_first_single_tokens(tmp_path):
    words = ["the", "The", ". . .", "well-known", "'s", "café", "7", "beyond"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 51))
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, vectors, strict=True)]
    (tmp_path / "glove.txt").write_text("\r\n".join(lines), "utf-8")
    table = convert_glove(tmp_path / "glove.txt", tmp_path / "table", word_count=4)
    kept = ["the", "'s", "cafe", "7"]
    assert table.rows([*kept, "beyond"]).tolist() == [0, 1, 2, 3, -1]
    np.testing.assert_allclose(table.lookup(kept), vectors[[0, 4, 5, 6]], atol=0.35)


def test_a_broken_glove_line_is_named(tmp_path):
    (tmp_path / "glove.txt").write_text("a 1 2 3\nb 1 2\n")
    with pytest.raises(DataError, match="line 2"):
        convert_glove(tmp_path / "glove.txt", tmp_path)
