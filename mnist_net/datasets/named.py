"""Loading MNIST, Fashion-MNIST or KMNIST by name.

Unpacking is the slowest part of a short run. So this module imports NumPy late, and does it while
other threads unpack.
"""

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import DataError, SettingsError
from ..files import PathLike
from .catalogue import CATALOGUE, DEFAULT_DATA_DIR, DEFAULT_DATASET, Archive, Entry

if TYPE_CHECKING:
    from .dataset import Dataset, OnProgress
    from .splits import Splits

PACKAGED_MNIST = Path(__file__).parent / "mnist"


def load_dataset(
    name: str = DEFAULT_DATASET,
    data_dir: PathLike | None = None,
    mirrors: Sequence[str] = (),
    on_progress: "OnProgress | None" = None,
) -> "Splits":
    """A named set, downloaded into `data_dir` if need be. Plain MNIST comes with the package."""
    entry = _entry(name)
    folder = _ready_folder(name, entry.train + entry.test, data_dir, mirrors, on_progress)
    train, test = _read(name, folder, entry.train, entry.test)
    from .splits import Splits

    return Splits.of(train, test, handwriting=entry.handwriting, name=name)


def load_test_set(
    name: str,
    data_dir: PathLike | None = None,
    mirrors: Sequence[str] = (),
    on_progress: "OnProgress | None" = None,
) -> "Dataset":
    archives = _entry(name).test
    return _read(name, _ready_folder(name, archives, data_dir, mirrors, on_progress), archives)[0]


def download_dataset(
    name: str,
    data_dir: PathLike | None = None,
    mirrors: Sequence[str] = (),
    on_progress: "OnProgress | None" = None,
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
    on_progress: "OnProgress | None",
) -> Path:
    if name == "mnist" and data_dir is None and not mirrors:
        return PACKAGED_MNIST
    from .cache import ensure_archives

    folder = Path(data_dir or DEFAULT_DATA_DIR) / name
    ensure_archives(archives, folder, mirrors or CATALOGUE[name].mirrors, on_progress)
    return folder


def _read(name: str, folder: Path, *pairs: Sequence[Archive]) -> "list[Dataset]":
    """These archives are known to the byte, so they need none of the IDX reader's checks."""
    with ThreadPoolExecutor(2) as threads:
        jobs = [[threads.submit(_unpack, folder / each.name) for each in pair] for pair in pairs]
        for needed_soon in ("numpy.ma", "numpy.random", "zipfile", f"{__package__}.splits"):
            import_module(needed_soon)
    import numpy as np

    from .dataset import Dataset

    return [
        Dataset(
            np.frombuffer(images.result(), np.uint8, offset=16).reshape(-1, 28, 28),
            np.frombuffer(labels.result(), np.uint8, offset=8).astype(np.intp),
            CATALOGUE[name].classes,
            name,
        )
        for images, labels in jobs
    ]


def _unpack(path: Path) -> bytes:
    packed = path.read_bytes()
    try:
        # gzip ends with the unpacked size, which lets zlib fill one buffer in one call.
        return zlib.decompress(packed, wbits=31, bufsize=int.from_bytes(packed[-4:], "little"))
    except zlib.error:
        raise DataError(f"{path} is damaged. Install mnist-net again.") from None
