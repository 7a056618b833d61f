"""Finding the labels of a CSV that does not name them: a column, or a one-hot block."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....errors import DataError
from ...pixels import is_square
from .lines import Line, number, split

SCAN_LINES = 500
SCAN_STEP = 25  # after those, for a file that is sorted by class
MOST_ONE_HOT = 128  # columns
LEAST_ONE_HOT = 2 / 3  # share of the rows
MARKS: dict[float | None, str] = {0: "0", 1: "1"}


class Block(NamedTuple):
    hot: range
    label: int | None  # a column that repeats them
    pixels: range


def one_hot_block(
    lines: Iterator[Line], separator: str | None, used: range, model_pixels: int | None
) -> Block | None:
    """The columns at one end that hold a single 1 in each row, if there are such."""
    # For each block, how often each place of the 1 came with each value of the label.
    hits = {block: Counter[tuple[int, object]]() for block in _possible_blocks(used)}
    count = 0
    for _, text in chain(islice(lines, SCAN_LINES), islice(lines, 0, None, SCAN_STEP)):
        if len(cells := split(text, separator)) < used.stop:
            continue  # the reader will name it
        count, marks = count + 1, "".join([MARKS.get(number(cell), "x") for cell in cells])
        for block, pairs in list(hits.items()):
            if marks[block.hot.start : block.hot.stop].strip("0") == "1":
                label = block.label is None or cells[block.label]
                pairs[marks.index("1", block.hot.start), label] += 1
            elif pairs.total() < count * LEAST_ONE_HOT - 2:
                del hits[block]
        if not hits:
            return None

    def is_image(width: int) -> bool:
        return width == model_pixels or is_square(width)

    plain, fits = is_image(len(used)) or is_image(len(used) - 1), []
    most = max((pairs.total() for pairs in hits.values()), default=0)
    for block, pairs in hits.items():
        places, labels = (len({pair[side] for pair in pairs}) for side in (0, 1))
        # Faulty rows, which the reader will name, or a 1 that never moves leave room for doubt.
        sure = most == count and places > 1
        possible = not plain and is_image(len(block.pixels)) and (most == count or places > 1)
        agrees = block.label is None or 1 < places == labels == len(pairs)
        if pairs.total() == most > 0 and agrees and (sure or possible):
            fits.append(block)
    # Blank pixels can pass for classes that never occur, so a square must not need too many.
    near = [b for b in fits if len(b.pixels) == model_pixels or len(b.hot) <= 2 * len(fits[0].hot)]
    return next(chain((block for block in near if is_image(len(block.pixels))), fits), None)


def _possible_blocks(used: range) -> Iterator[Block]:
    """Those that take the fewest columns from the pixels come first."""
    for n in range(2, min(MOST_ONE_HOT, len(used) // 2) + 1):
        if (k := n - 1) > 1:
            for label, rest in [(used[-1], used[:-1]), (used[0], used[1:])]:
                yield from [Block(rest[-k:], label, rest[:-k]), Block(rest[:k], label, rest[k:])]
            yield from [Block(used[-k:], used[-n], used[:-n]), Block(used[:k], used[k], used[n:])]
        yield from [Block(used[-n:], None, used[:-n]), Block(used[:n], None, used[n:])]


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
    gaps = a.searchsorted(points, "right") - b.searchsorted(points, "right")
    return float(np.abs(gaps).max()) / len(a)
