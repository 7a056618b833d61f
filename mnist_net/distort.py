"""Random warps of handwriting: a turn, a stretch, a slant, a shift, a wobble and another pen.

A warp is linear: a sparse (D, D) matrix M, which `resample` applies without ever building it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .functions import Floats

# At full strength. Lengths are shares of the image's side.
TURN = 0.19  # radians
STRETCH = 0.145
SLANT = 0.1
SHIFT = 0.018
WOBBLE = 0.031  # standard deviation of the elastic displacement
WOBBLE_WIDTH = 0.24  # standard deviation of the Gaussian that smooths it
KNOTS = 8  # the wobble is drawn on a grid this coarse


class Warp(NamedTuple):
    """For each of D pixels, the four pixels around the place it moves to."""

    neighbours: NDArray[np.intp]  # (D, 4)
    weights: Floats  # (D, 4) bilinear; a row sums to 1
    width: int  # of the image
    bleed: tuple[float, float]  # ink lent to the pixels above and below, and left and right

    def resample(self, columns: Floats) -> Floats:
        """M @ columns, where each column of the (D, m) array is a picture."""
        moved = (self.weights[:, None, :] @ columns.take(self.neighbours, axis=0))[:, 0]
        if not any(self.bleed):
            return moved
        inked = moved * (1 - sum(self.bleed))
        for share, step in zip(self.bleed, (self.width, 1), strict=True):
            lent = moved * (0.75 * share)  # more than was taken: a broad pen lays more ink
            inked[step:] += lent[:-step]
            inked[:-step] += lent[step:]
        return inked


def random_warps(
    count: int, shape: tuple[int, ...], strength: float, pen: float, rng: np.random.Generator
) -> list[Warp]:
    """`count` independent warps for images of this (height, width). `pen` bounds the bleed."""
    height, width = shape

    def uniform(limit: float) -> Floats:
        return rng.uniform(-limit, limit, (count, 1, 1)).astype(np.float32)

    def wobble() -> Floats:
        noise = rng.standard_normal((count, KNOTS, KNOTS), np.float32)
        return _smoother(height) @ noise @ _smoother(width).T * WOBBLE

    row, column = np.indices(shape, np.float32)
    y, x = row - (height - 1) / 2, column - (width - 1) / 2
    turn = uniform(TURN)
    dy = y * uniform(STRETCH) - x * turn + height * (uniform(SHIFT) + wobble())
    dx = x * uniform(STRETCH) + y * (turn + uniform(SLANT)) + width * (uniform(SHIFT) + wobble())

    top, down = _cell(row + strength * dy, height)
    left, right = _cell(column + strength * dx, width)
    corner = top * width + left
    neighbours = np.stack([corner, corner + 1, corner + width, corner + width + 1], axis=-1)
    up, back = 1 - down, 1 - right
    weights = np.stack([up * back, up * right, down * back, down * right], axis=-1)
    bleeds = rng.uniform(-pen / 2, pen, (count, 2)).tolist()
    return [Warp(neighbours[i], weights[i], width, tuple(bleeds[i])) for i in range(count)]


def _cell(position: Floats, size: int) -> tuple[NDArray[np.intp], Floats]:
    """The pixel before each position and the distance from it, both (count, D)."""
    position = position.reshape(len(position), -1).clip(0, size - 1)
    before = np.minimum(np.floor(position), size - 2)
    return before.astype(np.intp), position - before


def _smoother(size: int) -> Floats:
    """A (size, KNOTS) Gaussian blur that keeps the variance of white noise."""
    distance = np.linspace(0, 1, size)[:, None] - np.linspace(0, 1, KNOTS)
    blur = np.exp(-0.5 * (distance / WOBBLE_WIDTH) ** 2)
    return np.asarray(blur / np.linalg.norm(blur, axis=1, keepdims=True), np.float32)
