"""The one type that every reader produces, and its limits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import DataError
from .labels import encode_labels
from .pixels import Pixels, as_images

MAX_IMAGES = 2_000_000
MAX_IMAGE_PIXELS = 256 * 256
MAX_TOTAL_PIXELS = 2_000_000_000

OnProgress = Callable[[str, int, int], None]  # what, done, total


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images with their labels. An unlabelled file gives no classes and no labels."""

    images: Pixels  # (n, height, width)
    labels: NDArray[np.intp]  # (n,) indices into `classes`
    classes: tuple[str, ...]
    source: str = "arrays"  # for messages only
    name: str | None = None  # of the set in the catalogue that these images belong to
    ids: tuple[str, ...] | None = None  # the file's own name for each image

    @classmethod
    def from_arrays(
        cls, images: ArrayLike, labels: ArrayLike | None = None, source: str = "arrays"
    ) -> "Dataset":
        """From images in 0-255 or 0-1, flat or not, and labels that are numbers or words."""
        check_size(np.shape(images))
        pixels = as_images(np.asarray(images))
        indices, classes = encode_labels(np.asarray([] if labels is None else labels))
        if labels is not None and len(indices) != len(pixels):
            raise DataError(f"there are {len(pixels):,} images but {len(indices):,} labels.")
        return cls(pixels, indices, classes, source)

    def __len__(self) -> int:
        return len(self.images)

    def take(self, rows: NDArray[Any] | slice) -> "Dataset":
        return replace(self, images=self.images[rows], labels=self.labels[rows])

    def with_classes(self, classes: Sequence[str]) -> "Dataset":
        """The same images, with their labels numbered by `classes`."""
        self.require_labels()
        number = {name: index for index, name in enumerate(classes)}
        present = (self.classes[i] for i in np.flatnonzero(np.bincount(self.labels)))
        if unknown := [name for name in present if name not in number]:
            raise DataError(
                f"{self.source}: the model has no class {_listed(unknown)}. It knows "
                f"{_listed(classes)}. Remove those images, or train on data that has them."
            )
        table = np.array([number.get(name, -1) for name in self.classes], np.intp)
        return replace(self, labels=table[self.labels], classes=tuple(classes))

    def require_labels(self) -> None:
        if not self.classes:
            raise DataError(f"{self.source} has no labels. mnist-predict can label its images.")


def with_shape(images: Pixels, shape: tuple[int, int]) -> Pixels:
    """`images` as (n, *shape). Flat rows of the right length fit any shape."""
    found = images.shape[1:]
    if found != shape and not (math.prod(found) == math.prod(shape) and _flat(found, shape)):
        raise DataError(
            f"the images are {found[0]}x{found[1]}, but the model reads {shape[0]}x{shape[1]}. "
            "Train a model on images of this size, or save them as pictures, which are resized."
        )
    return images.reshape(len(images), *shape)


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array of images that is empty or past the limits, before it is read."""
    if len(shape) < 2 or min(shape) <= 0:
        raise DataError(f"there are no images in an array of shape {tuple(shape)}.")
    count, pixels = shape[0], math.prod(shape[1:])
    if count > MAX_IMAGES:
        raise DataError(f"{count:,} images are past the limit of {MAX_IMAGES:,}. Use fewer.")
    if pixels > MAX_IMAGE_PIXELS:
        raise DataError(
            f"images of {pixels:,} pixels are past the limit of {MAX_IMAGE_PIXELS:,}. Shrink them."
        )
    if count * pixels > MAX_TOTAL_PIXELS:
        raise DataError(
            f"{count * pixels:,} pixels in all are past the limit of {MAX_TOTAL_PIXELS:,}. "
            "Use fewer or smaller images."
        )


def _flat(*shapes: tuple[int, ...]) -> bool:
    return any(shape[0] == 1 for shape in shapes)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
