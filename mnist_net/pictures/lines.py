"""From marks to lines of writing, in reading order."""

from collections.abc import Sequence

import cv2
import numpy as np

from .filters import padded
from .marks import LEAST_DIGIT, Mark, usual_height

# Lengths are in digit heights.
TALL = 0.55  # a mark that can carry a line
GIANT = 2.5  # a mark this tall is in no line with the others
SMALLEST = 0.2  # a lone mark this short is dirt
NEIGHBOUR = 2.5  # the farthest that the next digit may be, centre to centre
MOST_SLOPE = 0.85  # 40 degrees
REACH = 6  # digits this far apart still tell the slope
OVERLAP = 0.2  # the least share of its height that a digit has in common with the last
LEVEL = np.radians(4)
MARGIN = 0.6  # a small mark this far above or below a line still belongs to it


def slope_of(marks: Sequence[Mark]) -> float:
    """The writing's angle, clockwise in radians, or 0 if it is nearly level."""
    height = usual_height(marks)
    points = np.array([complex(m.x, m.y) for m in marks if TALL < m.height / height < 1 / TALL])
    if len(points) < 2:
        return 0.0
    steps = points - points[:: 1 + len(points) // 200, None]  # complex: abs is a distance
    lengths = np.where(np.abs(steps.imag) < MOST_SLOPE * steps.real, np.abs(steps), np.inf)
    nearest = steps[np.arange(len(steps)), lengths.argmin(axis=1)]
    nearest = nearest[lengths.min(axis=1) < NEIGHBOUR * height]
    if not len(nearest):
        return 0.0
    # Neighbours give a rough angle, and all the pairs that lie along it a fine one.
    angle = float(np.median(np.angle(nearest)))
    for _ in range(2):
        along = steps * np.exp(-1j * angle)
        inline = (
            (along.real > 0) & (along.real < REACH * height) & (np.abs(along.imag) < height / 2)
        )
        angle = float(np.angle(steps[inline].sum()))
    return angle if abs(angle) > LEVEL else 0.0


def levelled(mark: Mark, angle: float, turn: bool) -> Mark:
    """The mark where it would be on a level page. With `turn`, its strokes turn with the page."""
    centre = complex(mark.x, mark.y) * np.exp(-1j * angle)
    ink = mark.ink
    if turn:
        ink = padded(ink, mark.size // 2)
        middle = (ink.shape[1] - 1) / 2, (ink.shape[0] - 1) / 2
        ink = cv2.warpAffine(
            ink, cv2.getRotationMatrix2D(middle, np.degrees(angle), 1), ink.shape[::-1]
        )
        ink *= ink > ink.max() // 3
    return mark.with_ink(
        ink, round(centre.real - ink.shape[1] / 2), round(centre.imag - len(ink) / 2)
    )


def lines_of(marks: Sequence[Mark]) -> list[list[Mark]]:
    """Top to bottom, and each from left to right. Specks far from any writing are left out."""
    lines: list[list[Mark]] = []
    height = usual_height(marks)
    least = SMALLEST * height
    while height >= LEAST_DIGIT:  # again for smaller writing
        tall = [mark for mark in marks if mark.height >= TALL * height]
        rest = [mark for mark in marks if mark.height < TALL * height]
        found = _chained([mark for mark in tall if mark.height < GIANT * height])
        found += _chained([mark for mark in tall if mark.height >= GIANT * height])
        line_of = {mark: line for line in found for mark in line}
        boxes = np.array([(mark.left, mark.right, mark.top, mark.bottom) for mark in tall]).T
        marks = []
        for mark in rest:
            across = np.maximum(boxes[0] - mark.right, mark.left - boxes[1]).clip(0) / height
            down = np.maximum(boxes[2] - mark.y, mark.y - boxes[3]).clip(0) / height
            distance = np.hypot(across / NEIGHBOUR, down / MARGIN)
            (line_of[tall[distance.argmin()]] if distance.min() < 1 else marks).append(mark)
        lines += [line for line in found if len(line) > 1 or line[0].height > least]
        height = usual_height(marks)
    lines.sort(key=lambda line: sum(mark.y for mark in line) / len(line))
    return [sorted(line, key=lambda mark: mark.x) for line in lines]


def _chained(marks: Sequence[Mark]) -> list[list[Mark]]:
    """Each mark, from the left, continues the line whose last marks it overlaps most."""
    lines: list[list[Mark]] = []
    for mark in sorted(marks, key=lambda mark: mark.x):
        overlaps = [max(_overlap(mark, last) for last in line[-2:]) for line in lines]
        if max(overlaps, default=0) > OVERLAP:
            lines[overlaps.index(max(overlaps))].append(mark)
        else:
            lines.append([mark])
    return lines


def _overlap(a: Mark, b: Mark) -> float:
    return (min(a.bottom, b.bottom) - max(a.top, b.top)) / max(a.height, b.height)
