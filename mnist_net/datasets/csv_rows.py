"""Reading a CSV of images, one to a line, a block of lines at a time."""

import io
import warnings
from collections.abc import Generator
from contextlib import closing
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError, about
from .csv_layout import Layout, Line, find_layout, number, split
from .dataset import MAX_IMAGE_PIXELS, MAX_IMAGES, MAX_TOTAL_PIXELS, Dataset, check_size
from .labels import encode_labels
from .pixels import BLOCK_PIXELS, PixelCollector
from .streams import unpacked

MAX_LINE_LENGTH = 32 * MAX_IMAGE_PIXELS
MAX_EMPTY_CHARACTERS = 50_000_000
MISSING = ("", "nan", "NaN", "N/A", "#N/A")
FILLER = ' \t\r\n,;|"'  # an empty spreadsheet row holds only these


def read_csv(path: Path, model_pixels: int | None = None) -> Dataset:
    """`model_pixels` tells an unlabelled file from a labelled one, for images not square."""
    with about(path):
        with closing(_lines(path)) as lines:
            layout = find_layout(lines, model_pixels)
        check_size((1, len(layout.pixels)))

        collector = PixelCollector("line")
        codes: dict[str, int] = {}  # each spelling of a label, numbered as it first appears
        labels: list[int] = []
        block_lines = max(1, BLOCK_PIXELS // layout.columns)
        with closing(_lines(path, len(layout.pixels))) as lines:
            rows = dropwhile(lambda line: line[0] < layout.first_line, lines)
            while block := list(islice(rows, block_lines)):
                pixels, cells = _parse(block, layout)
                collector.add(pixels, [place for place, _ in block])
                labels += (codes.setdefault(cell, len(codes)) for cell in cells)
                check_size((len(collector.stored) // len(layout.pixels), len(layout.pixels)))

        images = collector.finish().reshape(-1, *layout.shape)
        indices, classes = encode_labels(np.array(list(codes), object))
    return Dataset(images, indices[labels], classes, str(path))


def _lines(path: Path, pixels: int = 1) -> Generator[Line, None, None]:
    """The lines that hold something. A file heading past the limits is refused early."""
    most = min(MAX_IMAGES, MAX_TOTAL_PIXELS // pixels)
    size, empty = path.stat().st_size, 0
    with unpacked(path) as (stream, file):
        text = io.TextIOWrapper(stream, encoding="utf-8-sig")  # type: ignore[type-var]
        try:
            for place, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), 1):
                if len(line) == MAX_LINE_LENGTH:
                    raise DataError(
                        f"line {place} is past the limit of {MAX_IMAGE_PIXELS:,} pixels. "
                        "Each line should hold one image."
                    )
                if line.lstrip(FILLER):
                    yield place, line
                elif (empty := empty + len(line) + 50) > MAX_EMPTY_CHARACTERS:
                    raise DataError("it has too many empty rows. Delete them.")
                if place % 4096 == 0 and (expected := place * size // file.tell()) > 1.5 * most:
                    raise DataError(
                        f"about {expected:,} rows are past the limit of {most:,} images "
                        "of this size. Use fewer."
                    )
        except UnicodeDecodeError:
            raise DataError(
                "this is not UTF-8 text, IDX or .npz. If it is a table, save it as 'CSV UTF-8'."
            ) from None
        finally:
            text.detach()


def _parse(block: list[Line], layout: Layout) -> tuple[NDArray[Any], list[str]]:
    """A block's pixels, (n, D), and its label cells."""
    texts = [text for _, text in block]
    try:
        table = _load(texts, layout, np.uint8)
    except (ValueError, DeprecationWarning):
        table = _load_as_floats(block, layout)
    if layout.label is None:
        return table["pixels"], []
    cells = table["before"][:, -1] if layout.label < layout.pixels.start else table["after"][:, 0]
    for (place, _), cell in zip(block, cells, strict=True):
        if cell.strip() in MISSING:
            raise DataError(f"line {place} has no label. Label it or remove it.")
    return table["pixels"], cells.tolist()


def _load_as_floats(block: list[Line], layout: Layout) -> NDArray[Any]:
    try:
        return _load([text for _, text in block], layout, np.float32)
    except ValueError:
        pass
    # Decimal commas, or a fault to find: the only cases that are read cell by cell.
    table = np.empty(len(block), _row_type(layout, np.float32))
    start, stop = layout.pixels.start, layout.pixels.stop
    for row, (place, text) in enumerate(block):
        cells = split(text, layout.separator)
        if len(cells) < stop or any(cells[layout.columns :]) or _lacks_label(cells, layout):
            raise DataError(
                f"line {place} has {len(cells)} cells instead of {layout.columns}. "
                "Complete it or remove it."
            )
        cells = (cells + [""] * layout.columns)[: layout.columns]
        values = [number(cell) for cell in cells[start:stop]]
        if None in values:
            column = start + values.index(None)
            found = f"holds {cells[column][:20]!r}" if cells[column] else "is empty"
            raise DataError(f"line {place}, column {column + 1} {found}. A pixel must be a number.")
        with np.errstate(over="ignore"):  # infinity is refused later, with its line
            table[row] = cells[:start], values, cells[stop:]
    return table


def _lacks_label(cells: list[str], layout: Layout) -> bool:
    return layout.label is not None and len(cells) <= layout.label


def _load(texts: list[str], layout: Layout, pixel_type: type) -> NDArray[Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("error", DeprecationWarning)  # NumPy 1 would truncate 0.5 to 0
        table = np.loadtxt(
            texts,
            _row_type(layout, pixel_type),
            comments=None,
            delimiter=layout.separator,
            quotechar='"',
            ndmin=1,
        )
    if len(table) != len(texts):
        raise ValueError("an open quote joined two lines")
    return table


def _row_type(layout: Layout, pixel_type: type) -> np.dtype[Any]:
    before, after = layout.pixels.start, layout.columns - layout.pixels.stop
    pixels = len(layout.pixels)
    return np.dtype(
        [
            ("before", object, (before,)),
            ("pixels", pixel_type, (pixels,)),
            ("after", object, (after,)),
        ]
    )
