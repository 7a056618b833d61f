"""A folder of pictures, with a subfolder for each class, as a Dataset."""

import logging
from pathlib import Path

import numpy as np

from ...errors import DataError, about
from ...pictures.preparation import Preparation
from ...pictures.sets import prepare_set
from ..dataset import Dataset, OnProgress, check_size
from ..labels import encode_labels
from .folders import pictures_in

log = logging.getLogger(__name__)


def read_picture_set(
    root: Path, preparation: Preparation, on_progress: OnProgress | None
) -> Dataset:
    """One unusable picture stops the reading: leaving it out would flatter the figures."""
    paths = pictures_in(root)
    places = [path.relative_to(root).parts for path in paths]
    in_class = [place[0] for place in places if len(place) > 1]
    if in_class and len(in_class) < len(paths):
        log.warning("%s: pictures outside the class folders are not used.", root)
        paths = [path for path, place in zip(paths, places, strict=True) if len(place) > 1]
    with about(root):
        check_size((len(paths), *preparation.shape))
        labels, classes = encode_labels(np.array(in_class, object))

    images = np.empty((len(paths), *preparation.shape), np.uint8)
    faults = []
    for index, outcome in enumerate(prepare_set(paths, preparation)):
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
