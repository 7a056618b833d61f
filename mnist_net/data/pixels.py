"""Numbers of any type to uint8 images, whether they run from 0 to 255 or from 0 to 1."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError

Pixels = NDArray[np.uint8]

BLOCK_PIXELS = 1 << 20
ROUNDING = 1e-3  # how far float arithmetic may carry a value past either end of its scale
LUMA = (0.299, 0.587, 0.114)
_SCALES = "Pixels must run from 0 to 255, or all from 0 to 1."


class PixelCollector:
    """Takes rows a block at a time, and settles their scale once it has seen them all."""

    def __init__(self, unit: str) -> None:
        self.unit = unit  # what messages call a row: "line" or "image"
        self.stored = bytearray()  # grows in place, where joining arrays would need a copy
        self.stretched: list[slice] = []  # blocks within 0-1, stored times 255
        self.peak = 0.0
        self.peak_place = 0
        self.has_fractions = False
        # For rows that show their scale: how many did, and the first one's place and top value.
        self.shown: dict[int, tuple[int, int, float]] = {}

    def add(self, rows: NDArray[Any], places: Sequence[int]) -> None:
        """Add (n, D) values; `places` numbers the rows for messages."""
        low, high = rows.min(axis=1), rows.max(axis=1)
        if not (good := (low >= -ROUNDING) & (high <= 255 + ROUNDING)).all():
            row = int(good.argmin())
            value = low[row] if low[row] < 0 else high[row]
            raise DataError(f"{self.unit} {places[row]} has the pixel value {value:g}. {_SCALES}")

        above_one = high > 1 + ROUNDING
        self._count(255, above_one, places, high)
        if rows.dtype.kind == "f":
            fractional = (np.abs(rows - np.rint(rows)) > ROUNDING).any(axis=1)
            self._count(1, fractional & ~above_one, places, high)
            self.has_fractions |= bool(fractional.any())
        if high.max() > self.peak:
            self.peak, self.peak_place = float(high.max()), places[int(high.argmax())]

        if not above_one.any():
            self.stretched.append(slice(len(self.stored), len(self.stored) + rows.size))
            rows = rows.astype(np.float32) * 255
        whole = np.rint(rows) if rows.dtype.kind == "f" else rows
        self.stored += np.ascontiguousarray(whole, np.uint8).data

    def finish(self) -> Pixels:
        """All the values as bytes, in one flat array."""
        if len(self.shown) == 2:
            _, place, value = min(self.shown.values())
            raise DataError(
                f"{self.unit} {place} peaks at {value:g}, on another scale than the rest. {_SCALES}"
            )
        pixels = np.frombuffer(self.stored, np.uint8)
        if 255 in self.shown:
            if self.has_fractions and self.peak < 8:  # rounding these would erase the images
                raise DataError(
                    f"{self.unit} {self.peak_place} has the pixel value {self.peak:g}. {_SCALES}"
                )
            for block in self.stretched:
                pixels[block] //= 255
        return pixels

    def _count(
        self, scale: int, rows: NDArray[np.bool_], places: Sequence[int], high: NDArray[Any]
    ) -> None:
        if rows.any():
            first = int(rows.argmax())
            count, place, value = self.shown.get(scale, (0, places[first], float(high[first])))
            self.shown[scale] = (count + int(rows.sum()), place, value)


def as_images(array: NDArray[Any]) -> Pixels:
    """(n, D), (n, height, width), or the same with 1 or 3 channels, to (n, height, width) bytes."""
    if array.ndim == 4 and array.shape[3] not in (1, 3) and array.shape[1] in (1, 3):
        array = np.moveaxis(array, 1, 3)
    if array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    colour = array.ndim == 4 and array.shape[3] == 3
    if array.dtype.kind not in "biuf" or not (array.ndim in (2, 3) or colour):
        raise DataError(
            f"an array of shape {array.shape} and type {array.dtype} does not hold images. "
            "Give numbers shaped (count, height, width) or (count, pixels)."
        )
    shape = image_shape(array.shape[1]) if array.ndim == 2 else array.shape[1:3]
    # One value above 1 settles the scale, and the first image nearly always has one.
    if array.dtype == np.uint8 and not colour and (array[0].max() > 1 or array.max() > 1):
        return np.ascontiguousarray(array).reshape(len(array), *shape)

    collector = PixelCollector("image")
    step = max(1, BLOCK_PIXELS // array[0].size)
    for start in range(0, len(array), step):
        block = array[start : start + step]
        with np.errstate(all="ignore"):  # the collector names a value that is not finite
            block = block @ LUMA if colour else block
            collector.add(block.reshape(len(block), -1), range(start + 1, len(array) + 1))
    return collector.finish().reshape(len(array), *shape)


def image_shape(pixels: int) -> tuple[int, int]:
    """The shape of a flat image: square if it can be, else a single row."""
    side = math.isqrt(pixels)
    return (side, side) if side * side == pixels else (1, pixels)


def is_square(pixels: int) -> bool:
    return pixels > 1 and image_shape(pixels)[0] > 1
