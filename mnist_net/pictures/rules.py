"""Erasing what is printed: ruled and squared paper, a form's boxes, the edges of a cell."""

import cv2
import numpy as np

from .filters import Plane, above, closed, dilated, eroded, padded, quantile, scaled

MOST_SLOPE = np.radians(24)
MOST_SLOPES = 5  # perspective fans parallel lines out
HOUGH_SIDE = 300
MOST_STEP, LEAST_STEPS = 4, 24  # a line is followed in steps of a few pixels
BEND = 0.008  # a line may stray from straight by this share of its length
LOOSE = 360  # pixels
DARKER = 1.3  # a stroke on a line is told from it by being this much darker
CLEARLY_DARKER = 1.6  # and with a pen this dark, no more need be done
ALONG, ACROSS = 60, 6  # the window over which a line's usual bulk is taken, in half thicknesses
SWELL = 1.35  # otherwise, a stroke makes the line this much bulkier
THIN = 0.15  # a box's line is no thicker, for its length
MOSTLY = 0.6
PEN = 0.85  # a pen's or a line's depth is this quantile of its pixels
# Lengths are in digit heights.
LONG = 1.8  # a straight line this long is no stroke
SIDE, TICK, WALL = 0.9, 0.25, 1.1  # the least base of a box, tooth of a comb, and wall of a cell


def straight_lines(depth: Plane, grain: int, height: float, width: float) -> tuple[Plane, Plane]:
    """The depth of level lines of that width, and of upright lines of that height."""
    turned = cv2.transpose(depth)
    across = _straight(depth, width, _slopes(depth, grain, width), grain)
    down = _straight(turned, height, _slopes(turned, grain, height), grain)
    return across, cv2.transpose(down)


def box_lines(ink: Plane, digit: float) -> tuple[Plane, Plane]:
    """The level and the upright lines of boxes and combs, in one connected mark."""
    mask = above(ink, 0)
    hull = cv2.convexHull(cv2.findNonZero(mask)).reshape(-1, 2) @ (1, 1j)
    sides = hull - np.roll(hull, 1)
    angle = np.angle(sides[np.abs(sides).argmax()] ** 4) / 4  # the longest side's, from level
    reach = int(max(mask.shape) * abs(angle)) // 2 + 2
    wider = padded(mask, reach)
    size = wider.shape[::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), np.degrees(angle), 1)
    level = above(cv2.warpAffine(wider, turn, size), 0)
    bases, uprights = _runs(level, 0, int(SIDE * digit / 2)), _runs(level, int(TICK * digit / 2), 0)
    found = np.zeros((2, *level.shape), np.uint8)
    on_base = dilated(above(bases[0], 0), 1, 0) > 0
    slack = 2 + TICK * digit / 2
    for label, (left, top, width, height, _) in enumerate(bases[1], 1):
        place = np.s_[top : top + height, left : left + width]
        base = bases[0][place] == label
        met = {
            int(each): uprights[1][each - 1] for each in np.unique(uprights[0][place][base]) if each
        }
        first = [tall for x, _, _, tall, _ in met.values() if x < left + slack]
        last = [tall for x, _, wide, tall, _ in met.values() if x + wide > left + width - slack]
        # A box or a comb ends in two uprights of one height, which the others on it share.
        alike = first and last and len(met) > 1 and abs(first[0] - last[0]) < slack
        closed_off = alike and (width > LONG * digit or first[0] > WALL * digit)
        if closed_off:
            found[0][place] |= base & (base.mean(axis=1) > MOSTLY)[:, None]
        for each, (x, y, wide, tall, area) in met.items():
            spot = np.s_[y : y + tall, x : x + wide]
            upright = uprights[0][spot] == each
            ends = (upright & on_base[spot]).any(axis=1)
            divides = tall > WALL * digit and ends[:2].any() and ends[-2:].any()
            if tall > LONG * digit:  # found by its length
                continue
            thin = area < THIN * tall**2  # if not, a digit touches it
            if (divides and thin) or (closed_off and abs(tall - first[0]) < slack):
                found[1][spot] |= upright & (thin | (upright.mean(axis=0) > MOSTLY))
    back = (cv2.warpAffine(each, turn, size, flags=cv2.WARP_INVERSE_MAP) for each in found)
    across, down = (dilated(each, 1, 1)[reach:-reach, reach:-reach] for each in back)
    return across, down


def _runs(mask: Plane, y: int, x: int) -> tuple[Plane, list[list[int]]]:
    """The labels and boxes of the straight stretches that reach so far."""
    runs = dilated(eroded(mask, y, x), y, x)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(runs)
    return labels, stats[1:].tolist()


