"""Giving a mark the stroke, size and position of the training images."""

import cv2
import numpy as np

from .filters import Plane, above, dilated, padded, pen_width, quantile, resized, scaled
from .preparation import Pixels, Preparation, border, is_centred

WORK_SIDE = 60  # strokes are evened out at this size
MOST_STRETCH = 1.5
THINNEST, THICKEST = 0.9, 1.4  # strokes are brought within these multiples of the usual one
# A mark's ink starts at 100 of 255. Stretching it gives the soft edge that resizing would.
CONTRAST = np.interp(np.arange(256), (60, 200), (0, 255)).astype(np.uint8)
PENS = [cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)) for side in range(1, WORK_SIDE)]


def framed(ink: Plane, preparation: Preparation) -> Pixels:
    """A mark's ink, as an image like those that `preparation` describes."""
    ink = cv2.LUT(ink, CONTRAST)
    if pool := max(ink.shape) // (2 * WORK_SIDE):  # a hair-thin line would fade in the averaging
        ink = dilated(padded(ink, pool), pool, pool)
    if preparation.width:
        width = min(len(ink) * preparation.width / preparation.box, MOST_STRETCH * ink.shape[1])
        ink = resized(ink, len(ink), width)
    ink = scaled(ink, WORK_SIDE / max(ink.shape))

    wanted = preparation.stroke / preparation.box * WORK_SIDE
    stroke = pen_width(above(ink, ink.max() // 2))
    if stroke < THINNEST * wanted:
        more = min(
            round((THINNEST * wanted - stroke) / (1 - wanted / WORK_SIDE / 2)), WORK_SIDE // 2
        )
        ink = cv2.dilate(padded(ink, more), PENS[more])
    elif stroke > THICKEST * wanted:
        less = min(round(stroke - THICKEST * wanted), WORK_SIDE // 2)
        thinner = cv2.erode(padded(ink, 1), PENS[less])
        ink = thinner if thinner.any() else ink

    left, top, width, height = cv2.boundingRect(above(ink, ink.max() // 4))
    width, height = width or 1, height or 1
    rows, columns = (min(preparation.box, side) for side in preparation.shape)
    ink = scaled(ink[top : top + height, left : left + width], min(rows / height, columns / width))
    ink = cv2.convertScaleAbs(ink, alpha=255 / max(int(ink.max()), 1))
    return _on_background(_centred(ink, preparation.shape), preparation)


def as_it_is(grey: Pixels, preparation: Preparation) -> Pixels | None:
    """The image for a picture in which no writing need be found."""
    if not preparation.handwriting:
        return _whole(grey, preparation)
    if grey.shape != preparation.shape:
        return None
    # One of the data set's own, in either polarity, is already as the model was taught it.
    image = ~grey if quantile(border(grey), 0.5) > 127 else grey
    clean = not (preparation.centred or quantile(border(image), 0.5)) and image.max() > 127
    return (
        _on_background(image, preparation) if clean or is_centred(image, preparation.box) else None
    )


def _whole(grey: Pixels, preparation: Preparation) -> Pixels:
    """The picture keeps its shading, and is only resized and turned to the right background."""
    if preparation.background == "any":
        return resized(grey, *preparation.shape)
    rim = border(grey)
    if quantile(rim if preparation.background == "dark" else ~rim, 0.35) > 127:
        grey, rim = ~grey, ~rim
    grey = scaled(grey, np.divide(preparation.shape, grey.shape).min())
    image = np.full(preparation.shape, quantile(rim, 0.5), np.uint8)
    top, left = np.subtract(image.shape, grey.shape) // 2
    image[top : top + grey.shape[0], left : left + grey.shape[1]] = grey
    return image


def _on_background(image: Pixels, preparation: Preparation) -> Pixels:
    return ~image if preparation.background == "light" else image


def _centred(digit: Plane, shape: tuple[int, int]) -> Pixels:
    """Shift by whole pixels to put the centre of mass in the middle, as MNIST did."""
    moments = cv2.moments(digit)
    top, left = (
        min(max(round(side / 2 - moments[name] / (moments["m00"] or 1)), 0), side - length)
        for side, name, length in zip(shape, ("m01", "m10"), digit.shape, strict=True)
    )
    image = np.zeros(shape, np.uint8)
    image[top : top + digit.shape[0], left : left + digit.shape[1]] = digit
    return image
