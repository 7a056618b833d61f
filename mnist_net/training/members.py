"""Joining narrow networks, the members, into one wide network."""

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
