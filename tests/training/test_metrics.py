import numpy as np
import pytest

from mnist_net.training.metrics import score, wilson_interval


def test_scores_by_class():
    result = score(np.eye(3)[[0, 0, 1, 0]], np.array([0, 0, 1, 1]), ("a", "b", "c"))
    assert result.confusion.tolist() == [[2, 0, 0], [1, 1, 0], [0, 0, 0]]
    figures = [(each.precision, each.recall) for each in result.per_class]
    assert figures == [(2 / 3, 1), (1, 0.5), (None, None)]
    assert wilson_interval(0.81, 100) == pytest.approx((0.7222, 0.8749), abs=1e-4)
    assert wilson_interval(1.0, 10) == pytest.approx((0.7225, 1), abs=1e-4)
