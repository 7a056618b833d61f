"""From a line's marks to its words. Signs and spaces are known by their place among the digits."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median_low

import numpy as np

from .characters import SHORTEST, STICK, Character, Reader
from .filters import dilated, padded, pen_width
from .marks import Mark, joined, usual_height
from .proposals import NEAR, belongs

Word = list[Character | str]

DOUBT = 0.5  # the trust left when something was seen that the text may not show rightly
# Lengths are in digit heights.
SPACE, UNCLEAR = 0.6, 0.1  # a space is this much wider than the usual gap, give or take
WIDEST_GAP = 0.8  # the usual gap is no wider
WHOLE = 0.7  # a shorter mark that is cut by the picture's edge is a piece of something else
NARROWEST = 0.5  # a 1 takes up this much room
TALLEST_SIGN, LEAST_POINT, LEAST_STROKE = 0.65, 0.08, 0.22
FARTHEST_SIGN, FARTHEST_POINT = 1.5, 0.5  # the second is for a dot beyond the line's ends
TOP, HIGH, MIDDLE, LOW, UNDER = 0.2, 0.3, 0.55, 0.75, 1.3  # levels, down from the top of the digits
ROUND = 0.58  # a point fills this much of the square around it, and a comma less
DASH = 1.8  # least width over height


def read_line(marks: list[Mark], reader: Reader) -> tuple[list[Word], float]:
    """The line's words, and the trust that nothing in them is missing or misplaced."""
    height = usual_height(marks)
    marks = _stacked(marks, height)
    tall = [mark for mark in marks if mark.height > SHORTEST * height]
    strays = [mark for mark in tall if mark.stray]
    if len(strays) == 1 < len(tall) and strays[0].width < STICK * height:  # more line than 1
        return read_line([mark for mark in marks if mark not in strays], reader)[0], DOUBT
    seen = {mark: sign for mark in marks if (sign := _sign(mark, tall, height))}
    signs = {mark: sign for mark, (sign, _) in seen.items() if sign}
    characters: list[Character] = []
    for is_sign, run in groupby(marks, signs.__contains__):
        if not is_sign:
            parts = [
                m
                for m in run
                if m.size > (WHOLE if m.clipped else SHORTEST) * height
                or any(belongs(m, t) for t in tall)
            ]
            characters += reader.characters(parts, height)
    if not characters:
        return [], 1

    # A sign is written if it leads a digit: clearly, if it is before them all.
    first, last = characters[0].mark, characters[-1].mark
    row: list[tuple[Mark, Character | str]] = [(each.mark, each) for each in characters]
    row += [
        (m, sign)
        for m, sign in signs.items()
        if m.x < last.x and (m.x > first.x or seen[m][1] or sign == "-")
    ]
    row.sort(key=lambda each: each[0].x)
    halves = [(mark.x / height, max(mark.width / height, NARROWEST) / 2) for mark, _ in row]
    gaps = [b - a - half_a - half_b for (a, half_a), (b, half_b) in pairwise(halves)]
    space = min(max(median_low(gaps or [0]), 0), WIDEST_GAP) + SPACE
    words: list[Word] = [[row[0][1]]]
    for gap, (_, item) in zip(gaps, row[1:], strict=True):
        if gap > space and words[-1] != ["-"]:
            words.append([])
        words[-1].append(item)

    unread = (m for m in marks if m not in signs and all(m.gap(c.mark) >= 0 for c in characters))
    doubtful = (
        not all(clear for _, clear in seen.values())
        or any(c.mark.stray or c.mark.height < TALLEST_SIGN * height for c in characters)
        or any(_hides_a_minus(word[0], height) for word in words)
        or len(row) < len(characters) + len(signs)
        or any(
            mark.size > NEAR * height and not (mark.stray or mark.clipped > mark.flat)
            for mark in unread
        )
        or any(abs(gap - space) < UNCLEAR for gap in gaps)
        or any(_is_odd("".join(i if isinstance(i, str) else "0" for i in word)) for word in words)
    )
    return words, DOUBT if doubtful else 1


