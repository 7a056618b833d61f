"""Whatever a user wants labelled, as images: pictures, folders, and CSV, IDX or NumPy files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..data.dataset import OnProgress
from ..data.load import load_unlabelled
from ..data.pixels import Pixels
from ..data.readers.folders import is_picture, pictures_in
from ..data.readers.streams import first_bytes
from ..errors import DataError
from ..pictures.preparation import Preparation

PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*")


class Input(NamedTuple):
    path: Path
    images: Pixels | None  # (n, height, width)
    is_picture: bool
    error: str = ""


def read_inputs(
    paths: Sequence[Path], preparation: Preparation, on_progress: OnProgress | None = None
) -> list[Input]:
    """One Input for each file, in order. A file that cannot be used carries its error."""
    files = [file for path in paths for file in _expanded(path)]
    pictures = list(dict.fromkeys(filter(_holds_a_picture, files)))
    found: dict[Path, Input] = {}
    if pictures:
        from ..pictures.sets import prepare_set

        for path, outcome in zip(pictures, prepare_set(pictures, preparation), strict=True):
            if isinstance(outcome, DataError):
                found[path] = Input(path, None, True, str(outcome))
            else:
                found[path] = Input(path, outcome[None], True)
            if on_progress and len(pictures) > 1:
                on_progress("pictures", len(found), len(pictures))
    return [found.get(path) or _data_file(path, preparation) for path in files]


def _expanded(path: Path) -> list[Path]:
    """A folder stands for the pictures in it, if it has any."""
    pictures = pictures_in(path) if path.is_dir() else []
    return pictures or [path]


def _holds_a_picture(path: Path) -> bool:
    try:
        return path.is_file() and (is_picture(path) or first_bytes(path).startswith(PICTURE_STARTS))
    except (DataError, OSError):  # named when it is read as a data file
        return False


def _data_file(path: Path, preparation: Preparation) -> Input:
    try:
        return Input(path, load_unlabelled(path, preparation).images, False)
    except DataError as error:
        return Input(path, None, False, error.reason)
    except OSError as error:
        return Input(path, None, False, f"{error.strerror}.")
