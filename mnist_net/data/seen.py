"""Which images a model was trained on, and which were held out from it.

Both go by an image's pixels, not its position. So copies of an image fall on the same side, and
the held-out share stays unseen after a file is sorted, converted or added to.
"""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset, Hashes
from .pixels import Pixels

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class HoldOut:
    """How the data was divided, as the model file records it."""

    seed: int = 0
    # For each class, the lot below which an image was held out. Empty if a test set was given.
    cutoffs: list[int] = field(default_factory=list)
    validation: int = 0
    test_beside: bool = False  # the test files were found beside the one file that was given

    def share(self, labels: NDArray[np.intp], lots: NDArray[np.int64]) -> Mask:
        return lots < (np.array(self.cutoffs)[labels] if self.cutoffs else 0)


@dataclass(frozen=True, eq=False)
class Seen:
    """A hash of each training image. Format 1 kept only a sample of them, the fingerprint."""

    hashes: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    latest: int = 0  # how many of the first hashes are from the last training run
    fingerprint: list[int] = field(default_factory=list)
    fingerprint_split: HoldOut = field(default_factory=HoldOut)

    def adding(self, data: Dataset) -> "Seen":
        own = np.concatenate([data.hashes, *([data.file_hashes] * data.from_pictures)])
        earlier = self.hashes[~_among(self.hashes, own)] if len(self.hashes) else self.hashes
        return replace(self, hashes=np.concatenate([own, earlier]), latest=len(own))

    def find(self, data: Dataset) -> tuple[Mask, bool]:
        """Which images were trained on, and whether they are most of the last run's."""
        keys = [data.hashes] if data.file_hashes is None else [data.hashes, data.file_hashes]
        seen, most = np.any([_among(each, self.hashes) for each in keys], axis=0), False
        if seen.any() and self.latest:
            most = bool(_among(self.hashes[: self.latest], np.concatenate(keys)).mean() >= 0.5)
        if self.fingerprint:
            lots = draw_lots(data.images, self.fingerprint_split.seed)
            found = np.isin(self.fingerprint, lots)
            if found.mean() >= 0.5:
                seen |= ~self.fingerprint_split.share(data.labels, lots)
                most |= not self.latest
            elif found.sum() > 1:  # one may be a blank
                seen |= np.isin(lots, self.fingerprint)
        return seen, most


def draw_lots(images: Pixels, seed: int) -> NDArray[np.int64]:
    """A random number for each image, the same for its copies: 48 bits, which JSON keeps exact."""
    salt = b"%d:" % seed
    digests = (hashlib.sha256(salt + image.tobytes()).digest()[:6] for image in images)
    return np.fromiter((int.from_bytes(d, "big") for d in digests), np.int64, len(images))


def _among(values: Hashes, others: Hashes) -> Mask:
    """Like `np.isin`, and several times as quick."""
    if not len(others):
        return np.zeros(len(values), bool)
    others = np.sort(others)
    return np.asarray(others.take(others.searchsorted(values), mode="clip") == values)
