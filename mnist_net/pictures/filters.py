"""Small image filters on NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Plane = NDArray[Any]  # (height, width)

SORTED_UP_TO = 20_000  # partitioning is slow when most values are equal, as bare paper's are


def spread(plane: Plane, rows: int, columns: int, pick: np.ufunc = np.maximum) -> Plane:
    """Each pixel becomes the largest (or `pick`) within `rows` and `columns` of it."""
    for reach in (rows, columns):
        done = 0
        while done < reach:  # the reach about doubles with each pass
            step = min(done + 1, reach - done)
            wider = plane.copy(order="K")
            pick(wider[step:], plane[:-step], out=wider[step:])
            pick(wider[:-step], plane[step:], out=wider[:-step])
            plane, done = wider, done + step
        plane = plane.T
    return plane


def closing(plane: Plane, rows: int, columns: int) -> Plane:
    """Fill in every dark feature narrower than the window, and leave wider ones as they are."""
    return spread(spread(plane, rows, columns), rows, columns, np.minimum)


def local_range(plane: Plane, reach: int) -> Plane:
    """The largest value near each pixel, less the smallest: high along sharp edges."""
    return np.asarray(spread(plane, reach, reach) - spread(plane, reach, reach, np.minimum))


def peak_level(ink: Plane) -> float:
    """The level of the darkest stroke. A few darker pixels, such as a speck, do not count."""
    return quantile(ink, 1 - min(0.5, max(ink.shape) / 8 / ink.size))


def corners(plane: Plane) -> Plane:
    return plane[[0, 0, -1, -1], [0, -1, 0, -1]]


def resized(plane: Plane, height: int, width: int) -> Plane:
    """Averaged when shrinking, interpolated when growing."""
    if plane.shape == (height, width):
        return plane
    shrinking = height * width < plane.size
    method = Image.Resampling.BOX if shrinking else Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(plane).resize((width, height), method))


def quantile(values: NDArray[Any], share: float) -> float:
    """The nearest value, at a tenth of np.quantile's cost on small arrays."""
    rank = int(share * (values.size - 1))
    if values.size <= SORTED_UP_TO and values.dtype.kind == "f":
        return float(np.sort(values, axis=None)[rank])
    return float(np.partition(values, rank, axis=None)[rank])
