"""Whatever a user wants labelled, as images: pictures, folders, and CSV, IDX or NumPy files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError
from .dataset import OnProgress, with_shape
from .folders import is_picture, pictures_in
from .pixels import Pixels
from .preparation import Preparation
from .sources import array_parts, same_polarity, upright
from .streams import first_bytes

PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*")


class Input(NamedTuple):
    path: Path
    images: Pixels | None  # (n, height, width)
    is_picture: bool
    error: str = ""


def read_inputs(
    paths: Sequence[Path], look: Preparation, on_progress: OnProgress | None = None
) -> Iterator[Input]:
    """One Input for each file, in order. A file that cannot be used carries its error."""
    files = [file for path in paths for file in _expanded(path)]
    for done, path in enumerate(files, 1):
        try:
            yield _read(path, look)
        except DataError as error:
            yield Input(path, None, False, str(error).removeprefix(str(path)).lstrip(": "))
        except OSError as error:
            yield Input(path, None, False, f"{error.strerror}.")
        if on_progress and len(files) > 1:
            on_progress("reading", done, len(files))


def _expanded(path: Path) -> list[Path]:
    """A folder stands for the pictures in it, if it has any."""
    pictures = pictures_in(path) if path.is_dir() else []
    return pictures or [path]


def _read(path: Path, look: Preparation) -> Input:
    if path.is_file() and (is_picture(path) or first_bytes(path).startswith(PICTURE_STARTS)):
        from .pictures.prepare import prepare

        return Input(path, prepare(path, look)[None], True)
    parts = array_parts(path, look.shape[0] * look.shape[1])
    if not parts:
        raise DataError("the folder holds no pictures or data files.")
    data = upright((parts.get("test") or next(iter(parts.values())))())
    images = same_polarity(data, look).images
    if (len(images), images[0].size) == look.shape:  # the rows of one image
        images = images.reshape(1, *look.shape)
    return Input(path, with_shape(images, look.shape), False)
