import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from mnist_net import functions as F

pytestmark = pytest.mark.filterwarnings("error")
OF_ONE_ARRAY = [F.sigmoid, F.sigmoid_grad, F.relu, F.relu_grad, F.softmax, F.softmax_jacobian]


def test_known_values():
    assert F.sigmoid(0) == 0.5
    assert_allclose(F.sigmoid([0, 1, -1]), [0.5, 0.731, 0.269], atol=1e-3)
    assert F.sigmoid([-1000, 1000]).tolist() == [0, 1]
    assert F.sigmoid(-50) == pytest.approx(1.92875e-22, rel=1e-5, abs=0)
    assert F.sigmoid(np.uint8([3])) == pytest.approx(0.952574)
    assert F.sigmoid_grad(0.5) == 0.25
    assert F.relu([-1, 0, 2]).tolist() == [0, 0, 2]
    assert F.relu_grad([-1, 0, 2]).tolist() == [0, 0, 1]
    assert_allclose(
        F.softmax([[1, 2, 3], [1001, 1002, 1003]]), [[0.09003, 0.24473, 0.66524]] * 2, atol=1e-5
    )
    assert F.cross_entropy_error([0, 1], 0) == pytest.approx(16.118, abs=1e-3)
    assert F.cross_entropy_error([0, 1], 1, eps=0) == 0


@pytest.mark.parametrize("t", [2, [2], [[2]], 2.0, [0, 0, 1], [[0, 0, 1]]])
def test_every_way_to_give_one_target(t):
    loss = F.cross_entropy_error([0.1, 0.2, 0.7], t)
    assert type(loss) is float
    assert loss == pytest.approx(0.35667, abs=1e-5)
    assert_allclose(F.softmax_cross_entropy_grad([0.1, 0.2, 0.7], t), [0.1, 0.2, -0.3])


def test_labels_are_not_taken_for_a_row_when_there_are_as_many_as_classes():
    y = np.array([[0.5, 0.25, 0.25]] * 3)
    assert F.cross_entropy_error(y, [0, 0, 1], eps=0) == pytest.approx(np.log(16) / 3)


def test_soft_targets_give_the_true_cross_entropy():
    expected = -(0.25 * np.log(0.2) + 0.75 * np.log(0.8))
    assert F.cross_entropy_error([[0.2, 0.8]], [[0.25, 0.75]], eps=0) == pytest.approx(expected)


@pytest.mark.parametrize(
    "t",
    [
        [0, 3],
        [-1, 0],
        [0.5, 1],
        [np.nan, 1],
        [0],
        [0, 1, 2],
        [[0, 1, 0]],
        1,
        ["a", "b"],
        np.ones((2, 3)),
    ],
)
@pytest.mark.parametrize("function", [F.cross_entropy_error, F.softmax_cross_entropy_grad])
def test_bad_targets(function, t):
    with pytest.raises(ValueError, match=r"labels|rows"):
        function(np.full((2, 3), 1 / 3), t)


@pytest.mark.parametrize("function", OF_ONE_ARRAY)
@given(x=arrays(np.float32, (3, 4), elements=st.floats(-(2.0**100), 2.0**100, width=32)))
def test_extreme_inputs_stay_float32_unchanged_and_silent(function, x):
    before = x.copy()
    with np.errstate(all="raise"):
        result = function(x)
    assert result.dtype == np.float32
    assert not np.isnan(result).any()
    assert np.array_equal(x, before)


def central_differences(function, z):
    return np.array([(function(z + h) - function(z - h)) / 2e-6 for h in 1e-6 * np.eye(len(z))])


@given(z=arrays(float, 5, elements=st.floats(-5, 5)), label=st.integers(0, 4))
def test_jacobian_and_gradient_match_finite_differences(z, label):
    s = F.softmax(z)
    jacobian = F.softmax_jacobian(s)
    assert_allclose(jacobian, central_differences(F.softmax, z), atol=1e-8)
    assert_allclose(jacobian, jacobian.T)
    assert_allclose(jacobian.sum(axis=1), 0, atol=1e-12)
    assert_allclose(F.softmax_jacobian([s, s[::-1]])[1], jacobian[::-1, ::-1])

    gradient = F.softmax_cross_entropy_grad(s, label)
    numerical = central_differences(lambda z: F.cross_entropy_error(F.softmax(z), label, eps=0), z)
    assert_allclose(gradient, numerical, atol=1e-7)
    assert_allclose(gradient, jacobian @ (-np.eye(5)[label] / s), atol=1e-12)
