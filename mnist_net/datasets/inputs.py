"""Whatever a user wants labelled, as images: pictures, folders, and CSV, IDX or NumPy files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import DataError
from .dataset import OnProgress, with_shape
from .folders import is_picture, pictures_in
from .pixels import Pixels
from .preparation import Preparation
from .sources import array_parts, read_test_part, same_polarity, upright
from .streams import first_bytes

PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*")


class Input(NamedTuple):
    path: Path
    images: Pixels | None  # (n, height, width)
    is_picture: bool
    error: str = ""


def read_inputs(
    paths: Sequence[Path], look: Preparation, on_progress: OnProgress | None = None
) -> list[Input]:
    """One Input for each file, in order. A file that cannot be used carries its error."""
    files = [file for path in paths for file in _expanded(path)]
    pictures = list(dict.fromkeys(filter(_holds_a_picture, files)))
    found: dict[Path, Input] = {}
    if pictures:
        from .pictures.many import prepare_many

        for path, outcome in zip(pictures, prepare_many(pictures, look), strict=True):
            if isinstance(outcome, DataError):
                found[path] = Input(path, None, True, str(outcome))
            else:
                found[path] = Input(path, outcome[None], True)
            if on_progress and len(pictures) > 1:
                on_progress("pictures", len(found), len(pictures))
    return [found.get(path) or _data_file(path, look) for path in files]


def _expanded(path: Path) -> list[Path]:
    """A folder stands for the pictures in it, if it has any."""
    pictures = pictures_in(path) if path.is_dir() else []
    return pictures or [path]


def _holds_a_picture(path: Path) -> bool:
    try:
        return path.is_file() and (is_picture(path) or first_bytes(path).startswith(PICTURE_STARTS))
    except (DataError, OSError):  # named when it is read as a data file
        return False


def _data_file(path: Path, look: Preparation) -> Input:
    try:
        return Input(path, _images_in(path, look), False)
    except DataError as error:
        return Input(path, None, False, str(error).removeprefix(str(path)).lstrip(": "))
    except OSError as error:
        return Input(path, None, False, f"{error.strerror}.")


def _images_in(path: Path, look: Preparation) -> Pixels:
    parts = array_parts(path, look.shape[0] * look.shape[1])
    if not parts:
        raise DataError("the folder holds no pictures or data files.")
    data = upright(read_test_part(parts))
    images = same_polarity(data, look).images
    if (len(images), images[0].size) == look.shape:  # the rows of one image
        images = images.reshape(1, *look.shape)
    return with_shape(images, look.shape)
