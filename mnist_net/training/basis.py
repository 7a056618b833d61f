"""A few principal components to train on, and a way back to a network on the pixels.

To "fold" is to multiply a linear step into the weights beside it, so that the step disappears.
Shapes: n samples, D inputs, k components. docs/training.md has the algebra.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats
from ..model import TwoLayerNet
from .inputs import ToFloats
from .recipes import Recipe

SAMPLES_PER_COMPONENT = 40
SAMPLE_NUMBERS = 1 << 24  # bounds the sample's memory when images are large
NEGLIGIBLE_WEIGHT = 1e-5  # of a first layer's largest singular value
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

    def fold(self, net: TwoLayerNet) -> TwoLayerNet:
        """The network on x that computes what `net` computes on the features of x."""
        W1, b1 = net.params["W1"], net.params["b1"]
        folded = {**net.params, "W1": self.P @ W1, "b1": b1 - self.offset @ W1}
        return TwoLayerNet.from_params(folded, net.activation)

    def coordinates(self, W: Floats) -> Floats:
        """The (k, H) matrix V that brings P V nearest to W. P's columns are orthogonal."""
        return np.asarray(self.P.T @ W / np.sum(self.P**2, axis=0)[:, None])

    def unfold(self, net: TwoLayerNet) -> TwoLayerNet:
        """The inverse of `fold`, for a W1 that P's columns span."""
        W1 = self.coordinates(net.params["W1"])
        unfolded = {**net.params, "W1": W1, "b1": net.params["b1"] + self.offset @ W1}
        return TwoLayerNet.from_params(unfolded, net.activation)


def basis_for(
    samples: NDArray[Any],
    to_floats: ToFloats,
    recipe: Recipe,
    rng: np.random.Generator,
    start: TwoLayerNet | None = None,
) -> Basis:
    """The recipe's basis, from some of the samples. It spans the first layer of `start` too."""
    count = min(SAMPLES_PER_COMPONENT * recipe.basis, SAMPLE_NUMBERS // samples[0].size)
    x = to_floats(samples[rng.permutation(len(samples))[:count]])
    spanning = None
    if start is not None:
        directions, sizes, _ = np.linalg.svd(start.params["W1"], full_matrices=False)
        spanning = directions[:, sizes > NEGLIGIBLE_WEIGHT * sizes[0]]
    with np.errstate(all="ignore"):
        return fit_basis(x, recipe.basis, recipe.whitening, rng, spanning)


def fit_basis(
    sample: Floats,
    size: int,
    whitening: float,
    rng: np.random.Generator,
    spanning: Floats | None = None,
) -> Basis:
    """Up to `size` components of `sample`, each scaled by its variance to the power -whitening.

    Given `spanning`, (D, r), there are as many more as it takes to span its columns.
    """
    mean = sample.mean(axis=0)
    centred = sample - mean
    spread = float(max(centred.max(), -centred.min())) or 1.0
    centred /= spread  # so that no product leaves float32's range
    directions, variances = _components_within(_leading_space(centred, size, rng), centred)
    size = max(1, min(size, np.sum(variances > NEGLIGIBLE_VARIANCE * variances[0])))
    directions, variances = directions[:, :size], variances[:size]
    total = np.sum(variances ** (1 - 2 * whitening)) / size  # the features' mean variance is 1
    if spanning is not None:
        least, space = variances[-1], np.linalg.qr(np.hstack([spanning, directions]))[0]
        directions, variances = _components_within(space, centred)
        variances = np.maximum(variances, least)
    scales = variances**-whitening / (np.sqrt(total) * spread)
    P = np.ascontiguousarray(directions * scales, np.float32)
    return Basis(P, mean @ P)


def _leading_space(x: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Subspace iteration, which never forms the (D, D) covariance: (D, k) orthonormal columns."""
    inputs = x.shape[1]
    Q: Floats = rng.standard_normal((inputs, min(size + SPARE_COMPONENTS, inputs)), np.float32)
    for _ in range(ITERATIONS):
        Q = np.linalg.qr(x.T @ (x @ Q))[0]
    return Q


def _components_within(Q: Floats, x: Floats) -> tuple[Floats, Floats]:
    """The principal directions of x within Q's columns, and their variances, largest first."""
    scores = x @ Q
    variances, rotation = np.linalg.eigh((scores.T @ scores).astype(np.float64) / len(x))
    if variances[-1] <= 0:  # identical samples: any direction serves
        variances[-1] = 1
    return Q @ rotation[:, ::-1], variances[::-1]
