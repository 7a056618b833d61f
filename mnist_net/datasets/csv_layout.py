"""Working out a CSV's layout: its separator, its header, and which columns are what."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from statistics import median_high

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError
from .pixels import image_shape

Line = tuple[int, str]  # its number in the file, and its text

SEPARATORS = ("\t", ";", "|", ",", None)  # None is any white space; commas may be decimal
LABEL_NAMES = ("label", "labels", "class", "target", "digit", "y", "category", "character")
INDEX_NAME = re.compile(r"|unnamed: ?\d+(\.\d+)?|(image|row)?[ _]?id|index|file ?_?name")
HEAD_LINES = 30
SCAN_LINES = 500


@dataclass(frozen=True)
class Layout:
    separator: str | None
    first_line: int  # the number of the first line of data
    columns: int
    pixels: range
    label: int | None
    shape: tuple[int, int]


def find_layout(lines: Iterator[Line], model_pixels: int | None = None) -> Layout:
    """The layout of a file's non-empty lines. It reads no more of them than it needs."""
    head = list(islice(lines, HEAD_LINES))
    separator = _separator([text for _, text in head])
    rows = [split(text, separator) for _, text in head]
    columns = median_high(map(len, rows))
    while rows and _is_title(rows[0], columns):
        del rows[0], head[0]
    names = None
    if rows and _is_header(rows[0]):
        names = [cell.lower().lstrip("# ") for cell in rows.pop(0)]
        columns = len(names)
        del head[0]
    if not rows:
        raise DataError("there are no rows of pixels. Each line should hold one image.")

    used = range(columns)
    while len(used) > 1 and not any(row[used[-1]] for row in rows if len(row) > used[-1]):
        if names and names[used[-1]]:
            break
        used = used[:-1]  # a separator at the end of every line
    while names and len(used) > 1 and INDEX_NAME.fullmatch(names[used[0]]):
        used = used[1:]
    if not names and _starts_with_index(rows, len(used), model_pixels):
        used = used[1:]

    label = _label_by_name(names, used) if names else None
    named_pixels = names is not None and names[used[0]].startswith(("pix", "1x1"))
    if label is None and not named_pixels and len(used) > 2 and len(used) != model_pixels:
        label = _label_by_content(chain(head, lines), separator, used, columns)
    pixels = used if label is None else used[1:] if label == used[0] else used[:-1]
    if not pixels:
        raise DataError("there are no pixel columns. Each line should hold one image.")
    return Layout(separator, head[0][0], columns, pixels, label, _shape(names, pixels))


def split(text: str, separator: str | None) -> list[str]:
    if separator is None:
        return text.split()
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator))]
    except csv.Error:
        raise DataError("this is not a table of pixels. Is it the right file?") from None


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _separator(texts: list[str]) -> str | None:
    """The first that splits the typical line about as finely as any does."""
    if not texts:
        raise DataError("the file is empty.")
    counts = {s: median_high(text.count(s or " ") for text in texts) for s in SEPARATORS}
    if not any(counts.values()):
        raise DataError("there are no rows of pixels. Each line should hold one image.")
    return next(s for s, count in counts.items() if count > max(counts.values()) / 3)


def _is_title(cells: list[str], columns: int) -> bool:
    """A few words or a lone number. A row of pixels that was cut short is neither."""
    values = [number(cell) for cell in cells if cell]
    words = values.count(None) >= len(values) / 3 or len(values) == 1
    return not values or (words and len(values) < columns / 2)


def _is_header(cells: list[str]) -> bool:
    values = [number(cell) for cell in cells if cell]
    if values.count(None) > len(values) / 2:
        return True
    inner = values[2:-1]  # pandas numbers the columns that have no names
    return len(inner) > 3 and all(a is not None and b == a + 1 for a, b in pairwise(inner))


def _starts_with_index(rows: list[list[str]], columns: int, model_pixels: int | None) -> bool:
    """Whether a row number is what keeps the width from being an image and a label."""
    firsts = [row[0] for row in rows]
    if len(set(firsts)) < len(firsts) or not all(cell.isdecimal() for cell in firsts):
        return False
    counting = len(firsts) == HEAD_LINES and all(int(b) == int(a) + 1 for a, b in pairwise(firsts))
    return counting or columns - 2 == model_pixels or _is_square(columns - 2)


def _label_by_name(names: list[str], used: range) -> int | None:
    edges = used[0], used[-1]
    for wanted in LABEL_NAMES:
        if wanted in names:
            if names.index(wanted) not in edges:
                raise DataError(f"the column {wanted!r} is among the pixels. Put it first or last.")
            return names.index(wanted)
    family = re.sub(r"\d+", "0", names[used[len(used) // 2]])
    odd = [edge for edge in edges if re.sub(r"\d+", "0", names[edge]) != family]
    return odd[0] if len(odd) == 1 else None


def _label_by_content(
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
        if _is_square(len(used)):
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


def _shape(names: list[str] | None, pixels: range) -> tuple[int, int]:
    last = re.fullmatch(r"(\d{1,5})x(\d{1,5})", names[pixels[-1]]) if names else None
    if last and int(last[1]) * int(last[2]) == len(pixels):
        return int(last[1]), int(last[2])
    return image_shape(len(pixels))


def _is_square(count: int) -> bool:
    return count >= 4 and math.isqrt(count) ** 2 == count
