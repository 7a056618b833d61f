"""Evidence that backpropagation computes the gradient."""

import numpy as np

from ..functions import Floats, one_hot, softmax_cross_entropy_grad, softmax_jacobian
from ..model import TwoLayerNet

TOLERANCE = 1e-6
# All different, so that a transposed product cannot pass.
SAMPLES, INPUTS, HIDDEN, CLASSES = 7, 20, 13, 5
KINK_MARGIN = 1e-3


def gradient_errors(activation: str = "sigmoid", seed: int = 0) -> dict[str, float]:
    """Relative errors: backprop against central differences, and the Jacobian against s - y."""
    rng = np.random.default_rng(seed)
    shapes = {"W1": (INPUTS, HIDDEN), "b1": (HIDDEN,), "W2": (HIDDEN, CLASSES), "b2": (CLASSES,)}
    params = {name: rng.normal(0, 0.5, shape) for name, shape in shapes.items()}
    net = TwoLayerNet.from_params(params, activation)
    t = rng.integers(CLASSES, size=SAMPLES)
    X = rng.random((SAMPLES, INPUTS))
    # A difference taken across the ReLU's kink measures no derivative.
    while np.abs(X @ params["W1"] + params["b1"]).min() < KINK_MARGIN:
        X = rng.random((SAMPLES, INPUTS))

    backprop, numerical = net.gradient(X, t), net.numerical_gradient(X, t)
    errors = {name: _relative_error(backprop[name], numerical[name]) for name in params}

    s = net.forward(X)
    loss_by_s = -one_hot(t, CLASSES, s.dtype) / s / SAMPLES
    chain_rule = np.einsum("nij,ni->nj", softmax_jacobian(s), loss_by_s)
    errors["jacobian"] = _relative_error(chain_rule, softmax_cross_entropy_grad(s, t))
    return errors


def _relative_error(a: Floats, b: Floats) -> float:
    return float(np.abs(a - b).max() / max(np.abs(a).max(), np.abs(b).max()))
