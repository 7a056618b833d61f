"""Training, validation and test images, and how a model later tells its own data apart.

An image is held out by a hash of its pixels, not by its position. So copies of an image fall on
the same side, and the share stays unseen after a file is sorted, converted or added to.
"""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError, SettingsError, about
from ..pictures.preparation import Preparation, measure_preparation
from .dataset import Dataset, with_shape
from .pixels import Pixels

HELD_OUT_SHARE = 0.1
FINGERPRINT_IMAGES = 64


@dataclass(frozen=True)
class HoldOut:
    """How the data was divided, as the model file records it."""

    seed: int = 0
    # For each class, the hash below which an image was held out. Empty if a test set was given.
    cutoffs: list[int] = field(default_factory=list)
    validation: int = 0


@dataclass(frozen=True, eq=False)
class Splits:
    """Everything that training needs to know about a data set."""

    train: Dataset
    test: Dataset
    preparation: Preparation
    split: HoldOut = field(default_factory=HoldOut)
    validation: Dataset | None = None

    @classmethod
    def of(
        cls,
        train: Dataset,
        test: Dataset | None = None,
        *,
        handwriting: bool | None = None,
        preparation: Preparation | None = None,
        seed: int = 0,
    ) -> "Splits":
        """Without `test`, a seeded share of each class is held out."""
        train.require_labels()
        if len(train.classes) < 2:
            raise DataError(
                f"{train.source}: every image has the label {train.classes[0]!r}. "
                "Training needs at least two classes."
            )
        split = HoldOut(seed)
        if test is None:
            hashes = image_hashes(train.images, seed)
            split = HoldOut(seed, _cutoffs(hashes, train))
            held_out = hashes < np.array(split.cutoffs)[train.labels]
            train, test = train.take(~held_out), train.take(held_out)
        preparation = preparation or measure_preparation(train.images, handwriting)
        return cls(train, _like(test, train, preparation), preparation, split)

    def with_test(self, test: Dataset) -> "Splits":
        """The same training images, with another test set."""
        return replace(self, test=_like(test, self.train, self.preparation))

    def with_validation(self, count: int, seed: int = 0) -> "Splits":
        """Move `count` random training images to a validation set."""
        if not 0 < count < len(self.train):
            raise SettingsError(
                f"validation must be from 1 to {len(self.train) - 1:,}, to leave images "
                f"to train on, not {count:,}."
            )
        chosen = np.random.default_rng([seed, 1]).permutation(len(self.train)) < count
        return replace(
            self,
            train=self.train.take(~chosen),
            validation=self.train.take(chosen),
            split=replace(self.split, validation=count),
        )

    def fingerprint(self) -> list[int]:
        """The hashes of a few training images, spread evenly through the set."""
        rows = np.linspace(0, len(self.train) - 1, FINGERPRINT_IMAGES).astype(np.intp)
        return sorted(set(image_hashes(self.train.images[rows], self.split.seed).tolist()))


def _like(test: Dataset, train: Dataset, preparation: Preparation) -> Dataset:
    with about(test.source):
        test = replace(test, images=with_shape(test.images, preparation.shape))
    return test.with_classes(train.classes)


def image_hashes(images: Pixels, seed: int) -> NDArray[np.int64]:
    """48 bits of SHA-256 for each image: few enough for JSON readers to keep exact."""
    salt = b"%d:" % seed
    digests = (hashlib.sha256(salt + image.tobytes()).digest()[:6] for image in images)
    return np.fromiter((int.from_bytes(d, "big") for d in digests), np.int64, len(images))


def _cutoffs(hashes: NDArray[np.int64], data: Dataset) -> list[int]:
    ends = np.cumsum(np.bincount(data.labels))[:-1]
    cutoffs = []
    for own in np.split(hashes[np.argsort(data.labels)], ends):
        distinct = np.unique(own)
        held_out = max(1, round(len(distinct) * HELD_OUT_SHARE))
        cutoffs.append(int(distinct[held_out]) if len(distinct) > 1 else 0)
    if not any(cutoffs):
        raise DataError(
            f"{data.source}: no class has two different images, so none can be held out "
            "for testing. Add images, or give --test-data."
        )
    return cutoffs
