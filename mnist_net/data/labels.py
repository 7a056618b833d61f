"""Labels of any type to class names and indices. "5", 5.0 and 5 are one class."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError

MAX_CLASSES = 5_000
MAX_LABEL_LENGTH = 200
# What programs write in place of a value, and the signs that people do. "na" is a real syllable.
MISSING_WORDS = {"", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "#N/A", "<NA>", "\\N"}
MISSING_WORDS |= {"null", "Null", "NULL", "None", "#VALUE!", "#REF!", "#DIV/0!"}
MISSING_SIGNS = {"?", "-", "--"}

_WHOLE = re.compile(r"([+-]?\d+)(?:[.,]0*)?")
_SCIENTIFIC = re.compile(r"-?\d(\.\d+[eE]\+?|[eE]\+)\d\d?")  # as numpy.savetxt writes numbers


def class_name(label: object) -> str:
    """The one spelling of a label."""
    text = label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if len(text) > MAX_LABEL_LENGTH:
        raise DataError(f"the label {text[:20]!r}... is over {MAX_LABEL_LENGTH} characters long.")
    if whole := _WHOLE.fullmatch(text):
        return str(int(whole[1]))
    if _SCIENTIFIC.fullmatch(text):
        return str(float(text)).removesuffix(".0")
    return text


def sorted_classes(names: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then words."""
    distinct = set(names)
    if len(distinct) > MAX_CLASSES:
        raise DataError(
            f"{len(distinct):,} different labels are past the limit of {MAX_CLASSES:,} classes. "
            "Are these the labels?"
        )
    return tuple(sorted(distinct, key=lambda n: (0, int(n)) if _WHOLE.fullmatch(n) else (1, n)))


def encode_labels(
    labels: NDArray[Any], known: Collection[str] = (), lines: Sequence[int] = ()
) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Labels, (n,) or (n, 1), or one-hot rows, to indices and the class names they point at.

    A name in `known` is a class whatever it looks like. `lines` place the labels in a text file.
    """

    def place(row: Any) -> str:
        return f"line {lines[row]}" if len(lines) else f"image {row + 1:,}"

    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and labels.size and labels.dtype.kind in "biuf":
        if not (good := is_one_hot(labels)).all():
            raise DataError(
                f"the labels have shape {labels.shape}, but those of {place(good.argmin())} are "
                "not a single 1 among zeros. Give a number, a word or such a row for each image."
            )
        labels = labels.argmax(axis=1)
    if labels.ndim != 1 or labels.dtype.kind not in "biufUSO":
        raise DataError(
            f"the labels have shape {labels.shape} and type {labels.dtype}. "
            "Give a number, a word or a one-hot row for each image."
        )
    if labels.dtype == object:  # not as an array of text, which the longest label would widen
        codes: dict[str, int] = {}
        indices = np.array([codes.setdefault(str(v), len(codes)) for v in labels], np.intp)
        values: Iterable[object] = codes
    else:
        values, indices = np.unique(labels, return_inverse=True)
    names = [class_name(value) for value in values]
    if missing := _missing(set(names).union(known)).difference(known):
        rows = np.flatnonzero(np.array([name in missing for name in names])[indices])
        raise DataError(
            f"{place(rows[0])} has no label: {names[indices[rows[0]]]!r} marks a missing one "
            f"({len(rows):,} of {len(indices):,} are missing). Label or remove those images, "
            "or give the class another name if it is one."
        )
    classes = sorted_classes(names)
    number = {name: index for index, name in enumerate(classes)}
    return np.array([number[name] for name in names], np.intp)[indices], classes


def is_one_hot(rows: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray((rows.max(axis=1) == 1) & (np.count_nonzero(rows, axis=1) == 1))


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")


def _missing(names: set[str]) -> set[str]:
    """Among other symbols, "?" and "-" are symbols too."""
    symbols = any(len(name) == 1 and not name.isalnum() for name in names - MISSING_SIGNS)
    return names & (MISSING_WORDS if symbols else MISSING_WORDS | MISSING_SIGNS)
