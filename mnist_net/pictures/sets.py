"""Many pictures of one character or thing each, as a set of images to train on or to score."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from ..functions import Floats
from ..training.cores import CORES
from .decode import Image, Source, open_grey  # type: ignore[attr-defined]
from .filters import quantile, resized
from .ink import find_digit
from .preparation import LEAST_SIDE, Pixels, Preparation, border, looks_written
from .prepare import DRAFT_SIDE, prepare

MOST_THREADS = 8  # each holds a whole picture in memory
SAMPLE = 40
SMOOTH_PAPER = 6  # shades between neighbouring pixels on the rim of a thumbnail
USUAL_SHAPE = (28, 28)
LARGEST_KEPT_SIDE = {True: 32, False: 128}  # for handwriting, and for other pictures

Judge = Callable[[Pixels], Floats]  # `Classifier.confidences`


def prepare_set(
    sources: Sequence[Source], preparation: Preparation, judge: Judge | None = None
) -> Iterator[Pixels | DataError]:
    """Each picture's image, or the reason that it has none, in order."""
    with ThreadPoolExecutor(min(CORES, MOST_THREADS)) as threads:
        yield from threads.map(partial(_attempt, preparation=preparation), sources)


def _attempt(source: Source, preparation: Preparation) -> Pixels | DataError:
    try:
        return prepare(source, preparation)
    except DataError as error:
        return DataError(str(error))  # without the traceback, which would keep the picture alive


def choose_preparation(
    sources: Sequence[Source], labels: NDArray[np.intp], handwriting: bool | None
) -> Preparation:
    """How to prepare a new training set, judged from a sample of its pictures."""
    sample = []
    for path in sources[:: 1 + len(sources) // SAMPLE]:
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
