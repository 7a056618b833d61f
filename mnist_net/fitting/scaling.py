"""Bringing features in any units to the size of pixels / 255, for which the rates were chosen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats
from ..model import TwoLayerNet

SAMPLE_NUMBERS, LEAST_SAMPLE = 1 << 21, 2000
PIXEL_SPREAD = 0.33  # the root mean square of MNIST's inputs
SELDOM = 0.1  # a feature that leaves its median less often than this has no reliable unit


@dataclass(frozen=True)
class Scaling:
    """inputs = (x - centre) * factor"""

    centre: Floats  # (D,)
    factor: Floats  # (D,)

    @classmethod
    def fitted_to(cls, samples: NDArray[Any], are_images: bool) -> "Scaling":
        """Each feature is measured in its own usual step, unless they are all pixels."""
        count = max(LEAST_SAMPLE, SAMPLE_NUMBERS // samples[0].size)
        rows = np.random.default_rng(0).permutation(len(samples))[:count]
        x = samples[rows].reshape(len(rows), -1).astype(np.float64)
        # Unlike the standard deviation, this step is not tiny for a word that is mostly absent.
        away = np.abs(x - np.median(x, axis=0))
        moves = np.count_nonzero(away, axis=0)
        unit = np.ones(len(moves))
        if moves.any() and not are_images:
            unit = away.sum(axis=0) / np.maximum(moves, 1)
            unit = np.maximum(unit, np.median(unit[moves > 0]) * (moves < SELDOM * len(x)))
        centre = x.mean(axis=0) * (not are_images)  # a warp moves ink, so blank paper must stay 0
        spread = np.sqrt(np.mean(((x - centre) / unit) ** 2)) or 1.0
        return cls(centre, PIXEL_SPREAD / spread / unit)

    def __call__(self, samples: NDArray[Any]) -> Floats:
        precision = np.promote_types(samples.dtype, np.float32)
        x = samples.reshape(len(samples), -1) - self.centre.astype(precision)
        x *= self.factor.astype(precision)
        return np.asarray(x, np.float32)

    def fold(self, net: TwoLayerNet) -> TwoLayerNet:
        """The float64 network on x that computes what `net` computes on the scaled x."""
        W1 = net.params["W1"] * self.factor[:, None]
        folded = {"W1": W1, "b1": net.params["b1"] - self.centre @ W1}
        return TwoLayerNet.from_params(net.params | folded, net.activation)
