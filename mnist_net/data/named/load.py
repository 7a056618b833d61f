"""Loading MNIST, Fashion-MNIST or KMNIST by name."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import SettingsError
from ...files import PathLike
from ...pictures.preparation import measure_preparation
from ..dataset import Dataset, OnProgress
from ..load import read_test_sets
from ..parts import Reader
from ..pixels import Pixels
from ..readers.idx import read_header
from ..seen import HoldOut
from ..splits import Splits, divided
from .archives import PACKAGED_MNIST, unpack
from .cache import ensure_archives
from .catalogue import CATALOGUE, DEFAULT_DATA_DIR, DEFAULT_DATASET, Archive, Entry


def load_dataset(
    name: str = DEFAULT_DATASET,
    data_dir: PathLike | None = None,
    mirrors: Sequence[str] = (),
    on_progress: OnProgress | None = None,
    *,
    handwriting: bool | None = None,
    test_path: PathLike | None = None,
) -> Splits:
    """A named set, downloaded into `data_dir` if need be. Plain MNIST comes with the package."""
    entry = _entry(name)
    folder = _ready_folder(name, entry.train + entry.test, data_dir, mirrors, on_progress)
    train, test = _read(name, folder, entry.train, entry.test)
    handwriting = entry.handwriting if handwriting is None else handwriting
    preparation = measure_preparation(train.images, handwriting)
    reader = Reader(preparation, train.classes, on_progress=on_progress)
    tests = [test] if test_path is None else read_test_sets(test_path, reader)
    return divided(train, tests, preparation, HoldOut())


def load_test_set(
    name: str,
    data_dir: PathLike | None = None,
    mirrors: Sequence[str] = (),
    on_progress: OnProgress | None = None,
) -> Dataset:
    archives = _entry(name).test
    return _read(name, _ready_folder(name, archives, data_dir, mirrors, on_progress), archives)[0]


def download_dataset(
    name: str,
    data_dir: PathLike | None = None,
    mirrors: Sequence[str] = (),
    on_progress: OnProgress | None = None,
) -> Path:
    """Fill the set's folder from the mirrors, and return it."""
    entry = _entry(name)
    archives = entry.train + entry.test
    return _ready_folder(name, archives, data_dir or DEFAULT_DATA_DIR, mirrors, on_progress)


def _entry(name: str) -> Entry:
    if name not in CATALOGUE:
        raise SettingsError(f"The named sets are {', '.join(CATALOGUE)}; {name!r} is not one.")
    return CATALOGUE[name]


def _ready_folder(
    name: str,
    archives: Sequence[Archive],
    data_dir: PathLike | None,
    mirrors: Sequence[str],
    on_progress: OnProgress | None,
) -> Path:
    if name == "mnist" and data_dir is None and not mirrors:
        return PACKAGED_MNIST
    folder = Path(data_dir or DEFAULT_DATA_DIR) / name
    ensure_archives(archives, folder, mirrors or CATALOGUE[name].mirrors, on_progress)
    return folder


def _read(name: str, folder: Path, *pairs: Sequence[Archive]) -> list[Dataset]:
    arrays = [_array(data) for data in unpack([folder / a.name for pair in pairs for a in pair])]
    return [
        Dataset(images, labels.astype(np.intp), CATALOGUE[name].classes, source=name, name=name)
        for images, labels in zip(arrays[::2], arrays[1::2], strict=True)
    ]


def _array(content: bytes) -> Pixels:
    """These archives are known to the byte, so the array can be a view of them."""
    stream = io.BytesIO(content)
    shape, dtype = read_header(stream)
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
