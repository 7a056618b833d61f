"""NumPy files: sizes are checked before memory is spent, and nothing is ever unpickled."""

import math
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError, about
from ..dataset import MAX_TOTAL_PIXELS, Dataset, check_size

MAX_ARRAY_BYTES = 4 * MAX_TOTAL_PIXELS
MAX_LABEL_BYTES = 1 << 29

IMAGE_NAMES = ("x", "images", "image", "data", "arr_0")
LABEL_NAMES = ("y", "labels", "label", "target", "targets", "arr_1")
SPELLINGS = {"train": ("{}_train", "train_{}"), "test": ("{}_test", "test_{}"), "all": ("{}",)}
# What zipfile and NumPy's header parser raise on damaged input.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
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
        self, name: str, max_bytes: int, check_shape: Callable[[Sequence[int]], None] | None = None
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


def npz_parts(path: Path) -> dict[str, Callable[[], Dataset]]:
    """A reader for each of the parts "train", "test" and "all" that the file has."""
    with about(path), open_npz(path) as arrays:
        names = {name.lower(): name for name in arrays.members}
    if not names:
        raise DataError(f"{path} is a zip archive with no NumPy arrays. Unpack it first.")

    def reader(images: str, labels: str | None) -> Callable[[], Dataset]:
        def read() -> Dataset:
            with about(path), open_npz(path) as arrays:
                x = arrays.read(images, MAX_ARRAY_BYTES, check_size)
                y = arrays.read(labels, MAX_LABEL_BYTES) if labels else None
                return Dataset.from_arrays(x, y, str(path))

        return read

    def named(usual: Sequence[str], part: str) -> str | None:
        spelled = (spelling.format(name) for name in usual for spelling in SPELLINGS[part])
        return next((names[name] for name in spelled if name in names), None)

    if len(names) == 1:
        return {"all": reader(next(iter(names.values())), None)}
    found = {part: (named(IMAGE_NAMES, part), named(LABEL_NAMES, part)) for part in SPELLINGS}
    if parts := {part: reader(x, y) for part, (x, y) in found.items() if x}:
        return parts
    raise DataError(
        f"{path}: expected arrays named x_train and y_train, or x and y, "
        f"but found {', '.join(list(names.values())[:8])}."
    )


def read_npy(path: Path) -> Dataset:
    with about(path), path.open("rb") as file:
        with _damage_named():
            images = _read_array(
                file, "array", path.stat().st_size, MAX_ARRAY_BYTES, _check_one_or_more
            )
        return Dataset.from_arrays(np.atleast_2d(images), None, str(path))


def _check_one_or_more(shape: Sequence[int]) -> None:
    check_size((1, *shape) if len(shape) == 1 else shape)


def _read_array(
    stream: IO[bytes],
    name: str,
    stored: int,
    max_bytes: int,
    check_shape: Callable[[Sequence[int]], None] | None,
) -> NDArray[Any]:
    npy = np.lib.format
    major, _ = npy.read_magic(stream)
    shape, _, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(
        stream
    )
    if dtype.hasobject:
        raise DataError(
            f"{name} holds pickled objects, which are never loaded. Save numbers or strings."
        )
    if check_shape:
        check_shape(shape)
    size = math.prod(shape) * max(dtype.itemsize, 1)
    if size > max_bytes:
        raise DataError(f"{name} declares {size:,} bytes, past the limit of {max_bytes:,}.")
    if size != stored - stream.tell():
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
        raise DataError("the file is cut short or damaged. Copy or save it again.") from None
