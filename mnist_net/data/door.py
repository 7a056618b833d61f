"""The one way in to a model: images take its shape, range and background, and stand upright.

Each change is logged. Labels take the model's class order.
"""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..errors import DataError, about
from ..functions import Floats
from ..pictures.preparation import Preparation
from .dataset import Dataset
from .pixels import LEAST_PIXELS, Pixels
from .seen import HoldOut, Seen

log = logging.getLogger(__name__)

SHADES = np.arange(256.0)
SAMPLE = 128  # images that a judgement rests on
FAINT = 0.6  # images that peak below this share of the training images' peak are on another scale
SAME_PAPER, CLEAN_PAPER = 64, 8  # shades
PAPER_SHARE = 0.9  # of each class, for a set to have one background
LEAST_TO_TURN = 16  # images
TURN_CERTAINTY = 5  # standard errors


@dataclass(frozen=True)
class Levels:
    """The shades of a model's training images. The defaults leave all images as they are."""

    white: int = 255  # the value in the training file that was stretched to 255
    peak: int = 0  # the typical brightest pixel, in the class where it is least
    paper: int | None = None  # the background, if all classes have the same
    clean: bool = False  # and it is pure black, or pure white, in every image

    @classmethod
    def of(cls, data: Dataset) -> "Levels":
        """Where brightness or background tells classes apart, the door must not even it out."""
        if data.images[0].size < LEAST_PIXELS:
            return cls(data.white)
        one_each = np.full(len(data.classes), 0)
        one_each[data.labels] = np.arange(len(data))
        sample = data.take(np.r_[one_each, 0 : len(data) : 1 + len(data) // (8 * SAMPLE)])
        counts = np.maximum(np.bincount(sample.labels), 1)
        peaks = np.bincount(sample.labels, sample.images.max(axis=(1, 2))) / counts
        shades = np.median(sample.images[:, [0, 0, -1, -1], [0, -1, 0, -1]], axis=1)
        paper = _paper(sample.images)
        unlike = np.bincount(sample.labels, np.abs(shades - paper) >= SAME_PAPER) / counts
        clean = paper in (0, 255) and np.abs(shades - paper).max() <= CLEAN_PAPER
        return cls(
            white=data.white,
            peak=int(peaks.min(where=peaks > 0, initial=peaks.max())),
            paper=paper if unlike.max() <= 1 - PAPER_SHARE else None,
            clean=bool(clean),
        )

    def match(self, images: Pixels, source: str, white: int = 255) -> tuple[Pixels, int]:
        """Images on these levels, and their new `white`."""
        top = white if white < 255 else int(images.max())  # as the user's file had it
        if top <= self.white < 255:
            wanted = self.white
        else:
            wanted = top if 0 < top < FAINT * self.peak else 255
        if wanted != white:
            images = _reshaded(images, SHADES * (white / wanted))
            if wanted != self.white:
                log.warning("%s: pixels from 0 to %d were stretched to 0-255.", source, wanted)
        if self.paper is None:
            return images, wanted
        paper = _paper(images)
        if abs(paper - self.paper) > 127:
            background = "light" if self.paper > 127 else "dark"
            log.warning("%s: inverted, as the model reads a %s background.", source, background)
            images, paper = 255 - images, 255 - paper
        if self.clean and abs(paper - self.paper) > CLEAN_PAPER:
            log.warning("%s: the grey background was cleared, as the model saw none.", source)
            ink = int(images.min() if self.paper else images.max())
            gain = 255 / max(abs(ink - paper), SAME_PAPER)  # a blank's grain must not become ink
            images = _reshaded(images, self.paper + (SHADES - paper) * gain)
        return images, wanted


class Model(Protocol):
    """What reading data for a `Classifier` needs of it."""

    @property
    def classes(self) -> tuple[str, ...]: ...
    @property
    def preparation(self) -> Preparation: ...
    @property
    def levels(self) -> Levels: ...
    @property
    def seen(self) -> Seen: ...
    @property
    def split(self) -> HoldOut: ...
    @property
    def rejects(self) -> bool: ...
    def confidences(self, images: Pixels) -> Floats: ...
    def conform(self, data: Dataset) -> Dataset: ...


def stretched(data: Dataset, in_place: bool = False) -> Dataset:
    """Training images on a short scale, such as 0 to 16, with its top made 255."""
    peaks = data.images[:: 1 + len(data) // SAMPLE].max(axis=(1, 2))
    top = int(peaks.max())
    short = 0 < top < 128 and np.mean(peaks == top) > 0.5  # dim images do not share one peak
    short &= data.images[0].size >= LEAST_PIXELS and not data.from_pictures
    if not short or data.images.max() > top:
        return data
    log.warning("%s: pixels from 0 to %d were stretched to 0-255.", data.source, top)
    return replace(data, images=_reshaded(data.images, SHADES * (255 / top), in_place), white=top)


def admitted(data: Dataset, shape: tuple[int, int], levels: Levels) -> Dataset:
    """`data` in this shape and on these levels. Prepared pictures already are."""
    with about(data.source):
        images, white = with_shape(data.images, shape), data.white
    if not data.from_pictures:
        images, white = levels.match(images, data.source, white)
    return data if images is data.images else replace(data, images=images, white=white)


def with_shape(images: Pixels, shape: tuple[int, int]) -> Pixels:
    """`images` as (n, *shape). Flat rows of the right length fit any shape."""
    found = images.shape[1:]
    if found == shape:
        return images
    if math.prod(found) != math.prod(shape) or 1 not in (found[0], shape[0]):
        raise wrong_size(found, shape)
    return images.reshape(len(images), *shape)


def wrong_size(found: tuple[int, ...], shape: tuple[int, int]) -> DataError:
    fix = "Train a model on images of this size, or save them as pictures, which are resized."
    return DataError(
        f"the images are {found[0]}x{found[1]}, but the model reads {shape[0]}x{shape[1]}. "
        + ("They look transposed: swap their axes." if found == shape[::-1] else fix)
    )


def upright(data: Dataset, outputs: Callable[[Pixels], Floats]) -> Dataset:
    """Transpose the images if that, beyond chance, halves a model's doubt about a sample."""
    if len(data) < LEAST_TO_TURN or data.from_pictures or len(set(data.images.shape[1:])) > 1:
        return data
    sample = data.take(np.linspace(0, len(data) - 1, min(len(data), SAMPLE), dtype=np.intp))

    def doubt(y: Floats) -> Floats:
        right = sample.labels if data.classes else y.argmax(axis=1)
        return np.asarray(1 - y[np.arange(len(y)), right])

    before = doubt(outputs(sample.images))
    if before.mean() < 0.15:
        return data
    y = outputs(sample.images.swapaxes(1, 2))
    gain = before - doubt(y)
    chance = TURN_CERTAINTY * gain.std() / math.sqrt(len(gain))
    # Without labels, one class proves nothing: dashes would turn into confident ones.
    varied = data.classes or len(set(y.argmax(axis=1))) > min(y.shape[1], 10) / 2
    if not (varied and gain.mean() > max(before.mean() / 2, chance)):
        return data
    log.warning("%s: the images look transposed, so they were turned upright.", data.source)
    return replace(data, images=np.ascontiguousarray(data.images.swapaxes(1, 2)))


def in_class_order(data: Dataset, classes: tuple[str, ...], name: str | None) -> Dataset:
    """Labels numbered by `classes`, which are those of the named set `name` if there is one.

    A named set has words for the classes that a user's copy of it numbers.
    """
    numbers = [str(number) for number in range(len(classes if name else data.classes))]
    if name and not data.name:
        words = dict(zip(numbers, classes, strict=True))
        data = replace(data, classes=tuple(words.get(each, each) for each in data.classes))
    elif data.name and not name and not set(data.classes) & set(classes):
        data = replace(data, classes=tuple(numbers))
    return data.with_classes(classes)


def _paper(images: Pixels) -> int:
    """The median of a sample's corners. Lists are quicker than NumPy for a single image."""
    sample = images[:: 1 + len(images) // SAMPLE, :: images.shape[1] - 1 or 1]
    shades: list[int] = sorted(sample[..., :: images.shape[2] - 1 or 1].ravel().tolist())
    return (shades[len(shades) // 2] + shades[(len(shades) - 1) // 2]) // 2


def _reshaded(images: Pixels, shades: Floats, in_place: bool = False) -> Pixels:
    """Each pixel's value, looked up in `shades`."""
    table = np.rint(shades).clip(0, 255).astype(np.uint8)
    out = images if in_place else np.empty_like(images)
    for start in range(0, len(images), SAMPLE):  # indexing makes eight bytes of each pixel
        out[start : start + SAMPLE] = table.take(images[start : start + SAMPLE])
    return out
