import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPClassifier

import mnist_net
from mnist_net import functions
from mnist_net import model as model_module
from mnist_net.model import TwoLayerNet
from mnist_net.training import gradcheck
from mnist_net.training.optimizer import SGD, rate_factor
from mnist_net.training.recipes import Recipe
from support import run, run_json

BOTH = pytest.mark.parametrize("activation", ["sigmoid", "relu"])


def random_problem(activation, dtype=np.float64):
    rng = np.random.default_rng(1)
    shapes = {"W1": (6, 4), "b1": (4,), "W2": (4, 3), "b2": (3,)}
    params = {name: rng.normal(size=shape).astype(dtype) for name, shape in shapes.items()}
    return TwoLayerNet.from_params(params, activation), rng.random((9, 6)), np.arange(9) % 3


def test_a_step_worked_by_hand():
    # x = (1, 2) gives a1 = (0, ln 3), z1 = (1/2, 3/4), a2 = (1/2, 1/2) and y = (1/2, 1/2).
    # For label 0: da2 = (-1/2, 1/2), da2 W2^T = (-1/2, 1), and the slopes are (1/4, 3/16).
    start = {
        "W1": np.array([[2, np.log(3)], [-1, 0]]),
        "b1": np.zeros(2),
        "W2": np.array([[1.0, 0], [0, 2]]),
        "b2": np.array([0.0, -1]),
    }
    by_hand = {
        "W1": [[-1 / 8, 3 / 16], [-1 / 4, 3 / 8]],
        "b1": [-1 / 8, 3 / 16],
        "W2": [[-1 / 4, 1 / 4], [-3 / 8, 3 / 8]],
        "b2": [-1 / 2, 1 / 2],
    }
    net = TwoLayerNet.from_params(start)
    assert net.loss([[1, 2]], [0], eps=0) == pytest.approx(np.log(2))
    SGD(Recipe(lr=0.1), 1).step(net.params, net.gradient([[1, 2]], [0]))
    for name, gradient in by_hand.items():
        assert_allclose(net.params[name], start[name] - 0.1 * np.array(gradient), atol=1e-12)


@BOTH
def test_backprop_matches_finite_differences(activation):
    net, X, t = random_problem(activation)
    before = {name: array.copy() for name, array in net.params.items()}
    backprop, numerical = net.gradient(X, t), net.numerical_gradient(X, t)
    for name, array in before.items():
        assert_allclose(backprop[name], numerical[name], atol=1e-8)
        assert np.array_equal(net.params[name], array)


@BOTH
@pytest.mark.parametrize("momentum", [0, 0.9])
def test_steps_agree_with_scikit_learn(activation, momentum):
    net, X, t = random_problem(activation)
    peer = MLPClassifier(
        (4,), "logistic" if activation == "sigmoid" else "relu", solver="sgd", alpha=0,
        learning_rate_init=0.3, momentum=momentum, nesterovs_momentum=False, shuffle=False,
    ).partial_fit(X, t, classes=[0, 1, 2])  # fmt: skip
    peer.coefs_ = [net.params["W1"].copy(), net.params["W2"].copy()]
    peer.intercepts_ = [net.params["b1"].copy(), net.params["b2"].copy()]
    del peer._optimizer  # forget the first step's velocity
    sgd = SGD(Recipe(lr=0.3, momentum=momentum), 20)
    for _ in range(20):
        peer.partial_fit(X, t)
        sgd.step(net.params, net.gradient(X, t))
    assert_allclose(net.params["W1"], peer.coefs_[0], atol=1e-10)
    assert_allclose(net.forward(X), peer.predict_proba(X), atol=1e-10)


def test_decay_shrinks_the_matrices_and_the_ratio_slows_the_second_layer():
    net, X, t = random_problem("sigmoid")
    before, grads = {k: v.copy() for k, v in net.params.items()}, net.gradient(X, t)
    recipe = Recipe(lr=1, output_lr_ratio=0.5, weight_decay=0.1)
    SGD(recipe, 1).step(net.params, net.gradient(X, t))
    for name, rate, kept in [("W1", 1, 0.9), ("b1", 1, 1), ("W2", 0.5, 0.9), ("b2", 0.5, 1)]:
        assert_allclose(net.params[name], (before[name] - rate * grads[name]) * kept)


def test_the_linear_schedule_rises_then_falls_to_zero():
    factors = [rate_factor("linear", done) for done in (0, 0.02, 0.04, 0.52, 1)]
    assert factors == pytest.approx([0, 0.5, 1, 0.5, 0])


