"""Erasing the lines of ruled and squared paper."""

import numpy as np

from .filters import Plane, closing, peak_level, quantile, spread

STRIP = 4  # a line may climb one pixel in this many
LEAST_STRIPS = 8


def without_rules(ink: Plane, grain: float) -> tuple[Plane, float]:
    """Erase lines that cross the whole picture, but not the strokes that cross them.

    Also returns the level below which what remains may be a scrap of a line.
    """
    darkest, peak = 0.0, peak_level(ink)
    # Both are found first: erasing the lines across would break the lines down.
    for faintest in [_crossing_lines(ink), _crossing_lines(ink.T)]:
        lines = faintest > grain * 0.6
        if lines.any():
            limit = 2 * quantile(faintest[lines], 0.9)
            lines = spread(lines, 1, 0)
            # In most columns, the darkest pixel on any line is the line and not the digit.
            shade = min(limit, quantile((ink * lines).max(axis=0), 0.4))
            darkest = max(darkest, shade)
            # A dark pen leaves room for lines that vary; faint pencil does not.
            top = max(1.1 * shade + grain, min(1.4 * shade + grain, 0.75 * peak))
            erased = lines & (ink < top)
            # Where ink lies on both sides of a line, the stroke ran through it.
            strokes = closing(spread(ink * ~erased, 0, 1), _thickness(erased) // 2 + 2, 0)
            if top > 0.75 * peak:  # as dark as the pen, so only its width tells a stroke along it
                reach = _thickness(erased & (ink > shade / 2)) // 2 + 1
                wide = -closing(-ink, reach, 0)
                strokes = np.maximum(strokes, wide * (wide > 0.75 * peak))
            ink = np.where(erased, np.minimum(ink, strokes), ink)
        ink = ink.T
    return ink, max(grain, min(darkest, 0.45 * peak_level(ink)))


def _thickness(lines: Plane) -> int:
    """The usual height of a marked stretch in a column."""
    edges = np.flatnonzero(np.diff(lines.T, prepend=False, append=False))
    return int(quantile(edges[1::2] - edges[::2], 0.5)) if edges.size else 0


def _crossing_lines(ink: Plane) -> Plane:
    """For each pixel, the faintest point of the darkest near-level path from edge to edge."""
    height, width = ink.shape
    strips = spread(ink, 0, STRIP - 1)[:, STRIP // 2 :: STRIP].T
    if len(strips) < LEAST_STRIPS:
        return np.zeros_like(ink)
    both_ways = np.stack([strips, strips[::-1]], axis=1)  # (strips, 2, height)
    reached = np.ones((2, height + 2), ink.dtype)  # the end rows stay 1: a line may leave there
    for strip in both_ways:
        before = np.maximum(np.maximum(reached[:, :-2], reached[:, 2:]), reached[:, 1:-1])
        reached[:, 1:-1] = np.minimum(strip, before, out=strip)
    through = np.minimum(both_ways[:, 0], both_ways[::-1, 1])
    return np.asarray(through[np.minimum(np.arange(width) // STRIP, len(strips) - 1)].T)
