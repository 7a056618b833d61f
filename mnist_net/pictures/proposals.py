"""Which of a picture's marks may be the writing. The network later judges the proposals."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from .filters import Plane, above, pen_width, quantile
from .ink import CLOSE_UP, Ink
from .marks import LEAST_DIGIT, Mark, find_marks, is_straight, joined, usual_height
from .rules import LONG, PEN, SIDE, WALL, box_lines, erased, straight_lines

NEAR = 0.3  # marks closer than this share of a digit's height may be parts of it
MOST_PIECES = 60  # of one character
SPANS, CROSSES = 0.8, 0.94  # a line runs along this share of its frame, or of the whole picture
TIGHT = 0.88  # writing that fills this share of the picture's height was cropped to fit
SNUG, WIDE = 0.7, 1.3  # or this share, if the picture is this many times as wide as tall
STUBBY = 6  # pen widths; a digit is longer
ROOM = 2.2  # digit heights; a picture smaller than this has no room for a whole box
BOX_FILL = 0.9  # a box's outline encloses this share of the rectangle around it
SPRAWL = 6  # no digit has strokes of this many times its length
RIM, CELL_RIM = 0.05, 0.16  # shares of the shorter side, where scraps and a cell's edges lie


def proposals(ink: Ink) -> Iterator[list[Mark]]:
    """The marks without what is printed. If that is unclear, a less likely version follows."""
    depth, paper, grain = ink
    height, width = depth.shape
    every = find_marks(depth, paper, grain)
    marks = plain = _off_the_rim(every, height, width)
    frames = {mark for mark in every if _may_be_printed(mark, height, width)}
    free = [mark for mark in every if mark not in frames]

    def without(across: Plane, down: Plane) -> list[Mark]:
        if not cv2.countNonZero(lines := np.maximum(across, down)):
            return plain
        left = erased(depth, grain, across, down)
        for mark in free:  # spared, unless it could be a piece of a broken line
            if not (mark.stray or mark.flat):
                np.copyto(left[mark.place], depth[mark.place], where=mark.ink > 0)
        return _off_the_rim(find_marks(left, paper, grain, lines), height, width)

    if frames and max(height, width) <= CLOSE_UP and frames.isdisjoint(plain):
        yield plain  # a cell whose edges touch nothing
        return
    if (
        any(m.height > SNUG * height and not is_straight(m) for m in plain)
        and width > WIDE * height
        and not any(m.width > SPANS * width or _is_frame(m) for m in frames)
    ):
        yield plain  # a tightly cropped number, whose strokes span the picture as lines would
        return
    if frames:  # the writing is measured without the lines that span the largest
        frame = max(frames, key=lambda mark: mark.size)
        spans = (
            SPANS * (frame.width if frame.width > 2 * frame.height else frame.height),
            SPANS * frame.width,
        )
        spans = (CROSSES * height, CROSSES * width) if frame.clipped else spans
        across, down = straight_lines(depth, grain, *spans)
        marks = without(across, down)
        if _is_cropped_digit(frame, every, down):
            down[:, int(CELL_RIM * width) : -int(CELL_RIM * width) - 1] = 0
            yield without(across, down) if down.max() > grain and len(marks) else plain
            yield marks
            return
    digit = usual_height(
        [mark for mark in marks if len(marks) == 1 or not _is_frame(mark)] or marks
    )
    # The dashes of a broken stroke are no measure of how long a stroke can be.
    pen = pen_width(max(marks, key=lambda mark: mark.weight).ink) if marks[1:] else 0
    long = LONG * max(digit, STUBBY * pen)
    free = [
        m for m in free if m.size < long and (m.width < SIDE * digit or m.height < WALL * digit)
    ]

    if not digit:  # there is nothing but lines, unless it is a dash
        yield [m for m in plain if len(every) == 1 and not (m.clipped or _is_frame(m))]
    elif frames and digit > TIGHT * height:  # strokes may span the picture
        yield without(across, 0 * down) if width > LONG * digit else plain
        yield marks
    else:
        if max(height, width) > ROOM * digit and len(free) < len(every) and (frames or every[1:]):
            lengths = (min(long, CROSSES * side) for side in depth.shape)
            across, down = straight_lines(depth, grain, *lengths)
            for mark in set(every).difference(free):
                for lines, found in zip((across, down), box_lines(mark.ink, digit), strict=True):
                    shade = np.uint8(quantile(depth[mark.place], PEN, found & above(mark.ink, 0)))
                    lines[mark.place] = np.maximum(lines[mark.place], found * shade)
            marks = without(across, down)
        yield marks
        if marks is not plain:
            yield plain


def single_marks(ink: Ink) -> Iterator[Mark]:
    """What the picture's only character may be, the likeliest first."""
    for marks in proposals(ink):
        if only_specks(marks, ink):
            return
        seed, *others = sorted(marks, key=lambda mark: -mark.weight)[:MOST_PIECES]
        whole = seed
        while near := [mark for mark in others if belongs(mark, whole)]:
            whole, others = joined([whole, *near]), [mark for mark in others if mark not in near]
        if not only_specks([whole], ink):
            yield from dict.fromkeys([whole, seed])


