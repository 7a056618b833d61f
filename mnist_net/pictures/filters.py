"""Grey-level morphology and resizing, on OpenCV. Windows are given by their reach: (y, x)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]  # (height, width)


@lru_cache(256)
def _window(y: int, x: int) -> Plane:
    return np.ones((2 * y + 1, 2 * x + 1), np.uint8)


def dilated(plane: Plane, y: int, x: int) -> Plane:
    return cv2.dilate(plane, _window(y, x))


def eroded(plane: Plane, y: int, x: int) -> Plane:
    return cv2.erode(plane, _window(y, x))


def closed(plane: Plane, y: int, x: int) -> Plane:
    """With every dark gap that is narrower than the window filled in."""
    return cv2.morphologyEx(plane, cv2.MORPH_CLOSE, _window(y, x))


def padded(plane: Plane, reach: int, mode: int = cv2.BORDER_CONSTANT) -> Plane:
    return cv2.copyMakeBorder(plane, reach, reach, reach, reach, mode)


def resized(plane: Plane, height: float, width: float) -> Plane:
    size = max(1, round(width)), max(1, round(height))
    shrinks = size[0] * size[1] < plane.size
    return cv2.resize(plane, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def scaled(plane: Plane, factor: float) -> Plane:
    return resized(plane, plane.shape[0] * factor, plane.shape[1] * factor)


def quantiles(plane: Plane, shares: Sequence[float], mask: Plane | None = None) -> list[int]:
    """Of bytes, from their histogram, which is many times quicker than sorting them."""
    counts = cv2.calcHist([plane], [0], mask, [256], [0, 256]).cumsum()
    return [int(counts.searchsorted(share * counts[-1])) for share in shares]


def quantile(plane: Plane, share: float, mask: Plane | None = None) -> int:
    return quantiles(plane, [share], mask)[0]


def above(plane: Plane, level: Plane | float) -> Plane:
    """A mask as OpenCV takes them: bytes of 0 and 1."""
    return (plane > level).view(np.uint8)


def pen_width(mask: Plane) -> float:
    """Twice the area over the outline's length."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    length = sum(cv2.arcLength(outline, True) + 3 for outline in outlines)
    return 2 * cv2.countNonZero(mask) / max(length, 1)
