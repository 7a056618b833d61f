"""Stored samples to the network's inputs, a block at a time so that floats never fill memory."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats
from .cores import CORES, one_blas_thread

BLOCK_NUMBERS = 1 << 18  # about a megabyte of floats, which a core's cache can hold
LEAST_BLOCK = 192  # samples; with fewer, reading a wide network's weights takes the time

Labelled = tuple[NDArray[Any], NDArray[np.intp]]  # samples, and the class of each
ToFloats = Callable[[NDArray[Any]], Floats]


def as_floats(samples: NDArray[Any]) -> Floats:
    """A float32 copy, in rows: (n, D)."""
    return samples.reshape(len(samples), -1).astype(np.float32)


def as_inputs(images: NDArray[np.uint8]) -> Floats:
    """Pixels / 255, in rows: what every saved network reads."""
    x = as_floats(images)
    x *= np.float32(1 / 255)
    return x


def in_blocks(
    function: Callable[[NDArray[Any]], NDArray[Any]], samples: NDArray[Any], width: int = 0
) -> NDArray[Any]:
    """`function(samples)`, a block of rows at a time, on every core.

    `width` is the widest row that the function makes on the way, if wider than a sample.
    """

    def apply(start: int) -> NDArray[Any]:
        # Callers test the result. Some BLAS builds raise false alarms, too.
        with np.errstate(all="ignore"):
            return function(samples[start : start + size])

    def fill(starts: range) -> None:
        for start in starts:
            result[start : start + size] = apply(start)

    size = max(LEAST_BLOCK, BLOCK_NUMBERS // max(width, samples[:1].size, 1))
    if len(samples) <= size:
        return apply(0)
    with one_blas_thread(), ThreadPoolExecutor(CORES) as threads:
        first = apply(0)
        result = np.empty((len(samples), *first.shape[1:]), first.dtype)
        result[:size] = first
        rest = range(size, len(samples), size)
        # Several blocks to a job: few enough for Ctrl-C to be prompt.
        list(threads.map(fill, (rest[i : i + 4] for i in range(0, len(rest), 4))))
    return result
