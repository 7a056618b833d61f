"""Reading one part of a set: its images and its labels separately, then paired as a Dataset."""

import hashlib
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError, about
from ..functions import Floats
from ..pictures.preparation import Preparation
from .dataset import Dataset, OnProgress, check_counts, check_labels, check_size
from .labels import MISSING_SIGNS, MISSING_WORDS, class_name, encode_labels
from .pairing import Part
from .pixels import Pixels, as_images
from .readers import Contents
from .readers.csv.lists import lists_pictures, read_label_list, read_picture_list
from .readers.csv.rows import read_csv
from .readers.folders import read_class_folders
from .readers.idx import read_idx, read_idx_labels
from .readers.npz import read_npy, read_npz, read_npz_labels
from .readers.streams import format_of

log = logging.getLogger(__name__)

LISTED_FAULTS = 20

Judge = Callable[[Pixels], Floats]  # `Classifier.confidences`


class Paired(NamedTuple):
    """A Dataset, but its pictures are not yet prepared."""

    images: Pixels | list[Path | bytes]
    labels: NDArray[np.intp]
    classes: tuple[str, ...]
    source: str
    ids: tuple[str, ...] | None


@dataclass(frozen=True)
class Reader:
    """What is known of the model that the data is for."""

    preparation: Preparation | None = None
    classes: tuple[str, ...] = ()
    judge: Judge | None = None
    on_progress: OnProgress | None = None
    wants_labels: bool = True

    def paired(self, part: Part) -> Paired:
        with about(source := part.path):
            found = own = self._images(part)
        if not self.wants_labels:
            found = Contents([])
        elif part.labels and part.path.is_dir():
            source = part.labels
        elif part.labels and (part.labels_given or own.labels is None):
            with about(source := part.labels):
                found = _in_order(self._labels(source, part.section, len(own.images)), own.ids)
        labels, known = np.empty(0) if found.labels is None else found.labels, set(self.classes)
        if source.is_dir():  # nobody names a folder for a missing label
            known.update(map(class_name, set(labels)))
        blank = (MISSING_WORDS | MISSING_SIGNS) - known
        if labels.ndim == 1 and all(str(label) in blank for label in labels):
            labels = np.empty(0)  # a column left for the answers
        with about(source):
            indices, classes = encode_labels(labels, known, found.lines)
        if classes:
            shape = (len(own.images),) if isinstance(own.images, list) else own.images.shape
            with about(part.path):
                check_counts(shape, len(indices), None if source == part.path else source)
        return Paired(own.images, indices, classes, str(part.path), own.ids)

    def dataset(self, paired: Paired) -> Dataset:
        """One unusable picture stops the reading: leaving it out would flatter the figures."""
        sources, labels, classes, source, ids = paired
        if not isinstance(sources, list):
            return Dataset(sources, labels, classes, source, ids=ids)
        from ..pictures.sets import prepare_set  # needs the pictures extra

        assert self.preparation
        with about(source):
            check_size(shape := (len(sources), *self.preparation.shape))
        images, hashes, faults = np.empty(shape, np.uint8), np.empty(len(sources), np.uint64), []
        for row, outcome in enumerate(prepare_set(sources, self.preparation, self.judge)):
            file = sources[row]
            if isinstance(outcome, DataError):
                name = file if isinstance(file, Path) else f"row {row + 1}"
                faults.append(f"\n  {name}: {outcome}")
            else:
                digest = hashlib.sha256(file.read_bytes() if isinstance(file, Path) else file)
                images[row], hashes[row] = outcome, int.from_bytes(digest.digest()[:8], "big")
            if self.on_progress:
                self.on_progress("pictures", row + 1, len(sources))
        if faults:
            raise DataError(
                f"{len(faults):,} of {len(sources):,} pictures cannot be used. "
                f"Replace or remove them.{''.join(faults[:LISTED_FAULTS])}",
                source,
            )
        return Dataset(images, labels, classes, source, ids=ids, file_hashes=hashes)

    def _images(self, part: Part) -> Contents:
        path = part.path
        if path.is_dir() and part.labels:
            with about(part.labels):
                format_of(part.labels)
                return read_picture_list(part.labels, path)
        if path.is_dir():
            return read_class_folders(path)
        kind = format_of(path)
        if kind == "npz":
            return read_npz(path, part.section)
        if kind == "npy":
            return Contents(as_images(np.atleast_2d(read_npy(path, _check_one_or_more))))
        if kind == "parquet":
            return self._parquet(path, only_labels=False)
        if kind == "idx":
            found = Contents(as_images(read_idx(path, partial(self._check_idx, part))))
        elif lists_pictures(path):
            return read_picture_list(path, path.parent)
        else:
            pixels = math.prod(self.preparation.shape) if self.preparation else None
            found = read_csv(path, pixels, part.labels is not None)
        emnist = path.name.lower().startswith(("emnist-", "emnist_"))
        if emnist and isinstance(found.images, np.ndarray) and found.images.shape[1:] == (28, 28):
            log.warning("%s: turned upright, as EMNIST stores its images transposed.", path.name)
            for block in np.array_split(found.images, 1 + len(found.images) // 1024):
                block[:] = block.swapaxes(1, 2).copy()
        return found

    def _check_idx(self, part: Part, shape: Sequence[int]) -> None:
        """Two IDX headers show a mismatch before the images are unpacked."""
        check_size(shape)
        if self.wants_labels and part.labels and format_of(part.labels) == "idx":
            check_counts(shape, len(read_idx_labels(part.labels)), part.labels)

    def _labels(self, path: Path, section: str, count: int) -> Contents:
        kind = format_of(path)
        if kind == "csv":
            return read_label_list(path, count)
        if kind == "parquet":
            return self._parquet(path, only_labels=True)
        if kind == "npz":
            labels = read_npz_labels(path, section)
        else:
            labels = read_idx_labels(path) if kind == "idx" else read_npy(path, check_labels)
        return Contents([], labels[0] if labels.shape == (1, count) else labels)

    def _parquet(self, path: Path, only_labels: bool) -> Contents:
        from .readers.parquet import read_parquet  # needs the parquet extra

        return read_parquet(path, self.classes, only_labels)


def _in_order(found: Contents, ids: Sequence[str] | None) -> Contents:
    """Where both files have ids, those pair the rows."""
    if not ids or not found.ids or found.labels is None:
        return found
    row_of = {name: row for row, name in enumerate(found.ids)}
    if absent := [name for name in ids if name not in row_of]:
        raise DataError(f"it has no label for the id {absent[0]!r}. Add one, or remove the image.")
    if len(row_of) < len(found.ids):  # repeated ids name no row
        return found
    rows = [row_of[name] for name in ids]
    return Contents([], found.labels[rows], lines=found.lines and [found.lines[r] for r in rows])


def _check_one_or_more(shape: Sequence[int]) -> None:
    check_size((1, *shape) if len(shape) == 1 else shape)
