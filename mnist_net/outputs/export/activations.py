"""Which function a network's hidden units compute, for a format that has only a few."""

from collections.abc import Callable

import numpy as np

from ...errors import MnistNetError
from ...functions import Floats
from ...model import ACTIVATIONS, TwoLayerNet

# What the exports compute, apart from model.py, where a name may come to mean anything.
FORMULAS: dict[str, Callable[[Floats], Floats]] = {
    "sigmoid": lambda a: 1 / (1 + np.exp(-a)),
    "relu": lambda a: np.maximum(a, 0),
    "tanh": np.tanh,
}
IN_C = ("sigmoid", "relu")


def activation_among(names: tuple[str, ...], net: TwoLayerNet, language: str) -> str:
    """The one of `names` that the network's activation agrees with."""
    a = np.linspace(-50, 50, 1001)[None]
    z = ACTIVATIONS[net.activation][0](a.copy())
    for name in names:
        if np.allclose(z, FORMULAS[name](a), atol=1e-6):
            return name
    raise MnistNetError(
        f"{language} exports compute {' or '.join(names)}, and this model's activation, "
        f"{net.activation!r}, is another function. Train with one of those to export it."
    )
