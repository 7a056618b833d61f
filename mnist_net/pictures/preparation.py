"""What a model's images look like, so that a new picture can be made to look the same."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import SettingsError

Pixels = NDArray[np.uint8]

SAMPLE = 200
LEAST_SIDE = 8
# MNIST's proportions: the digit's longer side and its stroke, as shares of the image's side.
MNIST_BOX, MNIST_STROKE = 20 / 28, 2.5 / 28
# Handwriting is thin strokes of evenly dark ink, which leave their box mostly empty.
MOST_STROKE = 0.21  # share of the mark's length
LEAST_OPENNESS = 0.26  # the ink's darkness less the share of its box that it covers
COARSE = 14  # pixels; in a smaller image, blur closes the gaps between strokes
SAME_WIDTH = 1.5  # the widest marks over the narrowest; in MNIST it is about 3
MOSTLY = 0.9
LEAST_PAPER = 0.7  # share of the border at the paper's own level


@dataclass(frozen=True)
class Preparation:
    shape: tuple[int, int]
    handwriting: bool
    background: str  # "dark" or "light", or "any" to leave pictures as they are
    box: float = 0.0  # handwriting: the longer side of the ink, in pixels
    stroke: float = 0.0  # handwriting: the stroke's width, in pixels
    centred: bool = True  # handwriting: every mark has just that size, and is centred by its mass
    width: float = 0.0  # handwriting: of the ink, if every mark was stretched to about the same

    @classmethod
    def like_mnist(cls, shape: tuple[int, int] = (28, 28)) -> "Preparation":
        return cls(shape, True, "dark", MNIST_BOX * min(shape), MNIST_STROKE * min(shape))


def measure_preparation(images: Pixels, handwriting: bool | None = None) -> Preparation:
    """Describe a set from a sample of it. Handwriting is inferred unless it is given."""
    shape = (images.shape[1], images.shape[2])
    if min(shape) < LEAST_SIDE:
        if handwriting:
            raise SettingsError(
                f"Handwriting needs images of at least {LEAST_SIDE}x{LEAST_SIDE} pixels, "
                f"and these are {shape[0]}x{shape[1]}."
            )
        return Preparation(shape, False, "any")
    sample = images[:: math.ceil(len(images) / SAMPLE)].astype(np.float32)
    sample /= max(float(sample.max()), 1)
    paper = float(np.median(border(sample)))
    even_paper = np.mean(np.abs(border(sample) - paper) < 0.15) >= LEAST_PAPER
    background = "light" if paper > 0.5 else "dark"

    marks = [ink / ink.max() for ink in np.abs(sample - paper) if ink.max() > 0]
    if handwriting is None:
        handwriting = bool(even_paper) and _mostly_written(marks)
    if not (handwriting and marks):
        return Preparation(shape, False, background if even_paper else "any")
    box = float(np.median([max(ink_box(mark > 0.1).shape) for mark in marks]))
    stroke = np.median(stroke_width(np.array(marks)))
    centred = np.mean([is_centred(np.rint(255 * mark), box) for mark in marks]) > MOSTLY
    narrow, width, wide = np.quantile([m.max(axis=0).sum() for m in marks], (0.1, 0.5, 0.9))
    width = round(float(width), 2) if wide < SAME_WIDTH * narrow else 0.0
    return Preparation(shape, True, background, box, round(float(stroke), 2), bool(centred), width)


def is_centred(image: NDArray[Any], box: float) -> bool:
    """Whether light ink on black is `box` long, and centred to half a pixel, as MNIST's is."""
    profiles = image.sum(axis=1, dtype=float), image.sum(axis=0, dtype=float)
    if image.max() < 128 or max(np.ptp(each.nonzero()[0]) for each in profiles) + 1 != round(box):
        return False
    return all(
        abs(each @ np.arange(len(each)) / each.sum() - len(each) / 2) < 0.51 for each in profiles
    )


def looks_written(mark: NDArray[Any]) -> bool:
    """Whether a mark, from 0 to 1, is pen strokes rather than a solid or shaded thing."""
    step = max(1, round(max(ink_box(mark > 0.15).shape) / 22))  # judged at about MNIST's size
    row, column = np.unravel_index(mark.argmax(), mark.shape)
    mark = mark[row % step :: step, column % step :: step]
    inked = mark > 0.15
    box = ink_box(inked)
    inner = (
        inked[1:-1, 1:-1] & inked[:-2, 1:-1] & inked[2:, 1:-1] & inked[1:-1, :-2] & inked[1:-1, 2:]
    )
    darkness = mark[1:-1, 1:-1][inner].mean() if inner.any() else 1
    thin = stroke_width(box) - 1.5 < MOST_STROKE * max(box.shape)  # blur adds a pixel or two
    return bool(thin and darkness - box.mean() > LEAST_OPENNESS * min(1, max(mark.shape) / COARSE))


def _mostly_written(marks: list[NDArray[Any]]) -> bool:
    return sum(map(looks_written, marks)) > len(marks) / 2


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
