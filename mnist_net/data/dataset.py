"""The one type that every reader produces, and its limits."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import DataError
from .labels import encode_labels, listed, sorted_classes
from .pixels import Pixels, as_images, without_channels

MAX_IMAGES = 2_000_000
MAX_IMAGE_PIXELS = 256 * 256
MAX_TOTAL_PIXELS = 2_000_000_000
_LAST_AXIS = "If the last axis counts the images, as in MATLAB, use numpy.moveaxis(x, -1, 0)."

Hashes = NDArray[np.uint64]
OnProgress = Callable[[str, int, int], None]  # what, done, total
ShapeCheck = Callable[[Sequence[int]], None]  # refuses an array before memory is spent on it


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images with their labels. An unlabelled file gives no classes and no labels."""

    images: Pixels  # (n, height, width)
    labels: NDArray[np.intp]  # (n,) indices into `classes`
    classes: tuple[str, ...]
    source: str = "arrays"  # for messages only
    name: str | None = None  # of the set in the catalogue that these images belong to
    own_copy: bool = False  # of that set: the user's files, and not a download
    ids: tuple[str, ...] | None = None  # the file's own name for each image
    white: int = 255  # the value in the user's file that was stretched to 255
    file_hashes: Hashes | None = None  # for pictures: their identity, however they are prepared

    @classmethod
    def from_arrays(
        cls, images: ArrayLike, labels: ArrayLike | None = None, source: str = "arrays"
    ) -> "Dataset":
        """From images, flat or not, and labels that are numbers, words or one-hot rows."""
        check_size(np.shape(images))
        pixels = as_images(np.asarray(images))
        indices, classes = encode_labels(np.asarray([] if labels is None else labels))
        if labels is not None:
            check_counts(pixels.shape, len(indices))
        return cls(pixels, indices, classes, source)

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        size = "x".join(map(str, self.images.shape[1:]))
        classes = f"{len(self.classes):,} classes" if self.classes else "no labels"
        return f"<Dataset {self.source!r}: {len(self):,} images of {size}, {classes}>"

    @property
    def from_pictures(self) -> bool:
        """Whether the images were prepared from picture files."""
        return self.file_hashes is not None

    @cached_property
    def hashes(self) -> Hashes:
        """64 bits for each image: the sum of its 32-bit words, each times a random number."""
        rows = np.ascontiguousarray(self.images).reshape(len(self), -1)
        whole, rest = np.split(rows, [rows.shape[1] // 4 * 4], axis=1)
        count = whole.shape[1] // 4
        keys = np.frombuffer(hashlib.shake_128(b"mnist-net").digest(8 * (count + 3)), "<u8")
        hashes: Hashes = np.einsum("ij,j->i", whole.view("<u4"), keys[:count])
        hashes += rest @ keys[count : count + rest.shape[1]]
        return hashes

    def take(self, rows: NDArray[Any] | slice, images: Pixels | None = None) -> "Dataset":
        """Some of the rows. `images` are theirs, if the caller has already gathered them."""
        return replace(
            self,
            images=self.images[rows] if images is None else images,
            labels=self.labels[rows] if self.classes else self.labels,
            ids=self.ids and tuple(np.array(self.ids, object)[rows]),
            file_hashes=None if self.file_hashes is None else self.file_hashes[rows],
        )

    def with_classes(self, classes: Sequence[str]) -> "Dataset":
        """The same images, with their labels numbered by `classes`."""
        self.require_labels()
        if tuple(classes) == self.classes:
            return self
        number = {name: index for index, name in enumerate(classes)}
        present = [self.classes[i] for i in np.flatnonzero(np.bincount(self.labels))]
        if unknown := [name for name in present if name not in number]:
            fix = "Remove those images, or train on data that has them."
            if unknown == [str(len(classes))] and "0" in number and "0" not in present:
                fix = f"Probably {unknown[0]} stands for 0, or the labels count from 1. "
                fix += "Renumber them."
            reason = f"the model has no class {listed(unknown)}. It knows {listed(classes)}. {fix}"
            raise DataError(reason, self.source)
        table = np.array([number.get(name, -1) for name in self.classes], np.intp)
        return replace(self, labels=table[self.labels], classes=tuple(classes))

    def require_labels(self) -> None:
        if not self.classes:
            raise no_labels(self.source)


def no_labels(source: str) -> DataError:
    fix = "Give their file with --labels, or let mnist-predict label the images."
    return DataError(f"this has no labels. {fix}", source)


def joined(sets: Sequence[Dataset]) -> Dataset:
    """Sets of one image shape, end to end."""
    if len(sets) == 1:
        return sets[0]
    check_size((sum(map(len, sets)), *sets[0].images.shape[1:]))
    classes = sets[0].classes
    if any(each.classes != classes for each in sets):
        classes = sorted_classes(name for each in sets for name in each.classes)
        sets = [each.with_classes(classes) for each in sets]
    ids = [each.ids for each in sets if each.ids]
    files = (each.hashes if each.file_hashes is None else each.file_hashes for each in sets)
    return Dataset(
        np.concatenate([each.images for each in sets]),
        np.concatenate([each.labels for each in sets]),
        classes,
        " + ".join(each.source for each in sets),
        ids=tuple(name for own in ids for name in own) if len(ids) == len(sets) else None,
        white=min(each.white for each in sets),
        file_hashes=np.concatenate(list(files)) if any(s.from_pictures for s in sets) else None,
    )


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array of images that is empty or past the limits, before it is read."""
    if len(shape) < 2 or min(shape) <= 0:
        raise DataError(f"there are no images in an array of shape {tuple(shape)}.")
    count, pixels = shape[0], math.prod(without_channels(shape)[1:])
    if count > MAX_IMAGES:
        raise DataError(f"{count:,} images are past the limit of {MAX_IMAGES:,}. Use fewer.")
    if pixels > MAX_IMAGE_PIXELS:
        limit = f"images of {pixels:,} pixels are past the limit of {MAX_IMAGE_PIXELS:,}."
        raise DataError(f"{limit} {_LAST_AXIS if 1 < count == shape[1] else 'Shrink them.'}")
    if count * pixels > MAX_TOTAL_PIXELS:
        raise DataError(
            f"{count * pixels:,} pixels in all are past the limit of {MAX_TOTAL_PIXELS:,}. "
            "Use fewer or smaller images."
        )


def check_counts(shape: Sequence[int], labels: int, labels_file: Path | None = None) -> None:
    """Refuse images of this shape unless there is a label for each."""
    if shape[0] != labels:
        last = len(shape) > 1 and labels in (shape[-1], math.prod(shape[1:]))
        where = f" in {labels_file}" if labels_file else ""
        fix = _LAST_AXIS if last else "Use ones that belong together."
        raise DataError(f"there are {shape[0]:,} images but {labels:,} labels{where}. {fix}")


def check_labels(shape: Sequence[int]) -> None:
    if len(shape) not in (1, 2) or 0 in shape:
        raise DataError(f"an array of shape {tuple(shape)} does not hold labels.")
    if shape[0] > MAX_IMAGES or math.prod(shape) > 64 * MAX_IMAGES:
        raise DataError(f"{shape[0]:,} labels are past the limit of {MAX_IMAGES:,}. Use fewer.")
