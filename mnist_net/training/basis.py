"""A few principal components to train on, and a way back to a network on the pixels.

To "fold" is to multiply a linear step into the weights beside it, so that the step disappears.
Shapes: n samples, D inputs, k components. docs/training.md has the algebra.
"""

from dataclasses import dataclass

import numpy as np

from ..functions import Floats
from ..model import TwoLayerNet
from .warps import Warp

SPARE_COMPONENTS = 12  # the last few of a subspace iteration are the least accurate
ITERATIONS = 2
NEGLIGIBLE_VARIANCE = 1e-6  # of the largest; float32 noise lies below


@dataclass(frozen=True)
class Basis:
    """features = (x - mean) P, computed as x P - offset."""

    P: Floats  # (D, k)
    offset: Floats  # (k,) mean P

    def project(self, x: Floats) -> Floats:
        return x @ self.P - self.offset

    def after(self, warp: Warp) -> "Basis":
        """The basis that projects x as this one projects the warped x."""
        return Basis(warp.resample(self.P), self.offset)

    def fold(self, net: TwoLayerNet) -> TwoLayerNet:
        """The network on x that computes what `net` computes on the features of x."""
        W1, b1 = net.params["W1"], net.params["b1"]
        folded = {**net.params, "W1": self.P @ W1, "b1": b1 - self.offset @ W1}
        return TwoLayerNet.from_params(folded, net.activation)


def fit_basis(sample: Floats, size: int, whitening: float, rng: np.random.Generator) -> Basis:
    """Up to `size` components of `sample`, each scaled by its variance to the power -whitening."""
    mean = sample.mean(axis=0)
    centred = sample - mean
    spread = float(max(centred.max(), -centred.min())) or 1.0
    centred /= spread  # so that no product leaves float32's range
    directions, variances = _principal_components(centred, size, rng)
    scales = variances**-whitening
    scales /= np.sqrt(np.mean(variances * scales**2)) * spread  # the features' mean variance is 1
    P = np.ascontiguousarray(directions * scales, np.float32)
    return Basis(P, mean @ P)


def _principal_components(x: Floats, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Subspace iteration, which never forms the (D, D) covariance: (D, k) directions, variances."""
    n, inputs = x.shape
    Q: Floats = rng.standard_normal((inputs, min(size + SPARE_COMPONENTS, inputs)), np.float32)
    for _ in range(ITERATIONS):
        Q = np.linalg.qr(x.T @ (x @ Q))[0]
    scores = x @ Q
    variances, rotation = np.linalg.eigh((scores.T @ scores).astype(np.float64) / n)
    if variances[-1] <= 0:  # identical samples: any direction serves
        return Q[:, :1], np.ones(1)
    keep = np.flatnonzero(variances > NEGLIGIBLE_VARIANCE * variances[-1])[::-1][:size]
    return Q @ rotation[:, keep], variances[keep]
