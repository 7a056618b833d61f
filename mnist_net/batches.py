"""Turning stored samples into what the network is fed: scaled, shuffled, warped, projected."""

from collections.abc import Callable, Iterator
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
GROUP_PIXELS = 1 << 20  # samples become floats in groups of at most this size
GROUPS_IN_CHUNK = 12  # at least, so that a batch mixes many warps
FADE_FROM, FADE_TO = 0.72, 0.33  # from 72% of the run, distortion weakens to a third

Item = TypeVar("Item")


class Chunk(NamedTuple):
    """Many batches' worth of samples, ready for the network."""

    inputs: Floats  # (n, D) or (n, k)
    targets: Floats  # (n, K)
    labels: NDArray[np.intp]  # (n,)
    rows: NDArray[np.intp]  # (n,) places in the training set


def chunks(
    samples: NDArray[Any],
    labels: NDArray[np.intp],
    classes: int,
    basis: Basis | None,
    recipe: Recipe,
    next_epoch: Callable[[], NDArray[np.intp]],
    distortion: np.random.Generator,
) -> Iterator[Chunk]:
    """All the epochs, one after another. `next_epoch` gives the rows of each, in order."""
    width = basis.P.shape[1] if basis else samples[0].size
    size = max(1, CHUNK_NUMBERS // (width + 2 * classes) // recipe.batch_size) * recipe.batch_size
    most = min(GROUP_PIXELS // samples[0].size, min(size, len(samples)) // GROUPS_IN_CHUNK)
    group = max(1, min(recipe.images_per_warp, most))

    for epoch in range(recipe.epochs):
        fade = float(np.interp((epoch + 1) / recipe.epochs, [FADE_FROM, 1], [1, FADE_TO]))
        order = next_epoch()
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            if recipe.distortion:
                groups = [rows[i : i + group] for i in range(0, len(rows), group)]
                strengths = fade * recipe.distortion, fade * recipe.pen_change
                warps = random_warps(len(groups), samples.shape[1:], *strengths, distortion)
                pairs = zip(groups, warps, strict=True)
                inputs = np.concatenate([warped(samples[g], warp, basis) for g, warp in pairs])
                mixed = distortion.permutation(len(rows))
                inputs, rows = inputs.take(mixed, axis=0), rows[mixed]
            else:
                inputs = features(samples.take(rows, axis=0), basis)
            if recipe.noise:
                inputs += (distortion.random(inputs.shape, np.float32) - 0.5) * recipe.noise
            targets = one_hot(labels[rows], classes) * (1 - recipe.label_smoothing)
            yield Chunk(inputs, targets + recipe.label_smoothing / classes, labels[rows], rows)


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
