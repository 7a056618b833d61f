"""From ink to marks: the connected strokes that may be writing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..errors import DataError
from .filters import Plane, above, dilated, quantile
from .rules import DARKER, MOSTLY, PEN

MAX_MARKS = 4000
LEAST_DIGIT = 7  # pixels
INKED = 100  # of 255, once a stroke's middle is at full strength
FAINT = 0.4  # a mark below this share of the pen's depth may be a smudge, or show through
PALE = 0.6  # below this, one that lies on an erased line is a scrap of it
OFF_SHEET = 0.5  # a ground below this share of the writing's own may be a table
FULL, CONVEX = 0.6, 0.93  # a blot fills this much of its box, and of its convex hull
OBLONG, FLAT, STRAIGHT = 1.5, 3, 5  # least lengths over thickness
LIKE_PRINT = 2  # a mark that is this much darker than the lines is no part of them
DISCOUNT = 0.1  # of a mark's weight, for each reason to doubt it


@dataclass(eq=False)
class Mark:
    left: int
    top: int
    ink: Plane  # cropped to the mark
    clipped: bool = False  # it runs off the picture
    stray: bool = False  # it is faint, off the sheet, or perhaps printed

    def __post_init__(self) -> None:
        self.height: int = self.ink.shape[0]
        self.width: int = self.ink.shape[1]
        self.right: int = self.left + self.width
        self.bottom: int = self.top + self.height
        self.x, self.y = self.left + self.width / 2, self.top + self.height / 2
        self.place = np.s_[self.top : self.bottom, self.left : self.right]
        self.size, self.area = max(self.ink.shape), cv2.countNonZero(self.ink)
        self.flat = self.width > FLAT * self.height

    @cached_property
    def solid(self) -> bool:
        """Whether it is a blot: unlike even the boldest digit, it has no hole or hollow."""
        if self.area < FULL * self.ink.size or 2 * min(self.ink.shape) <= self.size:
            return False
        return self.area > CONVEX * cv2.contourArea(cv2.convexHull(cv2.findNonZero(self.ink)))

    @cached_property
    def weight(self) -> float:
        """How much it counts towards what the writing is like. Specks count little, and one
        large thing less than many digits."""
        speck = self.solid or self.size < LEAST_DIGIT
        doubts = self.clipped / 4 + self.stray + self.flat + 2 * speck
        return float((self.area * min(1, 2 * self.width / self.height)) ** 0.5 * DISCOUNT**doubts)

    def gap(self, other: "Mark") -> float:
        """Between the two boxes; negative if they overlap."""
        across = max(self.left - other.right, other.left - self.right)
        return max(across, self.top - other.bottom, other.top - self.bottom)

    def with_ink(self, ink: Plane, left: int, top: int) -> "Mark":
        """A mark like this one, of other ink, whose corner is at (left, top) before cropping."""
        x, y, width, height = cv2.boundingRect(ink)
        ink = ink[y : y + (height or 1), x : x + (width or 1)]
        return Mark(left + x, top + y, ink, self.clipped, self.stray)


def joined(marks: Sequence[Mark]) -> Mark:
    if len(marks) == 1:
        return marks[0]
    left, top = min(mark.left for mark in marks), min(mark.top for mark in marks)
    right, bottom = max(mark.right for mark in marks), max(mark.bottom for mark in marks)
    ink = np.zeros((bottom - top, right - left), np.uint8)
    for mark in marks:
        place = ink[mark.top - top : mark.bottom - top, mark.left - left : mark.right - left]
        np.maximum(place, mark.ink, out=place)
    return max(marks, key=lambda mark: mark.area).with_ink(ink, left, top)


def is_straight(mark: Mark) -> bool:
    thickness, length = sorted(cv2.minAreaRect(cv2.findNonZero(mark.ink))[1])
    return length > STRAIGHT * thickness


def usual_height(marks: Sequence[Mark]) -> float:
    """A weighted median, or 0 if there are no marks."""
    if len(marks) < 2:
        return sum(mark.height for mark in marks)
    ordered = sorted(marks, key=lambda mark: mark.height)
    weights = np.cumsum([mark.weight for mark in ordered])
    return ordered[int(weights.searchsorted(weights[-1] / 2))].height


def find_marks(depth: Plane, paper: Plane, grain: int, erased: Plane | None = None) -> list[Mark]:
    """`erased` holds the depth of any printed lines that were taken out of `depth`."""
    least = min(254, 2 * grain)
    if not cv2.countNonZero(clear := above(depth, least)):
        return []
    pen = quantile(depth, PEN, clear)
    sheet = quantile(paper, PEN, above(depth, pen - 1))
    printed = 0 if erased is None else quantile(erased, PEN, above(erased, 0))
    # Light and heavy pressure both come out at full strength.
    reach = 3 + max(depth.shape) // 500
    nearby = np.minimum(dilated(depth, reach, reach), pen)
    strength = cv2.divide(depth, np.maximum(nearby, max(int(FAINT * pen), least)), scale=255)
    inked: Plane = above(strength, INKED) & above(depth, grain)
    marks = []
    for outline in _outlines(inked):
        left, top, width, height = cv2.boundingRect(outline)
        place, (x, y) = np.s_[top : top + height, left : left + width], outline[0, 0].tolist()
        own = inked[place].copy()
        area = cv2.floodFill(own, None, (x - left, y - top), [2], flags=8)[0]
        own >>= 1
        peak = cv2.minMaxLoc(depth[place], own)[1]
        if peak <= least or area < 3:
            continue
        thickness, length = sorted(cv2.minAreaRect(outline)[1])
        straight, faint, pale = length > STRAIGHT * thickness, peak < FAINT * pen, peak < PALE * pen
        scrap, stray = faint and straight, faint or paper[y, x] < OFF_SHEET * sheet
        if erased is not None and peak < LIKE_PRINT * printed:  # it may be left from a line
            on_line = cv2.countNonZero(erased[place] * own) / area
            stick = straight and height > width and peak < DARKER * printed
            scrap = faint or (pale and straight) or (on_line > MOSTLY and (pale or stick))
            stray |= (stick and on_line > 0) or (on_line > MOSTLY and length > OBLONG * thickness)
        if not scrap:
            clipped = min(left, top, depth.shape[1] - left - width, len(depth) - top - height) < 1
            marks.append(Mark(left, top, strength[place] * own, clipped, bool(stray)))
    return marks


def _outlines(inked: Plane) -> list[Plane]:
    """The outside of each connected part. Among very many, the smallest are grain."""
    found, nesting = cv2.findContours(inked, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [found[index] for index in np.flatnonzero(nesting[0, :, 3] < 0).tolist()]
    if len(outer) > MAX_MARKS:
        outer = [each for each in outer if max(cv2.boundingRect(each)[2:]) >= LEAST_DIGIT]
    if len(outer) > MAX_MARKS:
        raise DataError(f"it has over {MAX_MARKS:,} marks. Crop it to the writing.")
    return outer
