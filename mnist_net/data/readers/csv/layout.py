"""Working out a CSV's layout: its separator, its header, and which columns are what."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median_high

from ....errors import DataError
from ...pixels import is_square
from ..columns import (
    INDEX_NAME,
    LABEL_NAMES,
    id_column,
    label_column,
    one_hot_classes,
    pixel_columns,
    shape_of,
)
from .label import label_by_content, one_hot_block
from .lines import HEAD_LINES, Line, find_separator, is_title, number, split


@dataclass(frozen=True)
class Layout:
    separator: str | None
    first_line: int  # the number of the first line of data
    columns: int
    pixels: list[int]  # their columns, in the image's order
    shape: tuple[int, int]
    label: int | None
    one_hot: list[int]  # the labels' columns, if there is no `label`
    classes: list[str]  # what the header calls those
    id: int | None
    ignored: list[str]  # the names of any other columns


def find_layout(
    lines_from: Callable[[int], Iterator[Line]], model_pixels: int | None, labels_apart: bool
) -> Layout:
    """It reads no more lines than it needs. `labels_apart`: another file seems to hold them."""
    head = list(islice(lines_from(1), HEAD_LINES))
    separator = find_separator(head)
    rows = [split(text, separator) for _, text in head]
    columns = median_high(map(len, rows))
    while rows and is_title(rows[0], columns):
        del rows[0], head[0]
    header: list[str] = []
    if rows and _is_header(rows[0]):
        header = [cell.lstrip("# ") for cell in rows.pop(0)]
        columns = len(header)
        del head[0]
    if not rows or columns < 2:
        raise DataError("there are no rows of pixels. Each line should hold one image.")
    names, first = [name.lower() for name in header], head[0][0]

    used = range(columns)
    while len(used) > 1 and not any(row[used[-1]] for row in rows if len(row) > used[-1]):
        if names and names[used[-1]]:
            break
        used = used[:-1]  # a separator at the end of every line
    while names and len(used) > 1 and INDEX_NAME.fullmatch(names[used[0]]):
        used = used[1:]
    if not names and _starts_with_index(rows, len(used), model_pixels):
        used = used[1:]

    pixels, others = pixel_columns(names, used) if names else (list(used), [])
    others = [column for column in others if not INDEX_NAME.fullmatch(names[column])]
    label, one_hot, classes = None, [], []
    named_pixels = bool(names) and names[used[0]].startswith(("pix", "1x1"))
    all_pixels = model_pixels in (len(pixels), len(pixels) ** 2)  # the latter: one image's grid
    if len(others) > 1 and not set(names) & set(LABEL_NAMES) and _are_flags(rows, others):
        one_hot, classes = others, one_hot_classes([header[column] for column in others])
    elif others:
        label = label_column(names, others)
    elif len(pixels) > 2 and not all_pixels and (not labels_apart or is_square(len(pixels) - 1)):
        used = range(min(pixels), max(pixels) + 1)
        if block := one_hot_block(lines_from(first), separator, used, model_pixels):
            label, pixels = block.label, [column for column in pixels if column in block.pixels]
            one_hot = list(block.hot) if label is None else []
        elif not named_pixels:
            label = label_by_content(lines_from(first), separator, used, columns)
            pixels = [column for column in pixels if column != label]
    if not pixels or len(used) < 2:
        raise DataError("there are no pixel columns. Each line should hold one image.")
    ignored = [names[column] for column in others if column != label and not one_hot]
    shape, ids = shape_of(names, pixels), id_column(names)
    columns = max(used.stop, max([*others, ids or 0]) + 1)
    return Layout(separator, first, columns, pixels, shape, label, one_hot, classes, ids, ignored)


def _are_flags(rows: list[list[str]], columns: list[int]) -> bool:
    cells = {row[column].lower() for row in rows for column in columns if column < len(row)}
    return all(number(cell) in (0, 1) or cell in ("true", "false") for cell in cells)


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
    return counting or columns - 2 == model_pixels or is_square(columns - 2)
