"""Turning stored samples into what the network is fed: scaled, shuffled, warped, projected."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .basis import Basis
from .datasets.dataset import as_inputs
from .distort import Warp, random_warps
from .functions import Floats, one_hot
from .recipes import Recipe

CHUNK_NUMBERS = 1 << 20  # a chunk holds about this many floats, however large the data
GROUP_PIXELS = 400_000  # samples are scaled, and share a warp, in groups of about this size
GROUPS_IN_CHUNK = 12  # at least, so that a batch mixes many warps
FADE_FROM, FADE_TO = 0.7, 0.3  # from 70% of the run, warps weaken to 30% of their strength

Item = TypeVar("Item")


class Chunk(NamedTuple):
    """Many batches' worth of samples, ready for the network."""

    inputs: Floats  # (n, D) or (n, k)
    targets: Floats  # (n, K)
    labels: NDArray[np.intp]  # (n,)


def chunks(
    samples: NDArray[Any],
    labels: NDArray[np.intp],
    classes: int,
    basis: Basis | None,
    recipe: Recipe,
    shuffling: np.random.Generator,
    distortion: np.random.Generator,
) -> Iterator[Chunk]:
    """All the epochs, one after another. An epoch holds each sample once."""
    width = basis.P.shape[1] if basis else samples[0].size
    size = max(1, CHUNK_NUMBERS // (width + 2 * classes) // recipe.batch_size) * recipe.batch_size
    group = max(1, min(GROUP_PIXELS // samples[0].size, min(size, len(samples)) // GROUPS_IN_CHUNK))

    for epoch in range(recipe.epochs):
        strength = recipe.distortion * _fade((epoch + 1) / recipe.epochs)
        order = shuffling.permutation(len(samples))
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            if strength:
                groups = [rows[i : i + group] for i in range(0, len(rows), group)]
                warps = random_warps(len(groups), samples.shape[1:], strength, distortion)
                pairs = zip(groups, warps, strict=True)
                inputs = np.concatenate([warped(samples[g], warp, basis) for g, warp in pairs])
                mixed = distortion.permutation(len(rows))
                inputs, rows = inputs.take(mixed, axis=0), rows[mixed]
            else:
                inputs = features(samples.take(rows, axis=0), basis)
            targets = one_hot(labels[rows], classes) * (1 - recipe.label_smoothing)
            yield Chunk(inputs, targets + recipe.label_smoothing / classes, labels[rows])


def features(samples: NDArray[Any], basis: Basis | None) -> Floats:
    """The network's inputs for undistorted samples."""
    if basis is None:
        return as_inputs(samples)
    group = max(1, GROUP_PIXELS // samples[0].size)
    starts = range(0, len(samples), group)
    return np.concatenate([basis.project(as_inputs(samples[i : i + group])) for i in starts])


def warped(images: NDArray[Any], warp: Warp, basis: Basis | None) -> Floats:
    """The network's inputs for images that share one warp."""
    if basis is None:
        return warp.resample(np.ascontiguousarray(as_inputs(images).T)).T
    # (x M) P = x (M P): warping the k columns of P stands in for warping every image.
    return Basis(warp.resample(basis.P), basis.offset).project(as_inputs(images))


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items in the same order, each made on a second thread while the last is in use."""
    with ThreadPoolExecutor(1) as thread:
        pending = thread.submit(next, items, None)
        while (item := pending.result()) is not None:
            pending = thread.submit(next, items, None)
            yield item


def _fade(done: float) -> float:
    return float(np.interp(done, [FADE_FROM, 1], [1, FADE_TO]))
