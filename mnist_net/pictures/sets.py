"""Many pictures of one character or thing each, as a set of images to train on or to score."""

import logging
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError, needs_extra
from ..training.cores import CORES, one_blas_thread
from ..training.inputs import as_inputs
from .preparation import LEAST_SIDE, Pixels, Preparation, border, looks_written

with needs_extra("pictures"):
    import cv2

    from .characters import Judge, Reader
    from .decode import Source, open_grey
    from .filters import quantile, resized, scaled
    from .framing import as_it_is, framed
    from .ink import find_ink
    from .proposals import single_marks
    from .reading import NO_DIGIT, read_picture

log = logging.getLogger(__name__)

Result = TypeVar("Result")

MOST_THREADS = 8  # each holds a whole picture in memory
SMALL_FILE = 20_000  # bytes
SAMPLE, PROBE_SAMPLE = 40, 300  # pictures
SAMPLE_SIDE = 600
SMOOTH_PAPER = 6  # shades between neighbouring pixels on the rim of a thumbnail
USUAL_SHAPE = (28, 28)
LARGEST_KEPT_SIDE = {True: 32, False: 128}  # for handwriting, and for other pictures
CLEAR_LEAD = 2.5  # standard errors


def on_threads(
    job: Callable[[Source], Result], sources: Iterable[Source]
) -> Iterator[Result | DataError]:
    """Each picture's result, or the reason that it has none, in order."""

    def attempt(source: Source) -> Result | DataError:
        try:
            return job(source)
        except DataError as error:
            return DataError(error.reason)  # its traceback would keep the picture alive

    count = min(CORES, MOST_THREADS)
    with one_blas_thread(), ThreadPoolExecutor(count) as threads:
        waiting: deque[Callable[[], Result | DataError]] = deque()
        for source in sources:
            # A small picture is mostly Python's work, which threads would only fight over.
            small = _file_size(source) < SMALL_FILE
            waiting.append(
                partial(attempt, source) if small else threads.submit(attempt, source).result
            )
            if len(waiting) > count:  # so few that Ctrl-C has little to wait for
                yield waiting.popleft()()
        yield from (result() for result in waiting)


def _file_size(source: Source) -> int:
    with suppress(OSError):
        return source.stat().st_size if isinstance(source, Path) else sys.getsizeof(source)
    return 0


def prepare_set(
    sources: Sequence[Source], preparation: Preparation, judge: Judge | None = None
) -> Iterator[Pixels | DataError]:
    """Each picture's image, or the reason that it has none, in order."""
    return on_threads(lambda source: prepare(open_grey(source)[0], preparation, judge), sources)


def prepare(grey: Pixels, preparation: Preparation, judge: Judge | None = None) -> Pixels:
    """The image of a picture's one character. With no judge, it is the first one proposed."""
    if judge:
        reading, _ = read_picture(grey, Reader(preparation, judge), one=True)
        images = (each.image for each in reading.characters)
    elif (image := as_it_is(grey, preparation)) is not None:
        return image
    else:
        images = (framed(mark.ink, preparation) for mark in single_marks(find_ink(grey)))
    if (image := next(images, None)) is None:
        raise DataError(NO_DIGIT)
    return image


def choose_preparation(
    sources: Sequence[Source], labels: NDArray[np.intp], handwriting: bool | None
) -> Preparation:
    """How to prepare a new training set, judged from a sample of its pictures."""
    sample = [grey for grey, _ in _sample(sources, SAMPLE)]
    shapes = {(grey.shape[0], grey.shape[1]) for grey in sample}
    shape = shapes.pop() if len(shapes) == 1 else USUAL_SHAPE
    whole = Preparation(
        USUAL_SHAPE if max(shape) > LARGEST_KEPT_SIDE[False] else shape, False, "any"
    )
    fits = 2 * LEAST_SIDE <= min(shape) <= max(shape) <= LARGEST_KEPT_SIDE[True]
    written = Preparation.like_mnist(shape if fits else USUAL_SHAPE)
    if handwriting is not None:
        return written if handwriting else whole
    if sum(map(_is_written, sample)) <= len(sample) / 2:
        return whole
    if len(labels) and _framing_hurts(sources, labels, written):
        log.warning(
            "The size or place of the marks tells these classes apart, so the pictures are used "
            "whole, and not resized and centred as handwriting is."
        )
        return whole
    return written


def _sample(sources: Sequence[Source], count: int) -> Iterator[tuple[Pixels, int]]:
    """Small copies of some pictures, and their rows. Bad ones are named when the set is read."""
    rows = np.random.default_rng(0).permutation(len(sources))[:count]
    opened = on_threads(lambda source: open_grey(source)[0], (sources[row] for row in rows))
    for row, grey in zip(rows, opened, strict=True):
        if not isinstance(grey, DataError):
            yield scaled(grey, min(1, SAMPLE_SIDE / max(grey.shape))), row


def _is_written(grey: Pixels) -> bool:
    """Whether the picture is pen strokes, and little else but paper."""
    away = np.abs(grey.astype(np.float32) - quantile(border(grey), 0.5))
    if away.max() == 0:
        return False
    if np.median(border(away)) <= 0.01 * away.max():  # a drawing, a scan or a cut-out
        return looks_written(away / away.max())
    rim = border(resized(grey, *USUAL_SHAPE)).astype(int)
    try:
        smooth = np.median(np.abs(np.diff(rim))) < SMOOTH_PAPER
        return bool(smooth) and any(
            looks_written(m.ink / 255) for m in single_marks(find_ink(grey))
        )
    except DataError:
        return False


def _framing_hurts(
    sources: Sequence[Source], labels: NDArray[np.intp], written: Preparation
) -> bool:
    """Whether a picture's nearest neighbour shares its class clearly more often when whole."""
    rows = []
    for grey, row in _sample(sources, PROBE_SAMPLE):
        image = np.zeros(written.shape, np.uint8)
        with suppress(DataError):
            image = prepare(grey, written)
        # Only the ink counts: classes that were photographed apart differ in their light too.
        ink = cv2.normalize(find_ink(grey).depth, grey.copy(), 255, 0, cv2.NORM_INF)
        rows.append((image, resized(ink, *written.shape), labels[row]))
    if not rows:
        return False
    *versions, classes = map(np.array, zip(*rows, strict=True))
    right = []
    for x in map(as_inputs, versions):
        distances = (x * x).sum(axis=1) - 2 * x @ x.T
        np.fill_diagonal(distances, np.inf)
        right.append(classes[distances.argmin(axis=1)] == classes)
    # McNemar's test: only the pictures on which the two differ are evidence.
    lost, won = (right[1] & ~right[0]).sum(), (right[0] & ~right[1]).sum()
    return bool(lost - won > CLEAR_LEAD * np.sqrt(lost + won))