def erased(depth: Plane, grain: int, across: Plane, down: Plane) -> Plane:
    """Without the lines, but with the strokes that cross them."""
    lines = dilated(np.maximum(across, down), 1, 1)
    left = depth * (depth > cv2.convertScaleAbs(lines, alpha=DARKER, beta=grain) * (lines > 0))
    kept, pen = left, quantile(left, PEN, above(left, 2 * grain))
    for level, other, turn in ((across, down, np.asarray), (down, across, cv2.transpose)):
        if CLEARLY_DARKER * quantile(level, PEN, above(level, 0)) + grain > pen and level.any():
            strokes = turn(_strokes_on(turn(level), turn(depth), turn(left)))
            kept = np.maximum(kept, strokes * (dilated(other, 2, 2) == 0))
    return np.asarray(np.minimum(depth, kept))


def _strokes_on(lines: Plane, depth: Plane, left: Plane) -> Plane:
    """What was written over level lines, though no darker than they are."""
    reach = _thickness(lines) // 2 + 1
    # Where ink lies on both sides of a line, a stroke ran through it.
    crossing = closed(dilated(left, 0, 1), reach + 1, 0)
    # Where a line swells, a stroke or a point lies on it.
    middle: Plane = above(depth, lines // 2) & above(lines, 0)
    bulk = cv2.blur(depth, (1, 2 * reach + 1))
    total, count = (
        cv2.boxFilter(each, cv2.CV_32F, (ALONG * reach, ACROSS * reach))
        for each in (bulk * middle, middle)
    )
    swells = above(bulk * count, SWELL * total) & middle
    return np.asarray(np.maximum(crossing, depth * dilated(swells, reach, 0)))


def _slopes(depth: Plane, grain: int, length: float) -> list[float]:
    """Of the longest nearly level lines, by the Hough transform."""
    factor = 1 / -(-max(depth.shape) // HOUGH_SIDE)
    mask = above(scaled(above(depth, grain * 2 // 3) * np.uint8(255), factor), 0)
    level, votes = np.pi / 2, max(2, int(length * factor * MOSTLY))
    found = cv2.HoughLines(
        mask, 1, np.pi / 180, votes, min_theta=level - MOST_SLOPE, max_theta=level + MOST_SLOPE
    )
    angles = [] if found is None else found.reshape(-1, 2)[: 4 * MOST_SLOPES, 1].tolist()
    return [float(np.tan(angle - level)) for angle in list(dict.fromkeys(angles))[:MOST_SLOPES]]


def _straight(depth: Plane, length: float, slopes: list[float], grain: int) -> Plane:
    """An opening by a line: each slope is sheared level, where only long runs of ink survive."""
    height, width = depth.shape
    step = min(
        MOST_STEP, 1 + int(length) // LEAST_STEPS
    )  # averaging along the line evens out a faint one
    strips = cv2.resize(depth, (-(-width // step), height), interpolation=cv2.INTER_AREA)
    strips = closed(dilated(strips, 1 + int(BEND * length), 0), 0, int(BEND * length))
    run = np.ones((1, int(length / step) | 1), np.uint8)
    lines = np.zeros_like(strips)
    for slope in slopes:
        rise = slope * width
        shear = np.array([[1, 0, 0], [-rise / strips.shape[1], 1, max(rise, 0)]])
        size = strips.shape[1], height + int(abs(rise))
        # A line may leave the picture at the top or the bottom.
        level = cv2.warpAffine(strips, shear, size, flags=cv2.INTER_NEAREST, borderValue=[255])
        level = cv2.dilate(cv2.erode(level, run, borderValue=[0]), run)
        back = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        lines = np.maximum(lines, cv2.warpAffine(level, shear, strips.shape[::-1], flags=back))
    lines = np.minimum(lines, strips)
    lines = dilated(lines, 1, run.size // 4) * (lines > grain // 3)
    lines = cv2.resize(lines, (width, height), interpolation=cv2.INTER_NEAREST)
    if length > LOOSE:  # so much room to bend would cover squared paper; short runs narrow it
        lines = np.minimum(lines, _straight(depth, LOOSE / 3, slopes, grain))
    return lines


def _thickness(lines: Plane) -> int:
    """The usual height of a marked stretch in a column."""
    inked = lines[:, :: 1 + lines.shape[1] // 32] > 0
    starts = np.count_nonzero(inked[1:] > inked[:-1]) + np.count_nonzero(inked[0])
    return int(np.count_nonzero(inked) // (starts or 1))