def test_a_prediction_between_the_passes_changes_nothing():
    net, X, t = random_problem("sigmoid")
    cache = net.forward_cached(X)
    net.predict(X[::-1] * 3)
    assert np.array_equal(net.backward(cache, t)["W1"], net.gradient(X, t)["W1"])


@BOTH
@pytest.mark.filterwarnings("error")
def test_extreme_inputs(activation):
    net, X, t = random_problem(activation, np.float32)
    X = (X - 0.5) * 1e30
    assert_allclose(net.forward(X).sum(axis=1), 1, rtol=1e-6)
    assert np.isfinite(net.loss(X, t))
    assert all(g.dtype == np.float32 and np.isfinite(g).all() for g in net.gradient(X, t).values())


def test_the_textbook_interface():
    net = TwoLayerNet(seed=3)
    shapes = {name: array.shape for name, array in net.params.items()}
    assert shapes == {"W1": (784, 50), "b1": (50,), "W2": (50, 10), "b2": (10,)}
    assert np.array_equal(net.params["W1"], TwoLayerNet(seed=3).params["W1"])
    X = np.random.default_rng(0).random((4, 784))
    labels = (net.predict(X) + np.array([0, 0, 0, 1])) % 10
    assert net.accuracy(X, labels) == net.accuracy(X, np.eye(10)[labels]) == 0.75
    with pytest.raises(ValueError, match="shapes"):
        TwoLayerNet.from_params(net.params | {"b1": np.zeros(1)})


@BOTH
def test_gradcheck_passes(activation):
    result = run_json("gradcheck", "--activation", activation)
    assert result["passed"]
    assert result["errors"].keys() == {"W1", "b1", "W2", "b2", "jacobian"}


def test_gradcheck_catches_a_wrong_gradient(monkeypatch):
    def slope_of_the_input(z):  # the classic slip
        return functions.sigmoid_grad(functions.sigmoid(z))

    monkeypatch.setitem(
        model_module.ACTIVATIONS, "sigmoid", (functions.sigmoid, slope_of_the_input)
    )
    lines = run("gradcheck", status=1).stdout.splitlines()
    assert [line[:2] for line in lines if "MISMATCH" in line] == ["W1", "b1"]


def test_gradcheck_catches_a_wrong_jacobian(monkeypatch):
    monkeypatch.setattr(gradcheck, "softmax_jacobian", lambda s: s[:, :, None] * np.eye(5))
    assert run_json("gradcheck", status=1)["errors"]["jacobian"] > 0.01


class Dropout(TwoLayerNet):
    """A student's subclass, with a new mask for each forward pass."""

    def __init__(self, *sizes, draw=None):
        super().__init__(*sizes)
        self.rng, self.draw = np.random.default_rng(0), draw

    def forward_cached(self, X):
        X, z1, _, _ = super().forward_cached(X)
        self.mask = 2 * ((self.draw or self.rng.random)(z1.shape) < 0.5)
        a2 = (z1 * self.mask) @ self.params["W2"] + self.params["b2"]
        return model_module.Cache(X, z1, a2, functions.softmax(a2))

    def backward(self, cache, t):
        da2 = functions.softmax_cross_entropy_grad(cache.y, t)
        da1 = da2 @ self.params["W2"].T * self.mask * functions.sigmoid_grad(cache.z1)
        dW2 = (cache.z1 * self.mask).T @ da2
        return {"W1": cache.X.T @ da1, "b1": da1.sum(0), "W2": dW2, "b2": da2.sum(0)}


class Forgetful(Dropout):
    backward = TwoLayerNet.backward


def test_the_gradient_check_takes_a_subclass_with_state_of_its_own():
    for right in (Dropout, Dropout(5, 4, 3, draw=lambda shape: np.random.rand(*shape))):
        assert max(mnist_net.gradient_errors(right).values()) < 1e-6
    assert mnist_net.gradient_errors(Forgetful)["W1"] > 0.1


def test_an_activation_is_added_with_one_line(monkeypatch):
    assert "sigmoid or relu" in run("train", "--activation", "tanh", status=2).stderr
    monkeypatch.setitem(model_module.ACTIVATIONS, "tanh", (np.tanh, lambda z: 1 - z**2))
    assert run_json("gradcheck", "--activation", "tanh")["passed"]
    trained = run_json("train", "--preset", "fast", "--activation", "tanh")
    assert run_json("eval")["accuracy"] == trained["test_accuracy"] > 0.95
