"""Working out a CSV's layout: its separator, its header, and which columns are what."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median_high

from ....errors import DataError
from ...pixels import is_square
from .. import columns as by_name
from .label import label_by_content, one_hot_block
from .lines import HEAD_LINES, number, read_head, read_lines, split
from .lists import flag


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


def find_layout(path: Path, model_pixels: int | None, labels_apart: bool) -> Layout:
    """It reads no more lines than it needs. `labels_apart`: another file seems to hold them."""
    head, separator = read_head(path)
    rows = [split(text, separator) for _, text in head]
    columns = median_high(map(len, rows))
    while rows and _is_title(rows[0], columns):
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
    while names and len(used) > 1 and by_name.INDEX_NAME.fullmatch(names[used[0]]):
        used = used[1:]
    if not names and _starts_with_index(rows, len(used), model_pixels):
        used = used[1:]

    pixels, others = by_name.pixel_columns(names, used) if names else (list(used), [])
    others = [column for column in others if not by_name.INDEX_NAME.fullmatch(names[column])]
    label, one_hot, classes = None, [], []
    flags = len(others) > 1 and all(flag(c) in (0, 1) for n in others for c in rows[0][n : n + 1])
    if flags and set(names).isdisjoint(by_name.LABEL_NAMES):
        one_hot, classes = others, by_name.one_hot_classes([header[column] for column in others])
    elif others:
        label = by_name.label_column(names, others)
    all_pixels = model_pixels in (len(pixels), len(pixels) ** 2)  # the latter: one image's grid
    if len(pixels) > 2 and not (all_pixels or one_hot or (others and is_square(len(pixels)))):
        span = range(min(pixels), max(pixels) + 1)
        unnamed = not (others or (names and names[span[0]].startswith(("pix", "1x1"))))
        if block := one_hot_block(read_lines(path, first), separator, span, model_pixels):
            pixels = [column for column in pixels if column in block.pixels]
            label = block.label if label is None else label
            one_hot = list(block.hot) if label is None else []
        elif unnamed and (not labels_apart or is_square(len(pixels) - 1)):
            label = label_by_content(read_lines(path, first), separator, span, columns)
            pixels = [column for column in pixels if column != label]
    if not pixels or len(used) < 2:
        raise DataError("there are no pixel columns. Each line should hold one image.")
    ignored = [names[column] for column in others if column != label and not one_hot]
    shape, ids = by_name.shape_of(names, pixels), by_name.id_column(names)
    columns = max(used.stop, max([*others, ids or 0]) + 1)
    return Layout(separator, first, columns, pixels, shape, label, one_hot, classes, ids, ignored)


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
    return counting or columns - 2 == model_pixels or is_square(columns - 2)
