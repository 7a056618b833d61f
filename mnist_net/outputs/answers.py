"""A model's answers for whatever a user wants labelled: pictures, folders and data files."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..classifier import Classifier
from ..data.dataset import Dataset, OnProgress
from ..data.load import load_unlabelled
from ..data.pixels import Pixels
from ..data.readers.folders import is_picture, pictures_in
from ..data.readers.streams import first_bytes
from ..errors import DataError, SettingsError, needs_extra
from ..files import PathLike
from ..functions import Floats
from ..pictures import MIN_CONFIDENCE

if TYPE_CHECKING:
    from PIL.Image import Image

    from ..pictures.marks import Mark

PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*")
BLOCK = 4096  # rows
# Label smoothing keeps the network modest: digits read at 98% are wrong far less often than 2%.
# Doubts are raised to this power before they are multiplied, or no long number would be sure.
MODESTY = 1.5


@dataclass(frozen=True)
class Digit:
    label: str
    confidence: float
    sure: bool
    box: tuple[int, int, int, int]  # left, top, right, bottom, in the upright picture's pixels
    image: Pixels = field(repr=False, compare=False)  # what the network saw


class Answer(NamedTuple):
    label: str | None  # a class, or the text of several digits; None if there is an `error`
    confidence: float | None  # that the whole label is right
    sure: bool
    runner_up: str | None = None
    runner_up_confidence: float | None = None
    digits: tuple[Digit, ...] = ()
    error: str | None = None


class Input(NamedTuple):
    path: Path
    content: Answer | Dataset  # a picture's answer or a failure, or else the rows of a data file
    is_picture: bool


def read(
    model: Classifier,
    picture: "PathLike | bytes | Image | NDArray[Any]",
    *,
    one: bool = False,
    min_confidence: float = MIN_CONFIDENCE,
) -> Answer:
    """Read a digit, a number or a page of lines, from a file, a Pillow image or an array.

    With `one`, the picture holds exactly one character. A picture with no digit has the label
    None, and one that cannot be opened raises DataError.

        answer = read(model, "receipt.jpg")
        if answer.sure:
            print(answer.label, [digit.box for digit in answer.digits])
    """
    with needs_extra("pictures"):
        from ..pictures import characters, decode, reading

    if not 0 <= min_confidence <= 1:
        raise SettingsError(f"min_confidence must be from 0 to 1, not {min_confidence}.")
    grey, scale = decode.open_grey(picture)
    reader = characters.Reader(model.preparation, model.confidences, model.rejects)
    numeric = all(len(name) == 1 and name.isdecimal() for name in model.classes)
    found, zoom = reading.read_picture(grey, reader, one, numeric)
    if not found.characters:
        return Answer(None, None, False, error=reading.NO_DIGIT)

    guesses = list(
        _guesses(model, np.array([c.y * c.trust for c in found.characters]), min_confidence)
    )
    digits = tuple(
        Digit(
            label,
            confidence,
            sure,
            _box(character.mark, scale * zoom, grey.shape, scale),
            character.image,
        )
        for (label, confidence, sure, *_), character in zip(guesses, found.characters, strict=True)
    )
    least, *others = sorted(digit.confidence for digit in digits)
    confidence = found.trust * least * math.prod(1 - (1 - each) ** MODESTY for each in others)
    # The runner-up is the same text with its weakest digit read the other way.
    labels = [digit.label for digit in digits]
    weakest = min(range(len(digits)), key=lambda index: digits[index].confidence)
    _, _, _, other, doubt = guesses[weakest]
    second = found.text([*labels[:weakest], other, *labels[weakest + 1 :]])
    doubt *= confidence / (least or 1)
    return Answer(
        found.text(labels), confidence, confidence >= min_confidence, second, doubt, digits
    )


def _box(
    mark: "Mark", zoom: float, shape: tuple[int, ...], scale: float
) -> tuple[int, int, int, int]:
    edges = zip((mark.left, mark.top, mark.right, mark.bottom), shape[::-1] * 2, strict=True)
    left, top, right, bottom = (
        round(min(max(0, edge * zoom), side * scale)) for edge, side in edges
    )
    return left, top, right, bottom


def row_answers(model: Classifier, images: Pixels, min_confidence: float) -> Iterator[Answer]:
    """A row always gets a label."""
    for start in range(0, len(images), BLOCK):
        y = model.confidences(images[start : start + BLOCK])
        yield from (Answer(*guess) for guess in _guesses(model, y, min_confidence))


def _guesses(
    model: Classifier, y: Floats, min_confidence: float
) -> Iterator[tuple[str, float, bool, str, float]]:
    best = np.argsort(-y, axis=1, kind="stable")[:, :2]
    rows = zip(best.tolist(), np.take_along_axis(y, best, axis=1).tolist(), strict=True)
    for (first, second), (confidence, doubt) in rows:
        sure = confidence >= min_confidence
        yield model.classes[first], confidence, sure, model.classes[second], doubt


def read_inputs(
    model: Classifier,
    paths: Sequence[Path],
    one: bool,
    min_confidence: float,
    on_progress: OnProgress | None = None,
) -> list[Input]:
    """One Input for each file, in order. A file that cannot be used carries its error."""
    files = [file for path in paths for file in _expanded(path)]
    pictures = list(dict.fromkeys(filter(_holds_a_picture, files)))
    found: dict[Path, Input] = {}
    if pictures:
        from ..pictures.sets import on_threads

        outcomes = on_threads(
            lambda path: read(model, path, one=one, min_confidence=min_confidence), pictures
        )
        for path, outcome in zip(pictures, outcomes, strict=True):
            answer = _failure(outcome.reason) if isinstance(outcome, DataError) else outcome
            found[path] = Input(path, answer, True)
            if on_progress and len(pictures) > 1:
                on_progress("pictures", len(found), len(pictures))
    return [found.get(path) or Input(path, _data_file(model, path), False) for path in files]


def _expanded(path: Path) -> list[Path]:
    """A folder stands for the pictures in it, if it has any."""
    pictures = pictures_in(path) if path.is_dir() else []
    return pictures or [path]


def _holds_a_picture(path: Path) -> bool:
    try:
        return path.is_file() and (is_picture(path) or first_bytes(path).startswith(PICTURE_STARTS))
    except (DataError, OSError):  # named when it is read as a data file
        return False


def _data_file(model: Classifier, path: Path) -> Dataset | Answer:
    try:
        judge = model.confidences if model.rejects else None
        return model.conform(load_unlabelled(path, model.preparation, judge))
    except DataError as error:
        return _failure(error.reason)
    except OSError as error:
        return _failure(f"{error.strerror}.")


def _failure(reason: str) -> Answer:
    return Answer(None, None, False, error=reason)