def _is_odd(pattern: str) -> bool:
    """Whether signs stand where a speck or a broken stroke is as likely."""
    return not all(re.split("[-.,]", pattern.removeprefix("-").removesuffix(",")))


def _hides_a_minus(first: Character | str, height: float) -> bool:
    """Whether a number begins with a level dash that runs into its digit."""
    if isinstance(first, str):
        return False
    rows = np.flatnonzero(first.mark.ink[:, : round(NEAR * height)].any(axis=1)) / first.mark.height
    return bool(rows.size and rows[0] > HIGH and rows[-1] < min(LOW, rows[0] + LEAST_STROKE))


def _stacked(marks: list[Mark], height: float) -> list[Mark]:
    """Join short marks that lie one above the other, as the halves of a broken digit do."""
    whole = marks[:1]
    for mark in marks[1:]:
        last = whole[-1]
        short = max(mark.height, last.height) < TALLEST_SIGN * height
        if (
            short
            and mark.left < last.right
            and mark.gap(last) < min(mark.size, last.size, NEAR * height)
        ):
            whole[-1] = joined([last, mark])
        else:
            whole.append(mark)
    return whole


def _sign(mark: Mark, tall: Sequence[Mark], height: float) -> tuple[str, bool] | None:
    """A point, comma or minus sign, and whether clearly so. It is "" if likelier to be none."""
    if mark.height > TALLEST_SIGN * height:
        return None
    beside = sorted((m for m in tall if m is not mark), key=lambda m: abs(m.x - mark.x))[:2]
    if not beside:
        return None
    top, span = (
        sum(m.top for m in beside) / len(beside),
        sum(m.height for m in beside) / len(beside),
    )
    level, pen = (mark.y - top) / span, min(pen_width(m.ink) for m in beside)
    far = (
        FARTHEST_SIGN
        if tall[0].x < mark.x < tall[-1].x or mark.size > NEAR * height
        else FARTHEST_POINT
    )
    if mark.size < pen / 2 or mark.gap(beside[0]) > far * height or not TOP < level < UNDER:
        return None
    over = [digit for digit in beside if digit.left - pen < mark.x < digit.right + pen]
    within = any(digit.left < mark.x < digit.right for digit in over)
    if level < LOW and within:
        return None
    if (
        mark.stray
        or mark.size < LEAST_POINT * height
        or any(_touch(mark, m, pen / 2) for m in over)
    ):
        return "", False

    sign, clear = _by_shape(mark, height, pen, level, (mark.top - top) / span)
    close = any(_touch(mark, digit, LEAST_POINT * height) for digit in beside)
    clear = clear and not (mark.clipped or close) and mark.size > pen
    return None if sign is None else (sign if clear or not over else "", clear and not within)


def _by_shape(
    mark: Mark, height: float, pen: float, level: float, top: float
) -> tuple[str | None, bool]:
    small = mark.size < NEAR * height
    if mark.width > max(DASH * mark.height, LEAST_STROKE * height):
        return (
            None if mark.height > NEAR * height or level < HIGH else "-" if level < LOW else ""
        ), level < LOW
    if top < MIDDLE:  # a raised point, or a piece of a digit
        return "" if small else None, False
    if mark.area > ROUND * mark.size**2:
        return ".", small
    return (
        (",", True)
        if mark.height > max(LEAST_STROKE * height, 2 * pen, mark.width)
        else (".", False)
    )


def _touch(a: Mark, b: Mark, distance: float) -> bool:
    """Whether their ink comes that close."""
    reach = round(distance)
    grown = Mark(a.left - reach, a.top - reach, dilated(padded(a.ink, reach), reach, reach))
    return joined([grown, b]).area < grown.area + b.area
