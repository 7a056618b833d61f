"""Working out a CSV's layout: its separator, its header, and which columns are what."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from statistics import median_high

from ....errors import DataError
from ...pixels import image_shape, is_square
from .cells import Line, number, split
from .label import label_by_content

SEPARATORS = ("\t", ";", "|", ",", None)  # None is any white space; commas may be decimal
LABEL_NAMES = ("label", "labels", "class", "target", "digit", "y", "category", "character")
INDEX_NAME = re.compile(r"|unnamed: ?\d+(\.\d+)?|(image|row)?[ _]?id|index|file ?_?name")
HEAD_LINES = 30


@dataclass(frozen=True)
class Layout:
    separator: str | None
    first_line: int  # the number of the first line of data
    columns: int
    pixels: list[int]  # their columns, in the image's order
    label: int | None
    shape: tuple[int, int]
    ignored: list[str]  # the names of any other columns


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

    label, pixels, ignored = _by_name(names, used) if names else (None, list(used), [])
    named_pixels = names is not None and names[used[0]].startswith(("pix", "1x1"))
    all_pixels = model_pixels in (len(used), len(used) ** 2)  # the latter: one image, as a grid
    if label is None and not named_pixels and len(used) > 2 and not all_pixels:
        label = label_by_content(chain(head, lines), separator, used, columns)
        pixels = [column for column in pixels if column != label]
    if not pixels or len(used) < 2:
        raise DataError("there are no pixel columns. Each line should hold one image.")
    return Layout(separator, head[0][0], columns, pixels, label, _shape(names, pixels), ignored)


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
    return counting or columns - 2 == model_pixels or is_square(columns - 2)


def _by_name(names: list[str], used: range) -> tuple[int | None, list[int], list[str]]:
    """The label, the pixels and the rest. Pixels share a name and differ in their numbers."""
    label = next((names.index(name) for name in LABEL_NAMES if name in names), None)
    patterns = {column: re.sub(r"\d+", "#", names[column]) for column in used if column != label}
    usual, count = max(
        Counter(patterns.values()).items(), key=lambda item: item[1], default=("", 0)
    )
    if "#" not in usual or count < 0.75 * len(patterns):
        return label, list(patterns), []

    pixels = [column for column, pattern in patterns.items() if pattern == usual]
    if usual.count("#") == 1 or usual == "#x#":  # sorting by name puts pixel10 before pixel2
        pixels.sort(key=lambda column: [n.zfill(9) for n in re.findall(r"\d+", names[column])])
    others = [column for column, pattern in patterns.items() if pattern != usual]
    if label is None and len(others) > 1:
        some = ", ".join(repr(names[column]) for column in others[:5])
        raise DataError(f"cannot tell which of {some} holds the labels. Call that one 'label'.")
    if label is None and others:
        label = others.pop()
    return label, pixels, [names[column] for column in others]


def _shape(names: list[str] | None, pixels: Sequence[int]) -> tuple[int, int]:
    last = re.fullmatch(r"(\d{1,5})x(\d{1,5})", names[pixels[-1]]) if names else None
    if last and int(last[1]) * int(last[2]) == len(pixels):
        return int(last[1]), int(last[2])
    return image_shape(len(pixels))
