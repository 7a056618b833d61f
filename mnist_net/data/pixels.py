"""Numbers of any type to uint8 images, whether they run 0 to 255, 0 to 1 or -1 to 1."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError

Pixels = NDArray[np.uint8]

BLOCK_PIXELS = 1 << 20
ROUNDING = 1e-3  # how far float arithmetic may carry a value past either end of its scale
LUMA = (0.299, 0.587, 0.114)
CHANNELS, RGBA = (1, 3), 4
LEAST_PIXELS = 64  # a shorter row may well be measurements
LEAST_SHADES = 8  # rounding to fewer would erase an image
BYTES, UNIT, SIGNED = (0, 255), (0, 1), (-1, 1)
_SCALES = (
    "Pixels must run from 0 to 255, or all from 0 to 1 or from -1 to 1. "
    "For other features, use the estimator, mnist_net.estimator.TwoLayerClassifier."
)


class PixelCollector:
    """Takes rows a block at a time, and settles their scale once it has seen them all."""

    def __init__(self, unit: str) -> None:
        self.unit = unit  # what messages call a row: "line" or "image"
        self.stored = bytearray()  # grows in place, where joining arrays would need a copy
        self.unit_blocks: list[slice] = []  # those within 0-1, stored times 255
        self.count = 0
        # For rows that show their scale: how many did, and the first one's place and value.
        self.shown: dict[tuple[int, int], tuple[int, int, float]] = {}
        self.lowest = 0.0
        self.peaks: Any = 0  # of each column
        self.fractions: Any = 0  # how many each column has

    def add(self, rows: NDArray[Any], places: Sequence[int]) -> None:
        """Add (n, D) values; `places` numbers the rows for messages."""
        low, high = rows.min(axis=1), rows.max(axis=1)
        if not (good := (low >= -1 - ROUNDING) & (high <= 255 + ROUNDING)).all():
            row = int(good.argmin())
            raise self._stray(places[row], low[row] if low[row] < -1 else high[row])

        above_one, negative = high > 1 + ROUNDING, low < -ROUNDING
        self._note(BYTES, above_one, places, high)
        self._note(SIGNED, negative, places, low)
        if rows.dtype.kind == "f":
            fractional = np.abs(rows - np.rint(rows)) > ROUNDING
            self._note(UNIT, fractional.any(axis=1) & ~above_one, places, high)
            self.fractions += fractional.sum(axis=0, dtype=np.int32)
            self.peaks = np.maximum(self.peaks, rows.max(axis=0))
        self.count, self.lowest = self.count + len(rows), min(self.lowest, float(low.min()))

        if negative.any():
            rows = (rows.astype(np.float32) + 1) * 127.5
        elif not above_one.any():
            self.unit_blocks.append(slice(len(self.stored), len(self.stored) + rows.size))
            rows = rows.astype(np.float32) * 255
        whole = np.rint(rows) if rows.dtype.kind == "f" else rows
        self.stored += np.ascontiguousarray(whole, np.uint8).data

    def finish(self) -> Pixels:
        """All the values as bytes, in one flat array."""
        pixels = np.frombuffer(self.stored, np.uint8)
        if SIGNED in self.shown:
            count, place, value = self.shown[SIGNED]
            if BYTES in self.shown or count <= self.count / 2 or self.lowest > -0.9:
                raise self._stray(place, value)
            for block in self.unit_blocks:
                pixels[block] = pixels[block] // 2 + 128
        elif BYTES in self.shown:
            if UNIT in self.shown:
                _, place, value = min(self.shown.values())
                raise DataError(
                    f"{self.unit} {place} peaks at {value:g}, on another scale than the rest. "
                    + _SCALES
                )
            if np.any(self.fractions) and self._are_measurements():
                raise DataError(f"these are not pixels, and rounding would spoil them. {_SCALES}")
            for block in self.unit_blocks:
                pixels[block] //= 255
        return pixels

    def _are_measurements(self) -> bool:
        """Resized images have fractions too, but are long, bright rows that lose little."""
        width, peak = len(self.peaks), self.peaks.max()
        erased = ((self.peaks <= 2) & (self.fractions > self.count / 2)).any()
        if is_square(width):
            return bool(peak < LEAST_SHADES or (erased and peak < 128))
        return bool(peak < LEAST_SHADES or erased or width < LEAST_PIXELS)

    def _note(
        self, scale: tuple[int, int], rows: Any, places: Sequence[int], values: NDArray[Any]
    ) -> None:
        if rows.any():
            first = int(rows.argmax())
            count, place, value = self.shown.get(scale, (0, places[first], float(values[first])))
            self.shown[scale] = (count + int(rows.sum()), place, value)

    def _stray(self, place: int, value: float) -> DataError:
        return DataError(f"{self.unit} {place} has the pixel value {value:g}. {_SCALES}")


def as_images(array: NDArray[Any]) -> Pixels:
    """(n, D), (n, height, width), or the same with 1 or 3 channels, to (n, height, width) bytes."""
    shape = _shape_of(array)
    grey_bytes = array.dtype == np.uint8 and array.size == math.prod(shape)
    # One value above 1 settles the scale, and the first image nearly always has one.
    if grey_bytes and (array[:1].tobytes().strip(b"\0\1") or array.max() > 1):
        return np.ascontiguousarray(array).reshape(shape)
    step = max(1, BLOCK_PIXELS // array[0].size)
    return collected(array[start : start + step] for start in range(0, len(array), step))


def collected(blocks: Iterable[NDArray[Any]]) -> Pixels:
    """`as_images` for an array that comes in blocks."""
    collector, shape = PixelCollector("image"), (0, 1, 1)
    for block in blocks:
        shape = _shape_of(block)
        with np.errstate(all="ignore"):  # the collector names a value that is not finite
            if block.size > math.prod(shape):
                grey = np.moveaxis(block, 3 if block.shape[3] in CHANNELS else 1, 3) @ LUMA
                block = np.rint(grey) if block.dtype.kind != "f" and block.max() > 1 else grey
            collector.add(block.reshape(len(block), -1), range(collector.count + 1, sys.maxsize))
    return collector.finish().reshape(-1, *shape[1:])


def _shape_of(array: NDArray[Any]) -> tuple[int, int, int]:
    shape = without_channels(array.shape)
    if array.dtype.kind not in "biuf" or len(shape) not in (2, 3):
        raise DataError(
            f"an array of shape {array.shape} and type {array.dtype} does not hold images. "
            "Give numbers shaped (count, height, width) or (count, pixels), in grey or RGB. "
            "For a picture file, or a picture with transparency, use mnist_net.read."
        )
    return (shape[0], shape[1], shape[2]) if len(shape) == 3 else (shape[0], *image_shape(shape[1]))


def without_channels(shape: Sequence[int]) -> tuple[int, ...]:
    if len(shape) == 4 and shape[3] in CHANNELS:
        return tuple(shape[:3])
    return (shape[0], *shape[2:]) if len(shape) == 4 and shape[1] in CHANNELS else tuple(shape)


def image_shape(pixels: int) -> tuple[int, int]:
    """The shape of a flat image: square if it can be, else a single row."""
    side = math.isqrt(pixels)
    return (side, side) if side * side == pixels else (1, pixels)


def is_square(pixels: int) -> bool:
    return pixels > 1 and image_shape(pixels)[0] > 1
