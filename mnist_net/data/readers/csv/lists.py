"""Narrow tables: labels alone, or picture files with their labels."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median_high

import numpy as np

from ....errors import DataError
from ...dataset import check_labels
from .. import Contents
from ..columns import INDEX_NAME, LABEL_NAMES, id_column, label_column, one_hot_classes
from ..folders import is_picture, pictures_in
from .lines import FEW_COLUMNS, HEAD_LINES, Line, number, read_head, read_lines, split, wrong_length

Rows = list[tuple[int, list[str]]]  # each line's number and cells


def lists_pictures(path: Path) -> bool:
    head, separator = read_head(path)
    cells = split(head[-1][1], separator)
    by_id = len(cells) == 2 and len(head) > 2 and any(pictures_in(path.parent))
    return by_id or (len(cells) <= FEW_COLUMNS and bool(_picture_columns(cells)))


def read_picture_list(path: Path, root: Path) -> Contents:
    """A picture goes by its path from `root`, or else by its name, with or without the suffix."""
    rows, by_name = _rows(path), dict[str, list[Path]]()
    own = root / path.name.partition(".")[0]  # as train/ beside train.csv
    for picture in pictures_in(own if own.is_dir() else root):
        for name in (picture.name, picture.stem):
            by_name.setdefault(name, []).append(picture)

    def matches(cell: str) -> list[Path]:
        file = root / cell.replace("\\", "/")
        return [file] if is_picture(file) and file.is_file() else by_name.get(file.name, [])

    last = rows[-1][1]
    column = [*_picture_columns(last), 0][0]
    first = rows[0][1][column]
    header = rows.pop(0)[1] if not (is_picture(Path(first)) or matches(first)) else []
    pictures = []
    for place, cells in rows:
        if len(found := matches(cells[column])) != 1:
            raise DataError(
                f"line {place}: {len(found) or 'no'} pictures in {root} are called "
                f"{cells[column][:80]!r}. Give each picture's path from that folder."
            )
        pictures.append(found[0])
    others = [each for each in range(len(last)) if each != column]
    return _labelled(rows, header, others)._replace(
        images=[*pictures], ids=tuple(cells[column] for _, cells in rows)
    )


def read_label_list(path: Path, count: int) -> Contents:
    """The labels of `count` images: a column, a row, one-hot rows, or ids with labels."""
    rows = _rows(path)
    if len(rows) == 1 < count:
        rows = [(rows[0][0], [cell]) for cell in rows[0][1]]
    cells = [row for _, row in rows]
    start = len(rows) - count if count < len(rows) < count + HEAD_LINES else 1
    header, surplus = cells[start - 1], len(rows) == count + start
    unique = None in map(number, header) and cells.count(header) == 1
    usual = any(cell.lower() in LABEL_NAMES for cell in header)
    numbered = start == 1 and header == [str(column) for column in range(len(header))]  # by pandas
    if not ((unique and (usual or surplus)) or (numbered and surplus)):
        start = int(len(header) > 1 and any(cell.lower() in LABEL_NAMES for cell in cells[0]))
    return _labelled(rows[start:], cells[start - 1] if start else [], list(range(len(header))))


def one_hot_labels(
    columns: Iterable[list[str]], classes: Sequence[str], lines: Sequence[Line] | Rows
) -> list[str]:
    labels = []
    for (place, _), *cells in zip(lines, *columns, strict=True):
        values = [flag(cell) for cell in cells]
        if values.count(1) != 1 or values.count(0) != len(values) - 1:
            raise DataError(
                f"the labels are in {len(values)} columns, but line {place} does not have a single "
                "1 among zeros there. Correct it, or call the labels' one column 'label'."
            )
        labels.append(classes[values.index(1)] if classes else str(values.index(1)))
    return labels


def flag(cell: str) -> float | None:
    return {"true": 1, "false": 0}.get(cell.lower(), number(cell))


def _picture_columns(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if is_picture(Path(cell))]


def _labelled(rows: Rows, header: list[str], columns: list[int]) -> Contents:
    def cells(column: int) -> list[str]:
        return [row[column] for _, row in rows]

    names = [name.lower() for name in header]
    ids = id_column(names)
    columns = [c for c in columns if not (names and INDEX_NAME.fullmatch(names[c]))]
    if not names and len(columns) == 2 and 2 < len(rows) == len(set(cells(columns[0]))):
        ids, columns = columns[0], columns[1:]
    flags = all(flag(row[column]) in (0, 1) for _, row in rows[:1] for column in columns)
    if len(columns) > 1 and (not names or (flags and not set(names) & set(LABEL_NAMES))):
        classes = one_hot_classes([header[column] for column in columns]) if header else []
        labels = one_hot_labels(map(cells, columns), classes, rows)
    else:
        label = label_column(names, columns) if names else next(iter(columns), None)
        labels = [] if label is None else cells(label)
    own_ids, places = None if ids is None else tuple(cells(ids)), [place for place, _ in rows]
    return Contents([], np.array(labels, object) if labels else None, own_ids, places)


def _rows(path: Path) -> Rows:
    """Every line's cells, less any title above them."""
    head, separator = read_head(path)
    last = split(head[-1][1], separator)
    if separator is None and None in map(number, last) and not _picture_columns(last):
        separator = ","  # labels of several words
    filled = [len(split(text.rstrip(" \t,;|"), separator)) for _, text in head]
    columns, rows = median_high(filled), Rows()
    start = next(row for row, count in enumerate(filled) if count > 1 or columns == 1)
    columns = max(columns, filled[start]) if columns > 1 or len(last) > 1 else 1
    with closing(read_lines(path)) as lines:
        for place, text in islice(lines, start, None):
            cells = split(text, separator)
            if len(cells) < columns or any(cells[columns:]):
                raise wrong_length(place, len(cells), columns)
            rows.append((place, [sys.intern(cell) for cell in cells[:columns]]))
            check_labels((len(rows), columns))
    return rows
