"""Exact rewritings that turn what was trained into one plain two-layer network."""

from collections.abc import Sequence

import numpy as np

from ..model import PARAM_NAMES, TwoLayerNet


def join(members: Sequence[TwoLayerNet]) -> TwoLayerNet:
    """A new network with all the members' hidden units, whose logits are the mean of theirs."""
    W1, b1, W2, b2 = ([net.params[name] for net in members] for name in PARAM_NAMES)
    params = {
        "W1": np.hstack(W1),
        "b1": np.hstack(b1),
        "W2": np.vstack(W2) / len(members),
        "b2": np.mean(b2, axis=0),
    }
    return TwoLayerNet.from_params(params, members[0].activation)


def split(net: TwoLayerNet, members: int) -> list[TwoLayerNet]:
    """Networks that `join` would make into `net` again."""
    W1, b1, W2, b2 = (net.params[name] for name in PARAM_NAMES)
    return [
        TwoLayerNet.from_params(
            {"W1": W1[:, units], "b1": b1[units], "W2": W2[units] * members, "b2": b2},
            net.activation,
        )
        for units in np.array_split(range(len(b1)), members)
    ]


def without_last_class(net: TwoLayerNet) -> TwoLayerNet:
    """Softmax ignores a shift of all the logits. Shifted so that the last is 0, it can be dropped.

    The others keep their ratios, and the last one's probability is 1 / (1 + sum(exp(logits))).
    """
    W2, b2 = net.params["W2"], net.params["b2"]
    shifted = {"W2": W2[:, :-1] - W2[:, -1:], "b2": b2[:-1] - b2[-1]}
    return TwoLayerNet.from_params(net.params | shifted, net.activation)


def with_last_class(net: TwoLayerNet) -> TwoLayerNet:
    """The class that `without_last_class` dropped, back again, with the logits centred on 0."""
    W2, b2 = np.pad(net.params["W2"], [(0, 0), (0, 1)]), np.pad(net.params["b2"], (0, 1))
    centred = {"W2": W2 - W2.mean(axis=1, keepdims=True), "b2": b2 - b2.mean()}
    return TwoLayerNet.from_params(net.params | centred, net.activation)
