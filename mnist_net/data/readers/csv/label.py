"""Finding the labels of a CSV that does not name them: a column, or a one-hot block."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from ....errors import DataError
from ...pixels import is_square
from .lines import Line, number, split

SCAN_LINES = 500
SCAN_STEP = 25  # after those, for a file that is sorted by class
MOST_ONE_HOT = 128  # columns
MARKS: dict[float | None, str] = {0: "0", 1: "1"}

Block = tuple[range, int | None, range]  # the one-hot columns, one that repeats them, the pixels


def one_hot_block(
    lines: Iterator[Line], separator: str | None, used: range, model_pixels: int | None
) -> Block | None:
    """The columns at one end that hold a single 1 in each row, if there are such."""
    blocks = list(_possible_blocks(used))
    pairs: dict[Block, set[tuple[int, object]]] = {block: set() for block in blocks}
    for _, text in chain(islice(lines, SCAN_LINES), islice(lines, 0, None, SCAN_STEP)):
        if len(cells := split(text, separator)) < used.stop:
            continue  # the reader will name it
        marks = "".join(MARKS.get(number(cell), "x") for cell in cells)
        for block in blocks:
            hot, label, _ = block
            if marks[hot.start : hot.stop].strip("0") == "1":
                pairs[block].add((marks.index("1", hot.start), label is None or cells[label]))
            else:
                del pairs[block]
        if not (blocks := list(pairs)):
            return None

    def is_image(width: int) -> bool:
        return width == model_pixels or is_square(width)

    fits = []
    for block, seen in pairs.items():
        places, names = len({place for place, _ in seen}), len({name for _, name in seen})
        # A plain label of 1 beside blank pixels looks one-hot too, but never moves.
        plain = places == 1 and (is_image(len(used)) or is_image(len(used) - 1))
        if (block[1] is None or places == names == len(seen)) and seen and not plain:
            fits.append((block, places))
    # Blank pixels can pass for classes that never occur, so a square must not need too many.
    for block, places in fits:
        few = places == 1 or len(block[0]) <= 2 * len(fits[0][0][0])
        if len(block[2]) == model_pixels or (is_square(len(block[2])) and few):
            return block
    return next((block for block, places in fits if places > 1), None)


def _possible_blocks(used: range) -> Iterator[Block]:
    """The narrowest first."""
    for n in range(2, min(MOST_ONE_HOT, len(used) // 2) + 1):
        yield from [(used[-n:], None, used[:-n]), (used[:n], None, used[n:])]
        if n > 2:
            for label, rest in [(used[-1], used[:-1]), (used[0], used[1:])]:
                yield from [
                    (rest[1 - n :], label, rest[: 1 - n]),
                    (rest[: n - 1], label, rest[n - 1 :]),
                ]
            yield from [
                (used[1 - n :], used[-n], used[:-n]),
                (used[: n - 1], used[n - 1], used[n:]),
            ]


def label_by_content(
    lines: Iterable[Line], separator: str | None, used: range, columns: int
) -> int | None:
    """A corner pixel takes much the same values as the pixel beside it. A label does not."""
    seen: list[list[float | None]] = []
    unlike = [0.0, 0.0]
    texts = (text for _, text in lines)
    while max(unlike) < 0.5 and (block := list(islice(texts, max(SCAN_LINES, len(seen))))):
        for text in block:
            cells = _edge_cells(text, separator, used, columns)
            seen += [[number(cell) for cell in cells]] if all(cells) else []
        if not seen:
            break
        values = np.array(seen, float).T
        words = np.isnan(values[[0, 3]]).mean(axis=1)
        if words.max() > 0.1:
            return used[0] if words[0] >= words[1] else used[-1]
        if is_square(len(used)):
            return None
        unlike = [_distance(values[0], values[1]), _distance(values[3], values[2])]
    if not seen:
        return used[0]  # every line is faulty, and the reader will name the first
    if max(unlike) <= 2 * min(unlike) + (0.05 if min(unlike) else 0):
        raise DataError(
            "cannot tell whether the first or the last column holds the labels. "
            "Add a header line that calls that column 'label'."
        )
    return used[0] if unlike[0] > unlike[1] else used[-1]


def _edge_cells(text: str, separator: str | None, used: range, columns: int) -> list[str]:
    """The first two and last two of the used cells, without splitting the whole line."""
    if '"' in text:
        left = right = split(text, separator)
    else:
        left = text.split(separator, used[1] + 1)
        right = text.rsplit(separator, columns - used[-2])
    try:
        cells = [left[used[0]], left[used[1]], right[used[-2] - columns], right[used[-1] - columns]]
    except IndexError:
        return [""]
    return [cell.strip() for cell in cells]


def _distance(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    """The largest gap between two samples' cumulative distributions, from 0 to 1."""
    a, b, points = np.sort(a), np.sort(b), np.union1d(a, b)
    return float(
        np.abs(a.searchsorted(points, "right") - b.searchsorted(points, "right")).max()
    ) / len(a)
