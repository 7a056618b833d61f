"""Random warps of handwriting: a turn, a stretch, a slant, a shift, a wobble and another pen.

A warp is linear. It takes an image x, as a row, to x M, where the sparse (D, D) matrix M shares
each pixel's ink among the four pixels around a new place, and then lets it bleed, as a pen does.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..functions import Floats

# At full strength. Lengths are shares of the image's side.
TURN = 0.2  # radians
STRETCH = 0.135
SLANT = 0.1
SHIFT = 0.023
WOBBLE = 0.024  # standard deviation of the elastic displacement
WOBBLE_WIDTH = 0.27  # standard deviation of the Gaussian that smooths it
KNOTS = 8  # the wobble is drawn on a grid this coarse
LENT = 0.75  # to each side; over a half, because a broad pen lays more ink


class Warp(NamedTuple):
    """For each of D pixels, the four pixels around the place it moves to."""

    neighbours: NDArray[np.intp]  # (D, 4)
    weights: Floats  # (D, 4) bilinear; a row sums to 1
    shape: tuple[int, int]
    pen: Floats  # (3,) how much there is of each of the `pen_terms`

    def resample(self, terms: Floats) -> Floats:
        """M @ columns, given the `pen_terms` of those columns."""
        return _gather(np.tensordot(self.pen, terms, 1), self.neighbours, self.weights)

    def move(self, x: Floats) -> Floats:
        """x @ M, where each row of the (n, D) array is an image."""
        # Turn the table round, to list for each pixel the ones that send it ink.
        senders, corners = np.nonzero(self.weights)
        order = np.argsort(self.neighbours[senders, corners], kind="stable")
        senders, corners = senders[order], corners[order]
        receivers = self.neighbours[senders, corners]
        slots = np.arange(len(receivers)) - receivers.searchsorted(receivers)
        table = np.zeros((len(self.weights), slots.max(initial=0) + 1), np.intp)
        shares = np.zeros(table.shape, np.float32)
        table[receivers, slots], shares[receivers, slots] = senders, self.weights[senders, corners]
        moved = _gather(np.ascontiguousarray(x.T), table, shares)
        if self.pen[1:].any():
            moved = np.tensordot(self.pen, pen_terms(moved, self.shape), 1)
        return moved.T


def pen_terms(columns: Floats, shape: tuple[int, ...]) -> Floats:
    """(3, D, k): the k pictures, and each pixel's neighbours summed downwards, and across."""
    pictures = columns.reshape(*shape, -1)
    terms = np.zeros((3, *pictures.shape), np.float32)
    same, down, across = terms
    same += pictures
    down[1:] += pictures[:-1]
    down[:-1] += pictures[1:]
    across[:, 1:] += pictures[:, :-1]
    across[:, :-1] += pictures[:, 1:]
    return terms.reshape(3, *columns.shape)


def _gather(rows: Floats, table: NDArray[np.intp], weights: Floats) -> Floats:
    """Row i of the result is the weighted sum of the rows that table[i] lists."""
    return (weights[:, None, :] @ rows.take(table, axis=0))[:, 0]


def random_warps(
    count: int, shape: tuple[int, ...], strength: float, pen: float, rng: np.random.Generator
) -> list[Warp]:
    """`count` warps for images of this (height, width). `pen` bounds the bleed.

    They come in opposite pairs, so that the few behind one batch do not all lean the same way.
    """
    (height, width), pairs = shape, (count + 1) // 2

    def uniform(limit: float) -> Floats:
        return rng.uniform(-limit, limit, (pairs, 1, 1)).astype(np.float32)

    def wobble() -> Floats:
        noise = rng.standard_normal((pairs, KNOTS, KNOTS), np.float32)
        return _smoother(height) @ noise @ _smoother(width).T * WOBBLE

    row, column = np.indices(shape, np.float32)
    y, x = row - (height - 1) / 2, column - (width - 1) / 2
    turn = uniform(TURN)
    dy = y * uniform(STRETCH) - x * turn + height * (uniform(SHIFT) + wobble())
    dx = x * uniform(STRETCH) + y * (turn + uniform(SLANT)) + width * (uniform(SHIFT) + wobble())

    top, down = _cell(row + strength * np.concatenate([dy, -dy]), height)
    left, right = _cell(column + strength * np.concatenate([dx, -dx]), width)
    corner = top * width + left
    neighbours = np.stack([corner, corner + 1, corner + width, corner + width + 1], axis=-1)
    up, back = 1 - down, 1 - right
    weights = np.stack([up * back, up * right, down * back, down * right], axis=-1)
    bleeds = rng.uniform(-pen / 2, pen, (count, 2))
    pens = np.column_stack([1 - bleeds.sum(axis=1), LENT * bleeds]).astype(np.float32)
    return [Warp(neighbours[i], weights[i], (height, width), pens[i]) for i in range(count)]


def _cell(position: Floats, size: int) -> tuple[NDArray[np.intp], Floats]:
    """The pixel before each position and the distance from it, both (count, D)."""
    position = position.reshape(len(position), -1).clip(0, size - 1)
    before = np.minimum(np.floor(position), size - 2)
    return before.astype(np.intp), position - before


@cache
def _smoother(size: int) -> Floats:
    """A (size, KNOTS) Gaussian blur that keeps the variance of white noise."""
    distance = np.linspace(0, 1, size)[:, None] - np.linspace(0, 1, KNOTS)
    blur = np.exp(-0.5 * (distance / WOBBLE_WIDTH) ** 2)
    return np.asarray(blur / np.linalg.norm(blur, axis=1, keepdims=True), np.float32)
