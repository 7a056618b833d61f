"""A folder of pictures, with a subfolder for each class, as a Dataset."""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from ...errors import DataError, about
from ..dataset import Dataset, OnProgress, check_size
from ..folders import pictures_in
from ..labels import encode_labels
from ..preparation import LEAST_SIDE, Preparation, border, looks_written
from .decode import open_grey
from .filters import quantile, resized
from .ink import find_digit
from .many import prepare_many
from .prepare import DRAFT_SIDE

log = logging.getLogger(__name__)

SAMPLE = 40
SMOOTH_PAPER = 6  # shades between neighbouring pixels on the rim of a thumbnail
USUAL_SHAPE = (28, 28)
LARGEST_KEPT_SIDE = {True: 32, False: 128}  # for handwriting, and for other pictures


def read_picture_set(root: Path, look: Preparation, on_progress: OnProgress | None) -> Dataset:
    """One unusable picture stops the reading: leaving it out would flatter the figures."""
    paths = pictures_in(root)
    places = [path.relative_to(root).parts for path in paths]
    in_class = [place[0] for place in places if len(place) > 1]
    if in_class and len(in_class) < len(paths):
        log.warning("%s: pictures outside the class folders are not used.", root)
        paths = [path for path, place in zip(paths, places, strict=True) if len(place) > 1]
    with about(root):
        check_size((len(paths), *look.shape))
        labels, classes = encode_labels(np.array(in_class, object))

    images = np.empty((len(paths), *look.shape), np.uint8)
    faults = []
    for index, outcome in enumerate(prepare_many(paths, look)):
        if isinstance(outcome, DataError):
            faults.append(f"\n  {paths[index]}: {outcome}")
        else:
            images[index] = outcome
        if on_progress:
            on_progress("pictures", index + 1, len(paths))
    if faults:
        raise DataError(
            f"{root}: {len(faults):,} of {len(paths):,} pictures cannot be used. "
            f"Replace or remove them.{''.join(faults[:20])}"
        )
    return Dataset(images, labels, classes, str(root))


def choose_preparation(root: Path, handwriting: bool | None) -> Preparation:
    """How to prepare a new training set, judged from a sample of its pictures."""
    paths = pictures_in(root)
    sample = []
    for path in paths[:: 1 + len(paths) // SAMPLE]:
        with suppress(DataError):  # named when the set is read
            sample.append(open_grey(path, DRAFT_SIDE // 2)[0])
            sample[-1].thumbnail((DRAFT_SIDE, DRAFT_SIDE))
    if handwriting is None:
        votes = [_is_written(picture) for picture in sample]
        handwriting = sum(votes) > len(votes) / 2

    shapes = {(picture.height, picture.width) for picture in sample}
    shape = shapes.pop() if len(shapes) == 1 else USUAL_SHAPE
    if max(shape) > LARGEST_KEPT_SIDE[handwriting] or (handwriting and min(shape) < 2 * LEAST_SIDE):
        shape = USUAL_SHAPE
    return Preparation.like_mnist(shape) if handwriting else Preparation(shape, False, "any")


def _is_written(picture: Image.Image) -> bool:
    """Whether the picture is pen strokes, and little else but paper."""
    grey = np.asarray(picture, np.float32)
    away = np.abs(grey - quantile(border(grey), 0.5))
    if away.max() == 0:
        return False
    if quantile(border(away), 0.5) <= 0.01 * away.max():  # a drawing, a scan or a cut-out
        return looks_written(away / away.max())
    rim = border(resized(grey, *USUAL_SHAPE))
    found = find_digit(picture) if np.abs(np.diff(rim)).mean() < SMOOTH_PAPER else None
    return found is not None and looks_written(found.ink / found.ink.max())
