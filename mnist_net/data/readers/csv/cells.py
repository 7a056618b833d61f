"""Lines of a CSV to cells, and cells to numbers."""

import csv

from ....errors import DataError

Line = tuple[int, str]  # its number in the file, and its text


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
