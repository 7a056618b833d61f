"""A text file to lines, lines to cells, and cells to numbers."""

import csv
import io
from collections.abc import Generator
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median_high

from ....errors import DataError
from ...dataset import MAX_IMAGE_PIXELS, MAX_IMAGES, MAX_TOTAL_PIXELS
from ..streams import unpacked

Line = tuple[int, str]  # its number in the file, and its text

MAX_LINE_LENGTH = 32 * MAX_IMAGE_PIXELS
MAX_EMPTY_CHARACTERS = 50_000_000
CHUNK = 1 << 16  # characters
LINES_TO_JUDGE = 4096  # the length of a file by
HEAD_LINES = 30
FEW_COLUMNS = 16
SEPARATORS = ("\t", ";", "|", ",", None)  # None is any white space; commas may be decimal
FILLER = ' \t\r\n,;|"'  # an empty spreadsheet row holds only these


def read_lines(path: Path, first: int = 1, pixels: int = 1) -> Generator[Line, None, None]:
    """The lines that hold something. A file heading past the limits is refused early."""
    most = min(MAX_IMAGES, MAX_TOTAL_PIXELS // pixels)
    size, place, empty = path.stat().st_size, 0, 0
    with unpacked(path) as (stream, file), io.TextIOWrapper(stream, "utf-8-sig") as text:
        try:
            while chunk := text.read(CHUNK) + text.readline(MAX_LINE_LENGTH):
                for line in chunk.removesuffix("\n").split("\n"):
                    place += 1
                    if len(line) >= MAX_LINE_LENGTH:
                        raise DataError(
                            f"line {place} is past the limit of {MAX_IMAGE_PIXELS:,} pixels. "
                            "Each line should hold one image."
                        )
                    if place >= first and line.lstrip(FILLER) and not line.isspace():
                        yield place, line
                    elif (empty := empty + len(line) + 50) > MAX_EMPTY_CHARACTERS:
                        raise DataError("it has too many empty rows. Delete them.")
                expected = place * size // file.tell()
                if place > LINES_TO_JUDGE and expected > 1.5 * most:
                    raise DataError(
                        f"about {expected:,} rows are past the limit of {most:,} images "
                        "of this size. Use fewer."
                    )
        except UnicodeDecodeError:
            raise DataError(
                "this is not UTF-8 text, IDX, NumPy or Parquet. If it is a table, "
                "save it as 'CSV UTF-8'."
            ) from None


def read_head(path: Path) -> tuple[list[Line], str | None]:
    """The first lines, and the first separator that splits them about as finely as any does."""
    with closing(read_lines(path)) as lines:
        if not (head := list(islice(lines, HEAD_LINES))):
            raise DataError("the file is empty.")
    counts = {s: median_high(text.count(s or " ") for _, text in head) for s in SEPARATORS}
    if counts[None] < FEW_COLUMNS:  # so few spaces may be those of names
        counts[None] = min(counts[None], 1)
    return head, next((s for s, n in counts.items() if n > max(counts.values()) / 3), ",")


def split(text: str, separator: str | None) -> list[str]:
    if separator is None and '"' not in text:
        return text.split()
    try:
        text = text if separator else text.strip()
        cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
    except csv.Error:
        raise DataError("this is not a table of pixels. Is it the right file?") from None
    return [cell.strip() for cell in cells]


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def wrong_length(place: int, cells: int, columns: int) -> DataError:
    return DataError(f"line {place} has {cells} cells instead of {columns}. Correct or remove it.")
