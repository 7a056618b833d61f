"""Reading a CSV of images, one to a line, a block of lines at a time."""

import io
import logging
import warnings
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import dropwhile, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....errors import DataError, about
from ...dataset import MAX_IMAGE_PIXELS, MAX_IMAGES, MAX_TOTAL_PIXELS, Dataset, check_size
from ...labels import encode_labels
from ...pixels import BLOCK_PIXELS, PixelCollector
from ..streams import unpacked
from .cells import Line, number, split
from .layout import Layout, find_layout

log = logging.getLogger(__name__)

MAX_LINE_LENGTH = 32 * MAX_IMAGE_PIXELS
MAX_EMPTY_CHARACTERS = 50_000_000
MISSING = ("", "nan", "NaN", "NA", "N/A", "#N/A", "NULL")
FILLER = ' \t\r\n,;|"'  # an empty spreadsheet row holds only these


def read_csv(path: Path, model_pixels: int | None = None) -> Dataset:
    """`model_pixels` tells an unlabelled file from a labelled one, for images not square."""
    with about(path):
        with closing(_lines(path)) as lines:
            layout = find_layout(lines, model_pixels)
        check_size((1, len(layout.pixels)))
        if layout.ignored:
            log.warning("%s: columns not used: %s.", path, ", ".join(map(repr, layout.ignored)))

        parser, collector = _Parser(layout), PixelCollector("line")
        codes: dict[str, int] = {}  # each spelling of a label, numbered as it first appears
        labels: list[int] = []
        block_lines = max(1, BLOCK_PIXELS // layout.columns)
        with closing(_lines(path, len(layout.pixels))) as lines:
            rows = dropwhile(lambda line: line[0] < layout.first_line, lines)
            while block := list(islice(rows, block_lines)):
                pixels, cells = parser.parse(block)
                for (place, _), cell in zip(block, cells, strict=False):
                    if cell.strip() in MISSING:
                        raise DataError(f"line {place} has no label. Label it or remove it.")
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


class _Parser:
    """Lines to pixels, (n, D), and label cells. NumPy's parser does the work where it can."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        is_pixel = set(layout.pixels).__contains__
        runs = groupby(range(layout.columns), is_pixel)
        self.runs = [(numeric, list(columns)) for numeric, columns in runs]
        ranks = np.argsort(np.argsort(layout.pixels))
        self.order = slice(None) if layout.pixels == sorted(layout.pixels) else ranks

    def parse(self, block: list[Line]) -> tuple[NDArray[Any], list[str]]:
        for pixel_type in (np.uint8, np.float32):
            with suppress(ValueError, DeprecationWarning):
                return self._load([text for _, text in block], pixel_type)
        # Decimal commas, or a fault to find: the only cases that are read cell by cell.
        rows, labels = zip(*map(self._by_cell, block), strict=True)
        return np.array(rows), [label for label in labels if label is not None]

    def _load(self, texts: list[str], pixel_type: type) -> tuple[NDArray[Any], list[str]]:
        fields = [
            (str(columns[0]), pixel_type if numeric else object, (len(columns),))
            for numeric, columns in self.runs
        ]
        with warnings.catch_warnings():
            warnings.simplefilter("error", DeprecationWarning)  # older NumPy truncates 0.5 to 0
            table = np.loadtxt(
                texts,
                fields,
                comments=None,
                delimiter=self.layout.separator,
                quotechar='"',
                ndmin=1,
            )
        if len(table) != len(texts):
            raise ValueError("an open quote joined two lines")
        pixels, labels = [], []
        for numeric, columns in self.runs:
            values = table[str(columns[0])]
            if numeric:
                pixels.append(values)
            elif self.layout.label in columns:
                labels = values[:, self.layout.label - columns[0]].tolist()
        return np.hstack(pixels)[:, self.order], labels

    def _by_cell(self, line: Line) -> tuple[list[float | None], str | None]:
        layout, (place, text) = self.layout, line
        cells = split(text, layout.separator)
        if len(cells) <= max(*layout.pixels, layout.label or 0) or any(cells[layout.columns :]):
            raise DataError(
                f"line {place} has {len(cells)} cells instead of {layout.columns}. "
                "Correct it or remove it."
            )
        values = [number(cells[column]) for column in layout.pixels]
        if None in values:
            column = layout.pixels[values.index(None)]
            found = f"holds {cells[column][:20]!r}" if cells[column] else "is empty"
            raise DataError(f"line {place}, column {column + 1} {found}. A pixel must be a number.")
        return values, None if layout.label is None else cells[layout.label]
