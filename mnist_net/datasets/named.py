"""Loading MNIST, Fashion-MNIST or KMNIST by name."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..errors import SettingsError
from ..files import PathLike
from .cache import ensure_archives
from .catalogue import CATALOGUE, DEFAULT_DATA_DIR, DEFAULT_DATASET, Archive, Entry
from .dataset import Dataset, OnProgress
from .idx import read_idx_pair
from .splits import Splits

PACKAGED_MNIST = Path(__file__).parent / "mnist"


def load_dataset(
    name: str = DEFAULT_DATASET,
    data_dir: PathLike | None = None,
    mirrors: Sequence[str] = (),
    on_progress: OnProgress | None = None,
) -> Splits:
    """A named set, downloaded into `data_dir` if need be. Plain MNIST comes with the package."""
    entry = _entry(name)
    folder = _ready_folder(name, entry.train + entry.test, data_dir, mirrors, on_progress)
    with ThreadPoolExecutor(1) as thread:  # zlib lets the two unpack side by side
        test = thread.submit(_read, name, folder, entry.test)
        train = _read(name, folder, entry.train)
    return Splits.of(train, test.result(), handwriting=entry.handwriting, name=name)


def load_test_set(
    name: str,
    data_dir: PathLike | None = None,
    mirrors: Sequence[str] = (),
    on_progress: OnProgress | None = None,
) -> Dataset:
    archives = _entry(name).test
    return _read(name, _ready_folder(name, archives, data_dir, mirrors, on_progress), archives)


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


def _read(name: str, folder: Path, archives: Sequence[Archive]) -> Dataset:
    data = read_idx_pair(*(folder / archive.name for archive in archives))
    names = CATALOGUE[name].classes
    return replace(data, classes=tuple(names[int(number)] for number in data.classes), source=name)
