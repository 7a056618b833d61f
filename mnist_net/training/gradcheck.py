"""Evidence that backpropagation computes the gradient."""

import copy

import numpy as np

from ..functions import Floats, one_hot, softmax_cross_entropy_grad, softmax_jacobian
from ..model import TwoLayerNet

TOLERANCE = 1e-6
# All different, so that a transposed product cannot pass.
SAMPLES, INPUTS, HIDDEN, CLASSES = 7, 20, 13, 5
KINK_MARGIN = 1e-4  # ten times the step of the central differences


def gradient_errors(
    network: type[TwoLayerNet] | TwoLayerNet = TwoLayerNet,
    activation: str | None = None,
    seed: int = 0,
) -> dict[str, float]:
    """Relative errors: backprop against central differences, and the Jacobian against s - y.

    `network` is a class, or a small instance, which is copied and given random weights.
    """
    rng = np.random.default_rng(seed)
    net = network(INPUTS, HIDDEN, CLASSES) if isinstance(network, type) else copy.deepcopy(network)
    net.activation = activation or net.activation
    inputs, classes = len(net.params["W1"]), len(net.params["b2"])
    for name, array in net.params.items():
        net.params[name] = rng.normal(0, 0.5, array.shape)
    t = rng.integers(classes, size=SAMPLES)
    X = rng.random((SAMPLES, inputs)) * min(1, INPUTS / inputs) ** 0.5
    # A difference taken across the ReLU's kink measures no derivative.
    while np.abs(X @ net.params["W1"] + net.params["b1"]).min() < KINK_MARGIN:
        X *= rng.uniform(0.9, 1.1, X.shape)

    numerical = net.numerical_gradient(X, t)  # first, as it leaves any random state alone
    backprop = net.gradient(X, t)
    errors = {name: _relative_error(backprop[name], numerical[name]) for name in net.params}

    s = net.forward(X)
    loss_by_s = -one_hot(t, classes, s.dtype) / s / SAMPLES
    chain_rule = np.einsum("nij,ni->nj", softmax_jacobian(s), loss_by_s)
    errors["jacobian"] = _relative_error(chain_rule, softmax_cross_entropy_grad(s, t))
    return errors


def _relative_error(a: Floats, b: Floats) -> float:
    return float(np.abs(a - b).max() / max(np.abs(a).max(), np.abs(b).max()))
