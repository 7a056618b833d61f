"""Images made of real digits: mostly what a reader meets when it cuts a number wrongly."""

import numpy as np
from numpy.typing import NDArray

from ...functions import Floats
from ..inputs import as_inputs
from .pen import BOX, SIDE

INKED = 0.2
PAIR_WIDTHS, NARROWED = (0.55, 1.0), (0.55, 0.8)  # ranges of the factor on the width
LOST = (-0.8, 0.6)  # share of one digit of a pair that is cut off; mostly none
STROKE = 5  # pixels of it that always stay, so that a 1 is not cut off whole
# The digits that look like no digit when so changed.
MIRRORED, UPSIDE_DOWN, SIDEWAYS = (3, 4, 7, 9), (4, 7), (1, 3, 4, 5, 7, 8, 9)


class Collage:
    def __init__(
        self, images: NDArray[np.uint8], labels: NDArray[np.intp], rng: np.random.Generator
    ) -> None:
        self.images, self.labels, self.rng = images, labels, rng

    def touching(self, count: int) -> Floats:
        """Two digits side by side, or one and a good part of the other, framed as one."""
        left, right = self._some(count), self._some(count)
        shares = self.rng.uniform(*LOST, count).clip(0)
        at_left = self.rng.random(count) < 0.5
        (first, end), (start, last) = _extent(left.max(axis=1)), _extent(right.max(axis=1))
        columns = np.arange(SIDE)
        left *= columns >= (first + at_left * shares * (end - first - STROKE))[:, None, None]
        right *= columns < (last - ~at_left * shares * (last - start - STROKE))[:, None, None]

        shifts = (end - start + self.rng.integers(-1, 3, count)).clip(0, SIDE)
        pair = np.zeros((count, SIDE, 2 * SIDE), np.float32)
        for shift in np.unique(shifts):
            pair[shifts == shift, :, shift : shift + SIDE] = right[shifts == shift]
        pair[..., :SIDE] += left
        return framed(pair.clip(0, 1), self.rng.uniform(*PAIR_WIDTHS, (count, 1)))

    def narrowed(self, digit: int, count: int) -> Floats:
        """Real digits, as slim as they are written within a number."""
        return framed(self._some(count, (digit,)), self.rng.uniform(*NARROWED, (count, 1)))

    def overlaid(self, count: int) -> Floats:
        """One digit written over another."""
        return np.maximum(self._some(count, (0, 2, 3, 5, 6)), self._some(count, (4, 7)))

    def turned(self, count: int) -> Floats:
        mirrored = self._some(count // 3, MIRRORED)[:, :, ::-1]
        upside_down = self._some(count // 3, UPSIDE_DOWN)[:, ::-1]
        sideways = self._some(count // 3, SIDEWAYS).swapaxes(1, 2)
        return np.concatenate([mirrored, upside_down, sideways])

    def halves(self, count: int) -> Floats:
        """The left or the top part of a digit."""
        kept = np.arange(SIDE) < self.rng.integers(13, 16, (count, 1))
        lefts, tops = self._some(count // 2, (0, 2, 3, 5)), self._some(count // 2, (0,))
        parts = [lefts * kept[: len(lefts), None, :], tops * kept[: len(tops), :, None]]
        return framed(np.concatenate(parts))

    def blots(self, count: int) -> Floats:
        """Dots of any size, down to nothing at all."""
        radii = self.rng.uniform(0.1, BOX / 2, (count, 1, 1))
        y, x = np.indices((SIDE, SIDE)) - SIDE / 2
        distance = np.hypot(y * self.rng.uniform(1, 1.5, radii.shape), x)
        return np.asarray(np.clip(radii - distance, 0, 1), np.float32)

    def _some(self, count: int, digits: tuple[int, ...] = tuple(range(10))) -> Floats:
        rows = np.flatnonzero(np.isin(self.labels, digits))
        rows = rows if len(rows) else np.arange(len(self.labels))
        return as_inputs(self.images[self.rng.choice(rows, count)]).reshape(count, SIDE, SIDE)


def framed(images: Floats, widths: Floats | float = 1.0) -> Floats:
    """Each image's ink, narrowed by `widths`, scaled to fit MNIST's box and centred by its mass."""
    profiles = images.sum(axis=2), images.sum(axis=1)
    height, width = (np.diff(_extent(profile), axis=0).T for profile in profiles)
    down = np.maximum(height, width * widths) / BOX  # source pixels for each new one
    across = down / widths

    def resampling(profile: Floats, step: Floats) -> Floats:  # (n, SIDE, source pixels)
        pixels = np.arange(profile.shape[1], dtype=np.float32)
        centre = profile @ pixels / (profile.sum(axis=1) + 1e-6)
        places = (centre[:, None] + (np.arange(SIDE) - SIDE / 2) * step).astype(np.float32)
        gaps = np.abs(places[..., None] - pixels) / step.clip(1)[..., None].astype(np.float32)
        return np.asarray(np.maximum(0, 1 - gaps))  # a row sums to the step, which keeps pens bold

    rows, columns = resampling(profiles[0], down), resampling(profiles[1], across)
    return np.asarray((rows @ images @ columns.swapaxes(1, 2)).clip(0, 1))


def _extent(profiles: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each (n, length) profile's ink starts and stops."""
    inked = profiles > INKED
    return inked.argmax(axis=1), inked.shape[1] - inked[:, ::-1].argmax(axis=1)
