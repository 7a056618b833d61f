"""The IDX format: two zero bytes, a type, the number of dimensions, their sizes, the data."""

import math
import re
import struct
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError, about
from ..dataset import ShapeCheck, check_labels
from ..labels import is_one_hot
from .streams import IDX_START, unpacked

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
QMNIST_COLUMNS = 8  # the class comes first
MAX_COMPRESSION = 8000  # beyond what real images reach
READ_SIZE = 1 << 18


def read_idx_labels(path: Path) -> NDArray[Any]:
    labels = read_idx(path, check_labels)
    wide = labels.shape[1:] == (QMNIST_COLUMNS,) and labels.itemsize == 4
    return labels[:, 0] if wide and not is_one_hot(labels).all() else labels


def read_header(stream: BufferedIOBase) -> tuple[tuple[int, ...], np.dtype[Any]]:
    magic = stream.read(4)
    if not re.match(IDX_START, magic) or len(sizes := stream.read(4 * magic[3])) < 4 * magic[3]:
        raise DataError("this is not an IDX file, or its header is damaged. Copy it again.")
    return struct.unpack(f">{magic[3]}I", sizes), np.dtype(TYPES[magic[2]])


def read_idx(path: Path, check_shape: ShapeCheck) -> NDArray[Any]:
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
