"""Reading a user's own file or folder, whatever its format. It is never written to."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..errors import DataError, about
from ..files import PathLike
from ..pictures.preparation import Preparation, border, measure_preparation
from .dataset import Dataset, OnProgress, with_shape
from .readers.csv.rows import read_csv
from .readers.folders import (
    idx_parts,
    is_picture,
    labels_beside,
    picture_folders,
    picture_parts,
    pictures_in,
    table_parts,
)
from .readers.idx import is_idx, read_idx_pair
from .readers.npz import npz_parts, read_npy
from .readers.streams import first_bytes
from .splits import Splits

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Parts = dict[str, Callable[[], Dataset]]  # a reader for each of "train", "test" and "all"


def load_data(
    path: PathLike,
    test_path: PathLike | None = None,
    *,
    handwriting: bool | None = None,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> Splits:
    """Data to train on. If there is no test set, a seeded share is held out."""
    path = Path(path)
    preparation = None
    parts = array_parts(path)
    if not parts:
        from ..pictures.sets import choose_preparation

        roots = _picture_roots(path)
        paths = pictures_in(roots.get("train") or _first(roots))
        labels = np.unique([str(path.parent) for path in paths], return_inverse=True)[1]
        preparation = choose_preparation(paths, labels, handwriting)
        parts = _picture_readers(roots, preparation, on_progress)
    if parts.keys() == {"test"} and path.is_dir():
        raise DataError(f"{path} has test images but no training images. Add the training files.")

    train = upright((parts.get("train") or parts.get("all") or parts["test"])())
    preparation = preparation or measure_preparation(train.images, handwriting)
    test = None
    if test_path is not None:
        test = load_test_data(test_path, preparation, on_progress)
    elif "test" in parts and len(parts) > 1:
        test = upright(parts["test"]())
        if not test.classes and not is_idx_file(Path(test.source)):
            log.warning("%s has no test labels, so it is not used.", test.source)
            test = None
    return Splits.of(train, test, preparation=preparation, seed=seed)


def load_test_data(
    path: PathLike, preparation: Preparation, on_progress: OnProgress | None = None
) -> Dataset:
    """The test part of a file or folder, or all of it if it has no such part."""
    path = Path(path)
    parts = array_parts(path, preparation.shape[0] * preparation.shape[1])
    parts = parts or _picture_readers(_picture_roots(path), preparation, on_progress)
    data = read_test_part(parts)
    if not data.classes and "train" in parts and "test" in parts:  # as load_data held a share out
        data = parts["train"]() if not is_idx_file(Path(data.source)) else data
    return same_polarity(upright(data), preparation)


def load_unlabelled(path: Path, preparation: Preparation) -> Dataset:
    """The images of a data file or folder, to be labelled."""
    shape = preparation.shape
    parts = array_parts(path, shape[0] * shape[1])
    if not parts:
        raise DataError("the folder holds no pictures or data files.", path)
    data = same_polarity(upright(read_test_part(parts)), preparation)
    images = data.images
    if (len(images), images[0].size) == shape:  # the rows of one image
        images = images.reshape(1, *shape)
    return replace(data, images=with_shape(images, shape))


def read_test_part(parts: Parts) -> Dataset:
    """The test part, or else the first."""
    return (parts.get("test") or _first(parts))()


def array_parts(path: Path, model_pixels: int | None = None) -> Parts:
    """Readers for IDX, CSV and NumPy data. A folder with none of them gives none."""
    if path.is_dir():
        if pairs := idx_parts(path):
            return {part: partial(read_idx_pair, *pair) for part, pair in pairs.items()}
        if len(picture_folders(path)) > 1:
            return {}
        tables = {p: array_parts(file, model_pixels) for p, file in table_parts(path).items()}
        return tables.get("all") or {part: _first(inner) for part, inner in tables.items()}
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise DataError(f"this {problem}. Give a data file or folder.", path)
    with about(path):
        start = first_bytes(path)
    if is_idx(start):
        return {"all": partial(read_idx_pair, path, labels_beside(path))}
    if start.startswith(b"PK"):
        return npz_parts(path)
    if start.startswith(b"\x93NUMPY"):
        return {"all": partial(read_npy, path)}
    if is_picture(path):
        raise DataError(f"{path} is one picture. Give a folder with a subfolder for each class.")
    return {"all": partial(read_csv, path, model_pixels)}


def is_idx_file(path: Path) -> bool:
    return path.is_file() and is_idx(first_bytes(path))


def _picture_roots(folder: Path) -> dict[str, Path]:
    if roots := picture_parts(folder):
        return roots
    raise DataError(f"{folder} holds no IDX files, CSV or .npz files, or pictures.")


def _picture_readers(
    roots: dict[str, Path], preparation: Preparation, on_progress: OnProgress | None
) -> Parts:
    from .readers.picture_folder import read_picture_set  # needs Pillow

    return {p: partial(read_picture_set, r, preparation, on_progress) for p, r in roots.items()}


def upright(data: Dataset) -> Dataset:
    path = Path(data.source)
    emnist = path.name.lower().startswith(("emnist-", "emnist_")) and ".np" not in path.suffix
    if not (emnist and path.is_file() and data.images.shape[1:] == (28, 28)):
        return data
    log.warning("%s: EMNIST stores its images transposed, so they were turned upright.", path.name)
    return replace(data, images=np.ascontiguousarray(data.images.swapaxes(1, 2)))


def same_polarity(data: Dataset, preparation: Preparation) -> Dataset:
    """Invert handwriting whose paper is the opposite of what the model was trained on."""
    shade = np.median(border(data.images[:: 1 + len(data) // 200]))
    opposite = shade < 64 if preparation.background == "light" else shade > 191
    if not (preparation.handwriting and opposite):
        return data
    log.warning(
        "%s: inverted, as the model reads a %s background.", data.source, preparation.background
    )
    return replace(data, images=255 - data.images)


def _first(parts: dict[str, Item]) -> Item:
    return next(iter(parts.values()))
