"""Finding the label column of a CSV that does not name it."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ....errors import DataError
from ...pixels import is_square
from .cells import Line, number, split

SCAN_LINES = 500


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
