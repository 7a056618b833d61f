"""NumPy files: sizes are checked before memory is spent, and nothing is ever unpickled."""

import io
import lzma
import math
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ..dataset import MAX_TOTAL_PIXELS, ShapeCheck, check_labels, check_size
from ..pixels import as_images
from . import Contents
from .streams import DAMAGED

MAX_ARRAY_BYTES = 4 * MAX_TOTAL_PIXELS
MAX_LABEL_BYTES = 1 << 29
MAX_HEADER_BYTES = 1 << 14

IMAGE_NAMES = ("x", "images", "image", "imgs", "data", "arr_0")
LABEL_NAMES = ("y", "labels", "label", "target", "targets", "arr_1")
SPELLINGS = {"train": ("{}_train", "train_{}"), "test": ("{}_test", "test_{}"), "all": ("{}",)}
# What zipfile and NumPy's header parser raise on damaged input.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError),
)


class Arrays:
    """The arrays of an open .npz, read on request."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.members = {
            m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")
        }

    def read(
        self, name: str, max_bytes: int, check_shape: ShapeCheck | None = None
    ) -> NDArray[Any]:
        member = self.members[name]
        with _damage_named(), self.archive.open(member) as stream:
            return _read_array(stream, name, member.file_size, max_bytes, check_shape)


@contextmanager
def open_npz(path: Path) -> Iterator[Arrays]:
    with path.open("rb") as file:
        with _damage_named():
            archive = zipfile.ZipFile(file)
        yield Arrays(archive)


def array_names(path: Path, usual: Sequence[str]) -> dict[str, str]:
    """For each of the parts "train", "test" and "all", its array with one of the usual names."""
    with open_npz(path) as arrays:
        names = {name.lower(): name for name in arrays.members}
    if not names:
        raise DataError("this is a zip archive of several files. Unpack it, and give the folder.")
    found = {
        part: names[spelled]
        for part, spellings in SPELLINGS.items()
        for name in reversed(usual)
        for spelling in spellings
        if (spelled := spelling.format(name)) in names
    }
    if not found and usual == IMAGE_NAMES and len(names) > 1:
        raise DataError(
            "expected arrays named x_train and y_train, or x and y, "
            f"but found {', '.join(list(names.values())[:8])}."
        )
    return {"all": next(iter(names.values()))} if len(names) == 1 else found


def read_npz(path: Path, part: str) -> Contents:
    x, y = array_names(path, IMAGE_NAMES)[part], array_names(path, LABEL_NAMES).get(part)
    with open_npz(path) as arrays:
        images = as_images(arrays.read(x, MAX_ARRAY_BYTES, check_size))
        return Contents(images, arrays.read(y, MAX_LABEL_BYTES) if y and y != x else None)


def read_npz_labels(path: Path, part: str) -> NDArray[Any]:
    names = array_names(path, LABEL_NAMES)
    if not (name := names.get(part) or names.get("all")):
        raise DataError("it has several arrays, and none is named y or labels.")
    with open_npz(path) as arrays:
        return arrays.read(name, MAX_LABEL_BYTES, check_labels)


def read_npy(path: Path, check_shape: ShapeCheck) -> NDArray[Any]:
    with path.open("rb") as file, _damage_named():
        return _read_array(file, "the array", path.stat().st_size, MAX_ARRAY_BYTES, check_shape)


def _read_array(
    stream: IO[bytes], name: str, stored: int, max_bytes: int, check_shape: ShapeCheck | None
) -> NDArray[Any]:
    npy = np.lib.format
    head = io.BytesIO(stream.read(MAX_HEADER_BYTES))
    major, _ = npy.read_magic(head)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, _, dtype = read_header(head)
    if dtype.hasobject:
        raise DataError(
            f"{name} holds pickled objects, which are never loaded. Save numbers or strings."
        )
    if check_shape:
        check_shape(shape)
    size = math.prod(shape) * max(dtype.itemsize, 1)
    if size > max_bytes:
        raise DataError(f"{name} declares {size:,} bytes, past the limit of {max_bytes:,}.")
    if size != stored - head.tell():
        raise DataError(f"{name} declares the shape {shape}, which does not match its data.")
    stream.seek(0)
    array: NDArray[Any] = npy.read_array(stream, allow_pickle=False)
    return array


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except DataError:
        raise
    except _DAMAGE:
        raise DataError(DAMAGED) from None
