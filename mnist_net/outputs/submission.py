"""A submission file for Kaggle's Digit Recognizer."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from ..files import PathLike, checked_output, write_atomically

HEADER = ("ImageId", "Label")


def submission_output(path: PathLike) -> Path:
    return checked_output(path, "submission", _is_submission)


def write_submission(path: PathLike, rows: Iterable[tuple[str, str]]) -> None:
    """Each row is an image's id and its label."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(HEADER)
    writer.writerows(map(_as_text, row) for row in rows)
    write_atomically({submission_output(path): text.getvalue().encode()})


def _as_text(label: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    negative_number = label.startswith("-") and label[1:].isdecimal()
    return f"'{label}" if label.startswith(tuple("=+-@\t\r")) and not negative_number else label


def _is_submission(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(64).strip() == ",".join(HEADER).encode()
