import base64
import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_models import SpanScopeError
from qa_models.explain import Block, Boost, Flatten, Shuffle
from spanscope_app.web.inquiry import Inquiry

from .support import FIXTURES

POSITIONS = st.integers(0, 10**6)
EDITS = st.one_of(
    st.builds(Flatten, st.text()),
    st.builds(Shuffle, st.text(), POSITIONS),
    st.builds(Block, st.text(), POSITIONS, st.none() | POSITIONS),
    st.builds(Boost, st.text(), POSITIONS, st.none(), st.floats(0.01, 100)),
)
INQUIRIES = st.builds(
    Inquiry,
    st.text(),
    st.text(),
    st.tuples(st.text()),
    second_question=st.text(),
    edits=st.lists(EDITS, max_size=3).map(tuple),
    layer=st.none() | POSITIONS,
)


@given(INQUIRIES)
def test_a_link_restores_everything(inquiry):
    assert Inquiry.from_link(inquiry.to_link()) == inquiry


@given(INQUIRIES, st.integers(0, 60), st.text(max_size=2))
def test_a_damaged_link_is_refused_and_never_misread(inquiry, place, noise):
    link = inquiry.to_link()
    for damaged in (link[: -place - 1], link[:place] + noise + link[place + 1 :]):
        with suppress(SpanScopeError):
            assert Inquiry.from_link(damaged) == inquiry


@pytest.mark.parametrize(
    "content", [b" " * 10**8, b"[" * 10**5, b"null", b'{"models": 1}'], ids=len
)
def test_bombs_and_strangers_are_refused(content):
    with pytest.raises(SpanScopeError):
        Inquiry.from_link("#v1." + base64.urlsafe_b64encode(zlib.compress(content)).decode())


def test_a_format_1_link_opens():
    link = (FIXTURES / "format-1" / "link.txt").read_text().strip()
    edits = (
        Block("context_to_question", 0),
        Boost("context_to_question", 1, row=2, factor=3),
        Flatten("question_to_context"),
        Shuffle("question_to_context", 7),
    )
    expected = Inquiry("Zürich 🙂 lies on a lake.", "What lies on a lake?", ("bidaf",), edits=edits)
    assert Inquiry.from_link(link) == expected
