"""Which of a picture's marks may be the writing. The network later judges the proposals."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from .filters import Plane, above, pen_width, quantile
from .ink import CLOSE_UP, Ink
from .marks import FAINT, LEAST_DIGIT, Mark, find_marks, is_straight, joined, usual_height
from .rules import LONG, LOOSE, PEN, SIDE, WALL, box_lines, erased, straight_lines

NEAR = 0.3  # marks closer than this share of a digit's height may be parts of it
MOST_PIECES = 60  # of one character
SPANS, CROSSES = 0.8, 0.94  # a line runs along this share of its frame, or of the whole picture
TIGHT = 0.88  # writing that fills this share of the picture's height was cropped to fit
SNUG, WIDE = 0.7, 1.35  # or this share, if the picture is this many times as wide as tall
SAME_SIZE, SAME_PEN = 1.25, 1.6  # ratios
DARKEST = 0.98  # a quantile of the ink that is the pen's, however much is printed
STUBBY = 6  # pen widths; a digit is longer
ROOM = 2.2  # digit heights; a picture smaller than this has no room for a whole box
BOX_FILL = 0.9  # a box's outline encloses this share of the rectangle around it
SPRAWL = 6  # no digit has strokes of this many times its length
RIM, CELL_RIM = 0.05, 0.16  # shares of the shorter side, where scraps and a cell's edges lie


def proposals(ink: Ink) -> Iterator[list[Mark]]:
    """The marks without what is printed. If that is unclear, a less likely version follows."""
    height, width = ink.depth.shape
    every = find_marks(*ink)
    marks = plain = _off_the_rim(every, height, width)
    frames = {mark for mark in every if _may_be_printed(mark, height, width)}
    free = [mark for mark in every if mark not in frames]
    edges_only = frames and frames.isdisjoint(plain) and max(height, width) <= CLOSE_UP
    if edges_only or _is_cropped_number(plain, frames, height, width):
        yield plain
        return

    if frames:  # the writing is measured without the lines that span the largest
        frame = max(frames, key=lambda mark: mark.size)
        tall = frame.width if frame.width > 2 * frame.height else frame.height  # or 1s would go
        spans = (
            (CROSSES * height, CROSSES * width)
            if frame.clipped
            else (SPANS * tall, SPANS * frame.width)
        )
        across, down = straight_lines(ink.depth, ink.grain, *spans)
        marks = _without(across, down, ink, free)
        if _is_cropped_digit(frame, every, down):  # only lines along the rim are printed
            down[:, int(CELL_RIM * width) : -int(CELL_RIM * width) - 1] = 0
            walled = marks and np.mean(down > ink.grain, axis=0).max() > SPANS
            yield _without(across, down, ink, free) if walled else plain
            yield marks
            return

    digit = usual_height([m for m in marks if marks[1:] and not _is_frame(m)] or marks)
    if not digit:  # there is nothing but lines, unless it is a dash
        yield [m for m in plain if len(every) == 1 and not (m.clipped or _is_frame(m))]
    elif frames and digit > TIGHT * height:  # strokes may span the picture
        yield _without(across, 0 * down, ink, free) if width > LONG * digit else plain
        yield marks
    else:
        roomy = max(height, width) > min(ROOM * digit, 2 * CLOSE_UP)
        if roomy and (frames or every[1:]):
            # The dashes of a broken stroke are no measure of how long a stroke can be.
            pen = pen_width(max(marks, key=lambda mark: mark.weight).ink)
            long = LONG * max(digit, STUBBY * pen)
            free = [m for m in free if m.size < long]
            free = [m for m in free if m.width < SIDE * digit or m.height < WALL * digit]
            if large := set(every).difference(mark for mark in free if not mark.stray):
                marks = _without(*_printed_lines(ink, large, digit, long), ink, free)
        yield marks
        if marks is not plain:
            yield plain


def _printed_lines(ink: Ink, marks: set[Mark], digit: float, long: float) -> tuple[Plane, Plane]:
    """The depth of level and of upright lines: all that are `long`, and the boxes among `marks`."""
    lengths = (min(long, CROSSES * side) for side in ink.depth.shape)
    both = straight_lines(ink.depth, ink.grain, *lengths)
    for mark in marks:
        for lines, found in zip(both, box_lines(mark.ink, digit), strict=True):
            shade = np.uint8(quantile(ink.depth[mark.place], PEN, found & above(mark.ink, 0)))
            lines[mark.place] = np.maximum(lines[mark.place], found * shade)
    # A line that is far paler than the pen fades in and out, but need not be long to be known.
    pale = FAINT * quantile(ink.depth, DARKEST, above(ink.depth, 2 * ink.grain))
    printed = np.maximum(*both)
    if max(printed.shape) > CLOSE_UP and quantile(printed, PEN, above(printed, 0)) < pale:
        short = min(digit, LOOSE / 2)
        for lines, found in zip(
            both, straight_lines(ink.depth, ink.grain, short, short), strict=True
        ):
            np.maximum(lines, found * (found < pale), out=lines)
    return both


def _without(across: Plane, down: Plane, ink: Ink, free: Sequence[Mark]) -> list[Mark]:
    """The marks once these lines are erased. `free` marks touch none, and are spared."""
    left = erased(ink.depth, ink.grain, across, down)
    for mark in free:
        if not (mark.stray or mark.flat):  # those may be pieces of a broken line
            np.copyto(left[mark.place], ink.depth[mark.place], where=mark.ink > 0)
    marks = find_marks(left, ink.paper, ink.grain, np.maximum(across, down))
    return _off_the_rim(marks, *left.shape)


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

    tall = [m for m in marks if m.clipped and m.height > SNUG * height and not on_rim(m, CELL_RIM)]
    cell = width < LONG * height and all(mark.height < SPANS * height for mark in tall)
    number = sum(mark.height > height / 2 for mark in marks) > 1

    def is_written(mark: Mark) -> bool:
        if not on_rim(mark, CELL_RIM if cell and mark.size > height / 4 else RIM):
            return True
        # A crop that ends at the ink has a number's point on its rim, or a 1 in the same pen.
        return number and (mark.solid or any(_is_one_beside(mark, digit, width) for digit in tall))

    return list(filter(is_written, marks))


def _is_one_beside(mark: Mark, digit: Mark, width: int) -> bool:
    """Whether a stick is of the digit's size and pen, and the picture was cropped to the two."""
    if width < LONG * digit.height and joined([mark, digit]).width < width:
        return False
    sizes, pens = mark.height / digit.height, pen_width(mark.ink) / pen_width(digit.ink)
    return (
        is_straight(mark) and 1 / SAME_SIZE < sizes < SAME_SIZE and 1 / SAME_PEN < pens < SAME_PEN
    )


def _is_cropped_number(marks: Sequence[Mark], frames: set[Mark], height: int, width: int) -> bool:
    """Its strokes span the picture as lines would."""
    tall = [mark for mark in marks if mark.height > SNUG * height and not is_straight(mark)]
    ones = (
        _is_one_beside(mark, digit, width) for mark in frames for digit in tall if digit.clipped
    )
    wide = width > (WIDE if height <= 2 * CLOSE_UP else LONG) * height  # a camera's is 4:3
    snug = bool(tall) and (wide or any(ones))
    return snug and not any(mark.width > SPANS * width or _is_frame(mark) for mark in frames)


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
