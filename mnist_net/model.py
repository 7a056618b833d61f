"""The network: one forward pass and one backward pass.

Shapes: n samples, D inputs, H hidden units, K classes.
"""

import copy
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .functions import (
    Floats,
    cross_entropy_error,
    relu,
    relu_grad,
    sigmoid,
    sigmoid_grad,
    softmax,
    softmax_cross_entropy_grad,
    target_rows,
)

Params = dict[str, Floats]
PARAM_NAMES = ("W1", "b1", "W2", "b2")

# Each function, and its slope as a function of its *output*. To add an activation, add a line.
ACTIVATIONS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "sigmoid": (sigmoid, sigmoid_grad),
    "relu": (relu, relu_grad),  # its output is positive exactly where its input is
}


class Cache(NamedTuple):
    """What the forward pass leaves for the backward pass."""

    X: Floats  # (n, D) inputs
    z1: Floats  # (n, H) hidden activations
    a2: Floats  # (n, K) logits
    y: Floats  # (n, K) probabilities


class TwoLayerNet:
    """y = softmax(sigmoid(X W1 + b1) W2 + b2), with the weights in `params`."""

    def __init__(
        self,
        input_size: int = 784,
        hidden_size: int = 50,
        output_size: int = 10,
        weight_init_std: float = 0.01,
        activation: str = "sigmoid",
        seed: int | np.random.Generator | None = None,
    ) -> None:
        rng = np.random.default_rng(seed)
        params = {
            "W1": rng.normal(0, weight_init_std, (input_size, hidden_size)).astype(np.float32),
            "b1": np.zeros(hidden_size, np.float32),
            "W2": rng.normal(0, weight_init_std, (hidden_size, output_size)).astype(np.float32),
            "b2": np.zeros(output_size, np.float32),
        }
        self._adopt(params, activation)

    @classmethod
    def from_params(
        cls, params: Mapping[str, ArrayLike], activation: str = "sigmoid"
    ) -> "TwoLayerNet":
        """A network with copies of the given W1, b1, W2 and b2, in W1's precision."""
        dtype = np.promote_types(np.asarray(params["W1"]).dtype, np.float32)
        net = cls.__new__(cls)
        net._adopt({k: np.array(params[k], dtype, order="C") for k in PARAM_NAMES}, activation)
        return net

    def _adopt(self, params: Params, activation: str) -> None:
        if activation not in ACTIVATIONS:
            raise ValueError(f"activation must be {' or '.join(ACTIVATIONS)}, not {activation!r}")
        W1, b1, W2, b2 = (params[name].shape for name in PARAM_NAMES)
        if len(b1) != 1 or len(b2) != 1 or W1[1:] != b1 or b1 + b2 != W2 or 0 in W1 + W2:
            raise ValueError(f"the shapes do not fit: W1 {W1}, b1 {b1}, W2 {W2}, b2 {b2}")
        self.params = params
        self.activation = activation

    def forward_cached(self, X: ArrayLike) -> Cache:
        """The forward pass."""
        W1, b1, W2, b2 = (self.params[name] for name in PARAM_NAMES)
        activate, _ = ACTIVATIONS[self.activation]
        X = np.atleast_2d(np.asarray(X, W1.dtype))

        a1 = X @ W1 + b1  # (n, D) (D, H)
        z1 = activate(a1)
        a2 = z1 @ W2 + b2  # (n, H) (H, K)
        y = softmax(a2)
        return Cache(X, z1, a2, y)

    def backward(self, cache: Cache, t: ArrayLike) -> Params:
        """The backward pass: the gradient of the mean loss."""
        X, z1, _, y = cache
        _, slope = ACTIVATIONS[self.activation]

        da2 = softmax_cross_entropy_grad(y, t)  # (n, K)
        dz1 = da2 @ self.params["W2"].T  # (n, K) (K, H)
        da1 = dz1 * slope(z1)
        return {
            "W1": X.T @ da1,  # (D, n) (n, H)
            "b1": da1.sum(axis=0),
            "W2": z1.T @ da2,  # (H, n) (n, K)
            "b2": da2.sum(axis=0),
        }

    def forward(self, X: ArrayLike) -> Floats:
        """Class probabilities, (n, K)."""
        return self.forward_cached(X).y

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """The most probable class of each sample, (n,)."""
        classes: NDArray[np.intp] = self.forward(X).argmax(axis=1)
        return classes

    def loss(self, X: ArrayLike, t: ArrayLike, eps: float = 1e-7) -> float:
        """Mean cross-entropy against labels or target rows."""
        return cross_entropy_error(self.forward(X), t, eps)

    def accuracy(self, X: ArrayLike, t: ArrayLike) -> float:
        """The share of samples classed correctly."""
        y = self.forward(X)
        return float(np.mean(y.argmax(axis=1) == target_rows(t, y).argmax(axis=1)))

    def gradient(self, X: ArrayLike, t: ArrayLike) -> Params:
        """The gradient of the loss, by backpropagation."""
        return self.backward(self.forward_cached(X), t)

    def numerical_gradient(self, X: ArrayLike, t: ArrayLike, h: float = 1e-5) -> Params:
        """The same gradient by central differences, in float64. Slow, and changes nothing.

        A subclass may have state of its own, such as dropout's: every loss starts from the state
        as it is now, so a call to `gradient` after this one draws the same masks.
        """
        params: Params = {name: array.astype(np.float64) for name, array in self.params.items()}
        random_state = np.random.get_state()

        def loss() -> float:
            twin = copy.deepcopy(self, memo={id(self.params): params})
            value = twin.loss(X, t, eps=0)
            np.random.set_state(random_state)
            return value

        grads = {name: np.empty_like(array) for name, array in params.items()}
        for name, array in params.items():
            for index, value in np.ndenumerate(array.copy()):
                array[index] = value + h
                above = loss()
                array[index] = value - h
                below = loss()
                array[index] = value
                grads[name][index] = (above - below) / (2 * h)
        return grads

    def __repr__(self) -> str:
        (inputs, hidden), classes = self.params["W1"].shape, len(self.params["b2"])
        return f"<{type(self).__name__} {inputs}-{hidden}-{classes}, {self.activation}>"