def belongs(mark: Mark, whole: Mark) -> bool:
    """Whether a mark may be a dash of the same character, or its detached bar."""
    reach = min(mark.size, NEAR * max(whole.size, mark.size))
    return mark.gap(whole) < (0 if mark.clipped > whole.clipped else reach)


def only_specks(marks: Sequence[Mark], ink: Ink) -> bool:
    """A solid mark that fills much of the picture may be a bold digit."""
    return all(
        m.size < LEAST_DIGIT or (m.solid and m.size < min(ink.depth.shape) / 4) for m in marks
    )


def _off_the_rim(marks: list[Mark], height: int, width: int) -> list[Mark]:
    """In a close-up, what runs along the rim is a cell's edge, unless the crop is that tight."""
    if max(height, width) > 2 * CLOSE_UP:
        return marks

    def on_rim(mark: Mark, share: float) -> bool:
        rim = 1 + int(share * min(height, width))
        edges = rim - mark.top, height - rim - mark.top, rim - mark.left, width - rim - mark.left
        top, bottom, left, right = (max(0, edge) for edge in edges)
        return mark.clipped and not mark.ink[top:bottom, left:right].any()

    tall = (mark for mark in marks if mark.clipped and mark.height > SPANS * height)
    cell = width < LONG * height and all(on_rim(mark, CELL_RIM) for mark in tall)
    marks = [m for m in marks if m.size < height / 4 or not on_rim(m, CELL_RIM if cell else RIM)]
    number = sum(mark.height > height / 2 for mark in marks) > 1  # a dot may then be its point
    return [mark for mark in marks if (number and mark.solid) or not on_rim(mark, RIM)]


def _is_cropped_digit(mark: Mark, every: Sequence[Mark], down: Plane) -> bool:
    """The stem of a tightly cropped 1, 4 or 7 spans the picture too, but away from its sides."""
    height, width = down.shape
    rim = int(CELL_RIM * width)
    alone = mark.area > SPANS * sum(each.area for each in every) and width < LONG * height
    if not (alone and down[:, rim : width - rim].any()) or _is_frame(mark):
        return False
    moments = cv2.moments(mark.ink)
    return bool(width / 3 < mark.left + moments["m10"] / moments["m00"] < 2 * width / 3)


def _may_be_printed(mark: Mark, height: int, width: int) -> bool:
    if mark.clipped and (mark.height > SPANS * height or mark.width > SPANS * width):
        return True
    if max(height, width) <= CLOSE_UP and mark.size < SPANS * min(height, width):
        return False
    return mark.width > max(2 * mark.height, width / 2) or _is_frame(mark)


def _is_frame(mark: Mark) -> bool:
    """Whether it is a box, or a tangle of lines such as a grid."""
    outline = cv2.findContours(mark.ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
    _, (width, height), _ = cv2.minAreaRect(outline)
    box = cv2.contourArea(outline) > max(BOX_FILL * width * height, 2 * mark.area)
    return box or mark.area > SPRAWL * mark.size * pen_width(mark.ink)
