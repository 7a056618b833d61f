import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import binomtest

from mnist_net.training.metrics import by_threshold, mcnemar, score, wilson_interval


def test_scores_by_class():
    result = score(np.eye(3)[[0, 0, 1, 0]], np.array([0, 0, 1, 1]), ("a", "b", "c"))
    assert result.confusion.tolist() == [[2, 0, 0], [1, 1, 0], [0, 0, 0]]
    figures = [(each.precision, each.recall) for each in result.per_class]
    assert figures == [(2 / 3, 1), (1, 0.5), (None, None)]
    assert wilson_interval(0.81, 100) == pytest.approx((0.7222, 0.8749), abs=1e-4)
    assert wilson_interval(1.0, 10) == pytest.approx((0.7225, 1), abs=1e-4)


def test_an_evaluation_has_a_short_repr():
    result = score(np.eye(3)[[0, 0, 1, 0]], np.array([0, 0, 1, 1]), ("a", "b", "c"))
    assert repr(result) == "<Evaluation: 75.00% of 4 images, loss 4.0295>"
    assert result.wrong == 1


def test_a_threshold_keeps_the_answers_at_or_above_it():
    confidence, right = np.array([0.2, 0.5, 0.75, 0.9]), np.array([False, False, True, True])
    found = [(t.count, t.accuracy) for t in by_threshold(confidence, right, [0, 0.5, 0.8, 1])]
    assert found == [(4, 0.5), (3, 2 / 3), (1, 1), (0, None)]


@given(st.integers(0, 300), st.integers(0, 300), st.integers(0, 20))
@example(0, 0, 5)
@example(300_000, 301_500, 0)
def test_mcnemar_agrees_with_scipy(only_a, only_b, alike):
    counts = [only_a, only_b, alike, alike]
    a, b = (np.repeat(np.array(right, bool), counts) for right in ([1, 0, 1, 0], [0, 1, 1, 0]))
    expected = binomtest(only_a, only_a + only_b).pvalue if only_a + only_b else 1
    assert mcnemar(a, b) == pytest.approx(expected, rel=1e-6, abs=0)
