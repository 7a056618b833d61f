"""Drawing many jittered copies of a shape at once, framed as MNIST's digits are."""

from functools import cache

import numpy as np

from ...functions import Floats

SIDE, BOX = 28, 20  # of an image, and of the square that its ink fits
GRID = 10
POINTS = 12  # along each stretch between two of a stroke's points
TREMOR = 0.4  # standard deviation of each point's own shift, in grid steps
WIDTHS = (0.65, 1.35)  # range of the factor on a shape's width
SLANTS = (-0.3, 0.2)
PENS = (0.65, 1.25)  # standard deviation of the nib, in pixels; a stroke is about 2.4 times as wide


def draw(shape: str, count: int, rng: np.random.Generator) -> Floats:
    """`count` images, from 0 to 1, of a shape in the notation of shapes.py."""
    places, blend, pen_down = _parsed(shape)
    return trace(blend @ (places + rng.normal(0, TREMOR, (count, *places.shape))), pen_down, rng)


def scribble(corners: int, curved: bool, count: int, rng: np.random.Generator) -> Floats:
    """Strokes through random points."""
    blend = _blend(corners, curved)
    return trace(blend @ rng.uniform(0, GRID, (count, corners, 2)), np.ones(len(blend) - 1), rng)


def trace(paths: Floats, pen_down: Floats, rng: np.random.Generator) -> Floats:
    """Ink along (n, points, 2) paths, where `pen_down` is 1 for each step that leaves a mark."""
    count = len(paths)
    x, y = paths[..., 0], paths[..., 1]
    x = x * rng.uniform(*WIDTHS, (count, 1)) + y * rng.uniform(*SLANTS, (count, 1))
    nib = rng.uniform(*PENS, (count, 1))
    scale = (BOX - 2.4 * nib) / np.maximum(np.ptp(x, axis=1), np.ptp(y, axis=1))[:, None]
    sharpness = (-0.5 / nib**2)[..., None].astype(np.float32)
    lengths = np.hypot(np.diff(x), np.diff(y)) * scale * pen_down

    def profile(along: Floats) -> Floats:  # (n, steps, SIDE): the nib's mark on one axis
        middles = (along[:, 1:] + along[:, :-1]) / 2 * scale
        middles += SIDE / 2 - np.average(middles, axis=1, weights=lengths)[:, None]
        gaps = np.arange(SIDE, dtype=np.float32) - middles[..., None].astype(np.float32)
        return np.asarray(
            np.exp(np.maximum(gaps * gaps * sharpness, -20))
        )  # tinier floats are slow

    # A round Gaussian is a column times a row, so one product sums the marks of every step.
    loads = (lengths / (nib * np.sqrt(2 * np.pi)))[..., None].astype(np.float32)
    ink = (profile(y) * loads).swapaxes(1, 2) @ profile(x)  # 1 along the middle of a stroke
    return np.asarray(np.clip(1.7 * ink - 0.3, 0, 1))  # a firm edge, and a solid middle


@cache
def _parsed(shape: str) -> tuple[Floats, Floats, Floats]:
    """The distinct points, the matrix that blends them into one path, and where the pen is down."""
    strokes = [(text.strip(" ~").split(), "~" in text) for text in shape.split(",")]
    names = sorted({point for points, _ in strokes for point in points})
    blends = [
        _blend(len(points), curved) @ np.equal.outer(np.array(points, object), names)
        for points, curved in strokes
    ]
    pen_down = np.concatenate([np.arange(len(blend)) > 0 for blend in blends], dtype=float)[1:]
    return np.array([list(name) for name in names], float), np.vstack(blends), pen_down


def _blend(corners: int, curved: bool) -> Floats:
    """A (points, corners) matrix that turns a stroke's corners into points along it."""
    along = np.linspace(0, corners - 1, (corners - 1) * POINTS + 1)
    if curved:  # averaging each point with its neighbours rounds the corners off
        reach = np.minimum(0.5, np.minimum(along, corners - 1 - along))
        along = along + reach * np.linspace(-1, 1, 9)[:, None]
    weights = np.maximum(0, 1 - np.abs(np.atleast_2d(along)[..., None] - np.arange(corners)))
    return np.asarray(weights.mean(axis=0))
