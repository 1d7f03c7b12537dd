import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_models.engines.decoding import SpanSearch, best_spans
from qa_models.networks.spans import LONGEST_ANSWER


@given(st.integers(1, 45), st.integers(1, 12), st.floats(0.5, 2), st.integers(0, 1000))
def test_decoding_equals_brute_force(length, count, temperature, seed):
    start, end = np.random.default_rng(seed).normal(scale=3, size=(2, length))
    weights = {
        (first, last): np.exp((start[first] + end[last]) / temperature)
        for first in range(length)
        for last in range(first, min(length, first + LONGEST_ANSWER))
    }
    expected = sorted(weights, key=weights.get, reverse=True)[:count]
    spans = best_spans(start, end, count, temperature)
    assert [span[:2] for span in spans] == expected
    shares = [weights[span] / sum(weights.values()) for span in expected]
    assert [span.probability for span in spans] == pytest.approx(shares)


def test_the_end_never_comes_before_the_start():
    [span] = best_spans(np.log([0.3, 0.1, 0.6]), np.log([0.7, 0.2, 0.1]), 1)
    assert span[:2] == (0, 0)


@given(st.integers(1, 30), st.integers(1, 35), st.booleans(), st.integers(0, 1000))
def test_any_cap_documents_and_distinct_spans_equal_brute_force(length, longest, distinct, seed):
    random = np.random.default_rng(seed)
    start, end = random.normal(scale=3, size=(2, length))
    cuts = tuple(sorted(random.integers(0, length + 1, seed % 4).tolist()))
    search = SpanSearch(6, 1.0, longest, distinct, cuts)
    every = [(first, last) for first in range(length) for last in range(first, length)]
    every = [(first, last) for first, last in every if not any(first < c <= last for c in cuts)]
    every.sort(key=lambda span: -start[span[0]] - end[span[1]])
    assert search.uncapped_length(start, end) == every[0][1] - every[0][0] + 1
    valid = [(first, last) for first, last in every if last - first < longest]
    expected = []
    for first, last in valid:
        if not distinct or all(last < low or high < first for low, high in expected):
            expected.append((first, last))
    spans = search.best(start, end)
    assert [span[:2] for span in spans] == expected[:6]
    weights = [np.exp(start[first] + end[last]) for first, last in valid]
    assert spans[0].probability == pytest.approx(weights[0] / sum(weights))
