"""Labels of any type to class names and indices. "5", 5.0 and 5 are one class."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError

MAX_CLASSES = 5_000
MAX_LABEL_LENGTH = 200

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


def encode_labels(labels: NDArray[Any]) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Labels, (n,) or (n, 1), or one-hot rows, to indices and the class names they point at."""
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and labels.size and _is_one_hot(labels):
        labels = labels.argmax(axis=1)
    if labels.ndim != 1 or labels.dtype.kind not in "biufUSO":
        raise DataError(
            f"the labels have shape {labels.shape} and type {labels.dtype}. "
            "Give a number, a word or a one-hot row for each image."
        )
    if labels.dtype.kind == "f" and not (finite := np.isfinite(labels)).all():
        raise DataError(f"image {finite.argmin() + 1:,} has no label. Label it or remove it.")
    values, indices = np.unique(
        labels.astype(str) if labels.dtype == object else labels, return_inverse=True
    )
    names = [class_name(value) for value in values]
    if "" in names:
        blank = np.argmax(indices == names.index(""))
        raise DataError(f"image {blank + 1:,} has no label. Label it or remove it.")
    classes = sorted_classes(names)
    number = {name: index for index, name in enumerate(classes)}
    return np.array([number[name] for name in names], np.intp)[indices], classes


def _is_one_hot(rows: NDArray[Any]) -> bool:
    numeric = rows.dtype.kind in "biuf"
    return numeric and bool(np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all())
