"""The IDX format: two zero bytes, a type, the number of dimensions, their sizes, the data."""

import math
import struct
from collections.abc import Callable, Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError, about
from ..dataset import MAX_IMAGES, Dataset, check_size
from .streams import unpacked

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
QMNIST_COLUMNS = 8  # the class comes first
MAX_COMPRESSION = 8000  # beyond what gzip or xz can reach
READ_SIZE = 1 << 18


def is_idx(start: bytes) -> bool:
    return len(start) >= 4 and start[:2] == b"\0\0" and start[2] in TYPES and 0 < start[3] <= 4


def read_idx_pair(images_path: Path, labels_path: Path | None) -> Dataset:
    labels = None if labels_path is None else read_idx(labels_path, _check_labels)
    if labels is not None and labels.shape[1:] == (QMNIST_COLUMNS,) and labels.itemsize == 4:
        labels = labels[:, 0]

    def check_images(shape: Sequence[int]) -> None:
        check_size(shape)
        if labels is not None and shape[0] != len(labels):
            raise DataError(
                f"it has {shape[0]:,} images, but {labels_path} has {len(labels):,} labels. "
                "Use files that belong together."
            )

    images = read_idx(images_path, check_images)
    with about(images_path):
        return Dataset.from_arrays(images, labels, str(images_path))


def read_header(stream: BufferedIOBase) -> tuple[tuple[int, ...], np.dtype[Any]]:
    magic = stream.read(4)
    if not is_idx(magic) or len(sizes := stream.read(4 * magic[3])) < 4 * magic[3]:
        raise DataError("this is not an IDX file, or its header is damaged. Copy it again.")
    return struct.unpack(f">{magic[3]}I", sizes), np.dtype(TYPES[magic[2]])


def read_idx(path: Path, check_shape: Callable[[Sequence[int]], None]) -> NDArray[Any]:
    """The file's array. `check_shape` can refuse it before any memory is spent."""
    with about(path), unpacked(path) as (stream, file):
        shape, dtype = read_header(stream)
        check_shape(shape)

        size = math.prod(shape) * dtype.itemsize
        promise = f"its header promises {' x '.join(map(str, shape))} values"
        cut_short = DataError(
            f"{promise}, more than the file holds. It is cut short: copy it again."
        )
        if size > path.stat().st_size * (1 if stream is file else MAX_COMPRESSION):
            raise cut_short
        content = np.empty(size, np.uint8)  # costs nothing until it is filled
        for start in range(0, size, READ_SIZE):
            piece = content[start : start + READ_SIZE]
            if stream.readinto(piece.data) < len(piece):
                raise cut_short
        if stream.read(1):
            raise DataError(f"{promise}, but more data follows. Correct the header's sizes.")
    return content.view(dtype).reshape(shape)


def _check_labels(shape: Sequence[int]) -> None:
    if len(shape) > 2 or 0 in shape:
        raise DataError(f"an array of shape {tuple(shape)} does not hold labels.")
    if shape[0] > MAX_IMAGES or math.prod(shape) > 64 * MAX_IMAGES:
        raise DataError(f"{shape[0]:,} labels are past the limit of {MAX_IMAGES:,}. Use fewer.")
