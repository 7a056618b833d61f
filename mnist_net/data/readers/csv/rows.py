"""Reading a CSV of images, one to a line, a block of lines at a time."""

import logging
from array import array
from bisect import bisect_left
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....errors import DataError
from ...dataset import check_size
from ...labels import listed
from ...pixels import PixelCollector
from .. import Contents
from .layout import Layout, find_layout
from .lines import FILLER, Line, read_lines, split, wrong_length
from .lists import one_hot_labels

log = logging.getLogger(__name__)

BLOCK_CELLS = 1 << 17  # few enough for a core's cache
MARGIN = 3  # newlines before a block, so that every cell has three bytes before its end
QUOTE, COMMA, SPACE, TAB, NEWLINE = b'", \t\n'


def read_csv(path: Path, model_pixels: int | None = None, labels_apart: bool = False) -> Contents:
    """`model_pixels` tells an unlabelled file from a labelled one, for images not square."""
    layout = find_layout(path, model_pixels, labels_apart)
    check_size((1, *layout.shape))
    if layout.ignored:
        log.warning("%s: columns not used: %s.", path, listed(layout.ignored))
    collector, places, columns = PixelCollector("line"), array("q"), np.array(layout.pixels)
    labels: list[str] = []
    ids: list[str] = []
    np.empty(64 * BLOCK_CELLS, np.uint8)  # once this is freed, glibc reuses the blocks' memory
    with closing(read_lines(path, layout.first_line, len(columns))) as rows:
        while lines := list(islice(rows, max(1, BLOCK_CELLS // layout.columns))):
            block = _Block(lines, layout)
            places.extend(block.places)
            check_size((len(places), *layout.shape))
            collector.add(block.numbers(columns), block.places)
            if layout.one_hot:
                labels += one_hot_labels(map(block.texts, layout.one_hot), layout.classes, lines)
            labels += [] if layout.label is None else block.texts(layout.label)
            ids += [] if layout.id is None else block.texts(layout.id)
    images = collector.finish().reshape(-1, *layout.shape)
    found = np.array(labels, object) if labels else None
    return Contents(images, found, tuple(ids) or None, places)


class _Block:
    """Lines cut into cells, all at once: `ends` holds the place of the byte after each cell."""

    def __init__(self, lines: list[Line], layout: Layout) -> None:
        self.places, self.separator = [place for place, _ in lines], layout.separator
        self.lines = [text for _, text in lines]
        self.text = text = "\n".join([*[""] * MARGIN, *self.lines, ""]).encode()
        self.codes = codes = np.frombuffer(self.text, np.uint8)
        self.gaps = codes == ord(self.separator or " ")
        if not self.separator:
            self.gaps |= codes == TAB
        if b'"' in text:
            self.gaps &= ~np.logical_xor.accumulate(codes == QUOTE)
        newlines = codes == NEWLINE
        self.gaps |= newlines
        closes = self.gaps[3:] if self.separator else self.gaps[3:] & ~self.gaps[2:-1]
        ends = np.flatnonzero(closes)  # counted from after the margin
        breaks = np.flatnonzero(newlines[2:])  # where each line starts
        firsts = ends.searchsorted(breaks)
        counts = np.diff(firsts)
        for row in np.flatnonzero(counts != layout.columns):
            last = ends[firsts[row] + min(counts[row], layout.columns) - 1]
            rest = text[MARGIN + last : MARGIN + breaks[row + 1]]  # empty cells may trail
            if counts[row] < layout.columns or rest.strip(FILLER.encode()):
                raise wrong_length(self.places[row], counts[row], layout.columns)
        if len(ends) > len(lines) * layout.columns:
            ends = ends[firsts[:-1, None] + np.arange(layout.columns)]
        self.ends, self.starts = ends.reshape(len(lines), -1), breaks[:-1]

    def texts(self, column: int) -> list[str]:
        starts = (self.ends[:, column - 1] + 1 if column else self.starts) + MARGIN
        spans = zip(starts.tolist(), (self.ends[:, column] + MARGIN).tolist(), strict=True)
        cells = [self.text[start:end].decode().strip() for start, end in spans]
        return [split(cell, "\t")[0] if cell.startswith('"') else cell for cell in cells]

    def numbers(self, columns: NDArray[np.intp]) -> NDArray[Any]:
        """Plain numbers up to 255 are worked out from their digits. NumPy reads any others."""
        if self.text.count(b".", 0, self.ends[0, -1]) < len(columns) / 2:
            ends = self.ends
            if b'"' in self.text:
                ends = ends - (self.codes[MARGIN - 1 :].take(ends) == QUOTE)
            run = slice(columns[0], columns[-1] + 1) if (np.diff(columns) == 1).all() else columns
            values = self._small_numbers().take(ends)[:, run]
            if values.max() <= 255:
                return values
        lines = self.lines
        if b"," in self.text and (self.separator != "," or b'"' in self.text):  # decimal commas
            codes = np.where((self.codes == COMMA) & ~self.gaps, ord("."), self.codes)
            lines = codes.tobytes().decode().split("\n")[MARGIN:-1]
        try:
            return self._parsed(lines, columns)
        except ValueError:
            raise self._fault(lines, columns) from None

    def _small_numbers(self) -> NDArray[np.uint16]:
        """For each place, the number of up to three digits that ends before it, or over 255."""
        digits = self.codes - ord("0")
        is_digit, gaps = digits < 10, self.gaps
        digits *= is_digit.view(np.uint8)
        ones, tens, hundreds = slice(2, -1), slice(1, -2), slice(0, -3)
        if b" " in self.text or b'"' in self.text:  # one of these may open a cell
            gaps = gaps | (np.roll(gaps, 1) & ((self.codes == SPACE) | (self.codes == QUOTE)))
        starts = is_digit & np.roll(gaps, 1)  # a cell's first digit
        whole = is_digit[ones] & (starts[ones] | starts[tens] | (starts[hundreds] & is_digit[tens]))
        high = digits[hundreds] * is_digit[tens].view(np.uint8) + (~whole).view(np.uint8) * 3
        values: NDArray[np.uint16] = high.astype(np.uint16) * 100
        values += digits[tens] * 10 + digits[ones]
        return values

    def _parsed(self, lines: list[str], columns: NDArray[np.intp]) -> NDArray[np.float32]:
        how: dict[str, Any] = {"delimiter": self.separator, "quotechar": '"', "comments": None}
        values = np.loadtxt(lines, np.float32, usecols=columns.tolist(), ndmin=2, **how)
        if len(values) < len(lines):
            raise ValueError("an open quote joined two lines")
        return values

    def _fault(self, lines: list[str], columns: NDArray[np.intp]) -> DataError:
        def fails(row: int, some: NDArray[np.intp]) -> bool:
            try:
                return not self._parsed([lines[row]], some).size
            except ValueError:
                return True

        row = next((row for row in range(len(lines)) if fails(row, columns)), None)
        if row is None:
            return DataError(f"a quote is left open after line {self.places[0] - 1}. Close it.")
        good = bisect_left(range(len(columns)), True, key=lambda n: fails(row, columns[: n + 1]))
        column = columns[good]
        cell = self.texts(column)[row]
        found = f"holds {cell[:20]!r}" if cell else "is empty"
        return DataError(
            f"line {self.places[row]}, column {column + 1} {found}. A pixel must be a number."
        )
