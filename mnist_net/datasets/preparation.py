"""What a model's images look like, so that a new picture can be made to look the same."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .pixels import Pixels

SAMPLE = 200
LEAST_SIDE = 8
# MNIST's proportions: the digit's longer side and its stroke, as shares of the image's side.
MNIST_BOX, MNIST_STROKE = 20 / 28, 2.5 / 28
# Handwriting is thin strokes on even paper. A stroke's width is taken over the mark's length.
MOST_STROKE = 0.22
MOST_INK = 0.4
LEAST_PAPER = 0.7  # share of the border at the paper's own level


@dataclass(frozen=True)
class Preparation:
    shape: tuple[int, int]
    handwriting: bool
    background: str  # "dark" or "light", or "any" to leave pictures as they are
    box: float = 0.0  # handwriting: the longer side of the ink, in pixels
    stroke: float = 0.0  # handwriting: the stroke's width, in pixels

    @classmethod
    def like_mnist(cls, shape: tuple[int, int] = (28, 28)) -> "Preparation":
        return cls(shape, True, "dark", MNIST_BOX * min(shape), MNIST_STROKE * min(shape))


def measure_preparation(images: Pixels, handwriting: bool | None = None) -> Preparation:
    """Describe a set from a sample of it. Handwriting is inferred unless it is given."""
    shape = (images.shape[1], images.shape[2])
    if min(shape) < LEAST_SIDE:
        return Preparation(shape, False, "any")
    sample = images[:: math.ceil(len(images) / SAMPLE)].astype(np.float32)
    sample /= max(float(sample.max()), 1)
    paper = float(np.median(border(sample)))
    even_paper = np.mean(np.abs(border(sample) - paper) < 0.15) >= LEAST_PAPER
    background = "light" if paper > 0.5 else "dark"

    ink = (paper - sample if paper > 0.5 else sample - paper).clip(0)
    peaks = ink.max(axis=(1, 2), keepdims=True)
    ink = (ink / np.maximum(peaks, 1e-6))[peaks.ravel() > 0]
    if not len(ink):
        return Preparation(shape, False, "any")
    boxes = np.array([max(ink_box(each > 0.1).shape) for each in ink])
    strokes = stroke_width(ink)
    if handwriting is None:
        handwriting = bool(even_paper) and looks_written(ink, boxes)
    if not handwriting:
        return Preparation(shape, False, background if even_paper else "any")
    stroke = round(float(np.median(strokes)), 2)
    return Preparation(shape, True, background, float(np.median(boxes)), stroke)


def looks_written(ink: NDArray[Any], boxes: NDArray[Any]) -> bool:
    """Whether (n, height, width) marks, from 0 to 1, are strokes rather than solid things."""
    solid = (ink > 0.15).astype(np.float32)
    allowance = 1.5 / boxes  # no stroke comes out thinner than a pixel or two
    thin = np.median(stroke_width(solid) / boxes - allowance) < MOST_STROKE
    return bool(thin and ink.mean() < MOST_INK)


def stroke_width(ink: NDArray[Any]) -> NDArray[Any]:
    """Twice the area over the outline's length, for each image of values from 0 to 1."""
    padded = np.zeros((*ink.shape[:-2], ink.shape[-2] + 2, ink.shape[-1] + 2), np.float32)
    padded[..., 1:-1, 1:-1] = ink
    falling = padded[..., 1:, 1:] - padded[..., :-1, :-1]
    rising = padded[..., 1:, :-1] - padded[..., :-1, 1:]
    outline = np.sqrt((falling**2 + rising**2) / 2).sum(axis=(-2, -1))
    return np.asarray(2 * ink.sum(axis=(-2, -1)) / np.maximum(outline, 1e-6))


def bounds(mask: NDArray[np.bool_]) -> tuple[slice, slice]:
    """The rows and columns that enclose everything set in a mask that is not empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def ink_box(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return mask[bounds(mask)]


def border(images: NDArray[Any]) -> NDArray[Any]:
    """The outermost pixels of each image."""
    sides = images[..., 0, :], images[..., -1, :], images[..., :, 0], images[..., :, -1]
    return np.concatenate(sides, axis=-1)
