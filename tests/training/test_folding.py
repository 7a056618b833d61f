import numpy as np
import pytest
from numpy.testing import assert_allclose

from mnist_net import TwoLayerNet
from mnist_net.training.folding import join, split, with_last_class, without_last_class

X = np.random.default_rng(0).random((9, 6))


def network(hidden, seed, activation="sigmoid"):
    rng = np.random.default_rng(seed)
    shapes = {"W1": (6, hidden), "b1": hidden, "W2": (hidden, 11), "b2": 11}
    return TwoLayerNet.from_params({k: rng.normal(size=s) for k, s in shapes.items()}, activation)


def logits(net):
    return net.forward_cached(X).a2


@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_the_joined_network_gives_its_members_mean_logits(activation):
    members = [network(hidden, hidden, activation) for hidden in (3, 4, 7)]
    joined = join(members)
    assert joined.params["W1"].shape == (6, 14)
    assert_allclose(logits(joined), np.mean([logits(net) for net in members], axis=0))


def test_splitting_and_joining_again_changes_nothing():
    net = network(7, 0)
    assert_allclose(logits(join(split(net, 3))), logits(net))


def test_the_folded_class_equals_the_eleventh():
    eleven = network(5, 0)
    ten, y = without_last_class(eleven), eleven.forward(X)
    assert_allclose(1 / (1 + np.exp(logits(ten)).sum(axis=1)), y[:, 10])
    assert_allclose(ten.forward(X), y[:, :10] / y[:, :10].sum(axis=1, keepdims=True))
    assert_allclose(with_last_class(ten).forward(X), y)
