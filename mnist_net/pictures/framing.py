"""Giving found ink the stroke, size and position of the training images."""

import numpy as np

from .filters import Plane, resized, spread
from .preparation import Pixels, Preparation, bounds, ink_box, stroke_width

WORK_SIDE = 60  # strokes are evened out at this size, in steps of one pixel
THINNEST, THICKEST = 0.95, 1.3  # strokes are brought within these multiples of the usual one


def framed(ink: Plane, preparation: Preparation) -> Pixels:
    """`ink`, cropped and from 0 to 1, as an image with light ink on black."""
    wanted = preparation.stroke / preparation.box * WORK_SIDE
    pool = max(ink.shape) // (2 * WORK_SIDE)
    if pool:  # a hair-thin line would fade away in the averaging
        ink = spread(np.pad(ink, pool), pool, pool)
    ink = _fitted(ink, WORK_SIDE, WORK_SIDE)
    ink = (ink / max(float(ink.max()), 1e-6) * 1.2).clip(0, 1)

    stroke = float(stroke_width(ink))
    if stroke < THINNEST * wanted:
        ink = _stroke_changed(ink, round((wanted - stroke) / 2), np.maximum)
    elif stroke > THICKEST * wanted:
        thinner = _stroke_changed(ink, round((stroke - THICKEST * wanted) / 2), np.minimum)
        ink = thinner if thinner.max() > 0.5 else ink

    height, width = preparation.shape
    ink = _fitted(
        ink[bounds(ink > 0.25)], min(preparation.box, height), min(preparation.box, width)
    )
    return _centred(np.rint(ink * (255 / ink.max())).astype(np.uint8), preparation.shape)


def is_framed(image: Pixels, preparation: Preparation) -> bool:
    """Whether a picture is one of the data set's own: already sized, centred and on black."""
    if image.shape != preparation.shape or image.max() < 128:
        return False
    marked = image > 0
    size = max(ink_box(marked).shape)
    off_centre = np.abs(_centre_of_mass(image) - np.array(preparation.shape) / 2).max()
    return bool(size == round(preparation.box) and off_centre <= 0.501)


def _fitted(ink: Plane, most_height: float, most_width: float) -> Plane:
    scale = min(most_height / ink.shape[0], most_width / ink.shape[1])
    height, width = (max(1, round(side * scale)) for side in ink.shape)
    return resized(np.ascontiguousarray(ink, np.float32), height, width).clip(0, 1)


def _stroke_changed(ink: Plane, steps: int, pick: np.ufunc) -> Plane:
    """Grow or shrink by a nearly round pen: crosses and squares in turn make an octagon."""
    edge = steps + 1
    padded = np.zeros((len(ink) + 2 * edge, ink.shape[1] + 2 * edge), ink.dtype)
    padded[edge:-edge, edge:-edge] = ink
    for step in range(steps):
        if step % 2:
            padded = spread(padded, 1, 1, pick)
        else:
            padded = pick(spread(padded, 1, 0, pick), spread(padded, 0, 1, pick))
    return padded


def _centred(digit: Pixels, shape: tuple[int, int]) -> Pixels:
    """Shift by whole pixels to put the centre of mass in the middle, as MNIST did."""
    corner = np.rint(np.array(shape) / 2 - _centre_of_mass(digit))
    top, left = corner.clip(0, np.subtract(shape, digit.shape)).astype(int)
    image = np.zeros(shape, np.uint8)
    image[top : top + digit.shape[0], left : left + digit.shape[1]] = digit
    return image


def _centre_of_mass(image: Pixels) -> Plane:
    profiles = image.sum(axis=1, dtype=float), image.sum(axis=0, dtype=float)
    return np.array([profile @ np.arange(len(profile)) / profile.sum() for profile in profiles])
