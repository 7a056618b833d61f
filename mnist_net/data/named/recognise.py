"""Knowing a named set by its contents, whatever files it came in."""

import hashlib
from dataclasses import replace

from ..dataset import Dataset
from .catalogue import CATALOGUE

SHAPES = ((60_000, 28, 28), (10_000, 28, 28))
NUMBERS = tuple("0123456789")


def recognised(data: Dataset, to_train: bool = False) -> Dataset:
    """`data` with a named set's name and classes, if it is exactly its training or test part."""
    if data.images.shape in SHAPES[: 1 if to_train else 2] and data.classes == NUMBERS:
        found = digest(data)
        for name, entry in CATALOGUE.items():
            if found in entry.digests:
                named = replace(data, classes=entry.classes, source=entry.title, name=name)
                return replace(named, own_copy=True)
    return data


def digest(data: Dataset) -> str:
    content = data.hashes.astype("<u8").tobytes() + data.labels.astype("u1").tobytes()
    return hashlib.sha256(content).hexdigest()[:16]
